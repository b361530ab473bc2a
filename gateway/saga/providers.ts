import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { CallOptions, Rail, RailName, RailRules } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { providerStore } from '../records/provider-store.ts'
import { type ProviderId, registerProviders, takeRequestSlot } from '../records/providers.ts'
import { lastRestore } from '../records/restores.ts'
import { type Corridor, offeredRails, routesOf, type Settings } from './settings.ts'

/** A call that failed or passed its deadline. What the adapter threw may quote a credential, so none of it is kept. */
export class ProviderSilent extends Error {
  /** After a deadline: resolves when the adapter itself gives up, which is later if it ignores its signal. */
  readonly ended: Promise<void> | undefined

  constructor(ended?: Promise<void>) {
    super('The provider gave no answer.')
    this.ended = ended
  }
}

/** Makes one call, with a deadline of its own. Whatever goes wrong in the adapter is `ProviderSilent`. */
export type Invoke = <Answer>(ask: (options: CallOptions) => Promise<Answer>) => Promise<Answer>

/** An adapter on one rail, with all that its calls need. */
export interface Provider extends ProviderId {
  partner: string
  rules: RailRules
  adapter: Rail
  /** Whether it gets the rail's new transfers, as opposed to finishing its own. */
  isCurrent: boolean
  concurrencyMax: number
  timeoutMs: number
  callbackSecret: string
  /** What the adapter is given outside a call, as when it reads a callback. */
  options: CallOptions
  /** Waits for a slot under the provider's limits, and calls. */
  call: Invoke
  /** Runs `use` once one request has its slot, for whatever must be done just before the call. */
  withSlot<Result>(use: (call: Invoke) => Promise<Result>): Promise<Result>
}

export interface Providers {
  all: Provider[]
  find(rail: RailName, name: string): Provider | undefined
}

const timeoutMsDefault = 30_000
const concurrencyDefault = 16
const concurrencyForRateMax = 1_000
/** Slots are this much further apart than the limit needs, which lets a call start a little late without passing it. */
const slotMargin = 1.1
const slotLateMaxMs = 80
const slotsMissedMax = 5

export async function openProviders(
  db: Database,
  keyring: Keyring,
  settings: Pick<Settings, 'rails' | 'corridors' | 'publicUrl'>,
  now: () => Date,
): Promise<Providers> {
  const all: Provider[] = []
  const limitsByName = new Map<string, Limits>()
  const routes = offeredRails(settings).flatMap((rules) => {
    const corridor = settings.corridors[rules.name] as Corridor
    return routesOf(corridor).map((route) => ({ rules, route, isCurrent: route === corridor }))
  })
  const ids = routes.map(({ rules, route }) => ({ rail: rules.name, name: route.rail.name }))
  const callbackSecrets = await registerProviders(db, keyring, ids)
  for (const { rules, route, isCurrent } of routes) {
    const rail = rules.name
    const { partner, rail: adapter } = route
    const { name, timeoutMs = timeoutMsDefault } = adapter
    const limits = limitsByName.get(name) ?? limitsOf(db, adapter)
    limitsByName.set(name, limits)
    const callbackSecret = callbackSecrets.get(name) as string
    const callbackUrl = `${settings.publicUrl}/rails/${rail}/callback/${callbackSecret}`
    const options = {
      rail,
      callbackUrl,
      store: providerStore(db, keyring, name, now),
      nextRequest: async () => void (await limits.nextSlot()),
      lastRestore: () => lastRestore(db),
    }
    const withSlot: Provider['withSlot'] = (use) =>
      limits.inFlight(async () => {
        const slotAt = await limits.nextSlot()
        return use((ask) => {
          const start = (): ReturnType<typeof ask> => withDeadline(ask, options, timeoutMs)
          return isLate(slotAt) ? limits.nextSlot().then(start) : start()
        })
      })
    all.push({
      rail,
      name,
      partner,
      rules,
      adapter,
      timeoutMs,
      callbackSecret,
      options,
      isCurrent,
      concurrencyMax: limits.concurrencyMax,
      withSlot,
      call: (ask) => withSlot((call) => call(ask)),
    })
  }
  return { all, find: (rail, name) => all.find((each) => each.rail === rail && each.name === name) }
}

interface Limits {
  concurrencyMax: number
  inFlight<Answer>(call: () => Promise<Answer>): Promise<Answer>
  /** Waits for a slot under the rate limit, if there is one, and gives the time of that slot. */
  nextSlot(): Promise<number | undefined>
}

function limitsOf(db: Database, { name, requestsPerSecondMax: rate, concurrencyMax: given }: Rail): Limits {
  // Enough calls in flight to use the whole limit at ten seconds a call.
  const concurrencyMax =
    given ?? Math.max(concurrencyDefault, Math.min(Math.ceil((rate ?? 0) * 10), concurrencyForRateMax))
  // A process reserves one slot at a time, so that it cannot take all the coming slots from other processes.
  const oneAtATime = pLimit(1)
  return {
    concurrencyMax,
    inFlight: pLimit(concurrencyMax),
    nextSlot: async () => (rate ? oneAtATime(awaitSlot, db, name, (1_000 / rate) * slotMargin) : undefined),
  }
}

/** A slot that this process was too slow to use is given up, since the call would crowd the next ones. */
const isLate = (slotAt: number | undefined): boolean =>
  slotAt !== undefined && performance.now() - slotAt > slotLateMaxMs

async function awaitSlot(db: Database, name: string, intervalMs: number): Promise<number> {
  for (let missed = 1; ; missed++) {
    const askedAt = performance.now()
    const waitMs = await takeRequestSlot(db, name, intervalMs)
    if (waitMs >= 1) await sleep(waitMs)
    if (!isLate(askedAt + waitMs) || missed === slotsMissedMax) return askedAt + waitMs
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
    // Node makes the signal when it is first read, which costs more than a simulated payment does.
    const options = {
      get signal(): AbortSignal {
        return deadline.signal
      },
    }
    const ended: Promise<void> = Promise.resolve(Object.assign(options, shared))
      .then(ask)
      .then(resolve, () => reject(new ProviderSilent()))
      .then(() => clearTimeout(timer))
  })
}
