import { giveWay } from '../platform/give-way.ts'

/** Work that yields wherever it may be interrupted, so that one piece of code runs either at once or paced. */
export type Work<Result> = Generator<void, Result>

export function atOnce<Result>(work: Work<Result>): Result {
  let step = work.next()
  while (!step.done) step = work.next()
  return step.value
}

export async function paced<Result>(work: Work<Result>): Promise<Result> {
  let step = work.next()
  for (; !step.done; step = work.next()) await giveWay()
  return step.value
}

export function* mapping<Item, Result>(items: readonly Item[], change: (item: Item) => Result): Work<Result[]> {
  const results: Result[] = []
  for (const item of items) if (results.push(change(item)) % 64 === 0) yield
  return results
}
