import assert from 'node:assert/strict'
import { type ConfirmedTransaction, type Observation, shareFee } from '../../../chain/index.ts'
import { credit, debit, money, type NewJournal } from '../../../ledger/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { gas, gasSpent } from '../../records/chart.ts'
import { changeSettlement, type Settlement, settlementsSentAs } from '../../records/settlements.ts'
import { lockTransfers } from '../../records/transfers/store.ts'
import { dueNow, type Transfer } from '../../records/transfers/transfer.ts'
import { reviewBlocks } from '../settlement/blocks.ts'
import type { Commit, Outcome } from '../step.ts'
import { bookForeign, bookUnmatched } from './book-foreign.ts'
import { bookMovements } from './book-movements.ts'

export type ChainFacts = Pick<Observation, 'transactions' | 'displaced' | 'movements'>

/**
 * Books all that the chain did in a range of blocks, so that after this commit the books equal it at that block.
 * What the transactions in `setAside` paid is booked as unmatched, and their transfers go back to the settle step.
 */
export async function bookObservation(
  { transactions, displaced, movements }: ChainFacts,
  commit: Commit,
  setAside: number[] = [],
): Promise<void> {
  if (transactions.length + displaced.length + movements.length === 0) return
  const { tx } = commit
  const mined = new Map(transactions.map((transaction) => [transaction.id, transaction]))
  const closed = [...transactions.flatMap(({ id }) => id ?? []), ...displaced]
  const ours = await settlementsSentAs(tx, closed)
  const isSetAside = (id: number | null): boolean => id !== null && setAside.includes(id)
  const settlementOf = (id: number | null): Settlement | undefined => ours.find((each) => each.chainTransaction === id)
  assert(
    closed.every((id) => settlementOf(id) || isSetAside(id)),
    'Each transaction of ours is a settlement.',
  )

  const transfers = await lockTransfers(
    tx,
    ours.flatMap((settlement) => settlement.sequences),
  )
  const outcomes = new Map(
    ours.flatMap((settlement) => {
      const cohort = transfers.filter(
        ({ progress }) => progress.settlement === settlement.id && progress.step === 'settle',
      )
      if (isSetAside(settlement.chainTransaction)) return unsettled(cohort, settlement)
      assert.equal(cohort.length, settlement.sequences.length, 'A settlement’s transfers all wait for it.')
      const transaction = mined.get(settlement.chainTransaction)
      return transaction && !transaction.reverted
        ? confirmed(cohort, transaction)
        : unsettled(cohort, settlement, 'reverted')
    }),
  )
  await commit.save(await commit.apply([...outcomes.keys()], [...outcomes.values()]))

  const feeJournals = await bookGas(transactions, commit)
  for (const { id, chainTransaction } of ours) {
    const transaction = mined.get(chainTransaction)
    const status = !transaction ? 'displaced' : transaction.reverted ? 'reverted' : 'confirmed'
    await changeSettlement(tx, id, { status, ...(transaction && minedColumns(transaction, feeJournals)) })
  }
  for (const transaction of transactions.filter(({ id }) => id === null)) {
    await bookForeign(transaction, minedColumns(transaction, feeJournals), commit)
  }
  for (const transaction of transactions.filter(({ id, reverted }) => isSetAside(id) && !reverted)) {
    await bookUnmatched(transaction, minedColumns(transaction, feeJournals), commit, settlementOf(transaction.id)?.id)
  }
  await bookMovements(movements, transactions, commit)

  const settledSome = transactions.some(({ id, reverted }) => id !== null && !reverted)
  await reviewBlocks(commit, settledSome)
}

function confirmed(cohort: Transfer[], { settled, fee }: ConfirmedTransaction): [Transfer, Outcome][] {
  const events = new Map(settled.map((event) => [idDigits(event.transferId), event]))
  const shares = shareFee(fee.totalWei, cohort.length)
  return cohort.map((transfer, index) => {
    const event = events.get(idDigits(transfer.id))
    assert.equal(event?.amount, transfer.usdc.amount, 'A confirmed settlement has an event for each of its transfers.')
    const record = { logIndex: event.logIndex, gasShareWei: shares[index] }
    return [transfer, { kind: 'done', record }]
  })
}

/** The transfers go back to the settle step, which asks the vault about each before it tries again or refuses. */
const unsettled = (cohort: Transfer[], { id }: Settlement, event?: 'reverted'): [Transfer, Outcome][] =>
  cohort.map((transfer) => {
    const record = { settlement: null, failedSettlements: [...(transfer.progress.failedSettlements ?? []), id] }
    return [transfer, { kind: 'waiting', until: dueNow, event, record }]
  })

/** One journal for each mined transaction, reverted or not. It belongs to no step and is never reversed. */
async function bookGas(
  transactions: ConfirmedTransaction[],
  { post }: Commit,
): Promise<Map<string, number | undefined>> {
  const paid = transactions.filter(({ fee }) => fee.totalWei > 0n)
  const ids = await post(
    paid.map(({ hash, fee }): NewJournal => {
      const spent = money(fee.totalWei, 'ETH')
      return { kind: 'network_fee', memo: hash, entries: [debit(gasSpent, spent), credit(gas, spent)] }
    }),
  )
  return new Map(paid.map(({ hash }, index) => [hash, ids[index]]))
}

const minedColumns = (
  { hash, blockNumber, fee }: ConfirmedTransaction,
  feeJournals: Map<string, number | undefined>,
): Partial<Settlement> => ({ txHash: hash, blockNumber, feeWei: fee.totalWei, feeJournal: feeJournals.get(hash) })
