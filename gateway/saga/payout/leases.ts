import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from '../../platform/database.ts'
import { leaseSeconds, releaseLeases, renewLeases, takeLeases } from '../../records/payouts.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'

/** One worker's leases on payouts, which it renews for as long as it holds any. */
export interface Leases {
  /** Gives those that it got. */
  take(cohort: Transfer[]): Promise<Transfer[]>
  /** Lets these go as `tx` commits. */
  release(tx: Database, sequences: number[]): Promise<void>
  /** Keeps a lease past `release`, until a call that has outlived its deadline ends, or for `maxMs`. */
  keepUntil(sequence: number, ended: Promise<void>, maxMs: number): void
  /** Stops renewing all but those. After a failure, no commit may have released them, so this does. */
  close(hasFailed: boolean): Promise<void>
}

export function createLeases(db: Database): Leases {
  const owner = randomUUID()
  const held = new Set<number>()
  const kept = new Set<number>()
  let renewal: NodeJS.Timeout | undefined

  // A lease that cannot be renewed or released runs out by itself.
  const ignore = (): void => {}

  function renewSoon(): void {
    if (renewal) return
    renewal = setTimeout(
      () => {
        renewal = undefined
        if (held.size === 0) return
        renewLeases(db, owner, [...held]).catch(ignore)
        renewSoon()
      },
      (leaseSeconds * 1_000) / 4,
    ).unref()
  }

  const releasable = (sequences: number[]): number[] => sequences.filter((sequence) => !kept.has(sequence))

  return {
    async take(cohort) {
      // If the answer is lost they may be ours all the same, and `close` must know of them.
      for (const { sequence } of cohort) held.add(sequence)
      renewSoon()
      const taken = await takeLeases(db, owner, cohort)
      for (const { sequence } of cohort) if (!taken.has(sequence)) held.delete(sequence)
      return cohort.filter(({ sequence }) => taken.has(sequence))
    },
    release: (tx, sequences) => releaseLeases(tx, owner, releasable(sequences)),
    keepUntil(sequence, ended, maxMs) {
      kept.add(sequence)
      void Promise.race([ended, sleep(maxMs, undefined, { ref: false })]).then(() => {
        held.delete(sequence)
        return releaseLeases(db, owner, [sequence]).catch(ignore)
      })
    },
    async close(hasFailed) {
      const rest = releasable([...held])
      for (const sequence of rest) held.delete(sequence)
      if (hasFailed) await releaseLeases(db, owner, rest).catch(ignore)
    },
  }
}
