import type { Movement } from '../../../chain/index.ts'
import { credit, debit, money, type NewJournal } from '../../../ledger/index.ts'
import { funding, gas, overpayment, receivable, vault } from '../../records/chart.ts'
import { recover } from '../settlement/receivables.ts'
import type { Commit } from '../step.ts'

/** Books USDC and ETH that came or went outside the saga. */
export async function bookMovements(movements: Movement[], commit: Commit): Promise<void> {
  const journals: NewJournal[] = []
  for (const movement of movements) journals.push(await journalOf(movement, commit))
  await commit.post(journals)
}

async function journalOf(movement: Movement, commit: Commit): Promise<NewJournal> {
  const { asset, amount, counterparty, txHash, blockNumber } = movement
  const memo = txHash ?? `block ${blockNumber}`
  const moved = money(amount, asset)
  // One provider may be configured under several names, with one address.
  const names = Object.entries(commit.settings.partners)
    .filter(([, address]) => address.toLowerCase() === counterparty?.toLowerCase())
    .map(([name]) => name)

  if (!names[0] || asset !== 'USDC' || amount < 0n) {
    const entries = [debit(asset === 'USDC' ? vault : gas, moved), credit(funding, moved)]
    return { kind: amount > 0n ? 'inflow' : 'outflow', memo, entries }
  }
  const entries = [debit(vault, moved)]
  let left = amount
  for (const name of names) {
    const owed = await recover(commit, name, left)
    entries.push(credit(receivable(name), money(owed, asset)))
    left -= owed
  }
  return { kind: 'recovery', memo, entries: [...entries, credit(overpayment(names[0]), money(left, asset))] }
}
