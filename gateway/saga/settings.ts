import type { Address } from 'viem'
import type { ChainOptions } from '../../chain/index.ts'
import type { Currency } from '../../ledger/index.ts'
import type { Rail, RailName, RailRegistry, RailRules, SenderDetails } from '../../rails/index.ts'
import { dayMs, hourMs, minuteMs } from '../platform/calendar.ts'
import type { Prices, SendCurrency } from '../pricing/price.ts'
import type { TransferRecord } from '../records/transfers/read.ts'
import { type ActivityThresholds, defaultThresholds } from '../screening/activity.ts'

export interface PayoutRoute {
  partner: string
  rail: Rail
}

export interface Corridor extends PayoutRoute {
  prices: Prices
  /** Providers that get no new transfers, and finish their own. */
  draining?: PayoutRoute[]
}

export const routesOf = <Route>(corridor: Route & { draining?: Route[] }): Route[] => [
  corridor,
  ...(corridor.draining ?? []),
]

/** Where each sanctions list is fetched from, by its name. OFAC publishes several files. */
export type ListUrls = Record<string, string | ListSource>

/** Where a list is fetched from: one `url`, or OFAC's files. */
export interface ListSource {
  url?: string
  sdn?: string
  primary?: string
  alt?: string
  comments?: string
  addresses?: string
  headers?: Record<string, string>
}

export type MonitorVerdict = 'clear' | 'review'

export interface Monitored {
  transfer: TransferRecord
  /** Their document's number is still sealed. */
  sender: SenderDetails
}

/** Calls the configuration's `monitor`. That is the user's code, so its answer may be anything. */
export type AskMonitor = (
  cohort: Monitored[],
  context: { signal: AbortSignal; settings: Settings; now: Date },
) => Promise<unknown>

/** The figures that an operator may change. */
export interface Policy {
  blockedCountries: string[]
  /** They may hold a token, so they are never shown. */
  listUrls: ListUrls
  listsEveryMs: number
  /** A list that has not been refreshed for this long opens a case, and for the longer time sends transfers to review. */
  listAgeWarnMs: number
  listAgeMaxMs: number
  /** Bank holidays that no calendar knows, as `2026-11-04`. */
  closedDays: Record<RailName, string[]>
  quoteTtlMs: number
  /** For how long after acceptance a key that is bound to an account can cancel a transfer that is on time. */
  cancelWindowMs: number
  /** For how long a request to cancel waits for the provider's answer to the recall. */
  recallWaitMs: number
  rateLockMs: number
  ratesAgeMaxMs: number
  /** How often the feed is asked. By default it follows from `ratesAgeMaxMs`. */
  ratesEveryMs?: number
  /** Quotes stop while USDC is further than this from a dollar. */
  usdcDeviationMaxBasisPoints: number
  payoutStuckAfterMs: number
  /** After this many attempts have failed, the sender is refunded. */
  payoutAttemptsMax: number
  receivableOverdueAfterMs: number
  statementEveryMs: number
  reconcileEveryMs: number
  /** New transfers are refused while more than this many are due and waiting for a worker. */
  backlogMax: number
  /** Whether a webhook may be delivered to a private or loopback address. */
  webhooksMayBePrivate: boolean
  /** Whether whoever made a transfer may approve its review. */
  ownReviewsAllowed: boolean
  /** From this many euro cents, a payment must have all that the Travel Rule asks for. Null leaves it to the adapters. */
  detailsRequiredFromEurCents: bigint | null
  monitor?: AskMonitor
  monitorTimeoutMs: number
  /** Null turns the watch off. */
  suspiciousActivity: ActivityThresholds | null
  /** Personal data cannot be erased before it is this old. */
  legalRetentionMs: number
  /** What reports are in by default, and what unrealised FX is booked in. */
  reportingCurrency: SendCurrency
  /** At this age it is erased unasked. Null keeps it until someone asks. */
  eraseAfterMs: number | null
}

export interface Settings extends Policy {
  mode: 'sandbox' | 'serve'
  chain: {
    id: number
    usdc: Address
    vault: Address
    operator: Address
    isAnvil: boolean
    confirmation: ChainOptions['confirmation']
  }
  partners: Record<string, Address>
  rails: RailRegistry
  corridors: Record<RailName, Corridor>
  /** Where users reach this gateway, for links to its console. */
  publicUrl: string
  /** A feed in Open Exchange Rates' format. It usually holds a key, so it is never shown. */
  ratesUrl?: string
}

/** Gateways restart one by one, so their settings may differ for this long without a person being needed. */
export const restartMaxMs = minuteMs

/** The rails that have a corridor, in the registry's order. */
export const offeredRails = ({ rails, corridors }: Pick<Settings, 'rails' | 'corridors'>): RailRules[] =>
  rails.all.filter(({ name }) => corridors[name])

/** What each partner pays out, on every route of every corridor. */
export const currenciesByPartner = (
  settings: Pick<Settings, 'rails' | 'corridors'>,
): { partner: string; currency: Currency }[] =>
  offeredRails(settings).flatMap(({ name, currency }) =>
    routesOf(settings.corridors[name] as Corridor).map(({ partner }) => ({ partner, currency })),
  )

export const defaultPolicy: Policy = {
  // The countries under a comprehensive US embargo since 1 July 2025, when Syria's ended.
  blockedCountries: ['CU', 'IR', 'KP'],
  listUrls: {},
  listsEveryMs: hourMs,
  listAgeWarnMs: 2 * dayMs,
  listAgeMaxMs: 7 * dayMs,
  closedDays: {},
  quoteTtlMs: 30_000,
  cancelWindowMs: 30 * minuteMs,
  recallWaitMs: 5_000,
  rateLockMs: 72 * hourMs,
  ratesAgeMaxMs: 2 * hourMs,
  usdcDeviationMaxBasisPoints: 200,
  payoutStuckAfterMs: 15 * minuteMs,
  payoutAttemptsMax: 5,
  receivableOverdueAfterMs: dayMs,
  statementEveryMs: 30_000,
  reconcileEveryMs: hourMs,
  backlogMax: 50_000,
  webhooksMayBePrivate: false,
  ownReviewsAllowed: false,
  detailsRequiredFromEurCents: null,
  monitorTimeoutMs: 10_000,
  suspiciousActivity: defaultThresholds,
  reportingCurrency: 'EUR',
  // Five years, wherever the leap days fall.
  legalRetentionMs: 1_827 * dayMs,
  eraseAfterMs: null,
}

/** Base makes 450 blocks in this time, which one page of logs covers on all but the smallest plans. */
export const idleEveryMsDefault = 90_000

export const defaultChainPolicy: Pick<
  ChainOptions,
  'confirmation' | 'feePerGasMaxWei' | 'bumpAfterMs' | 'haltedAfterMs' | 'now'
> = {
  confirmation: 'safe',
  // A thousand times Base's usual price: at that, a lone settlement costs about 0.0005 ETH.
  feePerGasMaxWei: 5_000_000_000n,
  bumpAfterMs: 10_000,
  haltedAfterMs: minuteMs,
  now: () => new Date(),
}
