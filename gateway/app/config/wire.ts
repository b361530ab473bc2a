import type { Logger } from 'pino'
import { parseGwei } from 'viem'
import { networks } from '../../../chain/index.ts'
import { createSimulator, type Rail, type Simulator } from '../../../rails/index.ts'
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
import { askerOf } from './monitor.ts'
import { registryOf } from './rails.ts'
import type { ServeConfig } from './read-config.ts'
import type { ConfigFile, SandboxConfigFile } from './schema.ts'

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
  const rails = registryOf(file)
  const simulator = createSimulator({ db: connection.db, rails, now, ...file.simulator })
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
      ...policyOf(file, defaultPolicy),
      listUrls: Object.fromEntries(Object.entries(file.sanctionsLists ?? {}).filter(([, urls]) => urls)),
      mode: 'serve',
      partners: Object.fromEntries(Object.entries(file.partners).map(([name, { address }]) => [name, address])),
      rails,
      corridors: corridorsOf(file.corridors, simulator),
      publicUrl: variables.PUBLIC_URL,
      ratesUrl: variables.RATES_URL,
    },
  }
}

export const policyOf = (file: SandboxConfigFile, defaults: Policy): Policy => ({
  ...defaults,
  blockedCountries: file.blockedCountries ?? defaults.blockedCountries,
  listsEveryMs: inMs(file.listsEverySeconds, defaults.listsEveryMs),
  listAgeWarnMs: inMs(file.listAgeWarnSeconds, defaults.listAgeWarnMs),
  listAgeMaxMs: inMs(file.listAgeMaxSeconds, defaults.listAgeMaxMs),
  closedDays: file.closedDays ?? {},
  quoteTtlMs: inMs(file.quoteTtlSeconds, defaults.quoteTtlMs),
  cancelWindowMs: inMs(file.cancelWindowSeconds, defaults.cancelWindowMs),
  rateLockMs: inMs(file.rateLockSeconds, defaults.rateLockMs),
  ratesAgeMaxMs: inMs(file.ratesAgeMaxSeconds, defaults.ratesAgeMaxMs),
  ratesEveryMs: file.ratesEverySeconds && Math.round(file.ratesEverySeconds * 1000),
  usdcDeviationMaxBasisPoints: file.usdcDeviationMaxBasisPoints ?? defaults.usdcDeviationMaxBasisPoints,
  payoutStuckAfterMs: inMs(file.payoutStuckAfterSeconds, defaults.payoutStuckAfterMs),
  receivableOverdueAfterMs: inMs(file.receivableOverdueAfterSeconds, defaults.receivableOverdueAfterMs),
  statementEveryMs: inMs(file.statementEverySeconds, defaults.statementEveryMs),
  reconcileEveryMs: inMs(file.reconcileEverySeconds, defaults.reconcileEveryMs),
  payoutAttemptsMax: file.payoutAttemptsMax ?? defaults.payoutAttemptsMax,
  backlogMax: file.backlogMax ?? defaults.backlogMax,
  webhooksMayBePrivate: file.webhooksMayBePrivate ?? defaults.webhooksMayBePrivate,
  ownReviewsAllowed: file.ownReviewsAllowed ?? defaults.ownReviewsAllowed,
  detailsRequiredFromEurCents: file.detailsRequiredFromEur ?? null,
  monitor: file.monitor && askerOf(file.monitor),
  monitorTimeoutMs: inMs(file.monitorTimeoutSeconds, defaults.monitorTimeoutMs),
  suspiciousActivity: file.suspiciousActivity === undefined ? defaults.suspiciousActivity : file.suspiciousActivity,
  reportingCurrency: file.reportingCurrency ?? defaults.reportingCurrency,
  legalRetentionMs: file.legalRetentionDays === undefined ? defaults.legalRetentionMs : file.legalRetentionDays * dayMs,
  eraseAfterMs: file.eraseAfterDays === undefined ? null : file.eraseAfterDays * dayMs,
})

export function corridorsOf(given: ConfigFile['corridors'], simulator: Simulator): Record<string, Corridor> {
  const adapterOf = (name: string, rail: Rail | 'simulated'): Rail =>
    rail === 'simulated' ? (simulator.rails[name] as Rail) : rail
  const corridors = Object.entries(given).map(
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
