import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { CallOptions, Rail, RailName } from '../../rails/index.ts'
import { railNames } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { providerStore } from '../records/provider-store.ts'
import type { ProviderId } from '../records/providers.ts'
import { registerProvider, takeRequestSlot } from '../records/providers.ts'
import { lastRestore } from '../records/restores.ts'
import type { Settings } from './settings.ts'
import { routesOf } from './settings.ts'

/** What an adapter throws may quote a credential, so none of it is kept. */
export class ProviderSilent extends Error {
  /** After a deadline: resolves when the adapter itself gives up, which is later if it ignores its signal. */
  readonly ended: Promise<void> | undefined

  constructor(ended?: Promise<void>) {
    super('The provider gave no answer.')
    this.ended = ended
  }
}

/** Makes one call, with a deadline of its own. Whatever goes wrong in the adapter is `ProviderSilent`. */
export type Caller = <Answer>(ask: (options: CallOptions) => Promise<Answer>) => Promise<Answer>

/** An adapter on one rail, with all that its calls need. */
export interface Provider extends ProviderId {
  partner: string
  adapter: Rail
  /** Whether it gets the rail's new transfers, as opposed to finishing its own. */
  isCurrent: boolean
  concurrencyMax: number
  timeoutMs: number
  callbackSecret: string
  /** What the adapter is given outside a call, as when it reads a callback. */
  options: CallOptions
  /** Waits for a place under the provider's limits, and calls. */
  call: Caller
  /** Runs `use` once one request has its place, for whatever must be done just before the call. */
  withPlace<Result>(use: (call: Caller) => Promise<Result>): Promise<Result>
}

export interface Providers {
  all: Provider[]
  find(rail: RailName, name: string): Provider | undefined
}

const timeoutMsDefault = 30_000
const concurrencyDefault = 16
const concurrencyForRateMax = 1_000
/** Turns are this much further apart than the limit needs, which lets a call start a little late without passing it. */
const turnMargin = 1.1
const turnLateMaxMs = 80
const turnsMissedMax = 5

export async function openProviders(
  db: Database,
  keyring: Keyring,
  settings: Pick<Settings, 'corridors' | 'publicUrl'>,
  now: () => Date,
): Promise<Providers> {
  const all: Provider[] = []
  const limitsByName = new Map<string, Limits>()
  for (const rail of railNames) {
    const corridor = settings.corridors[rail]
    for (const route of corridor ? routesOf(corridor) : []) {
      const { partner, rail: adapter } = route
      const { name, timeoutMs = timeoutMsDefault } = adapter
      const limits = limitsByName.get(name) ?? limitsOf(db, adapter)
      limitsByName.set(name, limits)
      const callbackSecret = await registerProvider(db, keyring, { rail, name })
      const callbackUrl = `${settings.publicUrl}/rails/${rail}/callback/${callbackSecret}`
      const options = {
        rail,
        callbackUrl,
        store: providerStore(db, keyring, name, now),
        nextRequest: async () => void (await limits.nextTurn()),
        lastRestore: () => lastRestore(db),
      }
      const withPlace: Provider['withPlace'] = (use) =>
        limits.inFlight(async () => {
          const turnAt = await limits.nextTurn()
          return use((ask) => {
            const start = (): ReturnType<typeof ask> => withDeadline(ask, options, timeoutMs)
            return isLate(turnAt) ? limits.nextTurn().then(start) : start()
          })
        })
      all.push({
        rail,
        name,
        partner,
        adapter,
        timeoutMs,
        callbackSecret,
        options,
        isCurrent: route === corridor,
        concurrencyMax: limits.concurrencyMax,
        withPlace,
        call: (ask) => withPlace((call) => call(ask)),
      })
    }
  }
  return { all, find: (rail, name) => all.find((each) => each.rail === rail && each.name === name) }
}

interface Limits {
  concurrencyMax: number
  inFlight<Answer>(call: () => Promise<Answer>): Promise<Answer>
  /** Waits for a turn under the rate limit, if there is one, and gives when that turn was. */
  nextTurn(): Promise<number | undefined>
}

function limitsOf(db: Database, { name, requestsPerSecondMax: rate, concurrencyMax: given }: Rail): Limits {
  // Enough calls in flight to use the whole limit at ten seconds a call.
  const concurrencyMax =
    given ?? Math.max(concurrencyDefault, Math.min(Math.ceil((rate ?? 0) * 10), concurrencyForRateMax))
  // A process waits for one turn at a time, so none of them books the provider up ahead of the others.
  const oneAtATime = pLimit(1)
  return {
    concurrencyMax,
    inFlight: pLimit(concurrencyMax),
    nextTurn: async () => (rate ? oneAtATime(awaitTurn, db, name, (1_000 / rate) * turnMargin) : undefined),
  }
}

/** A turn that this process was too slow to use is given up, since the call would crowd the next ones. */
const isLate = (turnAt: number | undefined): boolean =>
  turnAt !== undefined && performance.now() - turnAt > turnLateMaxMs

async function awaitTurn(db: Database, name: string, intervalMs: number): Promise<number> {
  for (let missed = 1; ; missed++) {
    const askedAt = performance.now()
    const waitMs = await takeRequestSlot(db, name, intervalMs)
    if (waitMs >= 1) await sleep(waitMs)
    if (!isLate(askedAt + waitMs) || missed === turnsMissedMax) return askedAt + waitMs
  }
}

function withDeadline<Answer>(
  ask: (options: CallOptions) => Promise<Answer>,
  shared: CallOptions,
  timeoutMs: number,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const deadline = new AbortController()
    const timer = setTimeout(() => {
      reject(new ProviderSilent(ended))
      deadline.abort()
    }, timeoutMs)
    const ended: Promise<void> = Promise.resolve({ ...shared, signal: deadline.signal })
      .then(ask)
      .then(resolve, () => reject(new ProviderSilent()))
      .then(() => clearTimeout(timer))
  })
}
