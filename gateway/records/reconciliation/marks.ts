import { sql } from 'drizzle-orm'
import { bigint, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import { anyOf, type Currency, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'

// What reconciliation has seen on statements, so that it need not read them again to know what they lack.

export type LineKind = 'paid' | 'returned'

/** The last lap over its provider's statement in which each line of a transfer was seen, or 0. */
export const statementMarks = gateway.table('statement_mark', {
  sequence: bigint({ mode: 'number' }).primaryKey(),
  paid: integer().notNull(),
  returned: integer().notNull(),
})

/** Lines without a key. One may be read before its transfer has a receipt, so it is the transfer that looks for it. */
export const keylessLines = gateway.table(
  'keyless_line',
  {
    source: text().notNull(),
    receipt: text().notNull(),
    kind: text().$type<LineKind>().notNull(),
    amount: bigint({ mode: 'bigint' }).notNull(),
    currency: text().$type<Currency>().notNull(),
    charge: bigint({ mode: 'bigint' }),
    lap: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.receipt, table.kind] })],
)

export type KeylessLine = Omit<typeof keylessLines.$inferSelect, 'source'>

export async function markSeen(db: Database, seen: { sequence: number; kind: LineKind }[], lap: number): Promise<void> {
  if (seen.length === 0) return
  await db.execute(sql`
    insert into gateway.statement_mark as mark (sequence, paid, returned)
    select sequence, max(paid), max(returned) from ${unnest('seen', seen, {
      sequence: ['bigint', ({ sequence }) => sequence],
      paid: ['int', ({ kind }) => (kind === 'paid' ? lap : 0)],
      returned: ['int', ({ kind }) => (kind === 'returned' ? lap : 0)],
    })} group by sequence order by sequence
    on conflict (sequence) do update
    set paid = greatest(mark.paid, excluded.paid), returned = greatest(mark.returned, excluded.returned)`)
}

export async function storeKeyless(db: Database, source: string, lines: KeylessLine[]): Promise<void> {
  if (lines.length === 0) return
  await db.execute(sql`
    insert into gateway.keyless_line as stored (source, receipt, kind, amount, currency, charge, lap)
    select distinct on (receipt, kind) ${source}, receipt, kind, amount, currency, charge, lap from ${unnest(
      'line',
      lines,
      {
        receipt: ['text', (line) => line.receipt],
        kind: ['text', (line) => line.kind],
        amount: ['bigint', (line) => line.amount],
        currency: ['text', (line) => line.currency],
        charge: ['bigint', (line) => line.charge],
        lap: ['int', (line) => line.lap],
      },
    )} order by receipt, kind
    on conflict (source, receipt, kind) do update
    set amount = excluded.amount, currency = excluded.currency, charge = excluded.charge, lap = greatest(stored.lap, excluded.lap)`)
}

export async function findKeyless(db: Database, source: string, receipts: string[]): Promise<KeylessLine[]> {
  if (receipts.length === 0) return []
  return db
    .select()
    .from(keylessLines)
    .where(sql`${keylessLines.source} = ${source} and ${keylessLines.receipt} = ${anyOf(receipts, 'text')}`)
}
