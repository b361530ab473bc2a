import { type SQL, sql } from 'drizzle-orm'
import { bigint, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import { anyOf, type Currency, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'

// What reconciliation has seen on statements, so that it need not read them again to know what they lack.

export type LineKind = 'paid' | 'returned'

const transfersPerRow = 64

/**
 * The last pass over its provider's statement in which each transfer's line of one kind was seen, or 0.
 * A row has a block of consecutive sequences, because a row for each transfer would take many times the room.
 */
export const seenLines = gateway.table(
  'statement_marks',
  {
    block: bigint({ mode: 'number' }).notNull(),
    kind: text().$type<LineKind>().notNull(),
    passes: integer().array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.block, table.kind] })],
)

/** For a query in which `sequence` is a transfer's. */
export const passSeenSql = (kind: LineKind): SQL =>
  sql.raw(`coalesce((
    select passes[sequence % ${transfersPerRow} + 1] from gateway.statement_marks
    where block = sequence / ${transfersPerRow} and kind = '${kind}'), 0)`)

/** Lines without a key. One may be read before its transfer has a receipt, so it is kept until the transfer looks it up. */
export const keylessLines = gateway.table(
  'keyless_line',
  {
    source: text().notNull(),
    receipt: text().notNull(),
    kind: text().$type<LineKind>().notNull(),
    amount: bigint({ mode: 'bigint' }).notNull(),
    currency: text().$type<Currency>().notNull(),
    charge: bigint({ mode: 'bigint' }),
    pass: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.receipt, table.kind] })],
)

export type KeylessLine = Omit<typeof keylessLines.$inferSelect, 'source'>

export async function recordSeen(
  db: Database,
  seen: { sequence: number; kind: LineKind }[],
  pass: number,
): Promise<void> {
  if (seen.length === 0) return
  const rows = new Map<string, typeof seenLines.$inferSelect>()
  for (const { sequence, kind } of seen) {
    const block = Math.floor(sequence / transfersPerRow)
    const row = rows.get(`${block} ${kind}`) ?? { block, kind, passes: Array(transfersPerRow).fill(0) }
    row.passes[sequence % transfersPerRow] = pass
    rows.set(`${block} ${kind}`, row)
  }
  await db.execute(sql`
    insert into gateway.statement_marks as seen (block, kind, passes)
    select block, kind, passes::int[] from ${unnest('block_seen', [...rows.values()], {
      block: ['bigint', ({ block }) => block],
      kind: ['text', ({ kind }) => kind],
      passes: ['text', ({ passes }) => `{${passes}}`],
    })} order by block, kind
    on conflict (block, kind) do update
    set passes = array(select greatest(kept, given) from unnest(seen.passes, excluded.passes) as pass(kept, given))`)
}

export async function storeKeyless(db: Database, source: string, lines: KeylessLine[]): Promise<void> {
  if (lines.length === 0) return
  await db.execute(sql`
    insert into gateway.keyless_line as stored (source, receipt, kind, amount, currency, charge, pass)
    select distinct on (receipt, kind) ${source}, receipt, kind, amount, currency, charge, pass from ${unnest(
      'line',
      lines,
      {
        receipt: ['text', (line) => line.receipt],
        kind: ['text', (line) => line.kind],
        amount: ['bigint', (line) => line.amount],
        currency: ['text', (line) => line.currency],
        charge: ['bigint', (line) => line.charge],
        pass: ['int', (line) => line.pass],
      },
    )} order by receipt, kind
    on conflict (source, receipt, kind) do update
    set amount = excluded.amount, currency = excluded.currency, charge = excluded.charge, pass = greatest(stored.pass, excluded.pass)`)
}

export async function findKeyless(db: Database, source: string, receipts: string[]): Promise<KeylessLine[]> {
  if (receipts.length === 0) return []
  return db
    .select()
    .from(keylessLines)
    .where(sql`${keylessLines.source} = ${source} and ${keylessLines.receipt} = ${anyOf(receipts, 'text')}`)
}
