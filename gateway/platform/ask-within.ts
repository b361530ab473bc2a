import pLimit from 'p-limit'

/** Asks about each item, a few at a time, until the time is up. Those that failed or had no turn get `undefined`. */
export async function askWithin<Item, Answer>(
  items: Item[],
  { atOnce, withinMs }: { atOnce: number; withinMs: number },
  ask: (item: Item) => Promise<Answer>,
): Promise<(Answer | undefined)[]> {
  const answers = items.map((): Answer | undefined => undefined)
  const limit = pLimit(atOnce)
  const asking = items.map(async (item, index) => {
    answers[index] = await limit(ask, item)
  })
  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, withinMs)
    Promise.allSettled(asking).then(() => resolve(clearTimeout(timer)))
  })
  limit.clearQueue()
  return [...answers]
}
