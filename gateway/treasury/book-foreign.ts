import assert from 'node:assert/strict'
import { type ConfirmedTransaction, shareFee } from '../../chain/index.ts'
import { credit, debit, money } from '../../ledger/index.ts'
import { unmatchedSettlements, vault } from '../chart.ts'
import { idDigits } from '../ids.ts'
import type { Commit } from '../saga/commit.ts'
import { loadTransfers, sequencesOfIds } from '../transfers/store.ts'
import { halt } from './halt.ts'
import { foreignPayments, settlements } from './schema.ts'
import type { Settlement } from './settlements.ts'

/**
 * Books a transaction that this database never signed: someone else has our key, or we have been restored from a backup.
 * What the chain did is booked either way, and all else stops unless it merely paid transfers that were waiting for it.
 */
export async function bookForeign(
  transaction: ConfirmedTransaction,
  mined: Partial<Settlement>,
  unit: Commit,
): Promise<void> {
  const { tx, now, post } = unit
  const { hash, settled, fee } = transaction
  const usdc = money(
    settled.reduce((sum, event) => sum + event.amount, 0n),
    'USDC',
  )
  const [settlement] = await tx
    .insert(settlements)
    .values({
      ...mined,
      status: 'foreign',
      partnerAddress: settled[0]?.partner,
      sequences: [],
      usdc: usdc.amount,
      createdAt: now,
    })
    .returning({ id: settlements.id })
  assert(settlement)

  const shares = settled.length > 0 ? shareFee(fee.totalWei, settled.length) : []
  const payments = settled.map((event, index) => ({
    transferId: `tr_${idDigits(event.transferId)}`,
    settlement: settlement.id,
    logIndex: event.logIndex,
    partnerAddress: event.partner,
    usdc: event.amount,
    gasShareWei: shares[index],
  }))
  if (payments.length > 0) await tx.insert(foreignPayments).values(payments)
  if (usdc.amount > 0n) {
    await post([
      { kind: 'foreign_settlement', memo: hash, entries: [debit(unmatchedSettlements, usdc), credit(vault, usdc)] },
    ])
  }

  const named = await loadTransfers(
    tx,
    await sequencesOfIds(
      tx,
      payments.map((payment) => payment.transferId),
    ),
  )
  const awaited = named.filter(({ progress }) => progress.status === 'processing' && progress.step === 'settle')
  if (fee.totalWei > 0n || awaited.length < payments.length) {
    await halt(tx, { kind: 'chain_ahead', detail: `The chain holds ${hash}, which this database did not send.` }, now)
  }
}
