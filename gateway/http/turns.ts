// A caller's requests take turns at the database, so that no burst of them keeps everyone else's transfers from it.
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit, { type LimitFunction } from 'p-limit'
import { type Caller, holderOf } from '../operations/callers.ts'
import { restMsAfter } from '../platform/give-way.ts'
import { Problem } from '../platform/problem.ts'

/** For one caller. Each kind also counts as `light`, which is half of the pool. */
const atOnceMax = { light: 8, consolePage: 4, longList: 1, longJob: 1 }
export type Weight = keyof typeof atOnceMax

const openMax = 5_000
/** A list of more rows than this can keep the thread for 100 ms. */
export const lightRowsMax = 200

/** Runs part of a request's work on the database, once its caller has room for it. */
export type InTurn = <Value>(work: () => Promise<Value>) => Promise<Value>

const shares = new Map<string, { open: number; lines: Partial<Record<Weight, LimitFunction>> }>()

/** Counts a request as open for as long as `answer` runs. */
export async function withTurns<Value>(
  caller: Caller,
  weight: Weight,
  answer: (inTurn: InTurn) => Promise<Value>,
): Promise<Value> {
  const holder = holderOf(caller)
  const share = shares.get(holder) ?? { open: 0, lines: {} }
  if (share.open >= openMax) {
    throw new Problem(
      'rate_limited',
      `This key may have ${openMax} requests unanswered. Use events, or wait for fewer.`,
    )
  }
  function lineFor(kind: Weight): LimitFunction {
    share.lines[kind] ??= pLimit(atOnceMax[kind])
    return share.lines[kind]
  }

  // Heavy requests that follow one another without a break would leave a single transfer no moment of its own.
  const thenRest: InTurn = (work) =>
    lineFor(weight)(() => {
      const startedAt = performance.now()
      return lineFor('light')(work).finally(() => {
        const restMs = lineFor(weight).pendingCount > 0 ? restMsAfter(performance.now() - startedAt) : 0
        return restMs > 0 && sleep(restMs)
      })
    })

  shares.set(holder, share)
  share.open++
  try {
    return await answer(weight === 'light' ? lineFor(weight) : thenRest)
  } finally {
    if (--share.open === 0) shares.delete(holder)
  }
}
