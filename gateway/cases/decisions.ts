import assert from 'node:assert/strict'
import { credit, debit, lockAccounts } from '../../ledger/index.ts'
import { suspense } from '../chart.ts'
import { recordClearances } from '../compliance/clearances.ts'
import type { Screening } from '../compliance/decide.ts'
import type { PartyMatch, ScreeningReason } from '../compliance/schema.ts'
import { recordScreenings } from '../compliance/screen.ts'
import { skipSequencesBelow } from '../database/deployment.ts'
import type { Gateway } from '../gateway.ts'
import { Problem } from '../problem.ts'
import { acceptRates, type OfferedRates } from '../quotes/update-rates.ts'
import { apply } from '../saga/apply.ts'
import { railTimeoutMs } from '../saga/ask-rail.ts'
import type { Commit } from '../saga/commit.ts'
import { refused } from '../saga/step.ts'
import { amend } from '../saga/transition.ts'
import { atOnce, type Transfer } from '../transfers/transfer.ts'
import { catchUpFully } from '../treasury/follow-chain.ts'
import type { Case } from './cases.ts'
import type { Resolution } from './resolve.ts'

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

/** A submission that was on its way when the operator decided has timed out after this long. */
const submissionsStopMs = 2 * railTimeoutMs

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

export async function carryOut(
  { item, transfer, resolution, sequenceCeiling }: Decided,
  unit: Commit,
): Promise<unknown> {
  const subject = (): Transfer => transfer ?? assert.fail(`A ${item.kind} case names its transfer.`)
  switch (item.kind) {
    case 'review':
      return decideReview(item, subject(), resolution, unit)
    case 'compensation_refused':
      await assertUnfrozen(subject(), unit)
      return unit.save([amend(subject(), { status: 'compensating', dueAt: atOnce }, unit.now, 'resumed')])
    case 'payout_stuck':
      return recordVerdict(subject(), resolution, unit)
    case 'transfer_error':
      return subject().progress.dueAt !== null && unit.save([amend(subject(), { dueAt: atOnce }, unit.now)])
    case 'return_in_suspense':
      return releaseSuspense(subject(), unit)
    case 'chain_diverged':
      return skipSequencesBelow(unit.tx, sequenceCeiling)
    case 'rates_rejected':
      if (resolution.decision !== 'accept') return undefined
      if (!item.evidence.offered)
        throw cannot('These rates are malformed, so they cannot be accepted. Acknowledge the case.')
      return acceptRates(unit.tx, item.evidence.offered as OfferedRates)
    case 'receivable_overdue':
    case 'settlement_blocked':
    case 'break':
      return undefined
  }
}

/** Books what the chain has done meanwhile, and gives the vault's sequence ceiling once nothing is unexplained. */
export async function checkChainAgrees(gateway: Gateway): Promise<number> {
  await catchUpFully(gateway)
  const divergence = await gateway.chain.divergence()
  if (divergence) throw cannot(`The chain and the database still disagree. ${divergence.detail}`)
  return gateway.chain.sequenceCeiling()
}

/** An approval clears what the operator was shown and screens again, so that a newer list still has its say. */
async function decideReview(item: Case, transfer: Transfer, { decision }: Resolution, unit: Commit): Promise<unknown> {
  const { tx, now, gateway } = unit
  const { reasons, list_version: listVersion, matches, clears } = item.evidence as ReviewEvidence
  const approved = decision === 'approve'
  if (approved) {
    const clearances = clears.map(({ party, entry_id }) => ({ party, entryId: entry_id }))
    await recordClearances(tx, clearances, item.id)
  }
  // It was cancelled or its rate lock lapsed. The finding is still worth recording.
  if (transfer.progress.status !== 'in_review') return undefined
  if (approved && !(await gateway.lists.current(tx))) {
    throw cannot('No sanctions list is loaded, so nobody can be cleared. Run `causeway sanctions import` first.')
  }

  const screening: Screening = approved
    ? { decision: 'clear', reason: 'approved_by_operator', listVersion, matches }
    : { decision: 'reject', reason: 'rejected_by_operator', listVersion, matches }
  await recordScreenings(tx, [{ transfer, screening }], now)
  if (!approved) {
    const rejection = refused('screening_rejected', 'The transfer did not pass compliance checks.')
    return unit.save(await apply([transfer], async () => [rejection], unit))
  }
  const overLimit = reasons.includes('over_transfer_limit') || reasons.includes('over_daily_limit')
  const remarks = { ...transfer.progress.remarks, ...(overLimit && { limitsWaived: true as const }) }
  return unit.save([amend(transfer, { status: 'processing', dueAt: atOnce, remarks }, now, 'approved')])
}

function recordVerdict(
  transfer: Transfer,
  { decision, reason, receipt }: Resolution,
  { now, save }: Commit,
): Promise<unknown> {
  const { status, step, payoutIntent, remarks } = transfer.progress
  if (status !== 'processing' || step !== 'payout')
    throw cannot('The rail has answered meanwhile. Read the transfer again.')
  if (decision === 'paid' && !payoutIntent)
    throw cannot('This payout was never submitted, so it cannot have been paid.')
  const change =
    decision === 'paid'
      ? { dueAt: atOnce, remarks: { ...remarks, verdict: { decision, receipt: receipt ?? reason } } }
      : { dueAt: now.getTime() + submissionsStopMs, remarks: { ...remarks, verdict: { decision: 'refund' as const } } }
  return save([amend(transfer, change, now)])
}

async function releaseSuspense(transfer: Transfer, unit: Commit): Promise<unknown> {
  await assertUnfrozen(transfer, unit)
  const { sequence, account, send } = transfer
  return unit.post([
    { kind: 'suspense_release', subject: sequence, entries: [debit(suspense, send), credit(account, send)] },
  ])
}

async function assertUnfrozen({ account }: Transfer, { tx }: Commit): Promise<void> {
  const standing = (await lockAccounts(tx, [account])).get(account)
  if (standing?.frozen) throw cannot('The sender’s account is still frozen. Unfreeze it first.')
}
