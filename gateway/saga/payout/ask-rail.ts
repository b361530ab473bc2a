import type { CallOptions, DelayCode, Payout, Rail, RailAnswer } from '../../../rails/index.ts'
import { railRules, spellFor, textFor } from '../../../rails/index.ts'
import type { Holder } from '../../records/accounts.ts'
import { attemptOf, payoutKey } from '../../records/transfers/payout.ts'
import type { Progress, Transfer } from '../../records/transfers/transfer.ts'
import type { Provider } from '../providers.ts'
import { ProviderSilent } from '../providers.ts'
import { checked, isTurnedAway, unknown } from './answers.ts'
import { nextPayoutState } from './state.ts'

export type Question = 'submit' | 'status' | 'recall'

/** What a provider said about one attempt. It is `told` when we did not ask, or asked before the transfer last changed. */
export interface RailReply {
  asked: Question | 'told' | 'nothing'
  attempt: number
  answer: RailAnswer
  /** For a call that passed its deadline: resolves when the adapter lets go of it. */
  ended?: Promise<void>
}

export type Replies = [Transfer, RailReply][]

export interface Round {
  provider: Provider
  senders: Map<number, Holder>
  /** False for one that is stopped, which is still followed. */
  maySubmit(transfer: Transfer): boolean
  /** Called as the first call about a payout leaves, or about this many. */
  onStart(count?: number): void
}

const submitManyMaxDefault = 20

const delayCodes: Record<DelayCode, true> = {
  rail_unavailable: true,
  float_low: true,
  limit_reached: true,
  rate_limited: true,
}

export const payoutsPerRequest = ({ submitMany, submitManyMax }: Rail): number =>
  submitMany ? (submitManyMax ?? submitManyMaxDefault) : 1

/** What to ask the provider about an open payout. */
export function questionFor({ payout, cancel, verdict, retry }: Progress, maySubmit: boolean): Question {
  // These are about to be refunded. A restored database may have forgotten an intent, and this is how it finds out.
  if (payout.kind === 'unsent' || payout.kind === 'failed') return 'status'
  if (cancel === 'requested' || verdict?.decision === 'refund') return 'recall'
  const isNewOrTurnedAway = !retry || (retry.cause !== undefined && retry.cause in delayCodes)
  return payout.kind === 'sending' && isNewOrTurnedAway && maySubmit && !verdict ? 'submit' : 'status'
}

/** Starts the calls for these transfers, and gives each call's replies as they come. None of them rejects. */
export function askRail(cohort: Transfer[], round: Round): Promise<Replies>[] {
  const size = payoutsPerRequest(round.provider.adapter)
  const isInBulk = (transfer: Transfer): boolean =>
    size > 1 && questionFor(transfer.progress, round.maySubmit(transfer)) === 'submit'
  const calls = cohort.filter((transfer) => !isInBulk(transfer)).map((transfer) => askAboutOne(transfer, round))
  for (const bulk = cohort.filter(isInBulk); bulk.length > 0; ) calls.push(submitMany(bulk.splice(0, size), round))
  return calls
}

function askAboutOne(transfer: Transfer, round: Round): Promise<Replies> {
  const { provider, senders, onStart } = round
  const { progress } = transfer
  const maySubmit = round.maySubmit(transfer)
  const payout = payoutOf(transfer, senders)
  return ask(provider, questionFor(progress, maySubmit), payout, onStart).then((reply) =>
    maySubmit && callsForSubmission(progress, reply)
      ? ask(provider, 'submit', payout).then((second): Replies => [[transfer, second]])
      : [[transfer, reply]],
  )
}

/** The provider has nothing under a key that we meant to send. */
const callsForSubmission = ({ payout, verdict }: Progress, { asked, answer }: RailReply): boolean =>
  asked === 'status' &&
  isTurnedAway(answer) &&
  !verdict &&
  nextPayoutState(payout, answer, { isOutOfAttempts: false }).kind === 'sending'

/** One question about one payout. An adapter that cannot recall is asked for the key's state instead. */
export function ask(provider: Provider, asked: Question, payout: Payout, onStart?: () => void): Promise<RailReply> {
  const { adapter } = provider
  const { attempt } = payout
  const call = (options: CallOptions): Promise<RailAnswer> => {
    if (asked === 'submit') return adapter.submit(payout, options)
    if (asked === 'recall' && adapter.recall) return adapter.recall(payout, options)
    return adapter.status(payout.key, { ...options, payout })
  }
  return provider.call(call, onStart).then(
    (answer) => ({ asked, attempt, answer: checked(answer) }),
    (error) => silence(asked, attempt, error),
  )
}

async function submitMany(cohort: Transfer[], { provider, senders, onStart }: Round): Promise<Replies> {
  const payouts = cohort.map((transfer) => payoutOf(transfer, senders))
  try {
    const answers = await provider.call(
      async (options) => provider.adapter.submitMany?.(payouts, options),
      () => onStart(cohort.length),
    )
    // Answers are matched by position, so a list of another length says nothing of any payout.
    const answerAt = (index: number): RailAnswer =>
      answers?.length === cohort.length ? checked(answers[index]) : unknown
    return cohort.map((transfer, index) => [
      transfer,
      { asked: 'submit', attempt: attemptOf(transfer.progress), answer: answerAt(index) },
    ])
  } catch (error) {
    return cohort.map((transfer) => [transfer, silence('submit', attemptOf(transfer.progress), error)])
  }
}

/** Any other error is the database's, met while waiting for a turn, so the provider was not asked. */
const silence = (asked: Question, attempt: number, error: unknown): RailReply =>
  error instanceof ProviderSilent
    ? { asked, attempt, answer: unknown, ended: error.ended }
    : { asked: 'nothing', attempt, answer: unknown }

export function payoutOf(transfer: Transfer, senders: Map<number, Holder>): Payout {
  const { id, recipient, progress } = transfer
  const rules = railRules[transfer.rail]
  const sender = senders.get(transfer.account) as Holder
  const { name, reference } = textFor(rules, recipient.name, transfer.reference)
  const attempt = attemptOf(progress)
  return {
    key: payoutKey(id, attempt),
    transferId: id,
    attempt,
    amount: transfer.receive,
    sender: { name: spellFor(rules, sender.name, 'name'), type: sender.type, country: sender.country },
    recipient: { name, account: recipient.account },
    reference,
  }
}
