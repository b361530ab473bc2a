import { formatMoney, type Money, money } from '../../ledger/index.ts'
import type { RailAnswer, StatementLine } from '../../rails/index.ts'
import { dayMs, shifted } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import { notKnownAsPaid, paidWithReceipts } from '../records/payouts.ts'
import { claimFees, readStatementCursor, saveStatementCursor } from '../records/providers.ts'
import { paidAttempt, parsePayoutKey, payoutKey, receiptOf, transferIdOfKey } from '../records/transfers/payout.ts'
import { loadTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import { withCommit } from './commit.ts'
import { type NotificationServices, takeNotification } from './notifications.ts'
import { chargeEntries } from './payout/returns.ts'
import type { Provider } from './providers.ts'
import type { Commit } from './step.ts'

type ReturnLine = Extract<StatementLine, { kind: 'returned' }>

/** A return that names no key is looked for among the transfers of this long. */
const returnsWithinMs = 60 * dayMs
/** Unless the adapter says so, a shortfall larger than this share is not taken for a charge: the recipient may have kept it. */
const chargePercentMax = 5n

/** Reads a provider's statement to its end, and books the returns, the fees and any payment that we did not know of. */
export async function readStatement(services: NotificationServices, provider: Provider): Promise<void> {
  const { db, now } = services
  const { adapter } = provider
  if (!adapter.statement) return
  let cursor = await readStatementCursor(db, provider)
  for (;;) {
    const page = await provider.call(async (options) => adapter.statement?.(cursor, options))
    if (!page?.lines.length) return
    cursor = page.cursor
    const returns = await withKeys(
      db,
      provider,
      page.lines.filter((line) => line.kind === 'returned'),
      now(),
    )
    const results = await resultsOf(db, [...(await unknownPayments(db, provider, page.lines)), ...returns])
    // Booking a line twice changes nothing, so a cursor that is not saved, or is moved back, costs only a second reading.
    await takeNotification(services, provider, {
      results,
      alerts: returns.filter(({ key }) => key === null).map(strayAlert),
    })
    await withCommit(services, async (commit) => {
      await saveStatementCursor(commit.tx, provider, cursor)
      await bookFees(page.lines, provider, commit)
    })
  }
}

/** Nearly every payment is in the books before it is on the statement, and those lines are read no further. */
async function unknownPayments(db: Database, provider: Provider, lines: StatementLine[]): Promise<StatementLine[]> {
  const named = lines.flatMap((line) => {
    const key = line.kind === 'paid' ? parsePayoutKey(line.key) : undefined
    return key ? [{ ...key, line }] : []
  })
  return (await notKnownAsPaid(db, provider, named)).map(({ line }) => line)
}

/** A return without a key is given one if its receipt names exactly one transfer. */
async function withKeys(db: Database, provider: Provider, lines: ReturnLine[], now: Date): Promise<ReturnLine[]> {
  const receipts = lines.filter(({ key }) => key === null).map(({ receipt }) => receipt)
  const span = { from: shifted(now, -returnsWithinMs), until: shifted(now, dayMs) }
  const paid = await loadTransfers(db, await paidWithReceipts(db, provider, receipts, span))
  return lines.map((line) => {
    const [only, another] =
      line.key === null ? paid.filter(({ progress }) => receiptOf(progress.payout) === line.receipt) : []
    return only && !another
      ? { ...line, key: payoutKey(only.id, paidAttempt(only.progress.attempts)?.number ?? 1) }
      : line
  })
}

const strayAlert = ({ amount, receipt }: ReturnLine): { subject: string; summary: string } => ({
  subject: `return ${receipt}`,
  summary: `${formatMoney(amount)} came back under the receipt ${receipt}, which names no transfer. Ask whose it is, and book the return on that transfer.`,
})

/** A line that does not fit its transfer is left to reconciliation. */
async function resultsOf(db: Database, lines: StatementLine[]): Promise<{ key: string; answer: RailAnswer }[]> {
  const ids = lines.flatMap(({ key }) => transferIdOfKey(key) ?? [])
  if (ids.length === 0) return []
  const amounts = new Map(
    (await loadTransfers(db, await sequencesOfIds(db, ids))).map(({ id, receive }) => [id, receive]),
  )
  return lines.flatMap((line) => {
    const receive = amounts.get(transferIdOfKey(line.key) ?? '')
    const answer = receive && answerOf(line, receive)
    return answer ? [{ key: line.key as string, answer }] : []
  })
}

function answerOf(line: StatementLine, receive: Money): RailAnswer | undefined {
  const { receipt, amount } = line
  if (line.kind !== 'returned')
    return amount.amount === receive.amount && amount.currency === receive.currency
      ? { kind: 'paid', receipt }
      : undefined
  const charge = chargeOn(line, receive)
  return charge && { kind: 'returned', receipt, code: line.code, nativeCode: line.nativeCode, charge }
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
  { name, rules, partner }: Provider,
  { tx, post }: Commit,
): Promise<void> {
  const isOurs = ({ key, amount }: StatementLine): boolean =>
    (key === null || transferIdOfKey(key) !== undefined) && amount.currency === rules.currency && amount.amount !== 0n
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
