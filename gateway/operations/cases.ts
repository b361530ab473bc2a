import assert from 'node:assert/strict'
import { credit, debit, lockAccounts } from '../../ledger/index.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { type Account, findAccount } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { type Case, type CaseKind, caseId, changeCase, type Decision, lockCase } from '../records/cases.ts'
import { suspense } from '../records/chart.ts'
import { skipSequencesBelow } from '../records/deployment.ts'
import type { OfferedRates } from '../records/rate-disputes.ts'
import { findTransfer } from '../records/transfers/read.ts'
import { lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import { dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { refundOf } from '../saga/payout/returns.ts'
import { amend } from '../saga/progress.ts'
import type { Commit } from '../saga/step.ts'
import { changeFreeze } from './accounts.ts'
import { requireSecondPerson } from './approval.ts'
import { decideBlockedFunds, type Effect } from './blocked-funds.ts'
import { freezeByDecision } from './compliance-freeze.ts'
import { allowedDecisions } from './decisions.ts'
import { decideHolderReview } from './holder-reviews.ts'
import { acceptRates } from './rates.ts'
import { decideRecipientReview } from './recipient-reviews.ts'
import { mendBreak } from './reconciliation/mend.ts'
import { type ReconcileServices, reconcile } from './reconciliation/reconcile.ts'
import type { BreakEvidence } from './reconciliation/remedies.ts'
import { prepareToResume } from './resume.ts'
import type { Services } from './services.ts'
import { askBeforeRefund, escalateOutage, recordVerdict } from './stuck-payouts.ts'
import { decideReview } from './transfer-reviews.ts'

export type CaseServices = DriveServices & ReconcileServices & Pick<Services, 'market'>

export interface Resolution {
  decision: Decision
  reason: string
  /** With `paid`: the provider's receipt. */
  receipt?: string
  actor: Actor
}

/** A review whose transfer was cancelled, lapsed or was paid before anyone decided. */
export const isMoot = ({ kind, status }: Case, transfer: Pick<Transfer, 'progress'> | undefined): boolean =>
  kind === 'review' && status === 'open' && transfer?.progress.status !== 'in_review'

/**
 * Records an operator's decision and carries it out, in one commit. If two people decide one case at once, the first
 * counts and the second is refused.
 */
export async function resolveCase(services: CaseServices, found: Case, resolution: Resolution): Promise<Case> {
  const { decision, reason, actor } = resolution
  const allowed = allowedDecisions({ ...found, status: 'open' })
  if (!allowed.includes(decision)) {
    throw fieldProblem(
      'invalid_request',
      'decision',
      `This ${found.kind} case takes one of: ${allowed.join(', ')}.`,
      'Choose one of the decisions below.',
    )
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
    if (!item || !allowedDecisions(item).includes(decision))
      throw new Problem('case_closed', 'This case is already resolved. Read it to see how.')

    const record = { decision, reason, by: actor.name, at: now.toISOString() }
    // The case is closed first, because carrying the decision out may lift it, or open another of its kind.
    const resolved = { status: 'resolved' as const, resolvedAt: now, decisions: [...item.decisions, record] }
    await changeCase(tx, item.id, resolved)
    const { note, openWith } = await effectOf({ item, transfer, resolution, sequenceCeiling }, commit, services)
    const after = {
      ...(note && { decisions: [...item.decisions, { ...record, note }] }),
      ...(openWith && { status: 'open' as const, resolvedAt: null, evidence: openWith }),
    }
    if (note || openWith) await changeCase(tx, item.id, after)
    const detail = { kind: item.kind, transfer_id: item.transferId, note }
    await audit(tx, [{ actor, action: `case.${decision}`, subject: caseId(item), reason, detail }], now)
    return { ...item, ...resolved, ...after }
  })
  if (found.kind === 'rates_rejected') services.market.refresh()
  if (decision === 'mend' || decision === 'explain') await reconcile(services)
  return decided
}

interface Decided {
  item: Case
  /** The case's transfer, locked, if it has one. */
  transfer: Transfer | undefined
  resolution: Resolution
  sequenceCeiling: number
}

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

type DecisionServices = Pick<Services, 'jobs' | 'lists' | 'providers'>

const transferOfCase = ({ item, transfer }: Decided): Transfer =>
  transfer ?? assert.fail(`A ${item.kind} case names its transfer.`)

async function effectOf(decided: Decided, commit: Commit, services: DecisionServices): Promise<Effect> {
  const { item, resolution } = decided
  const { kind } = item
  if (kind === 'review')
    return { note: await decideReview(item, transferOfCase(decided), resolution, services, commit) }
  if (kind === 'funds_blocked') return decideBlockedFunds(item, transferOfCase(decided), resolution, commit)
  await carryOut(kind, decided, commit, services)
  return {}
}

async function carryOut(
  kind: Exclude<CaseKind, 'review' | 'funds_blocked'>,
  decided: Decided,
  commit: Commit,
  services: DecisionServices,
): Promise<unknown> {
  const { item, transfer, resolution, sequenceCeiling } = decided
  const subject = (): Transfer => transferOfCase(decided)
  switch (kind) {
    case 'holder_review':
      return decideHolderReview(item, resolution, commit)
    case 'recipient_review':
      return decideRecipientReview(item, resolution.decision, commit)
    case 'suspicious_activity':
      if (resolution.decision !== 'freeze') return undefined
      return freezeByDecision(
        (await findAccount(commit.tx, item.subject)) as Account,
        resolution,
        services.jobs,
        commit,
      )
    case 'compensation_refused':
      await assertUnfrozen(subject(), commit)
      return commit.save([amend(subject(), { status: 'compensating', dueAt: dueNow }, commit.now, 'resumed')])
    case 'payout_stuck':
      return recordVerdict(subject(), resolution, services, commit)
    case 'transfer_error':
      return subject().progress.dueAt !== null && commit.save([amend(subject(), { dueAt: dueNow }, commit.now)])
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
    case 'break':
      return (
        resolution.decision === 'mend' &&
        mendBreak(item.evidence as unknown as BreakEvidence, transfer, services, commit)
      )
    case 'paid_after_refund':
    case 'paid_twice':
    case 'float_low':
    case 'provider_alert':
    case 'partner_barred':
    case 'account_frozen':
    case 'receivable_overdue':
    case 'sanctions_list':
    case 'monitor_down':
    case 'settlement_blocked':
    case 'chain_unread':
    case 'webhook_backlog':
    case 'unexplained_outflow':
    case 'settlement_lost':
      return undefined
  }
}

async function releaseSuspense(transfer: Transfer, commit: Commit): Promise<unknown> {
  await assertUnfrozen(transfer, commit)
  const [{ sequence, account }, refund] = [transfer, refundOf(transfer)]
  return commit.post([
    { kind: 'suspense_release', subject: sequence, entries: [debit(suspense, refund), credit(account, refund)] },
  ])
}

async function assertUnfrozen({ account }: Transfer, { tx }: Commit): Promise<void> {
  const balance = (await lockAccounts(tx, [account])).get(account)
  if (balance?.frozen) throw cannot('The sender’s account is still frozen. Unfreeze it first.')
}
