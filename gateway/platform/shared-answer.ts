import { LRUCache } from 'lru-cache'

const keptMs = 1_000
const waitMaxMs = 2_000

/**
 * Asks at most once a second, however many callers there are, and never again while an answer is awaited.
 * Gives undefined if asking fails or is slow.
 */
export function sharedAnswer<Answer>(ask: () => Promise<Answer>): () => Promise<Answer | undefined> {
  const last = new LRUCache<'answer', { answer?: Answer }>({
    max: 1,
    ttl: keptMs,
    fetchMethod: async () => ({ answer: await ask().catch(() => undefined) }),
  })
  return () =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, waitMaxMs, undefined)
      void last.fetch('answer').then((kept) => {
        clearTimeout(timer)
        resolve(kept?.answer)
      })
    })
}
