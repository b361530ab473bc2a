import { fairLine } from './fair-share.ts'

/** For one holder, and for all that were put off. Starting a request takes up to a tenth of a millisecond. */
export const startsPerTurnMax = 256

/** Calls `start` at once, unless its holder has had its share of this turn of the event loop. */
export type SpreadBursts = (holder: string, start: () => void) => void

/** Node hands over every request that has arrived before it looks for more, so a burst would keep all others waiting. */
export function spreadBursts(): SpreadBursts {
  /** How many each holder has started in this turn, or has still waiting. */
  const counts = new Map<string, { started: number; waiting: number }>()
  const putOff = fairLine<() => void>()

  function endTurn(): void {
    for (let left = startsPerTurnMax; left > 0; left--) {
      const start = putOff.take()
      if (!start) break
      start()
    }
    for (const [holder, count] of counts) {
      count.started = 0
      if (count.waiting === 0) counts.delete(holder)
    }
    if (counts.size > 0) setImmediate(endTurn)
  }

  return (holder, start) => {
    if (counts.size === 0) setImmediate(endTurn)
    const count = counts.get(holder) ?? { started: 0, waiting: 0 }
    counts.set(holder, count)
    if (count.waiting === 0 && ++count.started <= startsPerTurnMax) return start()
    count.waiting++
    putOff.add(holder, () => {
      count.waiting--
      start()
    })
  }
}
