import { Decimal } from 'decimal.js'
import { LRUCache } from 'lru-cache'
import type { Currency } from '../../ledger/index.ts'
import type { RailName, RailRules } from '../../rails/index.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { recentReading } from '../platform/recent-reading.ts'
import { type Price, priceByReceive, priceBySend, type QuoteRequest, type Tariff, tariffFor } from '../pricing/price.ts'
import { dollarsPerUsdc, isFresh, type RateTable, usdcOffPeg } from '../pricing/rates.ts'
import { type AccountPrice, readAccountPrices } from '../records/account-prices.ts'
import { type Blockers, readBlockers } from '../records/blockers.ts'
import { disputedCurrencies } from '../records/rate-disputes.ts'
import { readRates } from '../records/rates.ts'
import type { SagaServices } from '../saga/services.ts'
import { type Corridor, offeredRails } from '../saga/settings.ts'
import { createCoverage, type Offer } from './coverage.ts'
import { railNotOffered } from './known-rails.ts'
import { createPartners, type Partners } from './partners.ts'

/** Prices requests at one moment's rates, so that all the rows of a batch get the same ones. */
export type Pricer = Offer & ((request: QuoteRequest) => { price: Price; midRate: Decimal })

export interface Market extends Pick<Partners, 'recheck'> {
  /**
   * Gives a pricer, which uses the account's own prices where it has any. `rails` are the rails that it will be asked
   * about, and their partners are checked first. The default is every rail.
   */
  pricer(accountId: string | null, rails?: RailName[]): Promise<Pricer>
  /** What these rails' providers will pay. The default is all. */
  offer(rails?: RailName[]): Promise<Offer>
  hasOwnPrices(accountId: string, rail: RailName): Promise<boolean>
  /** Throws unless the vault can pay the rail's partner. */
  checkPartner(rail: RailName): Promise<void>
  /** Whether USDC is off its peg, by what the chain's price feed said when a quote last asked it. */
  isUsdcOffPeg(): boolean
  /** What is paused or down, as read within the last second. */
  blockers(): Promise<Blockers>
  /** Makes this process read rates, prices, pauses and partners again. Others do within a second. */
  refresh(): void
}

interface Snapshot {
  rates: RateTable
  disputed: Currency[]
  networkFeeWei: bigint
  /** USDC in US dollars, by the chain's price feed. */
  usdcOnChain: Decimal | undefined
  tariffs: Map<string, Tariff>
}

export function createMarket(services: Pick<SagaServices, 'db' | 'chain' | 'now' | 'providers' | 'settings'>): Market {
  const { db, chain, settings, now } = services
  const readOffer = createCoverage(services.providers, settings.rails)
  const offered = offeredRails(settings).map(({ name }) => name)
  const feeWei = recentReading(() => chain.estimateFeeWei().catch(() => Promise.reject(noFeeEstimate())), 10_000, now)
  const usdcPrice = recentReading(() => chain.usdcPrice(), 60_000, now)
  const isOffPeg = (dollars: Decimal | undefined): boolean => usdcOffPeg(dollars, settings.usdcDeviationMaxBasisPoints)
  const snapshots = new LRUCache<number, Snapshot>({
    max: 4,
    ttl: 1_000,
    ignoreFetchAbort: true,
    async fetchMethod(): Promise<Snapshot> {
      const rates = await readRates(db)
      const disputed = await disputedCurrencies(db, rates, now())
      const [networkFeeWei, price] = await Promise.all([feeWei.read(), usdcPrice.read().catch(() => null)])
      return { rates, disputed, networkFeeWei, usdcOnChain: price ?? undefined, tariffs: new Map() }
    },
  })
  const blockers = new LRUCache<number, Blockers>({
    max: 4,
    ttl: 1_000,
    ignoreFetchAbort: true,
    fetchMethod: () => readBlockers(db),
  })
  const ownPrices = new LRUCache<number, Map<string, AccountPrice>>({
    max: 4,
    ttl: 1_000,
    ignoreFetchAbort: true,
    fetchMethod: async () => new Map((await readAccountPrices(db)).map((own) => [`${own.accountId} ${own.rail}`, own])),
  })
  const partners = createPartners(db, chain, settings, now)
  let generation = 0

  /** Gives a check that throws for a rail whose partner is barred. */
  async function partnerCheck(rails: RailName[]): Promise<(rail: RailName) => void> {
    const partnerOf = (rail: RailName): string | undefined => settings.corridors[rail]?.partner
    const barred = await partners.barred([...new Set(rails.flatMap((rail) => partnerOf(rail) ?? []))])
    return (rail) => {
      if (barred.has(partnerOf(rail) ?? ''))
        throw new Problem(
          'rail_unavailable',
          `The payout partner for ${settings.rails.titleOf(rail)} cannot be paid at present. Try again later.`,
        )
    }
  }

  function tariffOf(
    { rates, disputed, networkFeeWei, usdcOnChain }: Snapshot,
    { rail, sendCurrency }: QuoteRequest,
    rules: RailRules,
    own?: AccountPrice,
  ): Tariff {
    const corridor = settings.corridors[rail] as Corridor
    // The fees need EUR and ETH too, but only for cents, so the last good rates do for those.
    const inDispute = disputed.find((currency) => [sendCurrency, rules.currency, 'USDC'].includes(currency))
    if (inDispute) {
      throw new Problem(
        'rates_stale',
        `The ${inDispute} rate is in dispute. Try again once an operator has settled it.`,
      )
    }
    const dollars = [dollarsPerUsdc(rates), usdcOnChain].find(isOffPeg)
    if (dollars) {
      throw new Problem(
        'rates_stale',
        `USDC is at ${dollars.toFixed(4)} US dollars. Try again once it is nearer to one.`,
      )
    }
    const perUsd = (currency: Currency): Decimal => {
      const rate = rates[currency]
      if (rate && isFresh(rate, now(), settings.ratesAgeMaxMs)) return rate.perUsd
      // Most feeds give no rate for USDC.
      if (currency === 'USD' || currency === 'USDC') return new Decimal(1)
      const age = rate ? `dates from ${rate.asOf?.toISOString()}` : 'is missing'
      throw new Problem(
        'rates_stale',
        `The ${currency} rate ${age}. Try again once an operator has loaded fresh rates.`,
      )
    }
    const prices = {
      feeBasisPoints: own?.feeBasisPoints ?? corridor.prices.feeBasisPoints,
      fixedFeeEurCents: own?.fixedFeeEurCents ?? corridor.prices.fixedFeeEurCents,
      spreadBasisPoints: own?.spreadBasisPoints ?? corridor.prices.spreadBasisPoints,
    }
    return tariffFor({ sendCurrency, rail: rules, prices, perUsd, networkFeeWei })
  }

  return {
    refresh() {
      generation++
      partners.forget()
    },
    recheck: partners.recheck,
    isUsdcOffPeg() {
      if (!isOffPeg(usdcPrice.last() ?? undefined)) return false
      // A process that is not ready may get no quotes, and must still learn that the peg is back.
      usdcPrice.read().catch(() => undefined)
      return true
    },
    blockers: () => blockers.forceFetch(generation),
    offer: (rails) => readOffer(rails ?? offered),
    checkPartner: async (rail) => (await partnerCheck([rail]))(rail),
    hasOwnPrices: async (accountId, rail) => (await ownPrices.forceFetch(generation)).has(`${accountId} ${rail}`),
    async pricer(accountId, rails = offered) {
      const [snapshot, prices, checkPartner, offer] = await Promise.all([
        snapshots.forceFetch(generation),
        ownPrices.forceFetch(generation),
        partnerCheck(rails),
        readOffer(rails),
      ])
      return Object.assign((request: QuoteRequest) => {
        if (!offered.includes(request.rail)) throw railNotOffered(request.rail, settings)
        checkPartner(request.rail)
        const own = prices.get(`${accountId} ${request.rail}`)
        const terms = own && `${own.feeBasisPoints} ${own.fixedFeeEurCents} ${own.spreadBasisPoints}`
        const corridor = `${request.sendCurrency} ${request.rail} ${terms}`
        const tariff = snapshot.tariffs.get(corridor) ?? tariffOf(snapshot, request, offer.rulesOf(request.rail), own)
        snapshot.tariffs.set(corridor, tariff)
        const { name, currency } = tariff.rail
        if ('receive' in request && request.receive.currency !== currency)
          throw fieldProblem(
            'invalid_request',
            'receive.currency',
            `${name} pays ${currency}. Give the amount in that.`,
          )
        const price =
          'send' in request ? priceBySend(tariff, request.send.amount) : priceByReceive(tariff, request.receive.amount)
        return { price, midRate: tariff.midRate }
      }, offer)
    },
  }
}

const noFeeEstimate = (): Problem =>
  new Problem('unavailable', 'The chain’s node cannot be reached, so the network fee is unknown. Try again shortly.')
