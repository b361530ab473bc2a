import { type AccountId, type StatementLine, statement } from '../../../ledger/index.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'

/** One page of an account's lines in a span, newest first. Each balance counts everything posted before it. */
export const statementIn = (
  db: Database,
  account: AccountId,
  span: Span,
  page: { before?: number; limit: number },
): Promise<StatementLine[]> => statement(db, account, { ...span, ...page })
