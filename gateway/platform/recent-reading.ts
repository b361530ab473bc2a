import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { isWithinMs } from './calendar.ts'

const quietMs = 60_000
const waitMaxMs = 1_000

interface RecentReading<Value> {
  read(): Promise<Value>
  /** Asks nobody. Undefined before the first reading. */
  last(): Value | undefined
}

/**
 * For a figure that need only be recent. A reader takes the last one, and the source is asked behind it every `keptMs`.
 * After a quiet spell the last one may be days old, so that reader waits a moment for the source.
 */
export function recentReading<Value>(ask: () => Promise<Value>, keptMs: number, now: () => Date): RecentReading<Value> {
  const cache = new LRUCache<'last', { value: Value }>({
    max: 1,
    ttl: keptMs,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    noDeleteOnStaleGet: true,
    fetchMethod: async () => ({ value: await ask() }),
  })
  let readAt: Date | undefined

  function latest(): Promise<{ value: Value }> {
    const last = cache.peek('last')
    if (!last || !readAt || isWithinMs(quietMs, now(), readAt)) return cache.forceFetch('last')
    const fresh = cache.forceFetch('last', { forceRefresh: true, allowStale: false }).catch(() => last)
    return Promise.race([fresh, sleep(waitMaxMs, last, { ref: false })])
  }

  return {
    async read() {
      const { value } = await latest()
      readAt = now()
      return value
    },
    last: () => cache.peek('last')?.value,
  }
}
