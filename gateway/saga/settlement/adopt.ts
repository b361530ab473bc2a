import type { Address } from 'viem'
import { credit, debit, type Entry, formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import { acceptedByOperator } from '../../records/cases.ts'
import { fxPosition, unmatchedSettlements, vault } from '../../records/chart.ts'
import type { ForeignPayment } from '../../records/settlements.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { park } from '../progress.ts'
import { type Commit, journalsFor, type Outcome } from '../step.ts'

/** The vault was credited when the payment was seen, and `settle` credits it again. A change of price is FX. */
const matchEntries = ({ usdc }: Transfer, payment: ForeignPayment): Entry[] => [
  debit(vault, usdc),
  credit(unmatchedSettlements, money(payment.usdc, 'USDC')),
  credit(fxPosition, money(usdc.amount - payment.usdc, 'USDC')),
]

/**
 * Takes over payments that the chain has already made for these transfers, as after a restore from a backup.
 * A lost request that is repeated is priced again, so its amount may differ. Only an operator can say that it is the same.
 */
export async function adopt(
  cohort: Transfer[],
  payments: Map<string, ForeignPayment>,
  partner: Address,
  commit: Commit,
): Promise<Outcome[]> {
  const paymentFor = (transfer: Transfer): ForeignPayment => payments.get(transfer.id) as ForeignPayment
  const repriced = cohort.filter((transfer) => paymentFor(transfer).usdc !== transfer.usdc.amount)
  const accepted = await acceptedByOperator(commit.tx, repriced)
  const isToPartner = (transfer: Transfer): boolean =>
    paymentFor(transfer).partnerAddress.toLowerCase() === partner.toLowerCase()
  const fits = (transfer: Transfer): boolean =>
    isToPartner(transfer) && (!repriced.includes(transfer) || accepted.has(transfer.id))

  const matching = cohort.filter(fits)
  await commit.post(
    journalsFor(matching, 'settlement_matched', (transfer) => matchEntries(transfer, paymentFor(transfer))),
  )

  const outcomes: Outcome[] = []
  for (const transfer of cohort) {
    const { settlement, logIndex, gasShareWei, partnerAddress, usdc } = paymentFor(transfer)
    const paid = money(usdc, 'USDC')
    const cause = isToPartner(transfer)
      ? `The chain has settled it already, for ${formatMoney(paid)} instead of ${formatMoney(transfer.usdc)}. Retry to accept that.`
      : `The chain has settled it already, to ${partnerAddress}, which is not its partner.`
    if (fits(transfer)) outcomes.push({ kind: 'done', record: { settlement, logIndex, gasShareWei } })
    else outcomes.push(...(await park([transfer], commit, cause, { settled_for: moneyJson(paid) })))
  }
  return outcomes
}
