// Which operators pawaPay has enabled for our account, what each takes, and how each is doing.
import { z } from 'zod'
import { formatMoney, majorUnitOf, money } from '../../../ledger/money.ts'
import type { Coverage, OperatorCoverage, RecipientAccount } from '../../rail.ts'
import { countryCodeOf, type Market } from '../../rules/mobile-money.ts'
import { expectBody, type Send } from '../api.ts'
import { type Api, operationTypes } from './apis.ts'
import { operatorCodesOf } from './markets.ts'
import { wholeUnitsOf } from './payouts.ts'

const amount = z.union([z.string(), z.number()]).transform(String).nullish()
const operation = z.object({
  operationType: z.string().optional(),
  minAmount: amount,
  maxAmount: amount,
  minTransactionLimit: amount,
  maxTransactionLimit: amount,
  decimalsInAmount: z.string().nullish(),
  status: z.string().nullish(),
})

/** Descriptions of this reply differ: the operations are keyed by type or listed, and their limits have two spellings. */
const operationOfType = (type: string) =>
  z.preprocess(
    (given) =>
      [given]
        .flat()
        .map((each) => (Object(each).operationType === type ? each : Object(each)[type]))
        .find(Boolean),
    operation.optional(),
  )

function shapesFor(api: Api) {
  const terms = { operationTypes: operationOfType(operationTypes[api]) }
  const provider = z.object({ provider: z.string(), currencies: z.array(z.object({ currency: z.string(), ...terms })) })
  return {
    configuration: z.object({ countries: z.array(z.object({ country: z.string(), providers: z.array(provider) })) }),
    availability: z.array(z.object({ providers: z.array(z.object({ provider: z.string(), ...terms })) })),
  }
}

/** What pawaPay says of our account's use of one API, in all countries. */
export interface Offering extends z.infer<ReturnType<typeof shapesFor>['configuration']> {
  statusByOperator: Map<string, string | null | undefined>
}

/** The configuration has statuses too, which serve if the fresher ones cannot be read. */
export async function readOffering(send: Send, api: Api): Promise<Offering> {
  const { configuration, availability } = shapesFor(api)
  const [configured, available] = await Promise.all([
    send('GET', '/v2/active-conf'),
    send('GET', '/v2/availability').catch(() => undefined),
  ])
  const listed = (availability.safeParse(available?.body).data ?? []).flatMap(({ providers }) => providers)
  return {
    ...expectBody(configured, configuration, 'pawaPay’s configuration'),
    statusByOperator: new Map(listed.map((each) => [each.provider, each.operationTypes?.status])),
  }
}

type Operator = OperatorCoverage & { payableUnit: bigint }

const statuses: Record<string, Operator['status']> = { DELAYED: 'delayed', CLOSED: 'down' }

export function enabledIn(market: Market, { countries, statusByOperator }: Offering): Operator[] {
  const { currency } = market
  const minorUnits = (text: string | null | undefined): bigint | undefined =>
    text ? wholeUnitsOf(text, currency) : undefined
  const providers = countries
    .filter(({ country }) => country === countryCodeOf(market))
    .flatMap((each) => each.providers)
  return providers.flatMap(({ provider: code, currencies }) => {
    const payouts = currencies.find((each) => each.currency === currency)?.operationTypes
    if (!payouts) return []
    return {
      code,
      status: statuses[statusByOperator.get(code) ?? payouts.status ?? ''] ?? 'up',
      amountMin: minorUnits(payouts.minAmount ?? payouts.minTransactionLimit),
      amountMax: minorUnits(payouts.maxAmount ?? payouts.maxTransactionLimit),
      payableUnit: payouts.decimalsInAmount === 'NONE' ? majorUnitOf(currency) : 1n,
    }
  })
}

/** What an operator takes, if that is not this amount. */
function limitPassed(
  { amountMin, amountMax, payableUnit }: Operator,
  currency: string,
  amount?: bigint,
): string | undefined {
  const shown = (limit: bigint): string => formatMoney(money(limit, currency))
  if (amount === undefined) return undefined
  if (amountMin !== undefined && amount < amountMin) return `at least ${shown(amountMin)}`
  if (amountMax !== undefined && amount > amountMax) return `at most ${shown(amountMax)} at a time`
  return amount % payableUnit === 0n ? undefined : `only multiples of ${shown(payableUnit)}`
}

/**
 * A quote names no recipient. So it is in units that every operator pays, and within the limits of at least one.
 * Without an `offering`, as when pawaPay could not be asked, this refuses only what pawaPay never pays.
 */
export function coverageOf(
  market: Market,
  offering: Offering | undefined,
  named: (account: RecipientAccount) => string | undefined,
): Coverage {
  const { currency, otherNetwork } = market
  const enabled = offering ? enabledIn(market, offering) : []
  const known = new Set([...operatorCodesOf(market), ...enabled.map(({ code }) => code)])
  const widest = (limit: 'amountMin' | 'amountMax', isWider: (a: bigint, b: bigint) => boolean): bigint | undefined =>
    enabled.reduce(
      (a, { [limit]: b }) => (a === undefined || b === undefined ? undefined : isWider(a, b) ? a : b),
      enabled[0]?.[limit],
    )

  return {
    amountMin: widest('amountMin', (a, b) => a < b),
    amountMax: widest('amountMax', (a, b) => a > b),
    payableUnit: enabled.find(({ payableUnit }) => payableUnit > 1n)?.payableUnit,
    operators: offering && enabled,

    needsOperator: (account, amount) =>
      enabled.length > 0 &&
      known.size > 1 &&
      !named(account) &&
      (enabled.length < known.size || enabled.some((each) => limitPassed(each, currency, amount))),

    refusalOf(account, amount) {
      const code = named(account)
      if (!code && otherNetwork?.numbers.test(account.phone ?? '')) return otherNetwork.refusal
      if (!offering) return undefined
      if (enabled.length === 0) return `No ${market.adjective} operator is enabled for ${currency} at the provider.`
      const possible = enabled.filter((each) => !code || each.code === code)
      if (possible.length === 0)
        return `This number’s operator, ${code}, cannot be paid here. Give a number at another operator.`
      const strict = possible.find((each) => limitPassed(each, currency, amount))
      const limit = strict && limitPassed(strict, currency, amount)
      if (!limit) return undefined
      if (possible.length === 1) return `This number’s operator takes ${limit}.`
      return `This number’s operator could not be predicted just now, and ${strict.code} takes ${limit}. Try again, or name the operator.`
    },
  }
}
