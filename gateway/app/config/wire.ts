import type { Logger } from 'pino'
import { parseGwei } from 'viem'
import { networks } from '../../../chain/index.ts'
import { createSimulator, type Rail, type RailName } from '../../../rails/index.ts'
import { dayMs } from '../../platform/calendar.ts'
import type { Connection } from '../../platform/database.ts'
import { createKeyring } from '../../platform/keyring.ts'
import { defaultPrices } from '../../pricing/price.ts'
import {
  type Corridor,
  defaultChainPolicy,
  defaultPolicy,
  idleEveryMsDefault,
  type Policy,
} from '../../saga/settings.ts'
import type { Wiring } from '../start.ts'
import type { ServeConfig } from './read-config.ts'
import type { ConfigFile } from './schema.ts'

const now = (): Date => new Date()

const inMs = (seconds: number | undefined, defaultMs: number): number =>
  seconds === undefined ? defaultMs : Math.round(seconds * 1000)

/** Fills in the defaults, and turns the operator's units into the gateway's. */
export function wire(
  { file, usdc, vault, operator, variables }: ServeConfig,
  connection: Connection,
  log: Logger,
): Wiring {
  const { id, confirmation, feePerGasMaxGwei, bumpAfterSeconds, haltedAfterSeconds, idleEverySeconds } = file.chain
  const defaults = defaultChainPolicy
  return {
    connection,
    keyring: createKeyring(variables.SECRETS_KEY),
    log,
    now,
    chain: {
      rpcUrls: variables.RPC_URL,
      chainId: id,
      usdc,
      usdcPriceFeed: networks[id]?.usdcPriceFeed,
      vault,
      operator,
      confirmation: confirmation ?? defaults.confirmation,
      feePerGasMaxWei: feePerGasMaxGwei ? parseGwei(feePerGasMaxGwei.toFixed(9)) : defaults.feePerGasMaxWei,
      bumpAfterMs: inMs(bumpAfterSeconds, defaults.bumpAfterMs),
      haltedAfterMs: inMs(haltedAfterSeconds, defaults.haltedAfterMs),
      idleEveryMs: inMs(idleEverySeconds, idleEveryMsDefault),
      now,
    },
    settings: {
      ...policyOf(file),
      mode: 'serve',
      partners: Object.fromEntries(Object.entries(file.partners).map(([name, { address }]) => [name, address])),
      corridors: corridorsOf(file, connection),
      publicUrl: variables.PUBLIC_URL,
      ratesUrl: variables.RATES_URL,
    },
  }
}

const policyOf = (file: ConfigFile): Policy => ({
  ...defaultPolicy,
  blockedCountries: file.blockedCountries ?? defaultPolicy.blockedCountries,
  listUrls: Object.fromEntries(Object.entries(file.sanctionsLists ?? {}).filter(([, urls]) => urls)),
  listsEveryMs: inMs(file.listsEverySeconds, defaultPolicy.listsEveryMs),
  listAgeWarnMs: inMs(file.listAgeWarnSeconds, defaultPolicy.listAgeWarnMs),
  listAgeMaxMs: inMs(file.listAgeMaxSeconds, defaultPolicy.listAgeMaxMs),
  closedDays: file.closedDays ?? {},
  quoteTtlMs: inMs(file.quoteTtlSeconds, defaultPolicy.quoteTtlMs),
  cancelWindowMs: inMs(file.cancelWindowSeconds, defaultPolicy.cancelWindowMs),
  rateLockMs: inMs(file.rateLockSeconds, defaultPolicy.rateLockMs),
  ratesAgeMaxMs: inMs(file.ratesAgeMaxSeconds, defaultPolicy.ratesAgeMaxMs),
  ratesEveryMs: file.ratesEverySeconds && Math.round(file.ratesEverySeconds * 1000),
  usdcDeviationMaxBasisPoints: file.usdcDeviationMaxBasisPoints ?? defaultPolicy.usdcDeviationMaxBasisPoints,
  payoutStuckAfterMs: inMs(file.payoutStuckAfterSeconds, defaultPolicy.payoutStuckAfterMs),
  receivableOverdueAfterMs: inMs(file.receivableOverdueAfterSeconds, defaultPolicy.receivableOverdueAfterMs),
  statementEveryMs: inMs(file.statementEverySeconds, defaultPolicy.statementEveryMs),
  reconcileEveryMs: inMs(file.reconcileEverySeconds, defaultPolicy.reconcileEveryMs),
  payoutAttemptsMax: file.payoutAttemptsMax ?? defaultPolicy.payoutAttemptsMax,
  backlogMax: file.backlogMax ?? defaultPolicy.backlogMax,
  webhooksMayBePrivate: file.webhooksMayBePrivate ?? defaultPolicy.webhooksMayBePrivate,
  ownReviewsAllowed: file.ownReviewsAllowed ?? defaultPolicy.ownReviewsAllowed,
  reportingCurrency: file.reportingCurrency ?? defaultPolicy.reportingCurrency,
  legalRetentionMs:
    file.legalRetentionDays === undefined ? defaultPolicy.legalRetentionMs : file.legalRetentionDays * dayMs,
  eraseAfterMs: file.eraseAfterDays === undefined ? null : file.eraseAfterDays * dayMs,
})

function corridorsOf(file: ConfigFile, { db }: Connection): Record<string, Corridor> {
  const simulator = createSimulator({ db, now, ...file.simulator })
  const adapterOf = (name: string, rail: Rail | 'simulated'): Rail =>
    rail === 'simulated' ? simulator.rails[name as RailName] : rail
  const corridors = Object.entries(file.corridors).map(
    ([name, { partner, rail, prices, draining = [] }]): [string, Corridor] => [
      name,
      {
        partner,
        rail: adapterOf(name, rail),
        draining: draining.map((route) => ({ partner: route.partner, rail: adapterOf(name, route.rail) })),
        prices: {
          feeBasisPoints: prices?.feeBasisPoints ?? defaultPrices.feeBasisPoints,
          fixedFeeEurCents: BigInt(prices?.fixedFeeEurCents ?? defaultPrices.fixedFeeEurCents),
          spreadBasisPoints: prices?.spreadBasisPoints ?? defaultPrices.spreadBasisPoints,
        },
      },
    ],
  )
  return Object.fromEntries(corridors)
}
