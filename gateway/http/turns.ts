import { setTimeout as sleep } from 'node:timers/promises'
import type { Caller } from '../operations/callers.ts'
import { type FairShare, fairShare } from '../platform/fair-share.ts'
import { restMsAfter } from '../platform/give-way.ts'
import { Problem } from '../platform/problem.ts'
import { holderOf } from './tally.ts'

/** Half of the pool, so that a burst of one caller's reads leaves connections for everyone else's transfers. */
const readsAtOnceMax = 8
const readsOpenMax = 5_000
const lightRowsMax = 200

/** How much of its caller's share each kind takes. A long list can keep the thread for 100 ms, so those go one by one. */
const weights = { light: 1, consolePage: 2, longList: 5 }
type ReadKind = keyof typeof weights

export const kindOfList = (rows: number): ReadKind => (rows > lightRowsMax ? 'longList' : 'light')

/** Runs one of a request's reads of the database, once its caller has room for it. */
export type InTurn = <Value>(read: () => Promise<Value>) => Promise<Value>

const readers = new Map<string, { open: number; share: FairShare }>()

/** Counts a request as open for as long as `answer` runs. */
export async function withReads<Value>(
  caller: Caller,
  kind: ReadKind,
  answer: (inTurn: InTurn) => Promise<Value>,
): Promise<Value> {
  const holder = holderOf(caller)
  const reader = readers.get(holder) ?? { open: 0, share: fairShare(readsAtOnceMax) }
  if (reader.open >= readsOpenMax) {
    throw new Problem(
      'rate_limited',
      `This key may have ${readsOpenMax} reads unanswered. Use events, or wait for fewer.`,
    )
  }

  const inTurn: InTurn = (read) =>
    reader.share(holder, weights[kind], () => {
      const startedAt = performance.now()
      // Heavy reads that follow one another without a break would leave a single transfer no moment of its own.
      return read().finally(() => {
        const restMs = kind !== 'light' && reader.open > 1 ? restMsAfter(performance.now() - startedAt) : 0
        return restMs > 0 && sleep(restMs)
      })
    })

  readers.set(holder, reader)
  reader.open++
  try {
    return await answer(inTurn)
  } finally {
    if (--reader.open === 0) readers.delete(holder)
  }
}
