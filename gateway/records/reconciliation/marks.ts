import { type SQL, sql } from 'drizzle-orm'
import { bigint, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import { anyOf, type Currency, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'

// What reconciliation has seen on statements, so that it need not read them again to know what they lack.

export type LineKind = 'paid' | 'returned'

const marksPerRow = 64

/**
 * The last lap over its provider's statement in which each transfer's line of one kind was seen, or 0.
 * A row has a block of consecutive sequences, since a row for each would be many times the size of its mark.
 */
export const statementMarks = gateway.table(
  'statement_marks',
  {
    block: bigint({ mode: 'number' }).notNull(),
    kind: text().$type<LineKind>().notNull(),
    laps: integer().array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.block, table.kind] })],
)

/** For a query in which `sequence` is a transfer's. */
export const lapSeenSql = (kind: LineKind): SQL =>
  sql.raw(`coalesce((
    select laps[sequence % ${marksPerRow} + 1] from gateway.statement_marks
    where block = sequence / ${marksPerRow} and kind = '${kind}'), 0)`)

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
  const rows = new Map<string, typeof statementMarks.$inferSelect>()
  for (const { sequence, kind } of seen) {
    const block = Math.floor(sequence / marksPerRow)
    const row = rows.get(`${block} ${kind}`) ?? { block, kind, laps: Array(marksPerRow).fill(0) }
    row.laps[sequence % marksPerRow] = lap
    rows.set(`${block} ${kind}`, row)
  }
  await db.execute(sql`
    insert into gateway.statement_marks as marks (block, kind, laps)
    select block, kind, laps::int[] from ${unnest('seen', [...rows.values()], {
      block: ['bigint', ({ block }) => block],
      kind: ['text', ({ kind }) => kind],
      laps: ['text', ({ laps }) => `{${laps}}`],
    })} order by block, kind
    on conflict (block, kind) do update
    set laps = array(select greatest(kept, given) from unnest(marks.laps, excluded.laps) as lap(kept, given))`)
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
