// A transfer that has a due time is always named by an unfinished job, because the commit that sets the time adds one.
import { randomUUID } from 'node:crypto'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { NewJob, Priority } from '../platform/jobs.ts'
import type { ProviderId } from '../records/providers.ts'
import { awaitsMonitor, cohortSizeMax, dueNow, type Transfer } from '../records/transfers/transfer.ts'
import type { SagaServices } from './services.ts'
import { type Corridor, offeredRails, type Settings } from './settings.ts'

export interface CohortJob {
  /** Set if the cohort is in the cache of the process that made the job. */
  id?: string
  cohort: number[]
  /** What the job was scheduled for. It decides what is due, because a worker's clock may be a little behind. */
  dueAt: number
}

// Each thing that a step can wait for has its own queue, so a slow node or provider delays nothing else.
export const sagaQueue = 'saga'
export const settlementQueue = 'settlements'
/** It exists only in a deployment that has had a monitor. */
export const monitorQueue = 'monitor'
export const payoutQueuePrefix = 'payout-'

type Corridors = Pick<Settings, 'rails' | 'corridors'>

/**
 * By rail. A queue is polled however idle it is, so the rails of one provider share the queue of the first of them.
 * Any payout queue's workers can take any rail's job, so processes need not agree on this.
 */
function payoutQueuesByRail(settings: Corridors): Map<RailName, string> {
  const byPool = new Map<string, string>()
  return new Map(
    offeredRails(settings).map(({ name }) => {
      const adapter = (settings.corridors[name] as Corridor).rail
      const pool = adapter.workerPool ?? adapter.name
      if (!byPool.has(pool)) byPool.set(pool, payoutQueuePrefix + name)
      return [name, byPool.get(pool) as string]
    }),
  )
}

export const payoutQueues = (settings: Corridors): string[] => [...new Set(payoutQueuesByRail(settings).values())]

/** For what follows an outage or a pause: probing a provider that is down, and waking the transfers that waited. */
export const outageQueue = 'outages'

export type OutageJob = { kind: 'wake' } | ({ kind: 'probe'; downSince: number; waitedMs: number } & ProviderId)

/** Every queue whose jobs move transfers. */
export const transferQueues = (settings: Corridors): string[] => [
  sagaQueue,
  monitorQueue,
  settlementQueue,
  ...payoutQueues(settings),
  outageQueue,
]

/** The repeated task that sends, follows and books settlements. */
export const chainTask = 'chain'

function queueOf({ rail, progress }: Transfer, ofRails: Map<RailName, string>): string {
  const { status, step } = progress
  if (awaitsMonitor(progress)) return monitorQueue
  if (status === 'compensating') return sagaQueue
  // A rail that only other processes offer has some queue that they work too.
  if (step === 'payout') return ofRails.get(rail) ?? (ofRails.values().next().value as string)
  return step === 'settle' ? settlementQueue : sagaQueue
}

/** This many of one account's transfers in one commit are bulk work, which has a lower priority. */
export const bulkSizeMin = 50

/** Single requests pile up only at a provider. Until then it is cheaper for all to share cohorts than to be kept apart. */
const isBulk = ({ isInBatch, progress }: Transfer, groupSize: number): boolean =>
  groupSize >= (isInBatch || progress.step === 'payout' ? bulkSizeMin : cohortSizeMax)

/** An account's batches are grouped apart from its single transfers, so that its payroll does not delay those. */
export const groupOf = ({ account, isInBatch }: Pick<Transfer, 'account' | 'isInBatch'>): string =>
  `${account} ${isInBatch ? 'batches' : 'singles'}`

/** Transfers that fall due within this time of each other share a job. */
const dueGrainMs = 250

/** Names the workers that have a job to do now. */
export type Wakeup = [queue: string, priority: Priority]

/** Enqueues jobs for the stored transfers that have a due time, and gives the workers to wake once that has committed. */
export async function schedule(
  { jobs, now, cohortCache, settings }: Pick<SagaServices, 'jobs' | 'now' | 'cohortCache' | 'settings'>,
  tx: Database,
  transfers: Transfer[],
  notBefore = 0,
): Promise<Wakeup[]> {
  const byQueue = new Map<string, NewJob<CohortJob>[]>()
  const wakeups = new Map<string, Wakeup>()
  for (const { queue, dueAt, group, transfers: cohort } of cohortsOf(transfers, notBefore, settings)) {
    const data: CohortJob = { cohort: cohort.map(({ sequence }) => sequence), dueAt }
    if (dueAt === dueNow) {
      data.id = randomUUID()
      cohortCache.set(data.id, cohort)
    }
    const [delayMs, priority]: [number, Priority] = [dueAt - now().getTime(), group ? 'bulk' : 'normal']
    byQueue.set(queue, [...(byQueue.get(queue) ?? []), { data, delayMs, priority, group }])
    if (delayMs <= 0) wakeups.set(`${queue} ${priority}`, [queue, priority])
  }
  for (const [queue, added] of byQueue) await jobs.enqueue(tx, queue, added)
  return [...wakeups.values()]
}

interface Cohort {
  queue: string
  dueAt: number
  /** Set for bulk work. */
  group: string | undefined
  transfers: Transfer[]
}

/** Divides the transfers that have a due time into those that can share a job. */
function cohortsOf(transfers: Transfer[], notBefore: number, settings: Corridors): Cohort[] {
  const ofRails = payoutQueuesByRail(settings)
  const due = transfers.filter(({ progress }) => progress.dueAt !== null)
  const groupSizes = new Map<string, number>()
  for (const group of due.map(groupOf)) groupSizes.set(group, (groupSizes.get(group) ?? 0) + 1)

  const cohorts: Cohort[] = []
  const filling = new Map<string, Cohort>()
  for (const transfer of due) {
    const queue = queueOf(transfer, ofRails)
    const dueAt = Math.ceil(Math.max(transfer.progress.dueAt as number, notBefore) / dueGrainMs) * dueGrainMs
    const owner = groupOf(transfer)
    const group = isBulk(transfer, groupSizes.get(owner) as number) ? owner : undefined
    // A call to the vault pays one partner, and a round of submissions is for one rail. A job that has only one is the least work.
    const route =
      queue === settlementQueue ? group && transfer.partner : queue.startsWith(payoutQueuePrefix) && transfer.rail
    const key = `${queue} ${dueAt} ${group} ${route}`
    let cohort = filling.get(key)
    if (!cohort || cohort.transfers.length === cohortSizeMax) {
      cohort = { queue, dueAt, group, transfers: [] }
      filling.set(key, cohort)
      cohorts.push(cohort)
    }
    cohort.transfers.push(transfer)
  }
  return cohorts
}
