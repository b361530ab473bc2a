import { type Rail, type RailName, railNames } from '../rail.ts'
import { railRules } from '../rules/all.ts'
import type { Database } from './database.ts'
import { createFaults, type FaultRates } from './faults.ts'
import { listPayouts, type PayoutPage, type PayoutQuery } from './list.ts'
import { simulateRail } from './rail.ts'
import { rails } from './schema.ts'

export interface SimulatorOptions {
  /** The pool, never a transaction: the rails' records must outlive whatever their caller rolls back. */
  db: Database
  /** Nothing runs by itself. What has fallen due by this clock happens when anyone next asks. */
  now: () => Date
  /** Adds rejections, returns, outages and lost replies, and the same ones for the same seed. */
  flakySeed?: number | undefined
  /** Overrides the seed's rates. Without a seed, these are the only faults. */
  faults?: Partial<FaultRates> | undefined
}

export interface Simulator {
  rails: Record<RailName, Rail>
  /** The rails' own records, as of `now()`. */
  payouts(query: PayoutQuery): Promise<PayoutPage>
  /** Takes a rail down for every process that shares the database. `null` brings it back. */
  setOutage(rail: RailName, until: Date | null): Promise<void>
}

export function createSimulator({ db, now, flakySeed, faults: rates }: SimulatorOptions): Simulator {
  const faults = createFaults(flakySeed, rates)
  const simulated = railNames.map((name) => [name, simulateRail(db, railRules[name], faults, now)])
  return {
    rails: Object.fromEntries(simulated),
    payouts: (query) => listPayouts(db, now().getTime(), query),
    async setOutage(rail, until): Promise<void> {
      const outageUntilMs = until?.getTime() ?? null
      await db
        .insert(rails)
        .values({ rail, outageUntilMs })
        .onConflictDoUpdate({ target: rails.rail, set: { outageUntilMs } })
    },
  }
}
