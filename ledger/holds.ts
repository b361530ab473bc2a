import assert from 'node:assert/strict'
import { sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import type { Database } from './schema.ts'
import { unnest } from './sets.ts'

/** A subject has at most one hold on an account. */
interface HoldKey {
  subject: number
  account: AccountId
}

export interface Hold extends HoldKey {
  amount: bigint
}

export async function placeHolds(tx: Database, holds: Hold[]): Promise<void> {
  await tx.execute(sql`
    insert into ledger.hold (subject, account, amount)
    select subject, account, amount from ${unnest('placed', holds, {
      subject: ['bigint', (hold) => hold.subject],
      account: ['int', (hold) => hold.account],
      amount: ['bigint', (hold) => hold.amount],
    })}`)
}

/** Frees the money of the holds that are still open, and says how many were. */
export async function releaseHolds(tx: Database, keys: HoldKey[]): Promise<number> {
  if (keys.length === 0) return 0
  const { count } = await tx.execute(sql`
    delete from ledger.hold using ${unnest('ended', keys, {
      subject: ['bigint', (key) => key.subject],
      account: ['int', (key) => key.account],
    })}
    where hold.subject = ended.subject and hold.account = ended.account`)
  return count
}

/** Ends holds whose money the caller posts in the same transaction. Every one of them must be open. */
export async function captureHolds(tx: Database, keys: HoldKey[]): Promise<void> {
  assert.equal(await releaseHolds(tx, keys), keys.length, 'A hold ends once.')
}
