import type { Payment, Replay } from '../../../chain/index.ts'
import { credit, debit, formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { openCases } from '../../records/cases.ts'
import { gas, gasSpent, overpayment, vault } from '../../records/chart.ts'
import { changeSettlement, moveEvents, type Settlement, settlementsSentAs } from '../../records/settlements.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import { type CommitServices, withCommit } from '../commit.ts'
import type { SagaServices } from '../services.ts'
import type { Commit } from '../step.ts'
import { bookObservation } from './book-observation.ts'

/**
 * Moves the books to the chain as it is now, after it has lost a block that they rest on. Recipients may have been paid
 * on the strength of that block, so no transfer goes back: its settlement is made again, or is owed to the partner.
 */
export async function recoverFromLostBlock(services: CommitServices & Pick<SagaServices, 'chain'>): Promise<void> {
  const { db, chain } = services
  async function paymentsOf(chainTransaction: number): Promise<Payment[]> {
    const [settlement] = await settlementsSentAs(db, [chainTransaction])
    const cohort = await loadTransfers(db, settlement?.sequences ?? [])
    return cohort.map(({ id, sequence, usdc }) => ({ transferId: `0x${idDigits(id)}`, sequence, amount: usdc.amount }))
  }
  const recovery = await chain.recover(paymentsOf)
  await withCommit(services, async (commit) => {
    if (!(await chain.recordRecovery(commit.tx, recovery))) return
    for (const replay of recovery.replays) await bookReplay(replay, commit)
    await bookObservation(recovery, commit)
  })
}

async function bookReplay({ id, transaction, unpaid, extraFeeWei }: Replay, commit: Commit): Promise<void> {
  const { tx, post } = commit
  const [settlement] = (await settlementsSentAs(tx, [id])) as [Settlement]
  // An earlier recovery has booked its loss.
  if (settlement.status === 'lost') return
  const memo = transaction?.hash ?? settlement.txHash ?? undefined
  const extraFee = money(extraFeeWei, 'ETH')
  if (extraFeeWei !== 0n) {
    await post([{ kind: 'network_fee', memo, entries: [debit(gasSpent, extraFee), credit(gas, extraFee)] }])
  }
  if (transaction) {
    const { hash, blockNumber, fee, settled } = transaction
    await changeSettlement(tx, settlement.id, { txHash: hash, blockNumber, feeWei: fee.totalWei })
    await moveEvents(tx, settlement.id, settled)
  }
  if (unpaid > 0n) await bookLoss(settlement, unpaid, commit)
}

async function bookLoss({ id, partner, txHash }: Settlement, unpaid: bigint, { tx, now, post }: Commit): Promise<void> {
  const owed = money(unpaid, 'USDC')
  const entries = [debit(vault, owed), credit(overpayment(partner as string), owed)]
  await post([{ kind: 'settlement_lost', memo: txHash ?? undefined, entries }])
  await changeSettlement(tx, id, { status: 'lost' })
  const summary = `The chain lost a settlement, and it could not be made again. Its transfers stand, so have the vault’s owner withdraw ${formatMoney(owed)} to ${partner}.`
  const evidence = { partner, owed: moneyJson(owed), tx_hash: txHash }
  await openCases(tx, [{ kind: 'settlement_lost', subject: String(id), summary, evidence }], now)
}
