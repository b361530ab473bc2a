import { sql } from 'drizzle-orm'
import {
  bigint,
  boolean,
  check,
  customType,
  index,
  integer,
  jsonb,
  numeric,
  pgSchema,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
} from 'drizzle-orm/pg-core'
import type { Address, Hash, Hex } from 'viem'
import type { Scan } from './chain.ts'

const bytes = customType<{ data: Hex; driverData: Buffer }>({
  dataType: (): string => 'bytea',
  toDriver: (hex: Hex): Buffer => Buffer.from(hex.slice(2), 'hex'),
  fromDriver: (buffer: Buffer): Hex => `0x${buffer.toString('hex')}`,
})
const asNumber = { mode: 'number' } as const
const uint256 = { mode: 'bigint', precision: 78, scale: 0 } as const

export const chainSchema = pgSchema('chain')

export const cursors = chainSchema.table(
  'cursor',
  {
    singleton: boolean('singleton').primaryKey().default(true),
    version: bigint('version', asNumber).notNull(),
    openedAtBlock: bigint('opened_at_block', asNumber).notNull(),
    blockNumber: bigint('block_number', asNumber).notNull(),
    blockHash: text('block_hash').$type<Hash>().notNull(),
    operator: text('operator').$type<Address>().notNull(),
    nonce: bigint('nonce', asNumber).notNull(),
    gasWei: numeric('gas_wei', uint256).notNull(),
    vaultUsdc: numeric('vault_usdc', uint256).notNull(),
    sequenceCeiling: bigint('sequence_ceiling', asNumber).notNull(),
    scan: jsonb('scan').$type<Scan>(),
  },
  (table) => [check('cursor_is_one_row', sql`${table.singleton}`)],
)

export const watches = chainSchema.table(
  'watch',
  {
    singleton: boolean('singleton').primaryKey().default(true),
    /** When the last poll found nothing left to do. Null if it found work. */
    idleAt: timestamp('idle_at', { withTimezone: true }),
    isFailing: boolean('is_failing').notNull(),
  },
  (table) => [check('watch_is_one_row', sql`${table.singleton}`)],
)

/** A call to the vault and the nonce that it was given. */
export const transactions = chainSchema.table(
  'transactions',
  {
    id: bigint('id', asNumber).primaryKey().generatedAlwaysAsIdentity(),
    operator: text('operator').$type<Address>().notNull(),
    nonce: bigint('nonce', asNumber).notNull(),
    status: text('status').$type<'open' | 'success' | 'reverted' | 'displaced'>().notNull().default('open'),
    partner: text('partner').$type<Address>().notNull(),
    /** Null once the transaction is closed. */
    data: bytes('data'),
    gasLimit: bigint('gas_limit', { mode: 'bigint' }).notNull(),
    /** One more than the highest sequence in the call. */
    sequenceCeiling: bigint('sequence_ceiling', asNumber).notNull(),
    minedHash: text('mined_hash').$type<Hash>(),
    blockNumber: bigint('block_number', asNumber),
    executionWei: numeric('execution_wei', uint256),
    l1Wei: numeric('l1_wei', uint256),
    operatorWei: numeric('operator_wei', uint256),
  },
  (table) => [
    // A replaced key leaves its nonces unused, and needs them again if the owner reinstates it.
    uniqueIndex('transactions_nonce').on(table.operator, table.nonce).where(sql`${table.status} <> 'displaced'`),
    index('transactions_open').on(table.nonce).where(sql`${table.status} = 'open'`),
  ],
)

/** One signing of a transaction. Any of them may be the one that is mined. */
export const attempts = chainSchema.table(
  'attempts',
  {
    transactionId: bigint('transaction_id', asNumber)
      .notNull()
      .references(() => transactions.id),
    number: integer('number').notNull(),
    hash: text('hash').$type<Hash>().notNull(),
    /** Null once the transaction is closed. */
    raw: bytes('raw'),
    maxFeePerGas: numeric('max_fee_per_gas', uint256).notNull(),
    maxPriorityFeePerGas: numeric('max_priority_fee_per_gas', uint256).notNull(),
    signedAt: timestamp('signed_at', { withTimezone: true }).notNull(),
    signedAtBlock: bigint('signed_at_block', asNumber).notNull(),
  },
  (table) => [primaryKey({ columns: [table.transactionId, table.number] }), index('attempts_hash').on(table.hash)],
)
