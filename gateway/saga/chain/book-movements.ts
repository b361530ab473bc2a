import type { ConfirmedTransaction, Movement } from '../../../chain/index.ts'
import { balanceOf, credit, debit, type Entry, formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import { funding, gas, overpayment, receivable, vault, writtenOff } from '../../records/chart.ts'
import { takeBackWriteOff } from '../../records/receivables.ts'
import { recover } from '../settlement/receivables.ts'
import type { Commit } from '../step.ts'

/** Books USDC and ETH that came or went outside the saga, and opens a case for what left for no reason that we know. */
export async function bookMovements(
  movements: Movement[],
  transactions: ConfirmedTransaction[],
  commit: Commit,
): Promise<void> {
  for (const movement of movements) {
    const { asset, amount, txHash, blockNumber } = movement
    const partners = asset === 'USDC' ? partnersAt(movement, commit) : []
    const memo = txHash ?? `block ${blockNumber}`
    const held = debit(asset === 'USDC' ? vault : gas, money(amount, asset))
    const book = (kind: string, entries: Entry[]): Promise<number[]> =>
      commit.post([{ kind, memo, entries: [held, ...entries] }])

    if (amount > 0n) {
      if (partners.length > 0) await book('recovery', await repayment(amount, partners, memo, commit))
      else await book('inflow', [credit(funding, money(amount, asset))])
      continue
    }
    const { entries, left } = await paidBack(-amount, partners, commit)
    const [journal] = await book('outflow', [...entries, debit(funding, money(left, asset))])
    // What someone else sent from our key has halted the gateway, and a total of unread blocks has its own case.
    const hasCase = movement.isTotal || transactions.some(({ hash, fee }) => hash === txHash && fee.totalWei > 0n)
    if (left > 0n && !hasCase) await openCases(commit.tx, [outflowCase(movement, left, journal)], commit.now)
  }
}

/** One provider may be configured under several names, with one address. */
const partnersAt = ({ counterparty }: Movement, { settings }: Commit): string[] =>
  Object.entries(settings.partners)
    .filter(([, address]) => address.toLowerCase() === counterparty?.toLowerCase())
    .map(([name]) => name)

/** It pays open debts first, and then those that were written off. Only the rest is owed back. */
async function repayment(amount: bigint, partners: string[], source: string, commit: Commit): Promise<Entry[]> {
  const entries: Entry[] = []
  let left = amount
  for (const name of partners) {
    const owed = await recover(commit, name, left, source)
    entries.push(credit(receivable(name), money(owed, 'USDC')))
    left -= owed
  }
  let takenBack = 0n
  for (const name of partners) takenBack += await takeBackWriteOff(commit.tx, name, left - takenBack)
  return [
    ...entries,
    credit(writtenOff, money(takenBack, 'USDC')),
    credit(overpayment(partners[0] as string), money(left - takenBack, 'USDC')),
  ]
}

/** USDC that goes to a partner first pays what we owe it. */
async function paidBack(
  amount: bigint,
  partners: string[],
  { tx, chart }: Commit,
): Promise<{ entries: Entry[]; left: bigint }> {
  const entries: Entry[] = []
  let left = amount
  for (const name of partners) {
    const owed = -(await balanceOf(tx, chart(overpayment(name), 'USDC')))
    if (owed <= 0n) continue
    // biome-ignore lint/complexity/useMathMinMax: Math.min takes no bigint.
    const paid = owed < left ? owed : left
    entries.push(debit(overpayment(name), money(paid, 'USDC')))
    left -= paid
  }
  return { entries, left }
}

function outflowCase(
  { asset, counterparty, txHash, blockNumber }: Movement,
  amount: bigint,
  journal?: number,
): NewCase {
  const left = money(amount, asset)
  const source = asset === 'USDC' ? 'the vault' : 'the operator’s wallet'
  return {
    kind: 'unexplained_outflow',
    subject: String(journal),
    summary: `${formatMoney(left)} left ${source}${counterparty ? ` for ${counterparty}` : ''}, and the gateway did not send it. Find out who did.`,
    evidence: { amount: moneyJson(left), to: counterparty, tx_hash: txHash, block_number: blockNumber },
  }
}
