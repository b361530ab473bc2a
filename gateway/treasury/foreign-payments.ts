import { sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import { idDigits } from '../ids.ts'
import { foreignPayments } from './schema.ts'

export type ForeignPayment = typeof foreignPayments.$inferSelect

/** What the vault has paid for these transfers in transactions that this database did not send, by transfer id. */
export async function findForeignPayments(
  db: Database,
  transfers: { id: string }[],
): Promise<Map<string, ForeignPayment>> {
  if (transfers.length === 0) return new Map()
  const ids = transfers.map(({ id }) => idDigits(id))
  const rows = await db
    .select()
    .from(foreignPayments)
    .where(sql`${foreignPayments.transferId} = ${anyOf(ids, 'uuid')}`)
  return new Map(rows.map((row) => [row.transferId, row]))
}
