import { and, eq, gt, sql } from 'drizzle-orm'
import { type CaseKind, cases } from '../cases/schema.ts'
import type { Database } from '../database/connect.ts'

/** The subjects on which an operator has acknowledged a case lately, and should not get the same one again at once. */
export async function acknowledgedSince(db: Database, kind: CaseKind, since: Date): Promise<string[]> {
  const rows = await db
    .select({ subject: cases.subject })
    .from(cases)
    .where(
      and(
        eq(cases.kind, kind),
        gt(cases.resolvedAt, since),
        sql`${cases.decisions} @> '[{"decision": "acknowledge"}]'`,
      ),
    )
  return rows.map(({ subject }) => subject)
}
