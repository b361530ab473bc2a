import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import type { CallOptions, Rail, RailAnswer } from '../../rail.ts'
import { countryCodeOf, type Market } from '../../rules/mobile-money.ts'
import { readOptions, storeOf } from '../adapter.ts'
import { baseUrl, bearerApi, bearerSecret, expectBody, isLoopback } from '../api.ts'
import { type Api, apiNames, isNotAllowed } from './apis.ts'
import { coverageOf, enabledIn, type Offering, readOffering } from './coverage.ts'
import { type Call, recall, recollect, status } from './keys.ts'
import { marketOfCall, railsServed, testRecipients } from './markets.ts'
import { createOperators } from './operators.ts'
import { answerFor, detailsOf, ofEitherApi, providerPayout, wholeUnitsOf } from './payouts.ts'
import { remittanceRequirements } from './remittances.ts'
import { checkSignature, keyCache } from './signatures.ts'
import { submitMany } from './submit.ts'

export interface PawapayOptions {
  /** An API token from pawaPay's dashboard. */
  token: string | undefined
  /** The default is the live host. pawaPay's sandbox is `https://api.sandbox.pawapay.io`. */
  baseUrl?: string | undefined
  /** `remittances` is pawaPay's API for money from abroad, and is told who sends it and why. The default is `payouts`. */
  api?: Api
  /** Names this merchant account for good. The default is `pawapay`. */
  name?: string
  requestsPerSecondMax?: number
  /** pawaPay's code for the operator of a number such as `+254712345678`, where pawaPay's prediction is wrong. */
  operatorOf?(phone: string): string | undefined
}

const sandboxUrl = 'https://api.sandbox.pawapay.io'

const optionsShape = z.strictObject({
  token: bearerSecret,
  baseUrl: baseUrl.default('https://api.pawapay.io'),
  api: z.enum(apiNames).default('payouts'),
  name: z.string().default('pawapay'),
  requestsPerSecondMax: z.number().positive().optional(),
  operatorOf: z.custom<PawapayOptions['operatorOf']>((value) => typeof value === 'function').optional(),
})

const callbackSubject = ofEitherApi({ payoutId: z.uuid() })
const balances = z.object({
  balances: z.array(z.object({ country: z.string(), currency: z.string(), balance: z.coerce.string() })),
})

/** pawaPay enables remittances for each account and operator, and a good token does not show that it has. */
async function verifyRemittances(call: Call, market: Market): Promise<void> {
  const answer = await status(call, randomUUID()).catch(() => undefined)
  if (!answer) throw new Error('It cannot be reached. Check its URL, and the network.')
  const code = 'nativeCode' in answer ? answer.nativeCode : undefined
  if (answer.kind !== 'not_found' && !isNotAllowed(code)) {
    const cause = answer.kind === 'unauthorized' ? 'It refuses the credentials' : 'It does not answer as it should'
    throw new Error(`${cause} (${code ?? answer.kind}).`)
  }
  if (isNotAllowed(code) || enabledIn(market, await readOffering(call.send, 'remittances')).length === 0) {
    throw new Error(
      `Remittances are enabled for no ${market.adjective} operator (REMITTANCES_NOT_ALLOWED). Ask pawaPay to enable them.`,
    )
  }
}

/**
 * For each payout, a call may make a request to predict its operator, and after a restore one to look for it. Under a
 * rate limit, no more are let in than can all have their turn before the call's deadline.
 */
const limitsUnder = (rate: number): Pick<Rail, 'requestsPerSecondMax' | 'concurrencyMax' | 'submitManyMax'> => ({
  requestsPerSecondMax: rate,
  concurrencyMax: Math.ceil(rate / 2),
  submitManyMax: Math.min(20, Math.ceil(rate * 5)),
})

/** Pays wallets on every mobile-money rail that Causeway ships. */
export function pawapay(given: PawapayOptions): Rail {
  const settings = readOptions('pawapay', optionsShape, given)
  const api = bearerApi(settings.baseUrl, settings.token)
  const keys = keyCache()

  const operators = createOperators(settings.operatorOf)
  /** As pawaPay last gave it. Rails that ask at the same time share one reading. */
  let offering: Offering | undefined
  let reading: Promise<void> | undefined

  const callOf = (options: CallOptions | undefined): Call => ({
    send: api(options),
    store: storeOf(options),
    lastRestore: options?.lastRestore,
    configured: settings.api,
  })

  return {
    name: settings.name,
    rails: railsServed,
    ...(settings.requestsPerSecondMax && limitsUnder(settings.requestsPerSecondMax)),
    ...(settings.api === 'remittances' && {
      requires: remittanceRequirements,
      verify: async (options) => verifyRemittances(callOf(options), marketOfCall(options)),
    }),
    submitMany: async (payouts, options) => submitMany(callOf(options), operators, payouts, options?.signal),
    submit: async (payout, options) =>
      (await submitMany(callOf(options), operators, [payout], options?.signal))[0] as RailAnswer,
    status: async (key, options) => status(callOf(options), key, options?.payout),
    recall: async (payout, options) => recall(callOf(options), payout),

    operatorOf: operators.lastKnown,

    async predictOperator({ phone = '' }, options) {
      const choice = await operators.predict(api(options), phone)
      return typeof choice === 'string' ? choice : undefined
    },

    async coverage(options) {
      // The gateway keeps this call out of the rate limit, where it would wait behind a whole payroll.
      reading ??= readOffering(api({ signal: options?.signal }), settings.api)
        .then((read) => {
          offering = read
        })
        .catch(() => {})
        .finally(() => {
          reading = undefined
        })
      await reading
      return coverageOf(marketOfCall(options), offering, operators.named)
    },

    async balance(options) {
      const market = marketOfCall(options)
      const { currency } = market
      const wallets = expectBody(await api(options)('GET', '/v2/wallet-balances'), balances, 'pawaPay’s balances')
      const amounts = wallets.balances
        .filter((wallet) => wallet.country === countryCodeOf(market) && wallet.currency === currency)
        .map(({ balance }) => wholeUnitsOf(balance, currency))
      return money(
        amounts.reduce<bigint>((sum, amount) => sum + (amount ?? 0n), 0n),
        currency,
      )
    },

    async callback(request, options) {
      const trust = await checkSignature(request, keys(api(options)))
      if (trust === 'forged') throw new Error('The callback’s signature or digest is wrong.')
      const body: unknown = await new Response(request.body).json().catch(() => undefined)
      const payoutId = callbackSubject.safeParse(body).data?.payoutId
      const known = payoutId && (await recollect(storeOf(options), payoutId))
      if (!known) return {}
      const { data: payout } = providerPayout.safeParse(body)
      const isBelieved = trust === 'verified' && payout && detailsOf(payout) === known.details
      return isBelieved ? { results: [{ key: known.key, answer: answerFor(payout) }] } : { keys: [known.key] }
    },

    ...((settings.baseUrl === sandboxUrl || isLoopback(settings.baseUrl)) && { testRecipients }),
  }
}
