import { type RailName, railNames } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { NewJob } from '../platform/jobs.ts'
import type { ProviderId } from '../records/providers.ts'
import { atOnce, cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import type { SagaServices } from './services.ts'

/** The repeated task that sends, follows and books settlements. */
export const chainTask = 'chain'

export interface CohortJob {
  cohort: number[]
  /** What the job was scheduled for. It decides what is due, because a worker's clock may be a little behind. */
  dueAt: number
  /** Set on bulk work from batches, which lets single transfers pass. */
  holdsBack?: true
  /** With this, the process that made the job finds the cohort in its `Handovers`. */
  ticket?: string
}

const dueGrainMs = 250

export const sagaQueue = 'saga'

/** Each rail has its own queue and workers, so an outage of one delays no other. */
export const payoutQueue = (rail: RailName): string => `payout-${rail}`

/** Beside each of those queues is one for bulk work, with workers of its own, so that nobody waits behind a payroll. */
export const bulkQueue = (queue: string): string => `${queue}-bulk`

/** An account's batches take their turns apart from its single transfers, so that its payroll does not delay those. */
export const ownerOf = ({ account, isInBatch }: Pick<Transfer, 'account' | 'isInBatch'>): string =>
  isInBatch ? `${account}` : `${account} singly`

/** So many of one owner's transfers in one commit are bulk work. */
export const bulkSizeMin = 50

function bulkOwners(owners: string[]): Set<string> {
  const counts = new Map<string, number>()
  for (const owner of owners) counts.set(owner, (counts.get(owner) ?? 0) + 1)
  return new Set([...counts].filter(([, count]) => count >= bulkSizeMin).map(([owner]) => owner))
}

type NewCohortJob = NewJob & { data: CohortJob }

/** Enqueues jobs for the stored transfers that have a due time, and gives the queues that have work at once. */
export async function schedule(
  { jobs, handovers, now }: Pick<SagaServices, 'jobs' | 'handovers' | 'now'>,
  tx: Database,
  transfers: Transfer[],
): Promise<string[]> {
  const due = transfers.filter(({ progress }) => progress.dueAt !== null)
  const owners = due.map(ownerOf)
  const inBulk = bulkOwners(owners)
  const cohorts = new Map<CohortJob, Transfer[]>()
  const byQueue = new Map<string, NewCohortJob[]>()
  const filling = new Map<string, NewCohortJob>()
  for (const [index, transfer] of due.entries()) {
    const { rail, partner, isInBatch, progress } = transfer
    // Transfers that fall due moments apart share a job.
    const dueAt = Math.ceil((progress.dueAt as number) / dueGrainMs) * dueGrainMs
    const owner = inBulk.has(owners[index] as string) ? owners[index] : undefined
    const usual = progress.step === 'payout' ? payoutQueue(rail) : sagaQueue
    const queue = owner ? bulkQueue(usual) : usual
    // A call to the vault pays one partner, so a full cohort is worth most when it has only one.
    const jobGroup = `${queue} ${dueAt} ${owner} ${isInBatch} ${due.length > cohortSizeMax ? partner : ''}`
    let job = filling.get(jobGroup)
    if (!job || job.data.cohort.length === cohortSizeMax) {
      const data: CohortJob = { cohort: [], dueAt, ...(owner && isInBatch && { holdsBack: true }) }
      job = { data, delayMs: dueAt - now().getTime(), isUrgent: !isInBatch, owner }
      filling.set(jobGroup, job)
      if (dueAt === atOnce) cohorts.set(data, [])
      if (!byQueue.get(queue)?.push(job)) byQueue.set(queue, [job])
    }
    job.data.cohort.push(transfer.sequence)
    cohorts.get(job.data)?.push(transfer)
  }
  for (const [data, cohort] of cohorts) data.ticket = handovers.leave(cohort)
  await Promise.all([...byQueue].map(([queue, added]) => jobs.enqueue(tx, queue, added)))
  return [...byQueue].filter(([, added]) => added.some(({ delayMs }) => delayMs <= 0)).map(([queue]) => queue)
}

/** For what follows an outage or a pause: probing a provider that is down, and waking the transfers that waited. */
export const outageQueue = 'outages'

export type OutageJob = { kind: 'wake' } | ({ kind: 'probe'; downSince: number; waitedMs: number } & ProviderId)

/** Every queue whose jobs move transfers. */
export const transferQueues = [sagaQueue, ...railNames.map(payoutQueue)]
  .flatMap((queue) => [queue, bulkQueue(queue)])
  .concat(outageQueue)
