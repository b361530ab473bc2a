import { sql } from 'drizzle-orm'
import { bigint, boolean, check, integer, text, uuid } from 'drizzle-orm/pg-core'
import { gateway } from './namespace.ts'

/** One row: what this database was created for. */
export const deployment = gateway.table(
  'deployment',
  {
    only: boolean().primaryKey().default(true),
    mode: text().$type<'sandbox' | 'serve'>().notNull(),
    chainId: integer('chain_id').notNull(),
    usdc: text().notNull(),
    vault: text().notNull(),
    /** Transfers are numbered without gaps, which keeps the vault's bitmap dense. */
    nextSequence: bigint('next_sequence', { mode: 'number' }).notNull(),
  },
  (table) => [check('one_row', sql`${table.only}`)],
)

/** The body that each idempotency key was first used with, by the id that the key derives. */
export const requests = gateway.table('request', { id: uuid().primaryKey(), fingerprint: uuid().notNull() })
