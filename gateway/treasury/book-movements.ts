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

async function journalOf(movement: Movement, { tx, now, gateway }: Commit): Promise<NewJournal> {
  const { asset, amount, counterparty, txHash, blockNumber } = movement
  const memo = txHash ?? `block ${blockNumber}`
  const moved = money(amount, asset)
  const [partner] =
    Object.entries(gateway.settings.partners).find(
      ([, address]) => address.toLowerCase() === counterparty?.toLowerCase(),
    ) ?? []

  if (!partner || asset !== 'USDC' || amount < 0n) {
    const entries = [debit(asset === 'USDC' ? vault : gas, moved), credit(funding, moved)]
    return { kind: amount > 0n ? 'inflow' : 'outflow', memo, entries }
  }
  const owed = await recover(tx, partner, amount, now)
  const entries = [
    debit(vault, moved),
    credit(receivable(partner), money(owed, asset)),
    credit(overpayment(partner), money(amount - owed, asset)),
  ]
  return { kind: 'recovery', memo, entries }
}
