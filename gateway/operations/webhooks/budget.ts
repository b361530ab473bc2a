// Many webhooks may each have a job in one process, and all of them share its memory and its database.
import pLimit, { type LimitFunction } from 'p-limit'
import type { Attempt } from '../../records/deliveries.ts'

const queriesAtOnceMax = 3
/** An event with all the metadata that it may have takes some 20 KB. */
const eventsHeldMax = 1_000
export const roundSizeMin = 2
const roundSizeMax = 500
const growth = 16

export interface Budget {
  /** Runs work on the database, and leaves most connections to transfers. */
  query: LimitFunction
  /** Reads up to `wanted` events, and counts them as held until `use` ends. When memory is short it reads fewer, and never waits. */
  holding<Row, Value>(
    wanted: number,
    read: (limit: number) => Promise<Row[]>,
    use: (rows: Row[]) => Promise<Value>,
  ): Promise<Value>
}

export function createBudget(): Budget {
  const query = pLimit(queriesAtOnceMax)
  let held = 0
  return {
    query,
    async holding(wanted, read, use) {
      let mine = 0
      function hold(count: number): number {
        held += count - mine
        mine = count
        return count
      }
      const share = (): number => Math.max(Math.min(wanted, Math.floor((eventsHeldMax - held) / 2)), roundSizeMin)
      try {
        const rows = await query(() => read(hold(share())))
        hold(rows.length)
        return await use(rows)
      } finally {
        hold(0)
      }
    },
  }
}

/** An endpoint that hangs keeps its events in memory for long, so a round grows only with the attempts that did not time out. */
export function nextRoundSize(attempts: Pick<Attempt, 'error'>[]): number {
  return Math.min(growth * attempts.filter(({ error }) => error !== 'timeout').length, roundSizeMax)
}
