import type { Money } from '../../ledger/index.ts'
import { formatMoney, money } from '../../ledger/index.ts'
import type { StatementLine } from '../../rails/index.ts'
import { railRules } from '../../rails/index.ts'
import { dayMs } from '../platform/calendar.ts'
import { openCases } from '../records/cases.ts'
import { paidWithReceipts } from '../records/payouts.ts'
import { claimFees, readStatementCursor, saveStatementCursor } from '../records/providers.ts'
import { attemptOf, parsePayoutKey, receiptOf, transferIdOfKey } from '../records/transfers/payout.ts'
import { loadTransfers } from '../records/transfers/store.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { withCommit } from './commit.ts'
import type { RailReply } from './payout/ask-rail.ts'
import { chargeEntries } from './payout/returns.ts'
import { alertCase, lockOwn, tell } from './provider-news.ts'
import type { Provider } from './providers.ts'
import type { Commit } from './step.ts'

type ReturnLine = Extract<StatementLine, { kind: 'returned' }>

/** A return that names no key is looked for among the transfers of this long. */
const returnsWithinMs = 60 * dayMs
/** Without the adapter's word for it, a shortfall larger than this share is no charge: the recipient may have kept it. */
const chargePercentMax = 5n

/** Reads a provider's statement to its end, and books the returns and fees on it. */
export async function readStatement(services: CommitServices, provider: Provider): Promise<void> {
  const { adapter } = provider
  if (!adapter.statement) return
  let cursor = await readStatementCursor(services.db, provider)
  for (;;) {
    const page = await provider.call(async (options) => adapter.statement?.(cursor, { ...options, only: 'returned' }))
    if (!page?.lines.length) return
    cursor = page.cursor
    // Booking a line twice changes nothing, so a twin that moves the cursor back costs only a second reading.
    await withCommit(services, async (commit) => {
      const lines = await linesByTransfer(
        page.lines.filter((line) => line.kind === 'returned'),
        provider,
        commit,
      )
      const named = await lockOwn(commit.tx, provider, [...lines.keys()])
      // The provider's row is locked after transfers and before accounts, as it is when replies are recorded.
      await saveStatementCursor(commit.tx, provider, cursor)
      const replies = new Map(named.flatMap((transfer) => replyOf(transfer, lines.get(transfer.id) as ReturnLine)))
      await tell(
        named.filter(({ id }) => replies.has(id)),
        replies,
        provider,
        commit,
      )
      await bookFees(page.lines, provider, commit)
    })
  }
}

/** A line without a key is matched by its receipt, and opens a case if that names no one transfer. */
async function linesByTransfer(
  lines: ReturnLine[],
  provider: Provider,
  { tx, now }: Commit,
): Promise<Map<string, ReturnLine>> {
  const keyless = lines.filter(({ key }) => key === null)
  const since = new Date(now.getTime() - returnsWithinMs)
  const paid = await loadTransfers(
    tx,
    await paidWithReceipts(
      tx,
      provider,
      keyless.map(({ receipt }) => receipt),
      since,
    ),
  )
  function idOf({ key, receipt }: ReturnLine): string | undefined {
    if (key !== null) return transferIdOfKey(key)
    const [only, another] = paid.filter(({ progress }) => receiptOf(progress.payout) === receipt)
    return another ? undefined : only?.id
  }
  const strays = keyless
    .filter((line) => !idOf(line))
    .map(({ amount, receipt }) =>
      alertCase(provider, {
        subject: `return ${receipt}`,
        summary: `${formatMoney(amount)} came back under the receipt ${receipt}, which names no transfer. Ask whose it is.`,
      }),
    )
  await openCases(tx, strays, now)
  return new Map(lines.flatMap((line) => (idOf(line) ? [[idOf(line) as string, line]] : [])))
}

/** A line that does not fit its transfer is left to reconciliation. */
function replyOf({ id, receive, progress }: Transfer, line: ReturnLine): [string, RailReply][] {
  const charge = chargeOn(line, receive)
  if (!charge) return []
  const { receipt, code, nativeCode } = line
  const attempt = parsePayoutKey(line.key)?.attempt ?? attemptOf(progress)
  return [[id, { asked: 'told', attempt, answer: { kind: 'returned', receipt, code, nativeCode, charge } }]]
}

/** What was kept of a payment on its way back, which may be nothing. Undefined if the line is not that payment's return. */
export function chargeOn({ amount, charge }: Pick<ReturnLine, 'amount' | 'charge'>, paid: Money): Money | undefined {
  const shortfall = paid.amount - amount.amount
  if (amount.currency !== paid.currency || shortfall < 0n) return undefined
  if (shortfall === 0n) return charge ?? money(0n, paid.currency)
  const isCharge = charge ? charge.amount === shortfall : shortfall * 100n <= paid.amount * chargePercentMax
  return isCharge ? money(shortfall, paid.currency) : undefined
}

async function bookFees(
  lines: StatementLine[],
  { name, rail, partner }: Provider,
  { tx, post }: Commit,
): Promise<void> {
  const isOurs = ({ key, amount }: StatementLine): boolean =>
    (key === null || transferIdOfKey(key) !== undefined) &&
    amount.currency === railRules[rail].currency &&
    amount.amount !== 0n
  const fees = new Map(lines.filter((line) => line.kind === 'fee' && isOurs(line)).map((line) => [line.receipt, line]))
  if (fees.size === 0) return
  const unbooked = await claimFees(tx, name, [...fees.keys()])
  await post(
    [...fees.values()]
      .filter(({ receipt }) => unbooked.has(receipt))
      .map(({ receipt, amount }) => ({
        kind: 'provider_fee',
        memo: `${name} ${receipt}`,
        entries: chargeEntries(partner, amount),
      })),
  )
}
