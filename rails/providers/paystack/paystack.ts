import { createHmac, timingSafeEqual } from 'node:crypto'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import type { CallOptions, Rail, RailName, TestRecipients } from '../../rail.ts'
import { readOptions, storeOf } from '../adapter.ts'
import { baseUrl, bearerApi, bearerSecret, expectBody, isLoopback } from '../api.ts'
import { balances, type Call, lookUpName, submit, verified, verify } from './payouts.ts'
import { operatorOf, paystackRail, paystackRailNames } from './rails.ts'
import { readStatement } from './statement.ts'
import { detailsOf, keyOf, observe, recollect } from './transfers.ts'

export interface PaystackOptions {
  /** `sk_live_…`, or `sk_test_…` for Paystack's test mode. */
  secretKey: string | undefined
  baseUrl?: string | undefined
  /** Names this merchant account for good. The default is `paystack`. Each country has an account of its own. */
  name?: string
  /** The rails of the account's country. With them, a name check is offered only where Paystack has one. */
  rails?: readonly RailName[]
  /** The default is Paystack's own limit: 10, and in test mode 100 a minute. */
  requestsPerSecondMax?: number
}

const optionsShape = z.strictObject({
  secretKey: bearerSecret.refine((key) => !key.startsWith('pk_'), 'That is the public key. Give the one with sk_.'),
  baseUrl: baseUrl.default('https://api.paystack.co'),
  name: z.string().default('paystack'),
  rails: z.array(z.enum(paystackRailNames)).min(1).default(paystackRailNames),
  requestsPerSecondMax: z.number().positive().optional(),
})

/** Paystack's limit is for each endpoint. The gateway keeps the sum of all its requests under it. */
const requestsPerMinute = { live: 600, test: 100 }

const testRecipients = (rail: RailName): TestRecipients => ({ paid: paystackRail(rail).testAccount })

/** Pays from one Paystack account, on the rails of its country: Nigeria, Ghana, Kenya or South Africa. */
export function paystack(given: PaystackOptions): Rail {
  const { secretKey, ...settings } = readOptions('paystack', optionsShape, given)
  const api = bearerApi(settings.baseUrl, secretKey)
  // The stand-in has a test key, and the live limits.
  const isTestMode = secretKey.startsWith('sk_test_') && !isLoopback(settings.baseUrl)
  const currenciesHeld = new Set<string>()
  const callOf = (options?: CallOptions): Call => ({
    send: api(options),
    rail: paystackRail(options?.rail),
    currenciesHeld,
  })

  return {
    name: settings.name,
    rails: settings.rails,
    requestsPerSecondMax: settings.requestsPerSecondMax ?? requestsPerMinute[isTestMode ? 'test' : 'live'] / 60,
    operatorOf,
    submit: async (payout, options) => submit(callOf(options), storeOf(options), payout, options?.signal),
    status: async (key, options) => verify(callOf(options), storeOf(options), key, options?.payout),
    statement: async (cursor, options) => readStatement(callOf(options), storeOf(options), cursor),

    async coverage(options) {
      const { amountMin, amountMax, destinationOf } = paystackRail(options?.rail)
      return {
        amountMin,
        amountMax,
        refusalOf(account) {
          const destination = destinationOf(account)
          return 'refusal' in destination ? destination.refusal : undefined
        },
      }
    },

    async balance(options) {
      const { currency } = paystackRail(options?.rail).rules
      const all = expectBody(await api(options)('GET', '/balance'), balances, 'Paystack’s balance')
      const held = all.find((each) => each.currency === currency)
      if (!held) throw new Error(`This Paystack account has no balance in ${currency}. Is its key another country’s?`)
      return money(BigInt(held.balance), currency)
    },

    // An account has one webhook URL for all its rails, so nothing here may depend on `options.rail`.
    async callback({ headers, body }, options) {
      const expected = createHmac('sha512', secretKey).update(body).digest()
      const signature = Buffer.from(headers['x-paystack-signature'] ?? '', 'hex')
      if (signature.length !== expected.length || !timingSafeEqual(signature, expected)) {
        throw new Error('The webhook’s signature is wrong.')
      }
      // The account's other events come to the same URL.
      const { data: transfer } = verified.safeParse(await new Response(body).json().catch(() => undefined))
      const key = transfer && keyOf(transfer.reference)
      if (!transfer || !key) return {}
      const store = storeOf(options)
      if ((await recollect(store, key)).details !== detailsOf(transfer)) return { keys: [key] }
      return { results: [{ key, answer: await observe(store, key, transfer) }] }
    },

    ...(settings.rails.some((rail) => paystackRail(rail).resolvesNames) && {
      lookUpName: async (account, options) => lookUpName(callOf(options), account),
    }),
    ...(secretKey.startsWith('sk_test_') && { testRecipients }),
  }
}
