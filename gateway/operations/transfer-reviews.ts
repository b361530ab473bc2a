import { Problem } from '../platform/problem.ts'
import { type Account, accountsByNumber } from '../records/accounts.ts'
import type { Actor } from '../records/audit.ts'
import { type Case, type Decision, liftCases } from '../records/cases.ts'
import { recordClearances } from '../records/clearances.ts'
import { flagClearances, flagOf, flagsAgainst, flagsOn, lowerFlag, payeeOf, raiseFlags } from '../records/flags.ts'
import { recordScreenings } from '../records/screenings.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { paidAttempt } from '../records/transfers/payout.ts'
import { unpaidStatuses } from '../records/transfers/sums.ts'
import { dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { type Lists, staleLists } from '../saga/lists.ts'
import { bookByProvider, type Moved } from '../saga/payout/book.ts'
import { isAtPayout } from '../saga/payout/decide.ts'
import { amend } from '../saga/progress.ts'
import { screenAgain } from '../saga/rescreen.ts'
import { clearancesOf, type ReviewEvidence } from '../saga/screenings.ts'
import { type Commit, screeningRejected } from '../saga/step.ts'
import type { Screening } from '../screening/decide.ts'
import { blockRefund } from './blocked-funds.ts'
import { cancelUnsettled } from './cancel.ts'
import { freezeByDecision } from './compliance-freeze.ts'
import type { Services } from './services.ts'

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

type ReviewServices = Pick<Services, 'jobs' | 'lists' | 'providers'>

type Ruling = { decision: Decision; reason: string; actor: Actor }

/** Carries out a decision on a transfer's review. Gives a note where it did less than its name says. */
export async function decideReview(
  item: Case,
  transfer: Transfer,
  ruling: Ruling,
  services: ReviewServices,
  commit: Commit,
): Promise<string | undefined> {
  const evidence = item.evidence as ReviewEvidence
  await recordFinding(item, transfer, ruling.decision === 'approve', commit)
  if (ruling.decision === 'approve') return approve(transfer, evidence, services, commit)

  const note = await stop(transfer, evidence, ruling.decision === 'block', services, commit)
  // Last, because stopping a payout may lock the vault, which must not be taken after a sender.
  if (isOfSender(evidence)) {
    const [sender] = (await accountsByNumber(commit.tx, [transfer.account])) as [Account]
    await freezeByDecision(sender, ruling, services.jobs, commit)
  }
  return note
}

export const isOfSender = ({ matches = [] }: Pick<ReviewEvidence, 'matches'>): boolean =>
  matches.some(({ party }) => party === 'sender')

/** What the operator found of the parties holds for later transfers, even if this one has ended. */
async function recordFinding(
  item: Case,
  transfer: Transfer,
  approved: boolean,
  { tx, settings }: Commit,
): Promise<void> {
  const evidence = item.evidence as ReviewEvidence
  const { reasons, matches = [] } = evidence
  const payee = payeeOf(settings.rails, transfer)
  const flags = flagsAgainst(payee, await flagsOn(tx, [payee]))
  if (approved) {
    // A review of a limit, say, has not looked at the recipient, and a flag may have been raised since it opened.
    const isOfRecipient = reasons.includes('account_flagged') || matches.some(({ party }) => party === 'recipient')
    await recordClearances(
      tx,
      [...clearancesOf(evidence), ...flagClearances(payee, isOfRecipient ? flags : [])],
      item.id,
    )
    await lowerFlag(tx, transfer.id)
  } else if (reasons.includes('account_flagged')) {
    // The rejection stands even if the transfer that first flagged the account is approved later.
    await raiseFlags(tx, [
      flagOf(
        payee,
        flags.every(({ sender }) => sender !== null),
      ),
    ])
  }
}

const mootNoteFor = ({ progress }: Transfer): string =>
  paidAttempt(progress.attempts)
    ? 'The provider had paid the transfer already. The finding is recorded.'
    : 'The transfer had been cancelled or had lapsed. The finding is recorded, and nothing is sent.'

/**
 * An approval clears only the matches that the operator was shown. The transfer is then screened again, since a list
 * may have changed.
 */
async function approve(
  transfer: Transfer,
  { reasons, list_version: listVersion, matches = [] }: ReviewEvidence,
  { lists }: ReviewServices,
  commit: Commit,
): Promise<string | undefined> {
  const { tx, now } = commit
  const { status, step, dueAt, cancel, verdict } = transfer.progress
  if (status !== 'in_review') return mootNoteFor(transfer)
  await requireLists(commit, lists)
  const screening: Screening = { decision: 'clear', reason: 'approved_by_operator', listVersion, matches }
  await recordScreenings(tx, [{ transfer, screening }], now)

  if (step === 'screen') {
    const overLimit = reasons.includes('over_transfer_limit') || reasons.includes('over_daily_limit')
    const waiver = overLimit && { limitsWaived: true as const }
    const judged = reasons.includes('monitor_flagged') && { monitor: 'clear' as const }
    await commit.save([amend(transfer, { status: 'processing', dueAt: dueNow, ...waiver, ...judged }, now, 'approved')])
    return undefined
  }
  // A transfer with an operator's verdict keeps the time at which that is to be carried out.
  const goOn = { status: 'processing' as const, ...(!verdict && { dueAt: dueAt && dueNow, retry: undefined }) }
  const resumed = [amend(transfer, goOn, now, 'approved')]
  await commit.save(cancel ? resumed : await screenAgain(resumed, commit, lists))
  return undefined
}

async function requireLists({ tx, now, settings }: Commit, lists: Lists): Promise<void> {
  const current = await lists.current(tx)
  if (!current?.examine) {
    throw cannot('No sanctions list is loaded, so nobody can be cleared. Run `causeway sanctions import` first.')
  }
  const [stale] = staleLists(current.summaries, settings, now)
  if (stale) throw cannot(`The list ${stale} is out of date or missing, so nobody can be cleared. Import it first.`)
}

/** Rejects a transfer, and with `blocks` keeps its refund from the sender. A cancel that came first does not escape that. */
async function stop(
  given: Transfer,
  { list_version: listVersion, matches = [] }: ReviewEvidence,
  blocks: boolean,
  services: ReviewServices,
  commit: Commit,
): Promise<string | undefined> {
  const { tx, now } = commit
  const { status, step, attempts } = given.progress
  if (blocks && paidAttempt(attempts))
    throw cannot('The provider has paid this transfer, so there is nothing to block. Reject it to record your finding.')
  if (status === 'completed' || unpaidStatuses.includes(status))
    return blocks ? blockRefund(given, commit) : mootNoteFor(given)

  const transfer = amend(given, { isRejected: true, ...(blocks && { isBlocked: true }) }, now)
  if (status !== 'in_review') {
    await commit.save([status === 'compensation_failed' ? await resumeRefund(transfer, commit) : transfer])
    return blocks ? 'The transfer was being cancelled. Its refund is blocked as it ends.' : mootNoteFor(given)
  }
  if (step !== 'payout' && (await findForeignPayments(tx, [transfer])).size > 0)
    throw cannot('The chain settled this transfer before a restore, so it was approved then. Cancel it, and approve.')

  const reason = blocks ? 'blocked_by_operator' : 'rejected_by_operator'
  await recordScreenings(tx, [{ transfer, screening: { decision: 'reject', reason, listVersion, matches } }], now)
  const stopped = await endAtItsStep(transfer, services, commit)
  await commit.save([stopped])
  return blocks && isAtPayout(stopped.progress)
    ? 'The provider may have this payout, and is asked for it back. The money is blocked unless it pays.'
    : undefined
}

/** The refund had stopped at the sender's freeze, which does not hold up what compliance has stopped. */
async function resumeRefund(transfer: Transfer, { tx, now }: Commit): Promise<Transfer> {
  await liftCases(tx, ['compensation_refused'], [transfer.id], 'Compliance has decided the transfer.', now)
  return amend(transfer, { status: 'compensating', dueAt: dueNow }, now, 'resumed')
}

/** A transfer that a changed list stopped after `screen` may have a settlement on its way, so it ends as a cancel does. */
async function endAtItsStep(transfer: Transfer, services: ReviewServices, commit: Commit): Promise<Transfer> {
  const { now } = commit
  const { step } = transfer.progress
  if (step === 'screen') return (await commit.apply([transfer], [screeningRejected]))[0] as Transfer
  if (step !== 'payout') return cancelUnsettled(transfer, now, screeningRejected)
  const [moved] = (await bookByProvider([transfer], { kind: 'cancel', isRejected: true }, services, commit)) as [Moved]
  return moved.outcome ? moved.transfer : amend(moved.transfer, { status: 'processing' }, now, 'resumed')
}
