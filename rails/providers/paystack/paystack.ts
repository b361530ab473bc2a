import { createHmac, timingSafeEqual } from 'node:crypto'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import { answerIfNeverSent } from '../../codes.ts'
import type { Payout, Rail, RailAnswer, RailStore, TestRecipients } from '../../rail.ts'
import { nip } from '../../rules/nip.ts'
import { spellFor } from '../../transliterate.ts'
import { readOptions, storeOf } from '../adapter.ts'
import {
  type ApiReply,
  answerForStatus,
  baseUrl,
  bearerApi,
  bearerSecret,
  expectBody,
  isLoopback,
  nativeCode,
  type Send,
} from '../api.ts'
import { readStatement } from './statement.ts'
import {
  detailsOf,
  detailsOfPayout,
  keyOf,
  observe,
  providerTransfer,
  type Remembered,
  recollect,
  referenceOf,
  rejectionIn,
  remember,
} from './transfers.ts'

export interface PaystackOptions {
  /** `sk_live_…`, or `sk_test_…` for Paystack's test mode. */
  secretKey: string | undefined
  baseUrl?: string | undefined
  /** Names this merchant account for good. The default is `paystack`. */
  name?: string
  /** The default is Paystack's own limit: 10, and in test mode 100 a minute. */
  requestsPerSecondMax?: number
}

const optionsShape = z.strictObject({
  secretKey: bearerSecret.refine((key) => !key.startsWith('pk_'), 'That is the public key. Give the one with sk_.'),
  baseUrl: baseUrl.default('https://api.paystack.co'),
  name: z.string().default('paystack'),
  requestsPerSecondMax: z.number().positive().optional(),
})

/** Paystack's limit is for each endpoint. The gateway keeps the sum of all its requests under it. */
const requestsPerMinute = { live: 600, test: 100 }

const dataIn = <Data>(data: z.ZodType<Data>) => z.object({ data }).transform((reply) => reply.data as Data)

const verified = dataIn(providerTransfer)
const queued = dataIn(providerTransfer.pick({ status: true, transfer_code: true, gateway_response: true }))
const createdRecipient = dataIn(z.object({ recipient_code: z.string().min(1) }))
const resolved = dataIn(z.object({ account_name: z.string().min(1) }))
const balances = dataIn(z.array(z.object({ currency: z.string(), balance: z.int() })))
const paystackError = z.object({ status: z.literal(false), message: z.string(), code: nativeCode })

/** Paystack's code and message if it refused the request itself, and otherwise ''. */
function refusalMessageOf({ status, body }: ApiReply): string {
  const { data: error } = paystackError.safeParse(body)
  return [400, 404, 422].includes(status) && error ? `${error.code} ${error.message}` : ''
}

const says = (reply: ApiReply, words: RegExp): boolean => words.test(refusalMessageOf(reply))

function answerForError(reply: ApiReply): RailAnswer {
  if (says(reply, /insufficient.balance|balance is not enough/i)) {
    return { kind: 'try_later', code: 'float_low', nativeCode: 'insufficient_balance' }
  }
  if (says(reply, /third.party payouts|transfer_unavailable/i)) {
    return { kind: 'unauthorized', nativeCode: 'transfer_unavailable' }
  }
  return answerForStatus(reply, paystackError.safeParse(reply.body).data?.code)
}

async function verify(send: Send, store: RailStore, key: string, payout?: Payout): Promise<RailAnswer> {
  const reply = await send('GET', `/transfer/verify/${encodeURIComponent(referenceOf(key))}`)
  // Only Paystack's own words count as not found: a bare 404 may be a proxy's.
  if (says(reply, /not.found/i)) return (await recollect(store, key)).closed ?? { kind: 'not_found' }
  const { data: transfer } = verified.safeParse(reply.body)
  if (!transfer) return answerForError(reply)
  if (payout && detailsOf(transfer) !== detailsOfPayout(payout)) return { kind: 'conflict' }
  // A transfer goes on waiting for its code after the account has stopped asking for one.
  return transfer.status === 'otp' ? { kind: 'unknown', nativeCode: 'otp' } : observe(store, key, transfer)
}

/** Gives the payout a recipient at Paystack, or closes its key if there is no such account. The first to do either wins. */
async function prepare(send: Send, store: RailStore, payout: Payout): Promise<Remembered | RailAnswer> {
  const settle = (outcome: Remembered): Promise<Remembered> =>
    remember(store, payout.key, ({ recipientCode, closed }) => (recipientCode || closed ? {} : outcome))

  const { account_number, bank_code } = payout.recipient.account
  const name = spellFor(nip, payout.recipient.name, 'name')
  const request = { type: 'nuban', name, account_number, bank_code, currency: 'NGN' }
  const reply = await send('POST', '/transferrecipient', request)
  const { data: recipient } = createdRecipient.safeParse(reply.body)
  if (recipient) return settle({ recipientCode: recipient.recipient_code, details: detailsOfPayout(payout) })
  const rejection = rejectionIn(refusalMessageOf(reply))
  if (!rejection) return answerForError(reply)

  // A restored database may have forgotten that this key was sent.
  const answer = await verify(send, store, payout.key, payout)
  return answer.kind === 'not_found' ? settle({ closed: rejection }) : answer
}

/** No request to pay has been made, so whatever went wrong, this call has created nothing. */
const notYetSent = (nativeCode = 'NO_ANSWER'): RailAnswer => ({
  kind: 'try_later',
  code: 'rail_unavailable',
  nativeCode,
})

async function submit(send: Send, store: RailStore, payout: Payout, signal?: AbortSignal): Promise<RailAnswer> {
  const known = await recollect(store, payout.key)
  const prepared =
    known.recipientCode || known.closed ? known : await prepare(send, store, payout).catch(() => notYetSent())
  signal?.throwIfAborted()
  if ('kind' in prepared) return prepared.kind === 'unknown' ? notYetSent(prepared.nativeCode) : prepared
  if (prepared.closed) return prepared.closed
  if (prepared.details !== detailsOfPayout(payout)) return { kind: 'conflict' }

  const reply = await send('POST', '/transfer', {
    source: 'balance',
    amount: Number(payout.amount.amount),
    currency: payout.amount.currency,
    recipient: prepared.recipientCode,
    reference: referenceOf(payout.key),
    reason: spellFor(nip, payout.reference ?? '', 'reference') || undefined,
  }).catch(answerIfNeverSent)
  if ('kind' in reply) return reply
  const { data: transfer } = queued.safeParse(reply.body)
  if (transfer) return observe(store, payout.key, transfer)
  if (reply.status !== 400 && reply.status !== 422) return answerForError(reply)

  // Paystack refuses a repeated reference, and may refuse a repeat for other reasons. No such refusal says what became
  // of the first request.
  const answer = await verify(send, store, payout.key, payout)
  if (answer.kind !== 'not_found') return answer
  const rejection = rejectionIn(refusalMessageOf(reply))
  if (rejection) await remember(store, payout.key, () => ({ closed: rejection }))
  return rejection ?? answerForError(reply)
}

/** Paystack's test mode documents this account alone. */
const testRecipients = (): TestRecipients => ({ paid: { bank_code: '057', account_number: '0000000000' } })

/** Pays Nigerian bank accounts, for the rail `nip`. */
export function paystack(given: PaystackOptions): Rail {
  const { secretKey, ...settings } = readOptions('paystack', optionsShape, given)
  const api = bearerApi(settings.baseUrl, secretKey)
  // The stand-in has a test key, and the live limits.
  const isTestMode = secretKey.startsWith('sk_test_') && !isLoopback(settings.baseUrl)

  return {
    name: settings.name,
    rails: ['nip'],
    requestsPerSecondMax: settings.requestsPerSecondMax ?? requestsPerMinute[isTestMode ? 'test' : 'live'] / 60,
    coverage: async () => ({ amountMin: 50_00n, amountMax: 10_000_000_00n }),
    submit: async (payout, options) => submit(api(options), storeOf(options), payout, options?.signal),
    status: async (key, options) => verify(api(options), storeOf(options), key, options?.payout),
    statement: async (cursor, options) => readStatement(api(options), storeOf(options), cursor),

    async balance(options) {
      const held = expectBody(await api(options)('GET', '/balance'), balances, 'Paystack’s balance')
      return money(BigInt(held.find(({ currency }) => currency === 'NGN')?.balance ?? 0), 'NGN')
    },

    async lookUpName({ account_number = '', bank_code = '' }, options) {
      const reply = await api(options)('GET', `/bank/resolve?${new URLSearchParams({ account_number, bank_code })}`)
      const { data: account } = resolved.safeParse(reply.body)
      if (account) return { kind: 'found', name: account.account_name }
      return { kind: rejectionIn(refusalMessageOf(reply))?.code === 'invalid_account' ? 'not_found' : 'unknown' }
    },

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

    ...(secretKey.startsWith('sk_test_') && { testRecipients }),
  }
}
