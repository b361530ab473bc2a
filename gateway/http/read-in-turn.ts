import type { Caller } from '../operations/callers.ts'
import { type FairShare, fairShare } from '../platform/fair-share.ts'
import { Problem } from '../platform/problem.ts'
import { holderOf } from './tally.ts'

/** Half of the pool, so that a burst of one caller's reads leaves connections for everyone else's transfers. */
const readsAtOnceMax = 8
const readsOpenMax = 5_000
/** A page of more rows than this takes half of its caller's share. */
const lightRowsMax = 200

/** Runs one of a request's reads of the database, once its caller has room for it. */
export type InTurn = <Value>(read: () => Promise<Value>) => Promise<Value>

const readers = new Map<string, { open: number; share: FairShare }>()

/** Counts a request as open for as long as `answer` runs. */
export async function withReads<Value>(
  caller: Caller,
  rows: number,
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
  readers.set(holder, reader)
  reader.open++
  try {
    return await answer((read) => reader.share(holder, rows > lightRowsMax ? readsAtOnceMax / 2 : 1, read))
  } finally {
    if (--reader.open === 0) readers.delete(holder)
  }
}
