import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import { answerIfNeverSent } from '../../codes.ts'
import type { CallOptions, Payout, Rail, RailAnswer, RailStore } from '../../rail.ts'
import { countryCodeOf } from '../../rules/mobile-money.ts'
import { fingerprintOf, payoutKeepMs, readOptions, storeOf } from '../adapter.ts'
import { answerForStatus, baseUrl, bearerApi, bearerSecret, expectBody, isLoopback, type Send } from '../api.ts'
import { coverageOf, type Offering, readOffering } from './coverage.ts'
import { marketOfCall, railsServed, testRecipients } from './markets.ts'
import { createOperators } from './operators.ts'
import {
  answerFor,
  answerForRefusal,
  detailsOf,
  initiation,
  type ProviderPayout,
  payoutIdOf,
  phoneDigits,
  providerPayout,
  requestFor,
  wholeUnitsOf,
} from './payouts.ts'
import { checkSignature, keyCache } from './signatures.ts'

export interface PawapayOptions {
  /** An API token from pawaPay's dashboard. */
  token: string | undefined
  /** The default is the live host. pawaPay's sandbox is `https://api.sandbox.pawapay.io`. */
  baseUrl?: string | undefined
  /** Names this merchant account for good. The default is `pawapay`. */
  name?: string
  requestsPerSecondMax?: number
  /** pawaPay's code for the operator of a number such as `+254712345678`, where pawaPay's prediction is wrong. */
  operatorOf?(phone: string): string | undefined
}

const sandboxUrl = 'https://api.sandbox.pawapay.io'
const cancelWaitsMs = [200, 400, 800, 1_600]
const predictionsAtOnce = 5
const numberRefused = { status: 'REJECTED', failureReason: { failureCode: 'INVALID_PHONE_NUMBER' } }

const optionsShape = z.strictObject({
  token: bearerSecret,
  baseUrl: baseUrl.default('https://api.pawapay.io'),
  name: z.string().default('pawapay'),
  requestsPerSecondMax: z.number().positive().optional(),
  operatorOf: z.custom<PawapayOptions['operatorOf']>((value) => typeof value === 'function').optional(),
})

const lookup = z.union([
  z.object({ status: z.literal('FOUND'), data: providerPayout }),
  z.object({ status: z.literal('NOT_FOUND') }),
])
const balances = z.object({
  balances: z.array(z.object({ country: z.string(), currency: z.string(), balance: z.coerce.string() })),
})

/** A callback gives only the payout's id, and pawaPay keeps nothing of a payout that it refused. */
interface Remembered {
  key: string
  details: string
  closed?: RailAnswer
}

const nameOf = (payoutId: string): string => `payout:${payoutId}`

const remember = (store: RailStore, payout: Payout, change: (known?: Remembered) => Partial<Remembered>) =>
  store.update<Remembered>(
    nameOf(payoutIdOf(payout.key)),
    (known) => ({ key: payout.key, details: fingerprintOf(payout, phoneDigits(payout)), ...known, ...change(known) }),
    { keepMs: payoutKeepMs },
  )

const failureCodeIn = (body: unknown): string | undefined => initiation.safeParse(body).data?.failureReason?.failureCode

/** Only pawaPay's own NOT_FOUND counts as such: a bare 404 may be a proxy's. */
async function find(send: Send, key: string): Promise<ProviderPayout | RailAnswer> {
  const reply = await send('GET', `/v2/payouts/${payoutIdOf(key)}`)
  const { data: found } = lookup.safeParse(reply.body)
  if (!found) return answerForStatus(reply, failureCodeIn(reply.body))
  return found.status === 'FOUND' ? found.data : { kind: 'not_found' }
}

function judge(found: ProviderPayout | RailAnswer, payout: Payout | undefined): RailAnswer {
  if ('kind' in found) return found
  const isOther = payout && detailsOf(found) !== fingerprintOf(payout, phoneDigits(payout))
  return isOther ? { kind: 'conflict' } : answerFor(found)
}

async function status(send: Send, store: RailStore, key: string, payout?: Payout): Promise<RailAnswer> {
  const answer = judge(await find(send, key), payout)
  if (answer.kind !== 'not_found') return answer
  return (await store.get<Remembered>(nameOf(payoutIdOf(key))))?.closed ?? answer
}

async function answerInitiation(
  send: Send,
  store: RailStore,
  payout: Payout,
  reply: z.infer<typeof initiation> | undefined,
): Promise<RailAnswer> {
  if (reply?.status === 'ACCEPTED') return { kind: 'pending' }
  if (reply?.status !== 'REJECTED' && reply?.status !== 'DUPLICATE_IGNORED') return { kind: 'unknown' }
  const refusal = reply.status === 'REJECTED' ? answerForRefusal(reply.failureReason?.failureCode, payout) : undefined
  if (refusal?.kind === 'unknown' || refusal?.kind === 'unauthorized') return refusal

  // A refusal is of this request, and an earlier one under the same id may have been accepted.
  const answer = judge(await find(send, payout.key).catch((): RailAnswer => ({ kind: 'unknown' })), payout)
  // This refusal shows that this request created nothing, though an earlier one may have.
  if (refusal?.kind === 'try_later' && (answer.kind === 'unknown' || answer.kind === 'try_later')) return refusal
  if (answer.kind !== 'not_found') return answer
  if (refusal?.kind === 'rejected') await remember(store, payout, () => ({ closed: refusal }))
  return refusal ?? { kind: 'unknown', nativeCode: reply.status }
}

async function recall(send: Send, payout: Payout, options?: CallOptions): Promise<RailAnswer> {
  const found = await find(send, payout.key)
  if ('kind' in found) {
    if (found.kind !== 'not_found') return found
    // Once a request has gone out it may yet arrive, so only a key that was never sent can be closed here.
    // A restored store may have forgotten one that was.
    const wasRestored = (await options?.lastRestore?.()) !== undefined
    const { closed } = await remember(storeOf(options), payout, (known) =>
      known || wasRestored ? {} : { closed: { kind: 'recalled' } },
    )
    return closed ?? found
  }
  if (found.status !== 'ENQUEUED' || judge(found, payout).kind === 'conflict') return judge(found, payout)

  await send('POST', `/v2/payouts/fail-enqueued/${found.payoutId}`)
  // A cancel that pawaPay has accepted is not done until the payout has failed.
  for (const waitMs of cancelWaitsMs) {
    await sleep(waitMs)
    const latest = await find(send, payout.key)
    if ('kind' in latest || latest.status !== 'ENQUEUED') return judge(latest, payout)
  }
  return { kind: 'unknown', nativeCode: 'ENQUEUED' }
}

/**
 * A call may make a request to predict each payout's operator. Under a rate limit, no more are let in than can all have
 * their turn well before the call's deadline.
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

  /** One request, for payouts at one operator. */
  async function initiate(send: Send, store: RailStore, payouts: Payout[], operator: string): Promise<RailAnswer[]> {
    const requests = payouts.map((payout) => requestFor(payout, operator))
    const isBulk = requests.length > 1
    const sending = isBulk ? send('POST', '/v2/payouts/bulk', requests) : send('POST', '/v2/payouts', requests[0])
    const reply = await sending.catch(answerIfNeverSent)
    if ('kind' in reply) return payouts.map(() => reply)
    if (reply.status !== 200) {
      const code = failureCodeIn(reply.body)
      return payouts.map((payout) =>
        code === 'PAYOUTS_NOT_ALLOWED' ? answerForRefusal(code, payout) : answerForStatus(reply, code),
      )
    }
    const replies = z.array(initiation).safeParse([reply.body].flat()).data ?? []
    return Promise.all(
      payouts.map((payout) => {
        const own = isBulk ? replies.find(({ payoutId }) => payoutId === payoutIdOf(payout.key)) : replies[0]
        return answerInitiation(send, store, payout, own).catch((): RailAnswer => ({ kind: 'unknown' }))
      }),
    )
  }

  async function submitMany(payouts: Payout[], options?: CallOptions): Promise<RailAnswer[]> {
    const [send, store] = [api(options), storeOf(options)]
    const answers = new Map<Payout, RailAnswer | undefined>()
    const byOperator = new Map<string, Payout[]>()
    async function prepare(payout: Payout): Promise<void> {
      const choice = await operators.choose(send, store, payout)
      // Only a key that is about to be sent is remembered, since any other can still be recalled.
      const known =
        typeof choice === 'string'
          ? await remember(store, payout, () => ({}))
          : await store.get<Remembered>(nameOf(payoutIdOf(payout.key)))
      if (known?.closed) answers.set(payout, known.closed)
      else if (typeof choice === 'string') byOperator.set(choice, [...(byOperator.get(choice) ?? []), payout])
      else if (choice.kind === 'no_operator')
        answers.set(payout, await answerInitiation(send, store, payout, numberRefused))
      else answers.set(payout, choice)
    }
    await pLimit(predictionsAtOnce).map(payouts, prepare)
    options?.signal?.throwIfAborted()

    // A whole request is refused for an operator that is not enabled, so each operator gets its own.
    await Promise.all(
      [...byOperator].map(async ([operator, some]) => {
        const given = await initiate(send, store, some, operator).catch(() => undefined)
        for (const [index, payout] of some.entries()) answers.set(payout, given?.[index])
      }),
    )
    return payouts.map((payout) => answers.get(payout) ?? { kind: 'unknown' })
  }

  return {
    name: settings.name,
    rails: railsServed,
    ...(settings.requestsPerSecondMax && limitsUnder(settings.requestsPerSecondMax)),
    submitMany,
    submit: async (payout, options) => (await submitMany([payout], options))[0] as RailAnswer,
    status: async (key, options) => status(api(options), storeOf(options), key, options?.payout),
    recall: async (payout, options) => recall(api(options), payout, options),

    operatorOf: operators.lastKnown,

    async predictOperator({ phone = '' }, options) {
      const choice = await operators.predict(api(options), phone)
      return typeof choice === 'string' ? choice : undefined
    },

    async coverage(options) {
      // The gateway keeps this call out of the rate limit, where it would wait behind a whole payroll.
      reading ??= readOffering(api({ signal: options?.signal }))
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
      const payoutId = z.object({ payoutId: z.uuid() }).safeParse(body).data?.payoutId
      const known = payoutId && (await storeOf(options).get<Remembered>(nameOf(payoutId)))
      if (!known) return {}
      const { data: payout } = providerPayout.safeParse(body)
      const isBelieved = trust === 'verified' && payout && detailsOf(payout) === known.details
      return isBelieved ? { results: [{ key: known.key, answer: answerFor(payout) }] } : { keys: [known.key] }
    },

    ...((settings.baseUrl === sandboxUrl || isLoopback(settings.baseUrl)) && { testRecipients }),
  }
}
