// Makes a payout at Paystack, asks about one, and reads Paystack's refusals.
import { z } from 'zod'
import { answerIfNeverSent } from '../../codes.ts'
import type { NameLookup, Payout, RailAnswer, RailStore, RecipientAccount } from '../../rail.ts'
import { spellFor } from '../../transliterate.ts'
import { type ApiReply, answerForStatus, nativeCode, type Send } from '../api.ts'
import type { PaystackRail } from './rails.ts'
import {
  accountOf,
  detailsOf,
  detailsOfPayout,
  narrationOf,
  observe,
  providerRecipient,
  providerTransfer,
  type Remembered,
  recollect,
  referenceOf,
  rejectionIn,
  remember,
  spelled,
} from './transfers.ts'

/** What one call of the adapter works with. */
export interface Call {
  send: Send
  rail: PaystackRail
  /** The currencies in which the key's account has been seen to hold a balance. All of an adapter's calls share it. */
  currenciesHeld: Set<string>
}

const dataIn = <Data>(data: z.ZodType<Data>) => z.object({ data }).transform((reply) => reply.data as Data)

export const verified = dataIn(providerTransfer)
export const balances = dataIn(z.array(z.object({ currency: z.string(), balance: z.int() })))
const queued = dataIn(providerTransfer.pick({ status: true, transfer_code: true, gateway_response: true }))
const createdRecipient = dataIn(z.object({ recipient_code: z.string().min(1) }))
const savedAccount = dataIn(providerRecipient)
const resolved = dataIn(z.object({ account_name: z.string().min(1) }))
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

/**
 * The answer to give unless the key is known to be for the rail's country. Another country's account knows none of our
 * transfers and calls every bank invalid, so to believe it would refund every sender.
 */
export async function marketFault({ send, rail, currenciesHeld }: Call): Promise<RailAnswer | undefined> {
  const { currency } = rail.rules
  if (currenciesHeld.has(currency)) return undefined
  const reply = await send('GET', '/balance')
  const { data: held } = balances.safeParse(reply.body)
  if (!held) return answerForError(reply)
  for (const each of held) currenciesHeld.add(each.currency)
  return currenciesHeld.has(currency) ? undefined : { kind: 'unauthorized', nativeCode: `no_${currency}_balance` }
}

export async function verify(call: Call, store: RailStore, key: string, payout?: Payout): Promise<RailAnswer> {
  const reply = await call.send('GET', `/transfer/verify/${encodeURIComponent(referenceOf(key))}`)
  // Only Paystack's own words count as not found: a bare 404 may be a proxy's.
  if (says(reply, /not.found/i)) {
    return (await recollect(store, key)).closed ?? (await marketFault(call)) ?? { kind: 'not_found' }
  }
  const { data: transfer } = verified.safeParse(reply.body)
  if (!transfer) return answerForError(reply)
  if (payout && detailsOf(transfer) !== detailsOfPayout(call.rail, payout)) return { kind: 'conflict' }
  // A transfer goes on waiting for its code after the account has stopped asking for one.
  return transfer.status === 'otp' ? { kind: 'unknown', nativeCode: 'otp' } : observe(store, key, transfer)
}

/** No request to pay has been made, so whatever went wrong, this call has created nothing. */
const notYetSent = (nativeCode = 'NO_ANSWER'): RailAnswer => ({
  kind: 'try_later',
  code: 'rail_unavailable',
  nativeCode,
})

/** Gives the payout a recipient at Paystack, or closes its key if there is no such account. The first to do either wins. */
async function prepare(call: Call, store: RailStore, payout: Payout): Promise<Remembered | RailAnswer> {
  const { type, rules, destinationOf } = call.rail
  const settle = (outcome: Remembered): Promise<Remembered> =>
    remember(store, payout.key, ({ recipientCode, closed }) => (recipientCode || closed ? {} : outcome))

  async function close(rejection: RailAnswer): Promise<Remembered | RailAnswer> {
    // A restored database may have forgotten that this key was sent.
    const answer = await verify(call, store, payout.key, payout)
    return answer.kind === 'not_found' ? settle({ closed: rejection }) : answer
  }

  const destination = destinationOf(payout.recipient.account)
  if ('refusal' in destination) return close({ kind: 'rejected', code: 'invalid_account', nativeCode: 'no_operator' })
  const name = spellFor(rules, payout.recipient.name, 'name')
  const reply = await call.send('POST', '/transferrecipient', { type, name, ...destination, currency: rules.currency })
  const { data: recipient } = createdRecipient.safeParse(reply.body)
  if (recipient) {
    // For a number that it knows, Paystack gives its old record, which may be at another bank or operator.
    const { data: saved } = savedAccount.safeParse(reply.body)
    if (saved && accountOf(saved) !== spelled(destination)) return notYetSent('recipient_differs')
    return settle({ recipientCode: recipient.recipient_code, details: detailsOfPayout(call.rail, payout) })
  }
  const refusal = refusalMessageOf(reply)
  if (!refusal) return answerForError(reply)
  const rejection = rejectionIn(refusal)
  return rejection ? close(rejection) : ((await marketFault(call)) ?? answerForError(reply))
}

export async function submit(call: Call, store: RailStore, payout: Payout, signal?: AbortSignal): Promise<RailAnswer> {
  const known = await recollect(store, payout.key)
  const prepared =
    known.recipientCode || known.closed ? known : await prepare(call, store, payout).catch(() => notYetSent())
  signal?.throwIfAborted()
  if ('kind' in prepared) return prepared.kind === 'unknown' ? notYetSent(prepared.nativeCode) : prepared
  if (prepared.closed) return prepared.closed
  if (prepared.details !== detailsOfPayout(call.rail, payout)) return { kind: 'conflict' }

  const request = {
    source: 'balance',
    amount: Number(payout.amount.amount),
    currency: payout.amount.currency,
    recipient: prepared.recipientCode,
    reference: referenceOf(payout.key),
    reason: narrationOf(call.rail, payout) || undefined,
  }
  const reply = await call.send('POST', '/transfer', request).catch(answerIfNeverSent)
  if ('kind' in reply) return reply
  const { data: transfer } = queued.safeParse(reply.body)
  if (transfer) return observe(store, payout.key, transfer)
  if (reply.status !== 400 && reply.status !== 422) return answerForError(reply)

  // Paystack refuses a repeated reference, and may refuse a repeat for other reasons. No such refusal says what became
  // of the first request.
  const answer = await verify(call, store, payout.key, payout)
  if (answer.kind !== 'not_found') return answer
  const rejection = rejectionIn(refusalMessageOf(reply))
  if (rejection) await remember(store, payout.key, () => ({ closed: rejection }))
  return rejection ?? answerForError(reply)
}

export async function lookUpName(call: Call, account: RecipientAccount): Promise<NameLookup> {
  const destination = call.rail.destinationOf(account)
  if (!call.rail.resolvesNames || 'refusal' in destination) return { kind: 'unknown' }
  const reply = await call.send('GET', `/bank/resolve?${new URLSearchParams({ ...destination })}`)
  const { data: holder } = resolved.safeParse(reply.body)
  if (holder) return { kind: 'found', name: holder.account_name }
  const isInvalid = rejectionIn(refusalMessageOf(reply))?.code === 'invalid_account'
  return { kind: isInvalid && !(await marketFault(call)) ? 'not_found' : 'unknown' }
}
