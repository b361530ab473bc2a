import { type AccountId, type StatementLine, statement } from '../../../ledger/index.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { journalRunsOf } from './day-totals.ts'

/** One page of an account's lines in a span, newest first. Each balance counts everything posted before it. */
export async function statementIn(
  db: Database,
  account: AccountId,
  span: Span,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<StatementLine[]> {
  if (!span.from && !span.until) return statement(db, account, { before, limit })
  const lines: StatementLine[] = []
  for (const { first, last } of (await journalRunsOf(db, span)).reverse()) {
    const page = { ...span, first, before: Math.min(before, last + 1), limit: limit - lines.length }
    if (page.limit > 0 && page.before > first) lines.push(...(await statement(db, account, page)))
  }
  return lines
}
