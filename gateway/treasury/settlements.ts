import assert from 'node:assert/strict'
import { inArray, sql } from 'drizzle-orm'
import type { Address } from 'viem'
import type { Database } from '../database/connect.ts'
import type { Commit } from '../saga/commit.ts'
import type { Progress, Transfer } from '../transfers/transfer.ts'
import { settlements } from './schema.ts'

export type Settlement = typeof settlements.$inferSelect

/** The repeated task that sends, follows and books settlements. */
export const chainTask = 'chain'

export async function insertSettlement(
  { tx, now }: Commit,
  chainTransaction: number,
  partnerAddress: Address,
  cohort: Transfer[],
): Promise<number> {
  const [inserted] = await tx
    .insert(settlements)
    .values({
      chainTransaction,
      status: 'sent',
      partner: cohort[0]?.partner,
      partnerAddress,
      sequences: sql`${sql.param(cohort.map((transfer) => transfer.sequence))}::bigint[]`,
      usdc: cohort.reduce((sum, transfer) => sum + transfer.usdc.amount, 0n),
      createdAt: now,
    })
    .returning({ id: settlements.id })
  assert(inserted)
  return inserted.id
}

/** Every transaction that was meant to pay a transfer, reverted ones included, oldest first. */
export function settlementsOf(db: Database, { settlement, remarks }: Progress): Promise<Settlement[]> {
  const ids = [...(remarks.failedSettlements ?? []), ...(settlement === null ? [] : [settlement])]
  return db.select().from(settlements).where(inArray(settlements.id, ids)).orderBy(settlements.id)
}
