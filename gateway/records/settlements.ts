import assert from 'node:assert/strict'
import { and, desc, eq, inArray, lt, or, sql } from 'drizzle-orm'
import { bigint, index, integer, numeric, text, timestamp } from 'drizzle-orm/pg-core'
import type { Address, Hash } from 'viem'
import { anyOf, type Chart, unnest } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits, idFromUuid } from '../platform/ids.ts'
import { vault } from './chart.ts'
import { narrowedBy } from './narrowed.ts'
import { gateway } from './schema.ts'
import type { Progress, Transfer } from './transfers/transfer.ts'

/**
 * `foreign` is a transaction that this database did not send, or could not book as it was sent. `displaced` lost its nonce to one.
 * `lost` was confirmed in a block that the chain then lost, and could not be made again.
 */
export type SettlementStatus = 'sent' | 'confirmed' | 'reverted' | 'displaced' | 'foreign' | 'lost'

/** One transaction on the chain, with the transfers that it was meant to pay. */
export const settlements = gateway.table(
  'settlement',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    /** The id that the chain's `enqueue` gave the transaction. */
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
    /** On the database's own clock. Null unless this database is known to have sent it. */
    sentAt: timestamp('sent_at', { withTimezone: true }),
  },
  (table) => [
    index().on(table.txHash),
    index().on(table.blockNumber),
    index('settlement_partner').on(sql`lower(${table.partnerAddress})`, table.id),
  ],
)

/** A `Settled` event of a foreign transaction. The transfer that it names takes it over instead of paying again. */
export const foreignPayments = gateway.table(
  'foreign_payment',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    transferId: idColumn('tr')('transfer_id').notNull(),
    settlement: bigint({ mode: 'number' }).notNull(),
    logIndex: integer('log_index').notNull(),
    partnerAddress: text('partner_address').$type<Address>().notNull(),
    usdc: numeric({ mode: 'bigint' }).notNull(),
    gasShareWei: bigint('gas_share_wei', { mode: 'bigint' }).notNull().default(sql`0`),
  },
  (table) => [index().on(table.transferId), index().on(table.settlement)],
)

export type Settlement = typeof settlements.$inferSelect

export async function insertSettlement(
  tx: Database,
  chainTransaction: number,
  partnerAddress: Address,
  cohort: Transfer[],
  now: Date,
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
      sentAt: sql`now()`,
    })
    .returning({ id: settlements.id })
  assert(inserted)
  return inserted.id
}

/**
 * Why the database may have forgotten an attempt. A restart counts too, since it may have been from a snapshot that
 * nobody declared.
 */
export type Doubt = 'restored' | 'restarted'

/**
 * Gives the doubt about each of these transfers' settlements, by its id. There is none if this database sent the
 * settlement, and has been running ever since.
 */
export async function doubtsAbout(db: Database, cohort: Transfer[]): Promise<Map<number | null, Doubt | undefined>> {
  if (cohort.length === 0) return new Map()
  const ids = [...new Set(cohort.map(({ progress }) => progress.settlement))]
  const rows = await db.execute<{ id: string; doubt: Doubt | null }>(sql`
    select id, case
      when status = 'foreign' or created_at <= noticed_at then 'restored'
      when sent_at is null or sent_at <= greatest(pg_postmaster_start_time(), noticed_at) then 'restarted'
    end as doubt
    from gateway.settlement left join gateway.origin on true where id = ${anyOf(ids, 'bigint')}`)
  return new Map(rows.map(({ id, doubt }) => [Number(id), doubt ?? undefined]))
}

/** Every transaction that was meant to pay a transfer, reverted ones included, oldest first. */
export function settlementsOf(db: Database, { settlement, failedSettlements = [] }: Progress): Promise<Settlement[]> {
  const ids = [...failedSettlements, ...(settlement === null ? [] : [settlement])]
  return db.select().from(settlements).where(inArray(settlements.id, ids)).orderBy(settlements.id)
}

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

/** The transfers that the vault has paid for and this database lacks, as after a restore. */
export async function lostTransferIds(db: Database): Promise<Set<string>> {
  const rows = await db
    .select({ id: foreignPayments.transferId })
    .from(foreignPayments)
    .where(sql`(select true from gateway.transfer t where t.id = ${foreignPayments.transferId}) is null`)
  return new Set(rows.map(({ id }) => id))
}

export interface SettlementFilter {
  partnerAddress?: Address
  blockNumber?: number
}

/** Newest first. */
export function listSettlements(
  db: Database,
  { partnerAddress, blockNumber }: SettlementFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<Settlement[]> {
  const { where, order } = narrowedBy(
    [settlements.blockNumber, blockNumber],
    [sql`lower(${settlements.partnerAddress})`, partnerAddress?.toLowerCase()],
  )
  const conditions = and(where, before === undefined ? undefined : lt(settlements.id, before))
  return db
    .select()
    .from(settlements)
    .where(conditions)
    .orderBy(...order, desc(settlements.id))
    .limit(limit)
}

/** The settlement that was mined under this hash, or that signed it for the same nonce. */
export async function findSettlement(
  db: Database,
  hash: Hash,
  chainTransaction?: number | null,
): Promise<Settlement | undefined> {
  const sameNonce = chainTransaction ? eq(settlements.chainTransaction, chainTransaction) : undefined
  const [found] = await db
    .select()
    .from(settlements)
    .where(or(eq(settlements.txHash, hash), sameNonce))
    .orderBy(desc(settlements.id))
    .limit(1)
  return found
}

export const settlementsSentAs = (db: Database, chainTransactions: number[]): Promise<Settlement[]> =>
  db.select().from(settlements).where(inArray(settlements.chainTransaction, chainTransactions))

export async function changeSettlement(tx: Database, id: number, change: Partial<Settlement>): Promise<void> {
  await tx.update(settlements).set(change).where(eq(settlements.id, id))
}

/** Gives a settlement's transfers the indexes that their events have in another block. */
export async function moveEvents(
  tx: Database,
  settlement: number,
  events: { transferId: string; logIndex: number }[],
): Promise<void> {
  if (events.length === 0) return
  await tx.execute(sql`
    update gateway.progress p set log_index = moved.log_index, revision = p.revision + 1
    from ${unnest('moved', events, {
      id: ['uuid', (event) => idDigits(event.transferId)],
      log_index: ['int', (event) => event.logIndex],
    })}
    join gateway.transfer t using (id)
    where p.sequence = t.sequence and p.settlement = ${settlement} and p.log_index <> moved.log_index`)
}

/**
 * Stores a foreign settlement. `own` is the id of one of ours that could not be booked as it was sent, which this then
 * replaces.
 */
export async function saveForeignSettlement(
  tx: Database,
  settlement: Omit<typeof settlements.$inferInsert, 'status' | 'sequences'>,
  payments: Omit<typeof foreignPayments.$inferInsert, 'settlement'>[],
  own?: number,
): Promise<void> {
  const row = { ...settlement, status: 'foreign' as const, sequences: [] }
  const [inserted] = await (own === undefined
    ? tx.insert(settlements).values(row).returning()
    : tx.update(settlements).set(row).where(eq(settlements.id, own)).returning())
  assert(inserted)
  if (payments.length > 0)
    await tx.insert(foreignPayments).values(payments.map((payment) => ({ ...payment, settlement: inserted.id })))
}

export async function paymentsOf(
  db: Database,
  chart: Chart,
  { id, sequences }: Settlement,
): Promise<Map<string, bigint>> {
  const rows = await db.execute<{ id: string; usdc: string }>(sql`
    with named as (
      select unnest(${sql.param(sequences)}::bigint[]) as sequence
      union
      select sequence from gateway.foreign_payment f join gateway.transfer t on t.id = f.transfer_id
      where f.settlement = ${id}
    )
    select paid.* from named, lateral (
      select t.id, -j.amounts[array_position(j.accounts, ${chart(vault, 'USDC')}::int)] as usdc
      from gateway.transfer t join gateway.progress p using (sequence)
      join ledger.journal j on j.subject = sequence and j.kind = 'settle'
      where sequence = named.sequence and p.settlement = ${id} limit 1
    ) paid`)
  return new Map(rows.map((row) => [idFromUuid('tr', row.id), BigInt(row.usdc)]))
}
