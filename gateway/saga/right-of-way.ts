// Priority decides which job starts next, but all the work that has started shares one thread. A single transfer makes
// about a hundred round trips, and each would wait behind a slice of every payroll and export that is under way.
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Transfer } from '../records/transfers/transfer.ts'

/** Has heavy work stand aside for the single transfers that this process has just started. */
export interface RightOfWay {
  grant(singles: Pick<Transfer, 'sequence'>[]): void
  withdraw(sequences: number[]): void
  /** Call this after a piece of heavy work. It waits while any transfer has the right of way, but not for long. */
  rest(workedMs: number): Promise<void>
}

/** A transfer that takes longer than this is waiting for the chain or a provider, and not for the thread. */
const grantedForMs = 3_000
/** However many single transfers there are, heavy work keeps a fifth of its time. */
const restPerWorkMax = 4
const restMaxMs = 2_000

export function createRightOfWay(): RightOfWay {
  const holders = new LRUCache<number, true>({ max: 1_000, ttl: grantedForMs })
  const isHeld = (): boolean => !holders.keys().next().done
  return {
    grant(singles) {
      for (const { sequence } of singles) holders.set(sequence, true)
    },
    withdraw(sequences) {
      for (const sequence of sequences) holders.delete(sequence)
    },
    async rest(workedMs) {
      const until = performance.now() + Math.min(restPerWorkMax * workedMs, restMaxMs)
      while (isHeld() && performance.now() < until) await sleep(10)
    },
  }
}
