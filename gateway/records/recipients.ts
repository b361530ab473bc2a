import { sql } from 'drizzle-orm'
import { index, integer, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import { idColumn } from '../platform/ids.ts'
import { gateway } from './schema.ts'
import type { Recipient } from './transfers/transfer.ts'

export const nameCheckResults = ['match', 'mismatch', 'no_account', 'unchecked'] as const

/** Someone whom a sending account has saved, to pay by id. */
export const savedRecipients = gateway.table(
  'recipient',
  {
    id: idColumn('rcp')().primaryKey(),
    number: integer().notNull().generatedAlwaysAsIdentity().unique(),
    account: integer().notNull(),
    rail: text().$type<RailName>().notNull(),
    recipient: jsonb().$type<Recipient>().notNull(),
    externalId: text('external_id'),
    nameCheck: text('name_check', { enum: nameCheckResults }).notNull(),
    nameCheckedAt: timestamp('name_checked_at', { withTimezone: true }),
    /** The highest version of any sanctions list when it was last screened. It is 0 until then, and after a change. */
    listVersion: integer('list_version').notNull().default(0),
    createdBy: idColumn('key')('created_by').notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    /** A deleted recipient cannot be paid by id. It is kept as a record, until it is erased. */
    deletedAt: timestamp('deleted_at', { withTimezone: true }),
  },
  (table) => [
    index().on(table.account, table.number),
    uniqueIndex('recipient_external_id').on(table.account, table.externalId).where(sql`deleted_at is null`),
    index('recipient_paid_to').on(sql`jsonb_hash(recipient -> 'account')`, table.account),
    index().on(table.listVersion).where(sql`deleted_at is null`),
    index().on(table.deletedAt).where(sql`deleted_at is not null`),
  ],
)

/** Each time that a saved recipient was given another account. */
export const accountChanges = gateway.table(
  'recipient_change',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    recipient: integer()
      .notNull()
      .references(() => savedRecipients.number, { onDelete: 'cascade' }),
    changedAt: timestamp('changed_at', { withTimezone: true }).notNull(),
    changedBy: idColumn('key')('changed_by').notNull(),
    formerRail: text('former_rail').$type<RailName>().notNull(),
    /** Null once it has been erased. */
    former: jsonb().$type<Pick<Recipient, 'name' | 'account'>>(),
  },
  (table) => [index().on(table.recipient, table.id)],
)
