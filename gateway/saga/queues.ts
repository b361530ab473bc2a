import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { ProviderId } from '../records/providers.ts'
import { cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import type { SagaServices } from './services.ts'

/** The repeated task that sends, follows and books settlements. */
export const chainTask = 'chain'

export interface CohortJob {
  cohort: number[]
  /** What the job was scheduled for. It decides what is due, because a worker's clock may be a little behind. */
  dueAt: number
}

const dueGrainMs = 250

export const sagaQueue = 'saga'

/** Each rail has its own queue and workers, so an outage of one delays no other. */
export const payoutQueue = (rail: RailName): string => `payout-${rail}`

const queueOf = ({ rail, progress }: Transfer): string => (progress.step === 'payout' ? payoutQueue(rail) : sagaQueue)

/** Enqueues jobs for the transfers that have a due time, and gives the queues that have work at once. */
export async function schedule(
  { jobs, now }: Pick<SagaServices, 'jobs' | 'now'>,
  tx: Database,
  transfers: Transfer[],
): Promise<string[]> {
  const byQueue = new Map<string, CohortJob[]>()
  const filling = new Map<string, CohortJob>()
  for (const transfer of transfers) {
    if (transfer.progress.dueAt === null) continue
    // Transfers that fall due moments apart share a job.
    const dueAt = Math.ceil(transfer.progress.dueAt / dueGrainMs) * dueGrainMs
    const queue = queueOf(transfer)
    // A call to the vault pays one partner, so a full cohort is worth most when it has only one.
    const jobGroup = `${queue} ${dueAt} ${transfers.length > cohortSizeMax ? transfer.partner : ''}`
    let job = filling.get(jobGroup)
    if (!job || job.cohort.length === cohortSizeMax) {
      job = { cohort: [], dueAt }
      filling.set(jobGroup, job)
      if (!byQueue.get(queue)?.push(job)) byQueue.set(queue, [job])
    }
    job.cohort.push(transfer.sequence)
  }
  for (const [queue, cohorts] of byQueue) {
    await jobs.enqueue(
      tx,
      queue,
      cohorts.map((data) => ({ data, delayMs: data.dueAt - now().getTime() })),
    )
  }
  return [...byQueue]
    .filter(([, cohorts]) => cohorts.some((job) => job.dueAt <= now().getTime()))
    .map(([queue]) => queue)
}

/** For what follows an outage or a pause: probing a provider that is down, and waking the transfers that waited. */
export const outageQueue = 'outages'

export type OutageJob = { kind: 'wake' } | ({ kind: 'probe'; downSince: number; waitedMs: number } & ProviderId)
