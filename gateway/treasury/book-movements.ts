import type { Movement } from '../../chain/index.ts'
import { credit, debit, money, type NewJournal } from '../../ledger/index.ts'
import { funding, gas, overpayment, receivable, vault } from '../chart.ts'
import type { Commit } from '../saga/commit.ts'
import { recover } from './receivables.ts'

/** Books USDC and ETH that came or went outside the saga. */
export async function bookMovements(movements: Movement[], unit: Commit): Promise<void> {
  const journals: NewJournal[] = []
  for (const movement of movements) journals.push(await journalOf(movement, unit))
  await unit.post(journals)
}

async function journalOf(movement: Movement, unit: Commit): Promise<NewJournal> {
  const { asset, amount, counterparty, txHash, blockNumber } = movement
  const memo = txHash ?? `block ${blockNumber}`
  const moved = money(amount, asset)
  // One provider may be configured under several names, with one address.
  const names = Object.entries(unit.gateway.settings.partners)
    .filter(([, address]) => address.toLowerCase() === counterparty?.toLowerCase())
    .map(([name]) => name)

  if (!names[0] || asset !== 'USDC' || amount < 0n) {
    const entries = [debit(asset === 'USDC' ? vault : gas, moved), credit(funding, moved)]
    return { kind: amount > 0n ? 'inflow' : 'outflow', memo, entries }
  }
  const entries = [debit(vault, moved)]
  let left = amount
  for (const name of names) {
    const owed = await recover(unit, name, left)
    entries.push(credit(receivable(name), money(owed, asset)))
    left -= owed
  }
  return { kind: 'recovery', memo, entries: [...entries, credit(overpayment(names[0]), money(left, asset))] }
}
