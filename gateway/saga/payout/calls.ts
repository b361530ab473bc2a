// The calls that a payout makes to its provider. None of them rejects.

import { money } from '../../../ledger/index.ts'
import type { CallOptions, Payout, Rail, RailAnswer, RailRules } from '../../../rails/index.ts'
import { spellFor, textFor } from '../../../rails/index.ts'
import { offeredRate, rateRoundedDown } from '../../pricing/price.ts'
import type { SendersAsSent } from '../../records/sender-details.ts'
import { payoutKey } from '../../records/transfers/payout.ts'
import { isErased, type Transfer, withExtras } from '../../records/transfers/transfer.ts'
import { type Invoke, type Provider, ProviderSilent } from '../providers.ts'
import { checked, type Question, type Reply, unknown } from './answers.ts'

export interface CallResult extends Reply {
  /** For a call that passed its deadline: resolves when the adapter lets go of it. */
  ended?: Promise<void>
}

const submitManyMaxDefault = 20

export const payoutsPerRequest = ({ submitMany, submitManyMax }: Rail): number =>
  submitMany ? (submitManyMax ?? submitManyMaxDefault) : 1

/**
 * One question about one payout. An adapter that cannot recall is asked for the key's state instead. An erased payout is
 * asked about by its key alone, since the provider's record would no longer match it.
 */
export function ask(
  provider: Provider,
  asked: Exclude<Question, 'submit'>,
  payout: Payout,
  call: Invoke = provider.call,
): Promise<CallResult> {
  const { adapter } = provider
  const question = (options: CallOptions): Promise<RailAnswer> =>
    asked === 'recall' && adapter.recall
      ? adapter.recall(payout, options)
      : adapter.status(payout.key, isErased(payout.recipient) ? options : { ...options, payout })
  return call(question).then(
    (answer) => ({ kind: 'reply', asked, attempt: payout.attempt, answer: checked(answer) }),
    (error) => unanswered(asked, payout, error),
  )
}

/** One request, which pays. The intent of each payout must have been committed. */
export function submit({ adapter }: Provider, payouts: Payout[], call: Invoke): Promise<CallResult[]> {
  const request = async (options: CallOptions): Promise<RailAnswer[] | undefined> =>
    payoutsPerRequest(adapter) > 1
      ? adapter.submitMany?.(payouts, options)
      : [await adapter.submit(payouts[0] as Payout, options)]
  return call(request).then(
    // Answers are matched by position, so a list of another length says nothing of any payout.
    (answers) =>
      payouts.map(({ attempt }, index) => {
        const answer = answers?.length === payouts.length ? checked(answers[index]) : unknown
        return { kind: 'reply', asked: 'submit', attempt, answer }
      }),
    (error) => payouts.map((payout) => unanswered('submit', payout, error)),
  )
}

/** The database failed while the call waited for its slot, so the provider was never asked. */
const notAsked: RailAnswer = { kind: 'try_later', code: 'rate_limited', nativeCode: 'NOT_SENT' }

const unanswered = (asked: Question, { attempt }: Payout, error: unknown): CallResult =>
  error instanceof ProviderSilent
    ? { kind: 'reply', asked, attempt, answer: unknown, ended: error.ended }
    : { kind: 'reply', asked, attempt, answer: notAsked }

export function payoutOf(rules: RailRules, transfer: Transfer, attempt: number, senderOf: SendersAsSent): Payout {
  const { id, recipient, send, fees } = transfer
  const sender = senderOf(transfer)
  const { name, reference } = textFor(rules, recipient.name, transfer.reference)
  return {
    key: payoutKey(id, attempt),
    transferId: id,
    attempt,
    amount: transfer.receive,
    // Few adapters read it, and its division is most of what building a payout would cost.
    get price() {
      return {
        send,
        fees: money(fees.corridor.amount + fees.network.amount, send.currency),
        rate: rateRoundedDown(offeredRate(transfer)),
      }
    },
    sender: { ...sender, name: spellFor(rules, sender.name, 'name') },
    purpose: transfer.purpose ?? undefined,
    sourceOfFunds: transfer.sourceOfFunds ?? undefined,
    recipient: { name, account: withExtras(recipient), address: recipient.address },
    reference,
  }
}
