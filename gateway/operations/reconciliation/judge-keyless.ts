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

/**
 * A payment without a key, under a receipt that no transfer has, is usually another user's of the provider's account.
 * If a refunded transfer had its very amount, it may be that one's, and only a person can find out.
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
  // First, so that a transfer which is paid meanwhile is found either as open or by its receipt.
  const unpaid = await unpaidOfAmounts(db, provider, [...new Set(lines.map(({ amount }) => amount))], span)
  const alike = ({ amount, currency, atMs }: Line): Unpaid[] =>
    unpaid.filter(
      (each) =>
        each.receive === amount &&
        each.currency === currency &&
        each.created_ms <= atMs + skewMs &&
        each.created_ms >= atMs - paidWithinMs,
    )
  const suspects = lines.filter((line) => alike(line).some((each) => !each.is_open)).map(({ receipt }) => receipt)
  const paid = await loadTransfers(db, await paidWithReceipts(db, provider, suspects, span))
  const known = new Set(paid.map(({ progress }) => progress.payout.receipt))

  return lines.map((line) => {
    const { receipt, currency, amount } = line
    const refunded = known.has(receipt) ? undefined : alike(line).find((each) => !each.is_open)
    if (!refunded) return 'fits'
    if (alike(line).some((each) => each.is_open)) return 'open'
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
