import { moneyJson } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { minuteOf } from '../../platform/calendar.ts'
import type { NewCase } from '../../records/cases.ts'
import { openCases } from '../../records/cases.ts'
import { countStuckPayouts } from '../../records/payouts.ts'
import { attemptOf, payoutKey } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Policy } from '../settings.ts'
import type { Commit } from '../step.ts'
import { isStopCause } from '../stoppages.ts'

/** More than this are one event, which more cases would only bury. The rest get theirs as these are resolved. */
const lateCasesPerProviderMax = 25

export const stuckCase = (transfer: Transfer, summary: string, lastAnswer?: RailAnswer): NewCase => ({
  kind: 'payout_stuck',
  transferId: transfer.id,
  summary,
  evidence: {
    rail: transfer.rail,
    provider: transfer.provider,
    key: payoutKey(transfer.id, attemptOf(transfer.progress)),
    amount: moneyJson(transfer.receive),
    since: new Date(transfer.progress.retry?.since ?? transfer.createdAt).toISOString(),
    tries: transfer.progress.retry?.tries,
    last_answer: lastAnswer?.kind === 'returned' ? { kind: lastAnswer.kind } : lastAnswer,
  },
})

/** For a provider that has contradicted us or itself. The transfer is as the answer has left it. */
export function contradictionCase(transfer: Transfer, answer: RailAnswer): NewCase[] {
  const { provider, progress } = transfer
  if (progress.payout.kind === 'conflict') {
    return [
      stuckCase(
        transfer,
        `${provider} has this payout’s key with another amount or recipient. Ask it whom it paid, and how much.`,
        answer,
      ),
    ]
  }
  if (progress.payout.kind !== 'accepted' || answer.kind !== 'not_found') return []
  return [
    stuckCase(
      transfer,
      `${provider} accepted this payout, and now has no record of it. It will not be sent again. Ask what became of it.`,
      answer,
    ),
  ]
}

export function lateCase(
  transfer: Transfer,
  answer: RailAnswer,
  now: Date,
  policy: Pick<Policy, 'payoutStuckAfterMs'>,
): NewCase[] {
  const { retry, verdict } = transfer.progress
  if (!retry || verdict || isStopCause(retry.cause) || now.getTime() - retry.since < policy.payoutStuckAfterMs)
    return []
  const since = minuteOf(new Date(retry.since))
  return [
    stuckCase(
      transfer,
      `${transfer.provider} has given no final answer since ${since}. Ask it what became of the payout.`,
      answer,
    ),
  ]
}

/** Opens the cases that these open payouts of one provider call for. */
export async function openPayoutCases(
  cohort: Transfer[],
  answerFor: (transfer: Transfer) => RailAnswer,
  { tx, now, settings }: Commit,
): Promise<void> {
  await openCases(
    tx,
    cohort.flatMap((transfer) => contradictionCase(transfer, answerFor(transfer))),
    now,
  )
  const late = cohort.flatMap((transfer) => lateCase(transfer, answerFor(transfer), now, settings))
  if (late.length === 0) return
  const room = lateCasesPerProviderMax - (await countStuckPayouts(tx, (cohort[0] as Transfer).provider))
  await openCases(tx, late.slice(0, Math.max(room, 0)), now)
}

/** A provider has paid a key that it had closed as failed, and a later attempt may pay as well. */
export const paidAfterFailureCase = ({ id, provider, receive }: Transfer, attempt: number): NewCase => ({
  kind: 'provider_alert',
  transferId: id,
  summary: `${provider} said that attempt ${attempt} had failed, and now says that it was paid. Ask it whether the recipient has been paid twice.`,
  evidence: { provider, key: payoutKey(id, attempt), amount: moneyJson(receive) },
})
