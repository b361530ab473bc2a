// What the sender of a blocked transfer would get back is kept in an account of its own, under a case.
import { credit, debit, despiteFreeze, type Money, money, moneyJson } from '../../ledger/index.ts'
import { type NewCase, openCases } from '../records/cases.ts'
import { blockedFunds } from '../records/chart.ts'
import type { Progress, Transfer } from '../records/transfers/transfer.ts'
import type { Commit } from './step.ts'

export const blockedOf = ({ send, progress }: Pick<Transfer, 'send' | 'progress'>): Money =>
  money(BigInt(progress.blockedAmount ?? 0), send.currency)

/** Gives the transfer's progress once this much of its money is blocked. */
export const withBlocked = ({ amount }: Money): Partial<Progress> => ({ blockedAmount: String(amount) })

export const blockedCase = ({ id }: Transfer, amount: Money): NewCase => ({
  kind: 'funds_blocked',
  transferId: id,
  summary: 'The transfer’s money is blocked. It goes back to the sender only when two people release it.',
  evidence: { account: blockedFunds, blocked: moneyJson(amount) },
})

/** Takes these amounts out of their senders' accounts. The caller records them with `withBlocked`. */
export async function blockFunds(blocks: [Transfer, Money][], { tx, now, post }: Commit): Promise<void> {
  if (blocks.length === 0) return
  const journals = blocks.map(([{ sequence, account }, amount]) => ({
    kind: 'block',
    subject: sequence,
    entries: [debit(account, amount), credit(blockedFunds, amount)],
  }))
  const senders = blocks.map(([{ account }]) => account)
  await despiteFreeze(tx, senders, () => post(journals))
  await openCases(
    tx,
    blocks.map((block) => blockedCase(...block)),
    now,
  )
}

/** Credits the sender, whose account stays frozen if it was. Gives the transfer's progress after that. */
export async function releaseFunds(transfer: Transfer, { tx, post }: Commit): Promise<Partial<Progress>> {
  const [{ sequence, account }, amount] = [transfer, blockedOf(transfer)]
  const entries = [debit(blockedFunds, amount), credit(account, amount)]
  await despiteFreeze(tx, [account], () => post([{ kind: 'block_release', subject: sequence, entries }]))
  return { isBlocked: undefined, blockedAmount: undefined }
}
