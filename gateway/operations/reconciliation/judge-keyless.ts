import { money, moneyJson } from '../../../ledger/index.ts'
import { dayMs, hourMs } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import { paidWithReceipts } from '../../records/payouts.ts'
import { amounts, type Finding } from '../../records/reconciliation/break.ts'
import { type Unpaid, unpaidOfAmounts } from '../../records/reconciliation/matches.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { Provider } from '../../saga/providers.ts'
import { type Line, sourceOf } from './judge-line.ts'

/** A line is compared with the transfers that were accepted this long before it. */
const paidWithinMs = 60 * dayMs
/** The provider's clock is not ours. */
const skewMs = hourMs

const couldPay = ({ amount, currency, atMs }: Line, transfer: Unpaid): boolean =>
  transfer.receive === amount &&
  transfer.currency === currency &&
  transfer.created_ms <= atMs + skewMs &&
  transfer.created_ms >= atMs - paidWithinMs

/**
 * A payment without a key, under a receipt that no transfer has, usually belongs to another user of the provider's
 * account. If a refunded transfer had exactly its amount, it may have paid that transfer, and only a person can find out.
 */
export async function judgeKeyless(
  db: Database,
  provider: Provider,
  lines: Line[],
): Promise<(Finding | 'open' | 'fits')[]> {
  if (lines.length === 0) return []
  const times = lines.map(({ atMs }) => atMs).sort((a, b) => a - b)
  const span = {
    from: new Date((times[0] as number) - paidWithinMs),
    until: new Date((times.at(-1) as number) + skewMs),
  }
  // These are read before the receipts, so that a transfer which is paid meanwhile is found either as open or as paid.
  const unpaid = await unpaidOfAmounts(db, provider, [...new Set(lines.map(({ amount }) => amount))], span)
  const compared = lines.map((line) => {
    const alike = unpaid.filter((transfer) => couldPay(line, transfer))
    return { line, refunded: alike.find(({ is_open }) => !is_open), isAnyOpen: alike.some(({ is_open }) => is_open) }
  })
  const suspects = compared.flatMap(({ line, refunded }) => (refunded ? line.receipt : []))
  const paid = await loadTransfers(db, await paidWithReceipts(db, provider, suspects, span))
  const known = new Set(paid.map(({ progress }) => progress.payout.receipt))

  return compared.map(({ line, refunded, isAnyOpen }) => {
    const { receipt, currency, amount } = line
    if (!refunded || known.has(receipt)) return 'fits'
    if (isAnyOpen) return 'open'
    const unbooked = {
      kind: line.kind,
      attempt: refunded.attempt,
      receipt,
      amount: moneyJson(money(BigInt(amount), currency)),
    }
    return {
      kind: 'payout_differs',
      transferId: idFromUuid('tr', refunded.id),
      about: `${provider.rail} paid ${receipt}`,
      detail: `${sourceOf(provider)} shows a payment of this refunded transfer’s amount, with no key. Its receipt ${receipt} is no transfer’s.`,
      amounts: amounts(currency, 0n, amount),
      particulars: { partner: refunded.partner, unbooked },
      said: line,
    }
  })
}
