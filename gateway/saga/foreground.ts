// Priority decides which job starts next, but all the work that has started shares one thread. A single transfer makes
// many round trips, and each would wait behind a slice of every payroll and export that is under way.
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Transfer } from '../records/transfers/transfer.ts'

/** The single transfers that this process has just started. Bulk work and large requests yield to them. */
export interface Foreground {
  add(singles: Pick<Transfer, 'sequence'>[]): void
  remove(sequences: number[]): void
  /** Waits until the foreground is empty, for at most two seconds, or four times the caller's last piece of work. */
  yield(workedMs?: number): Promise<void>
}

/** A transfer that takes longer than this is waiting for the chain or a provider, and not for the thread. */
const stayMaxMs = 3_000
const waitMaxMs = 2_000

export function createForeground(): Foreground {
  const transfers = new LRUCache<number, true>({ max: 1_000, ttl: stayMaxMs })
  const isEmpty = (): boolean => transfers.keys().next().done === true
  return {
    add(singles) {
      for (const { sequence } of singles) transfers.set(sequence, true)
    },
    remove(sequences) {
      for (const sequence of sequences) transfers.delete(sequence)
    },
    async yield(workedMs = Infinity) {
      const until = performance.now() + Math.min(4 * workedMs, waitMaxMs)
      while (!isEmpty() && performance.now() < until) await sleep(10)
    },
  }
}
