import { type Balance, formatMoney, lockAccounts, money } from '../../ledger/index.ts'
import { Problem } from '../platform/problem.ts'
import type { Actor } from '../records/audit.ts'
import type { Case, Decision } from '../records/cases.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import { blockFunds, releaseFunds, withBlocked } from '../saga/blocked-funds.ts'
import { amend } from '../saga/progress.ts'
import type { Commit } from '../saga/step.ts'
import { requireSecondPerson } from './approval.ts'

/**
 * For a transfer that was cancelled or lapsed before the decision: takes its refund back, as far as the account still
 * has it. Gives a note of what was blocked.
 */
export async function blockRefund(transfer: Transfer, commit: Commit): Promise<string> {
  const { account, send } = transfer
  const { available } = (await lockAccounts(commit.tx, [account])).get(account) as Balance
  if (available.amount <= 0n) {
    throw new Problem(
      'decision_refused',
      'The transfer was refunded, and the account has no money available to block. Nothing was decided, and nobody was frozen. Reject it, or block it once the account has money.',
    )
  }
  const amount = available.amount < send.amount ? available : send
  await blockFunds([[transfer, amount]], commit)
  await commit.save([amend(transfer, { isBlocked: true, ...withBlocked(amount) }, commit.now)])
  const lacking = money(send.amount - amount.amount, send.currency)
  const shortfall = lacking.amount > 0n ? ` The account no longer had the other ${formatMoney(lacking)}.` : ''
  return `The transfer had been cancelled or had lapsed. ${formatMoney(amount)} of its refund is blocked.${shortfall}`
}

/** What a decision did, where that is not simply to close its case. */
export interface Effect {
  note?: string
  /** Given if the case stays open, and then with this evidence. */
  openWith?: Case['evidence']
}

/** The first `release` proposes, and a second person's carries it out. `keep` drops the proposal. */
export async function decideBlockedFunds(
  item: Case,
  transfer: Transfer,
  { decision, actor }: { decision: Decision; actor: Actor },
  commit: Commit,
): Promise<Effect> {
  const { release_proposed_by: proposer, ...evidence } = item.evidence
  if (decision === 'keep') return { note: 'The proposal is dropped, and the money stays blocked.', openWith: evidence }
  if (proposer === undefined) {
    const note = 'The release is proposed. The money stays blocked until a second person releases it too.'
    return { note, openWith: { ...evidence, release_proposed_by: actor.keyId } }
  }
  await requireSecondPerson(commit.tx, { thing: 'proposal', madeBy: proposer as string | null }, actor)
  await commit.save([amend(transfer, await releaseFunds(transfer, commit), commit.now)])
  return {}
}
