import { rangesAtRest, type SequenceRange } from '../records/transfers/at-rest.ts'
import type { SagaServices } from '../saga/services.ts'

/**
 * Resolves once none of these transfers is processing or compensating, the time is up, the caller has gone, or the
 * process is shutting down.
 */
export type UntilAtRest = (span: SequenceRange, timeoutMs: number, signal?: AbortSignal) => Promise<void>

interface Waiter extends SequenceRange {
  end(): void
}

/** Another process may be the one that finishes the work, and only the database shows that. */
const checkEveryMs = 250

/** All who wait in a process share one query at a time, however many they are. */
export function createWaiting(
  { db, signals }: Pick<SagaServices, 'db' | 'signals'>,
  closing: AbortSignal,
): UntilAtRest {
  const waiters = new Set<Waiter>()
  const toCheck = new Set<Waiter>()
  let isChecking = false
  let timer: NodeJS.Timeout | undefined

  async function check(some: Iterable<Waiter>): Promise<void> {
    for (const waiter of some) toCheck.add(waiter)
    if (isChecking) return
    isChecking = true
    while (toCheck.size > 0) {
      const taken = [...toCheck]
      toCheck.clear()
      // If the database is away, the next check asks again.
      for (const waiter of await rangesAtRest(db, taken).catch(() => [])) waiter.end()
    }
    isChecking = false
  }

  signals.on('statusChanged', (sequences) => {
    if (waiters.size === 0) return
    const lowest = sequences.reduce((a, b) => Math.min(a, b))
    const highest = sequences.reduce((a, b) => Math.max(a, b))
    void check([...waiters].filter(({ first, last }) => first <= highest && last >= lowest))
  })
  closing.addEventListener('abort', () => {
    for (const waiter of waiters) waiter.end()
  })

  return ({ first, last }, timeoutMs, signal) =>
    new Promise((resolve) => {
      if (timeoutMs <= 0 || closing.aborted || signal?.aborted) return resolve()
      function end(): void {
        clearTimeout(deadline)
        signal?.removeEventListener('abort', end)
        waiters.delete(waiter)
        toCheck.delete(waiter)
        if (waiters.size === 0) clearInterval(timer)
        resolve()
      }
      const waiter = { first, last, end }
      const deadline = setTimeout(end, timeoutMs)
      signal?.addEventListener('abort', end)
      if (waiters.size === 0) timer = setInterval(() => check(waiters), checkEveryMs)
      waiters.add(waiter)
      void check([waiter])
    })
}
