import { stringify } from 'csv-stringify/sync'
import type { Context } from 'hono'
import { type AccountId, type Currency, formatAmount, money, statementBalances } from '../../../ledger/index.ts'
import type { Services } from '../../operations/services.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { readStatementLines } from '../../records/journals.ts'
import { journalId } from '../schemas/journals.ts'
import { download } from './download.ts'

export interface StatementOf {
  account: AccountId
  currency: Currency
  /** The side on which a balance is positive. */
  normalSide: 'debit' | 'credit'
}

const linesAtOnce = 500

export const exportStatement = (
  services: Pick<Services, 'db' | 'log' | 'now'>,
  context: Context,
  of: StatementOf,
  span: Span,
): Response =>
  download(
    services,
    context,
    { name: 'statement', mediaType: 'text/csv', extension: 'csv' },
    chunks(services.db, of, span),
  )

/** Newest first, from the closing balance down to the opening one. No cell holds users' text, so none is escaped. */
async function* chunks(
  db: Database,
  { account, currency, normalSide }: StatementOf,
  span: Span,
): AsyncGenerator<string> {
  const shown = (amount: bigint): string => formatAmount(money(amount, currency))
  const size = (amount: bigint): string => (amount > 0n ? shown(amount) : '')
  const balance = (amount: bigint): string => shown(normalSide === 'debit' ? amount : -amount)
  const end = (kind: string, at: Date | undefined, amount: bigint): string =>
    stringify([[at?.toISOString(), '', kind, '', '', '', balance(amount), currency]])

  const { opening } = await statementBalances(db, account, { from: span.from })
  let lines = await readStatementLines(db, account, { ...span, limit: linesAtOnce })
  yield 'posted_at,journal_id,kind,transfer_id,debit,credit,balance,currency\n'
  // The closing balance is taken from the newest line, so that a concurrent posting cannot make the two disagree.
  yield end('closing_balance', span.until, lines[0]?.balanceAfter ?? opening)
  while (lines.length > 0) {
    yield stringify(
      lines.map(({ postedAt, journal, kind, transferId, amount, balanceAfter }) => [
        postedAt.toISOString(),
        journalId(journal),
        kind,
        transferId,
        size(amount),
        size(-amount),
        balance(balanceAfter),
        currency,
      ]),
    )
    lines = await readStatementLines(db, account, { ...span, before: lines.at(-1)?.journal, limit: linesAtOnce })
  }
  yield end('opening_balance', span.from, opening)
}
