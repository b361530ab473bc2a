import { isDeepStrictEqual } from 'node:util'
import type { Rail, RailName } from '../rail.ts'
import type { RailRegistry } from '../registry.ts'
import type { RailRules } from '../rules.ts'
import type { Database, Provider } from './database.ts'
import { createFaults, type FaultRates } from './faults.ts'
import { type Habits, habitsOf, type RailProfile, railProfiles } from './habits.ts'
import { listPayouts, type PayoutPage, type PayoutQuery } from './list.ts'
import { directRail } from './rail.ts'
import { remoteRail } from './remote.ts'
import { rails } from './schema.ts'
import { type Traffic, trafficOf } from './traffic.ts'

export interface SimulatorOptions {
  /** The pool, never a transaction: the rails' records must outlive whatever their caller rolls back. */
  db: Database
  rails: RailRegistry
  /** Nothing runs by itself. What has fallen due by this clock happens when anyone next asks. */
  now: () => Date
  /** Adds rejections, returns, outages and lost replies, and the same ones for the same seed. */
  flakySeed?: number | undefined
  /** The default is `instant`. */
  profile?: RailProfile | undefined
  /** Overrides the rates of the seed and the profile. */
  faults?: Partial<FaultRates> | undefined
  /** Overrides the profile's habits, on every rail and then on one. */
  habits?: Partial<Habits> | undefined
  habitsByRail?: Partial<Record<RailName, Partial<Habits>>> | undefined
  /** Makes further providers of the same rails, named `simulated-RAIL-SUFFIX`, that know nothing of the others' keys. */
  suffix?: string | undefined
}

export interface Simulator {
  rails: Record<RailName, Rail>
  /** The rails' own records, as of `now()`. */
  payouts(query: PayoutQuery): Promise<PayoutPage>
  /** The calls to a rail that has a limit. */
  traffic(rail: RailName): Promise<Traffic>
  /** Takes a rail down for every process that shares the database. `null` brings it back. */
  setOutage(rail: RailName, until: Date | null): Promise<void>
}

/** The sandbox's partner for a rail. */
export const partnerOf = ({ simulation }: RailRules): string => simulation.partner ?? 'aggregator'

/** An instant provider has no delay, limit or callback to simulate, and can hold up no other. */
function railOf(provider: Provider): Rail {
  const direct = directRail(provider)
  if (isDeepStrictEqual(provider.habits, habitsOf(provider.rules, 'instant')))
    return { ...direct, workerPool: 'simulated' }
  // One aggregator serves many markets, and is slow in all of them at once.
  return { ...remoteRail(provider, direct), workerPool: `simulated ${partnerOf(provider.rules)}` }
}

export function createSimulator(options: SimulatorOptions): Simulator {
  const { db, now, profile = 'instant', suffix } = options
  if (!railProfiles.includes(profile))
    throw new RangeError(`Simulated rails are ${railProfiles.join(' or ')}, not ${profile}.`)
  const faults = createFaults(profile, options.flakySeed, options.faults)
  const idOf = (rail: RailName): string => (suffix ? `${rail}-${suffix}` : rail)
  const providers = options.rails.all.map((rules): Provider => {
    const { name } = rules
    const habits = habitsOf(rules, profile, options.habits, options.habitsByRail?.[name])
    return { db, id: idOf(name), rules, habits, faults, now }
  })
  return {
    rails: Object.fromEntries(
      providers.map((provider) => [provider.rules.name, railOf(provider)]),
    ) as Simulator['rails'],
    payouts: (query) => listPayouts(db, providers, now().getTime(), query),
    traffic: (rail) => trafficOf(db, idOf(rail)),
    async setOutage(rail, until): Promise<void> {
      const outageUntilMs = until?.getTime() ?? null
      await db
        .insert(rails)
        .values({ rail: idOf(rail), outageUntilMs })
        .onConflictDoUpdate({ target: rails.rail, set: { outageUntilMs } })
    },
  }
}
