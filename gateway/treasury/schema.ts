import { sql } from 'drizzle-orm'
import { bigint, index, integer, numeric, text, timestamp } from 'drizzle-orm/pg-core'
import type { Address, Hash } from 'viem'
import type { RailName } from '../../rails/index.ts'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'

/** `foreign` is a transaction that this database did not send. `displaced` lost its nonce to one. */
export type SettlementStatus = 'sent' | 'confirmed' | 'reverted' | 'displaced' | 'foreign'

/** One transaction on the chain, with the transfers that it was meant to pay. */
export const settlements = gateway.table(
  'settlement',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    /** What the chain's `enqueue` gave. */
    chainTransaction: bigint('chain_transaction', { mode: 'number' }).unique(),
    status: text().$type<SettlementStatus>().notNull(),
    partner: text(),
    partnerAddress: text('partner_address').$type<Address>(),
    sequences: bigint({ mode: 'number' }).array().notNull(),
    usdc: numeric({ mode: 'bigint' }).notNull(),
    txHash: text('tx_hash').$type<Hash>(),
    blockNumber: bigint('block_number', { mode: 'number' }),
    feeWei: numeric('fee_wei', { mode: 'bigint' }),
    feeJournal: bigint('fee_journal', { mode: 'number' }),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.txHash), index().on(table.blockNumber)],
)

/** A `Settled` event of a foreign transaction. The transfer that it names takes it over instead of paying again. */
export const foreignPayments = gateway.table(
  'foreign_payment',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    transferId: idColumn('tr')('transfer_id').notNull(),
    settlement: integer().notNull(),
    logIndex: integer('log_index').notNull(),
    partnerAddress: text('partner_address').$type<Address>().notNull(),
    usdc: numeric({ mode: 'bigint' }).notNull(),
    gasShareWei: bigint('gas_share_wei', { mode: 'bigint' }).notNull().default(sql`0`),
  },
  (table) => [index().on(table.transferId)],
)

/** USDC that a partner was paid for a transfer that was then refunded or returned. */
export const receivables = gateway.table(
  'receivable',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    transferId: idColumn('tr')('transfer_id').notNull().unique(),
    partner: text().notNull(),
    usdc: bigint({ mode: 'bigint' }).notNull(),
    outstanding: bigint({ mode: 'bigint' }).notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.partner, table.id).where(sql`${table.outstanding} > 0`)],
)

/** How far each rail's statement has been read for returns. */
export const statementCursors = gateway.table('statement_cursor', {
  rail: text().$type<RailName>().primaryKey(),
  cursor: text(),
})
