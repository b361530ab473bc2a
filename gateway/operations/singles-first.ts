import { setTimeout as sleep } from 'node:timers/promises'
import { setUrgentUntil } from '../platform/give-way.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { type DriveServices, drive } from '../saga/drive.ts'
import type { CohortJob } from '../saga/queues.ts'
import type { SagaServices } from '../saga/services.ts'

/**
 * Queues of their own give single transfers a worker at once, but they still share locks, settlement rounds and one
 * thread with batches. So batches hold back while this process has a single transfer on its way.
 */
export interface SinglesFirst {
  /** Counts these as on their way until their status changes, or for five seconds. */
  add(sequences: number[]): void
  /** Whether there has been one within those five seconds, so that another may well come. */
  areAbout(): boolean
  /** Waits until none is on its way, or failing that for a turn, so that a stream of them cannot stop a batch. */
  letPass(size?: number): Promise<void>
}

/** One that takes longer is waiting for the chain or a provider, and gains nothing. */
const onItsWayMaxMs = 5_000
const holdBackMaxMs = 1_000
const lookEveryMs = 10
/** Full cohorts that have held back go this far apart, or the next single transfer would meet them all at once. */
const startsApartMs = { onceEnded: 100, regardless: 400 }

export function createSinglesFirst({ signals }: Pick<SagaServices, 'signals'>): SinglesFirst {
  /** When each stops counting, earliest first. */
  const onTheirWay = new Map<number, number>()
  let aboutUntil = 0
  let last = { startedAt: 0, share: 0 }

  function countOnTheirWay(): number {
    const now = performance.now()
    for (const [sequence, until] of onTheirWay) {
      if (until > now) break
      onTheirWay.delete(sequence)
    }
    return onTheirWay.size
  }

  signals.on('statusChanged', (sequences) => {
    if (countOnTheirWay() === 0) return
    for (const sequence of sequences) onTheirWay.delete(sequence)
    if (onTheirWay.size === 0) setUrgentUntil(0)
  })

  return {
    add(sequences) {
      for (const sequence of sequences) {
        aboutUntil = performance.now() + onItsWayMaxMs
        onTheirWay.set(sequence, aboutUntil)
        setUrgentUntil(aboutUntil)
      }
    },
    areAbout: () => performance.now() < aboutUntil,
    async letPass(size = cohortSizeMax) {
      const until = performance.now() + holdBackMaxMs
      function mayStart(): boolean {
        const now = performance.now()
        if (countOnTheirWay() === 0)
          return now >= aboutUntil || now >= last.startedAt + last.share * startsApartMs.onceEnded
        return now >= until && now >= last.startedAt + last.share * startsApartMs.regardless
      }
      while (!mayStart()) await sleep(lookEveryMs)
      last = { startedAt: performance.now(), share: size / cohortSizeMax }
    },
  }
}

/** While single transfers are about, batches go a job at a time, and each job first lets those pass. */
export async function driveBulk(services: DriveServices, singles: SinglesFirst, jobs: CohortJob[]): Promise<void> {
  if (!singles.areAbout() || !jobs.some(({ holdsBack }) => holdsBack)) return drive(services, jobs)
  for (const job of jobs) {
    if (job.holdsBack) await singles.letPass(job.cohort.length)
    await drive(services, [job])
  }
}
