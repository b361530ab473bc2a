import assert from 'node:assert/strict'
import { credit, debit, lockAccounts } from '../../ledger/index.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { type Account, findAccount } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { type Case, caseId, changeCase, type Decision, decisionsByKind, lockCase } from '../records/cases.ts'
import { suspense } from '../records/chart.ts'
import { recordClearances } from '../records/clearances.ts'
import { skipSequencesBelow } from '../records/deployment.ts'
import type { OfferedRates } from '../records/rate-disputes.ts'
import { currentListSummary } from '../records/sanctions-lists.ts'
import { recordScreenings } from '../records/screenings.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { findTransfer } from '../records/transfers/read.ts'
import { lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import { atOnce, type Transfer } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { amend } from '../saga/progress.ts'
import { type Commit, refused } from '../saga/step.ts'
import type { PartyMatch, Screening, ScreeningReason } from '../screening/decide.ts'
import { changeFreeze } from './accounts.ts'
import { requireSecondPerson } from './approval.ts'
import { acceptRates } from './rates.ts'
import { prepareToResume } from './resume.ts'
import type { Services } from './services.ts'
import { askBeforeRefund, escalateOutage, recordVerdict } from './stuck-payouts.ts'

export interface Resolution {
  decision: Decision
  reason: string
  /** With `paid`: the provider's receipt. */
  receipt?: string
  actor: Actor
}

/** Records an operator's decision and carries it out, in one commit. Of two that race, one wins. */
export async function resolveCase(
  services: DriveServices & Pick<Services, 'market'>,
  found: Case,
  resolution: Resolution,
): Promise<Case> {
  const { decision, reason, actor } = resolution
  const allowed: readonly Decision[] = decisionsByKind[found.kind]
  if (!allowed.includes(decision)) {
    throw fieldProblem('invalid_request', 'decision', `A ${found.kind} case takes one of: ${allowed.join(', ')}.`)
  }
  if (decision === 'resume') await prepareToResume(services, found)
  if (found.kind === 'review' && decision === 'approve' && !services.settings.ownReviewsAllowed) {
    const transfer = await findTransfer(services.db, found.transferId ?? '')
    await requireSecondPerson(services.db, { thing: 'transfer', madeBy: transfer?.createdBy?.id ?? null }, actor)
  }
  const sequenceCeiling = decision === 'resume' ? await services.chain.sequenceCeiling() : 0
  if (decision === 'refund' && found.status === 'open' && found.transferId)
    await askBeforeRefund(services, found.transferId)

  const decided = await withCommit(services, async (commit) => {
    const { tx, now } = commit
    // The saga locks a transfer before its cases, so this does too.
    const [transfer] = found.transferId ? await lockTransfers(tx, await sequencesOfIds(tx, [found.transferId])) : []
    if (decision === 'unfreeze') {
      // An account is locked before its case as well.
      const account = (await findAccount(tx, found.subject)) as Account
      await changeFreeze(tx, services.jobs, account, { frozen: false, actor, reason }, now)
    }
    const item = await lockCase(tx, found.id)
    if (item?.status !== 'open') throw new Problem('case_closed', 'This case is already resolved. Read it to see how.')

    const decisions = [...item.decisions, { decision, reason, by: actor.name, at: now.toISOString() }]
    const resolved = { status: 'resolved' as const, resolvedAt: now, decisions }
    await changeCase(tx, item.id, resolved)
    await carryOut({ item, transfer, resolution, sequenceCeiling }, commit)
    const detail = { kind: item.kind, transfer_id: item.transferId }
    await audit(tx, [{ actor, action: `case.${decision}`, subject: caseId(item), reason, detail }], now)
    return { ...item, ...resolved }
  })
  if (found.kind === 'rates_rejected') services.market.refresh()
  return decided
}

export interface Decided {
  item: Case
  /** Locked, where the case is about one. */
  transfer: Transfer | undefined
  resolution: Resolution
  sequenceCeiling: number
}

type ReviewEvidence = {
  reasons: ScreeningReason[]
  list_version: number | null
  matches: PartyMatch[]
  clears: { party: string; entry_id: string }[]
}

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

export async function carryOut(
  { item, transfer, resolution, sequenceCeiling }: Decided,
  commit: Commit,
): Promise<unknown> {
  const subject = (): Transfer => transfer ?? assert.fail(`A ${item.kind} case names its transfer.`)
  switch (item.kind) {
    case 'review':
      return decideReview(item, subject(), resolution, commit)
    case 'compensation_refused':
      await assertUnfrozen(subject(), commit)
      return commit.save([amend(subject(), { status: 'compensating', dueAt: atOnce }, commit.now, 'resumed')])
    case 'payout_stuck':
      return recordVerdict(subject(), resolution, commit)
    case 'transfer_error':
      return subject().progress.dueAt !== null && commit.save([amend(subject(), { dueAt: atOnce }, commit.now)])
    case 'return_in_suspense':
      return releaseSuspense(subject(), commit)
    case 'chain_diverged':
      return skipSequencesBelow(commit.tx, sequenceCeiling)
    case 'rates_rejected':
      if (resolution.decision !== 'accept') return undefined
      if (!item.evidence.offered)
        throw cannot('These rates are malformed, so they cannot be accepted. Acknowledge the case.')
      return acceptRates(commit.tx, item.evidence.offered as OfferedRates, commit.now)
    case 'rail_down':
      return resolution.decision === 'escalate' && escalateOutage(item.subject, commit)
    case 'paid_after_refund':
    case 'provider_alert':
    case 'partner_barred':
    case 'account_frozen':
    case 'receivable_overdue':
    case 'settlement_blocked':
    case 'chain_unread':
    case 'webhook_backlog':
    case 'break':
    case 'unexplained_outflow':
    case 'settlement_lost':
      return undefined
  }
}

/** An approval clears what the operator was shown and screens again, so that a newer list still has its say. */
async function decideReview(
  item: Case,
  transfer: Transfer,
  { decision }: Resolution,
  commit: Commit,
): Promise<unknown> {
  const { tx, now } = commit
  const { reasons, list_version: listVersion, matches, clears } = item.evidence as ReviewEvidence
  const approved = decision === 'approve'
  if (approved) {
    const clearances = clears.map(({ party, entry_id }) => ({ party, entryId: entry_id }))
    await recordClearances(tx, clearances, item.id)
  }
  // It was cancelled or its rate lock lapsed. The finding is still worth recording.
  if (transfer.progress.status !== 'in_review') return undefined
  if (approved && !(await currentListSummary(tx))) {
    throw cannot('No sanctions list is loaded, so nobody can be cleared. Run `causeway sanctions import` first.')
  }

  if (!approved && (await findForeignPayments(tx, [transfer])).size > 0) {
    throw cannot('The chain settled this transfer before a restore, so it was approved then. Cancel it, and approve.')
  }

  const screening: Screening = approved
    ? { decision: 'clear', reason: 'approved_by_operator', listVersion, matches }
    : { decision: 'reject', reason: 'rejected_by_operator', listVersion, matches }
  await recordScreenings(tx, [{ transfer, screening }], now)
  if (!approved) {
    const rejection = refused('screening_rejected', 'The transfer did not pass compliance checks.')
    return commit.save(await commit.apply([transfer], [rejection]))
  }
  const overLimit = reasons.includes('over_transfer_limit') || reasons.includes('over_daily_limit')
  const waiver = overLimit && { limitsWaived: true as const }
  return commit.save([amend(transfer, { status: 'processing', dueAt: atOnce, ...waiver }, now, 'approved')])
}

async function releaseSuspense(transfer: Transfer, commit: Commit): Promise<unknown> {
  await assertUnfrozen(transfer, commit)
  const { sequence, account, send } = transfer
  return commit.post([
    { kind: 'suspense_release', subject: sequence, entries: [debit(suspense, send), credit(account, send)] },
  ])
}

async function assertUnfrozen({ account }: Transfer, { tx }: Commit): Promise<void> {
  const standing = (await lockAccounts(tx, [account])).get(account)
  if (standing?.frozen) throw cannot('The sender’s account is still frozen. Unfreeze it first.')
}
