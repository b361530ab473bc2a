import { Decimal } from 'decimal.js'
import { LRUCache } from 'lru-cache'
import type { Chain } from '../../chain/index.ts'
import type { Currency } from '../../ledger/index.ts'
import { railRules } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { type Price, priceByReceive, priceBySend, type QuoteRequest, type Tariff, tariffFor } from '../pricing/price.ts'
import type { RateTable } from '../pricing/rates.ts'
import { disputedCurrencies } from '../records/rate-disputes.ts'
import { readRates } from '../records/rates.ts'
import type { Settings } from '../saga/settings.ts'

/** Prices requests at one moment's rates, so that all the rows of a batch get the same ones. */
export type Pricer = (request: QuoteRequest) => { price: Price; midRate: Decimal }

export interface Market {
  pricer(): Promise<Pricer>
  /** Makes this process read the rates again. Others do within a second. */
  refresh(): void
}

interface Snapshot {
  rates: RateTable
  disputed: Currency[]
  networkFeeWei: bigint
  tariffs: Map<string, Tariff>
}

export function createMarket(db: Database, chain: Chain, settings: Settings, now: () => Date): Market {
  // The fee is an estimate anyway, so quotes keep the last one while the node is slow or away.
  const fees = new LRUCache<'fee', bigint>({
    max: 1,
    ttl: 10_000,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: () => chain.estimateFeeWei().catch(() => Promise.reject(noFeeEstimate())),
  })
  const snapshots = new LRUCache<number, Snapshot>({
    max: 4,
    ttl: 1_000,
    ignoreFetchAbort: true,
    async fetchMethod(): Promise<Snapshot> {
      const rates = await readRates(db)
      const disputed = await disputedCurrencies(db, rates)
      return { rates, disputed, networkFeeWei: await fees.forceFetch('fee'), tariffs: new Map() }
    },
  })
  let generation = 0

  function tariffOf({ rates, disputed, networkFeeWei }: Snapshot, { rail, sendCurrency }: QuoteRequest): Tariff {
    const corridor = settings.corridors[rail]
    if (!corridor) {
      const offered = Object.keys(settings.corridors).join(', ')
      throw fieldProblem('invalid_request', 'rail', `This gateway does not offer ${rail}. Use one of: ${offered}.`)
    }
    // The fees need EUR and ETH too, but only for cents, so the last good rates do for those.
    const inDispute = disputed.find((currency) => currency === sendCurrency || currency === railRules[rail].currency)
    if (inDispute) {
      throw new Problem(
        'rates_stale',
        `The ${inDispute} rate is in dispute. Try again once an operator has settled it.`,
      )
    }
    const perUsd = (currency: Currency): Decimal => {
      if (currency === 'USD' || currency === 'USDC') return new Decimal(1)
      const rate = rates[currency]
      if (rate && (!rate.asOf || now().getTime() - rate.asOf.getTime() <= settings.ratesAgeMaxMs)) return rate.perUsd
      const age = rate ? `dates from ${rate.asOf?.toISOString()}` : 'is missing'
      throw new Problem(
        'rates_stale',
        `The ${currency} rate ${age}. Try again once an operator has loaded fresh rates.`,
      )
    }
    return tariffFor({ sendCurrency, rail: railRules[rail], prices: corridor.prices, perUsd, networkFeeWei })
  }

  return {
    refresh: () => void generation++,
    async pricer() {
      const snapshot = await snapshots.forceFetch(generation)
      return (request) => {
        const corridor = `${request.sendCurrency} ${request.rail}`
        const tariff = snapshot.tariffs.get(corridor) ?? tariffOf(snapshot, request)
        snapshot.tariffs.set(corridor, tariff)
        const price =
          'send' in request ? priceBySend(tariff, request.send.amount) : priceByReceive(tariff, request.receive.amount)
        return { price, midRate: tariff.midRate }
      }
    },
  }
}

const noFeeEstimate = (): Problem =>
  new Problem('unavailable', 'The chain’s node cannot be reached, so the network fee is unknown. Try again shortly.')
