import { type ConfirmedTransaction, type Divergence, shareFee } from '../../../chain/index.ts'
import { credit, debit, money } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'
import { isHalted, type NewCase, openCases } from '../../records/cases.ts'
import { unmatchedSettlements, vault } from '../../records/chart.ts'
import { type Settlement, saveForeignSettlement } from '../../records/settlements.ts'
import { loadTransfers, sequencesOfIds } from '../../records/transfers/store.ts'
import { haltIfRestored } from '../restores.ts'
import type { SagaServices } from '../services.ts'
import type { Commit } from '../step.ts'

/**
 * Books a transaction that this database never signed: someone else has our key, or we have been restored from a backup.
 * What the chain did is booked either way, and all else stops unless it merely paid transfers that were waiting for it.
 */
export async function bookForeign(
  transaction: ConfirmedTransaction,
  mined: Partial<Settlement>,
  commit: Commit,
): Promise<void> {
  const { tx, now } = commit
  const { hash, fee } = transaction
  const ids = await bookUnmatched(transaction, mined, commit)
  const named = await loadTransfers(tx, await sequencesOfIds(tx, ids))
  const awaited = named.filter(({ progress }) => progress.status === 'processing' && progress.step === 'settle')
  if (fee.totalWei > 0n || awaited.length < ids.length) {
    await halt(tx, { kind: 'chain_ahead', detail: `The chain holds ${hash}, which this database did not send.` }, now)
  }
}

/** Books what a transaction paid as unmatched, until the transfers that it names take it over. It gives their ids. */
export async function bookUnmatched(
  { hash, settled, fee }: ConfirmedTransaction,
  mined: Partial<Settlement>,
  { tx, now, post }: Commit,
  ownSettlement?: number,
): Promise<string[]> {
  const usdc = money(
    settled.reduce((sum, event) => sum + event.amount, 0n),
    'USDC',
  )
  const shares = settled.length > 0 ? shareFee(fee.totalWei, settled.length) : []
  const payments = settled.map((event, index) => ({
    transferId: `tr_${idDigits(event.transferId)}`,
    logIndex: event.logIndex,
    partnerAddress: event.partner,
    usdc: event.amount,
    gasShareWei: shares[index],
  }))
  const settlement = { ...mined, partnerAddress: settled[0]?.partner, usdc: usdc.amount, createdAt: now }
  await saveForeignSettlement(tx, settlement, payments, ownSettlement)
  if (usdc.amount > 0n) {
    await post([
      { kind: 'foreign_settlement', memo: hash, entries: [debit(unmatchedSettlements, usdc), credit(vault, usdc)] },
    ])
  }
  return payments.map((payment) => payment.transferId)
}

export async function haltOnDivergence({ db, chain, now }: Pick<SagaServices, 'db' | 'chain' | 'now'>): Promise<void> {
  await haltIfRestored(db, now())
  // An operator may mend and end a halt while the chain is being asked, and what was found would start it again.
  const wasHalted = await isHalted(db)
  const divergence = await chain.divergence()
  if (divergence && !wasHalted) await halt(db, divergence, now())
}

export const halt = (db: Database, divergence: Divergence, now: Date): Promise<void> =>
  openCases(db, [haltCase(divergence)], now)

export const haltCase = ({ kind, detail }: Divergence): NewCase & { subject: string } => ({
  kind: 'chain_diverged',
  subject: 'chain',
  summary: `Accepting, paying and refunding have stopped. ${detail}`,
  evidence: { divergence: kind, detail },
})
