import { and, desc, eq, inArray, lt, sql } from 'drizzle-orm'
import type { Address, Hash } from 'viem'
import type { Database } from '../chain.ts'
import { attempts, transactions } from '../schema.ts'
import type { Attempt } from './open-transactions.ts'

/** A transaction of ours that a recorded observation showed as mined. */
export type MinedTransaction = Omit<typeof transactions.$inferSelect, 'data'> & { hashes: Hash[] }

/** Highest nonce first. */
export async function readMinedBelow(
  db: Database,
  operator: Address,
  nonce: number,
  limit: number,
): Promise<MinedTransaction[]> {
  const rows = await db
    .select()
    .from(transactions)
    .where(
      and(
        eq(transactions.operator, operator),
        lt(transactions.nonce, nonce),
        sql`${transactions.status} not in ('displaced', 'open')`,
      ),
    )
    .orderBy(desc(transactions.nonce))
    .limit(limit)
  const ids = rows.map(({ id }) => id)
  const signed = await db.select().from(attempts).where(inArray(attempts.transactionId, ids))
  return rows.map((row) => ({
    ...row,
    hashes: signed.filter(({ transactionId }) => transactionId === row.id).map(({ hash }) => hash),
  }))
}

/** False if another process has stored this attempt's number: then it must not be sent. */
export async function storeReplay(db: Database, attempt: Attempt): Promise<boolean> {
  return (await db.insert(attempts).values(attempt).onConflictDoNothing().returning()).length > 0
}

/** Marks transactions as open again, so that `record` can close them with their new outcome in the same commit. */
export async function reopen(tx: Database, ids: number[]): Promise<void> {
  await tx.update(transactions).set({ status: 'open' }).where(inArray(transactions.id, ids))
}
