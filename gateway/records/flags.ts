import { eq, sql } from 'drizzle-orm'
import { index, integer, jsonb } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { RecipientAccount } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits } from '../platform/ids.ts'
import { gateway } from './schema.ts'

/** A recipient's account whose holder resembled a listed name in this transfer, which nobody has approved. */
export const flags = gateway.table(
  'flag',
  {
    transferId: idColumn('tr')('transfer_id').primaryKey(),
    account: jsonb().$type<RecipientAccount>().notNull(),
    /** Set if it holds only for this sender's transfers. */
    sender: integer(),
  },
  (table) => [index().on(table.account)],
)

export type Flag = typeof flags.$inferSelect

export async function raiseFlags(tx: Database, raised: Flag[]): Promise<void> {
  if (raised.length === 0) return
  await tx.execute(sql`
    insert into gateway.flag (transfer_id, account, sender)
    select id, account::jsonb, sender from ${unnest('raised', raised, {
      id: ['uuid', ({ transferId }) => idDigits(transferId)],
      account: ['text', ({ account }) => JSON.stringify(account)],
      sender: ['int', ({ sender }) => sender],
    })} on conflict do nothing`)
}

export async function lowerFlag(tx: Database, transferId: string): Promise<void> {
  await tx.delete(flags).where(eq(flags.transferId, transferId))
}

export const flagsOn = (db: Database, accounts: RecipientAccount[]): Promise<Flag[]> =>
  db
    .select()
    .from(flags)
    .where(sql`${flags.account} = any(array(select jsonb_array_elements(${JSON.stringify(accounts)}::text::jsonb)))`)
