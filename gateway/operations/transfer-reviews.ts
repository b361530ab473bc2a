import { Problem } from '../platform/problem.ts'
import type { Case } from '../records/cases.ts'
import { recordClearances } from '../records/clearances.ts'
import { flagClearances, flagOf, flagsAgainst, flagsOn, lowerFlag, payeeOf, raiseFlags } from '../records/flags.ts'
import { recordScreenings } from '../records/screenings.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { type Lists, staleLists } from '../saga/lists.ts'
import { bookByProvider, type Moved } from '../saga/payout/book.ts'
import { amend } from '../saga/progress.ts'
import { screenAgain } from '../saga/rescreen.ts'
import { clearancesOf, type ReviewEvidence } from '../saga/screenings.ts'
import { type Commit, screeningRejected } from '../saga/step.ts'
import type { Screening } from '../screening/decide.ts'
import { cancelUnsettled } from './cancel.ts'
import type { Services } from './services.ts'

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

type ReviewServices = Pick<Services, 'jobs' | 'lists' | 'providers'>

/**
 * An approval clears only the matches that the operator was shown. The transfer is then screened again, since a list
 * may have changed.
 */
export async function decideReview(
  item: Case,
  transfer: Transfer,
  approved: boolean,
  services: ReviewServices,
  commit: Commit,
): Promise<unknown> {
  const { tx, now } = commit
  const evidence = item.evidence as ReviewEvidence
  const { reasons, list_version: listVersion, matches = [] } = evidence
  const payee = payeeOf(commit.settings.rails, transfer)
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
  // The transfer was cancelled, or its rate lock lapsed. What the operator found has still been recorded above.
  if (transfer.progress.status !== 'in_review') return undefined
  if (approved) await requireLists(commit, services.lists)
  else if (transfer.progress.step !== 'payout' && (await findForeignPayments(tx, [transfer])).size > 0) {
    throw cannot('The chain settled this transfer before a restore, so it was approved then. Cancel it, and approve.')
  }

  const screening: Screening = approved
    ? { decision: 'clear', reason: 'approved_by_operator', listVersion, matches }
    : { decision: 'reject', reason: 'rejected_by_operator', listVersion, matches }
  await recordScreenings(tx, [{ transfer, screening }], now)
  if (transfer.progress.step !== 'screen')
    return commit.save([await afterLateReview(transfer, approved, services, commit)])
  if (!approved) return commit.save(await commit.apply([transfer], [screeningRejected]))
  const overLimit = reasons.includes('over_transfer_limit') || reasons.includes('over_daily_limit')
  const waiver = overLimit && { limitsWaived: true as const }
  return commit.save([amend(transfer, { status: 'processing', dueAt: dueNow, ...waiver }, now, 'approved')])
}

async function requireLists({ tx, now, settings }: Commit, lists: Lists): Promise<void> {
  const current = await lists.current(tx)
  if (!current?.examine) {
    throw cannot('No sanctions list is loaded, so nobody can be cleared. Run `causeway sanctions import` first.')
  }
  const [stale] = staleLists(current.summaries, settings, now)
  if (stale) throw cannot(`The list ${stale} is out of date or missing, so nobody can be cleared. Import it first.`)
}

/** For a transfer that a changed list stopped after `screen`. Its settlement may be on its way, so it ends as a cancel does. */
async function afterLateReview(
  transfer: Transfer,
  approved: boolean,
  services: ReviewServices,
  commit: Commit,
): Promise<Transfer> {
  const { now } = commit
  const { step, dueAt, cancel, verdict } = transfer.progress
  // A transfer with an operator's verdict keeps the time at which that is to be carried out.
  const goOn = { status: 'processing' as const, ...(!verdict && { dueAt: dueAt && dueNow, retry: undefined }) }
  if (approved) {
    const resumed = amend(transfer, goOn, now, 'approved')
    return cancel ? resumed : ((await screenAgain([resumed], commit, services.lists))[0] as Transfer)
  }
  if (step !== 'payout') return cancelUnsettled(transfer, now, screeningRejected)
  const [moved] = (await bookByProvider([transfer], { kind: 'cancel', isRejected: true }, services, commit)) as [Moved]
  return moved.outcome ? moved.transfer : amend(moved.transfer, { status: 'processing' }, now, 'resumed')
}
