// Which operators pawaPay has enabled for our account, and what each takes.
import { z } from 'zod'
import { formatMoney, money } from '../../../ledger/money.ts'
import type { Coverage } from '../../rail.ts'
import { expectBody, type Send } from '../api.ts'
import { operatorByPrefix, wholeUnitsOf } from './payouts.ts'

type Limits = Pick<Coverage, 'amountMin' | 'amountMax'>

/** By pawaPay's code for each. */
export type Operators = Map<string, Limits>

const amount = z.union([z.string(), z.number()]).transform(String).nullish()
const operation = z.object({
  operationType: z.string().optional(),
  minAmount: amount,
  maxAmount: amount,
  minTransactionLimit: amount,
  maxTransactionLimit: amount,
})

/** Descriptions of this reply differ: the operations are keyed by type or listed, and their limits have two spellings. */
const payoutOperation = z.union([
  z
    .array(z.union([z.object({ PAYOUT: operation }), operation]))
    .transform((listed) =>
      listed.map((each) => ('PAYOUT' in each ? each.PAYOUT : each.operationType === 'PAYOUT' && each)).find(Boolean),
    ),
  z.object({ PAYOUT: operation.optional() }).transform(({ PAYOUT }) => PAYOUT),
])
const provider = z.object({
  provider: z.string(),
  currencies: z.array(z.object({ currency: z.string(), operationTypes: payoutOperation })),
})
const configuration = z.object({ countries: z.array(z.object({ providers: z.array(provider) })) })

export async function readOperators(send: Send, currency: string): Promise<Operators> {
  const { countries } = expectBody(await send('GET', '/v2/active-conf'), configuration, 'pawaPay’s configuration')
  const minorUnits = (text: string | null | undefined): bigint | undefined =>
    text ? wholeUnitsOf(text, currency) : undefined
  const operators: Operators = new Map()
  for (const { provider: code, currencies } of countries.flatMap(({ providers }) => providers)) {
    const payouts = currencies.find((each) => each.currency === currency)?.operationTypes
    if (!payouts) continue
    operators.set(code, {
      amountMin: minorUnits(payouts.minAmount ?? payouts.minTransactionLimit),
      amountMax: minorUnits(payouts.maxAmount ?? payouts.maxTransactionLimit),
    })
  }
  return operators
}

const isKenyanAirtel = (phone: string): boolean => /^\+254(73|75[0-6]|762|78|10)/.test(phone)

/** Without `operators`, as when pawaPay could not be asked, it refuses only what pawaPay never pays. */
export function coverageOf(
  operators: Operators | undefined,
  currency: 'KES' | 'UGX',
  operatorOf: ((phone: string) => string | undefined) | undefined,
): Coverage {
  const all = [...(operators?.values() ?? [])]
  const widest = (limit: keyof Limits, isWider: (a: bigint, b: bigint) => boolean): bigint | undefined =>
    all.length > 0
      ? all
          .map((each) => each[limit])
          .reduce((a, b) => (a === undefined || b === undefined ? undefined : isWider(a, b) ? a : b))
      : undefined
  const shown = (limit: bigint): string => formatMoney(money(limit, currency))

  return {
    amountMin: widest('amountMin', (a, b) => a < b),
    amountMax: widest('amountMax', (a, b) => a > b),
    refusalOf({ phone = '' }, amount) {
      const named = operatorOf?.(phone)
      if (!named && isKenyanAirtel(phone))
        return 'This is an Airtel number, and in Kenya only M-Pesa wallets can be paid. Give a Safaricom number.'
      const operator = named ?? operatorByPrefix(phone)
      const limits = operators ? operators.get(operator) : {}
      if (!limits) return `This number’s operator, ${operator}, cannot be paid here. Give a number at another operator.`
      if (amount === undefined) return undefined
      const { amountMin = amount, amountMax = amount } = limits
      if (amount < amountMin) return `This number’s operator takes at least ${shown(amountMin)}.`
      return amount > amountMax ? `This number’s operator takes at most ${shown(amountMax)} at a time.` : undefined
    },
  }
}
