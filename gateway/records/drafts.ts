import { and, desc, eq, getTableColumns, inArray, lt, type SQL, sql } from 'drizzle-orm'
import { bigint, index, integer, jsonb, primaryKey, text, timestamp, uuid } from 'drizzle-orm/pg-core'
import type { MoneyJson } from '../../ledger/index.ts'
import type { Purpose, RailName, RecipientAccount, SourceOfFunds } from '../../rails/index.ts'
import type { Side } from '../payroll/money.ts'
import type { Layout } from '../payroll/read-payroll.ts'
import type { Finding } from '../payroll/table.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, isId } from '../platform/ids.ts'
import { accounts, type Metadata, type Sender } from './accounts.ts'
import { gateway } from './schema.ts'
import type { Recipient } from './transfers/transfer.ts'

export const draftStatuses = ['invalid', 'ready', 'approved', 'discarded'] as const
export type DraftStatus = (typeof draftStatuses)[number]

/** What the rows without errors came to when the draft was made. */
export interface DraftTotals {
  send: MoneyJson
  receive: MoneyJson[]
  fees: Record<'corridor' | 'network' | 'fxSpread', MoneyJson>
  usdc: MoneyJson
  rails: RailName[]
}

export const drafts = gateway.table(
  'batch_draft',
  {
    id: idColumn('draft')().primaryKey(),
    number: integer().notNull().generatedAlwaysAsIdentity().unique(),
    account: integer().notNull(),
    status: text({ enum: draftStatuses }).notNull(),
    /** Goes up when rows are taken out, or an attempt to approve it finds a new warning. */
    revision: integer().notNull().default(1),
    name: text(),
    /** A hash of the payments, whatever their order and however the file was saved. */
    digest: uuid(),
    retryOf: idColumn('batch')('retry_of'),
    /** The batch that it pays once more, as next month's payroll does. */
    repeatOf: idColumn('batch')('repeat_of'),
    rowCount: integer('row_count').notNull(),
    transferCount: integer('transfer_count').notNull(),
    totals: jsonb().$type<DraftTotals>().notNull(),
    createdBy: idColumn('key')('created_by').notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    /** The key that approved or discarded it. Null if it expired, or a recipient was erased. */
    closedBy: idColumn('key')('closed_by'),
    closedAt: timestamp('closed_at', { withTimezone: true }),
    batchId: idColumn('batch')('batch_id').unique(),
    layout: jsonb().$type<Layout>(),
    /**
     * The recipients' names on the lines that made no row, by line. They are deleted when the draft closes, and at any
     * erasure.
     */
    otherNames: jsonb('other_names').$type<Record<number, string>>(),
    errors: jsonb().$type<Finding[]>().notNull(),
    warnings: jsonb().$type<Finding[]>().notNull(),
  },
  (table) => [
    index().on(table.account, table.number),
    index().on(table.digest).where(sql`status = 'approved'`),
    index('batch_draft_open').on(table.createdAt).where(sql`closed_at is null`),
  ],
)

/**
 * One for each transfer that approval would make. Only an open draft's rows hold personal data: approval moves it to
 * the transfers, and discarding deletes the rows.
 */
export const draftRows = gateway.table(
  'batch_draft_row',
  {
    draft: integer().notNull(),
    /** From 0, as in the batch. */
    position: integer().notNull(),
    line: integer().notNull(),
    rail: text().$type<RailName>().notNull(),
    side: text().$type<Side>().notNull(),
    send: bigint({ mode: 'bigint' }).notNull(),
    receive: bigint({ mode: 'bigint' }).notNull(),
    /** The sequence of the transfer that it tries again. */
    retryOf: bigint('retry_of', { mode: 'number' }),
    recipient: jsonb().$type<Recipient>(),
    /** The name that the provider has for the account, if it is another. */
    heldName: text('held_name'),
    reference: text(),
    externalId: text('external_id'),
    metadata: jsonb().$type<Metadata>(),
    purpose: text().$type<Purpose>(),
    sourceOfFunds: text('source_of_funds').$type<SourceOfFunds>(),
  },
  (table) => [
    primaryKey({ columns: [table.draft, table.position] }),
    index().on(table.retryOf).where(sql`retry_of is not null`),
  ],
)

export type Draft = typeof drafts.$inferSelect & {
  sender: Sender
  accountName: string
  makerName: string
  closerName: string | null
}

/** A draft without the fields that can be large. */
export type DraftSummary = Omit<Draft, 'layout' | 'otherNames' | 'errors' | 'warnings'>

export const isOpen = ({ status }: Pick<Draft, 'status'>): boolean => status === 'ready' || status === 'invalid'

const stillOpen = sql`${drafts.closedAt} is null`
const { layout, otherNames, errors, warnings, ...summaryColumns } = getTableColumns(drafts)
const summary = {
  ...summaryColumns,
  sender: { id: accounts.id, number: accounts.number, currency: accounts.currency },
  accountName: accounts.name,
  makerName: sql<string>`(select name from gateway.api_key where id = ${drafts.createdBy})`,
  closerName: sql<string | null>`(select name from gateway.api_key where id = ${drafts.closedBy})`,
}

export async function findDraft(db: Database, id: string): Promise<Draft | undefined> {
  if (!isId('draft', id)) return undefined
  const [draft] = await db
    .select({ ...summary, layout, otherNames, errors, warnings })
    .from(drafts)
    .innerJoin(accounts, eq(accounts.number, drafts.account))
    .where(eq(drafts.id, id))
  return draft
}

export interface DraftFilter {
  account?: number
  status?: DraftStatus | 'open'
  batchId?: string
  digest?: string
}

/** Newest first. */
export function listDrafts(
  db: Database,
  { account, status, batchId, digest }: DraftFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<DraftSummary[]> {
  const conditions = and(
    account === undefined ? undefined : eq(drafts.account, account),
    status === 'open' || (status && isOpen({ status })) ? stillOpen : undefined,
    status && status !== 'open' ? eq(drafts.status, status) : undefined,
    batchId === undefined ? undefined : eq(drafts.batchId, batchId),
    digest === undefined ? undefined : and(eq(drafts.digest, digest), sql`${drafts.status} = 'approved'`),
    before === undefined ? undefined : lt(drafts.number, Math.min(before, 2 ** 31 - 1)),
  )
  return db
    .select(summary)
    .from(drafts)
    .innerJoin(accounts, eq(accounts.number, drafts.account))
    .where(conditions)
    .orderBy(desc(drafts.number))
    .limit(limit)
}

/** Gives its number. */
export async function insertDraft(tx: Database, draft: typeof drafts.$inferInsert): Promise<number> {
  const [row] = await tx.insert(drafts).values(draft).returning({ number: drafts.number })
  return row?.number as number
}

type Revised = Pick<Draft, 'id' | 'revision'>

const isAsRead = ({ id, revision }: Revised): SQL | undefined =>
  and(eq(drafts.id, id), eq(drafts.revision, revision), eq(drafts.status, 'ready'))

/** False if the draft is no longer ready, or no longer as it was read. */
export async function reviseDraft(
  db: Database,
  draft: Revised,
  change: Partial<typeof drafts.$inferInsert>,
): Promise<boolean> {
  const { count } = await db
    .update(drafts)
    .set({ ...change, revision: draft.revision + 1 })
    .where(isAsRead(draft))
  return count > 0
}

/** False if the draft is no longer ready, or no longer as it was read. */
export async function markApproved(
  tx: Database,
  draft: Revised & Pick<Draft, 'number'>,
  approval: Pick<Draft, 'batchId' | 'closedBy' | 'closedAt' | 'warnings'>,
): Promise<boolean> {
  const { count } = await tx
    .update(drafts)
    .set({ ...approval, status: 'approved', otherNames: null })
    .where(isAsRead(draft))
  if (count === 0) return false
  await tx
    .update(draftRows)
    .set({
      recipient: null,
      heldName: null,
      reference: null,
      externalId: null,
      metadata: null,
      purpose: null,
      sourceOfFunds: null,
    })
    .where(eq(draftRows.draft, draft.number))
  return true
}

/** Gives the ids of those that were open. The name and the digest go too, since either may tell of a person. */
async function discard(tx: Database, which: SQL, closedBy: string | null, closedAt: Date): Promise<string[]> {
  const closed = await tx
    .update(drafts)
    .set({ status: 'discarded', name: null, digest: null, otherNames: null, closedBy, closedAt })
    .where(and(stillOpen, which))
    .returning({ id: drafts.id, number: drafts.number })
  const numbers = closed.map(({ number }) => number)
  if (numbers.length > 0) await tx.delete(draftRows).where(inArray(draftRows.draft, numbers))
  return closed.map(({ id }) => id)
}

export const discardOneDraft = async (tx: Database, id: string, keyId: string, now: Date): Promise<boolean> =>
  (await discard(tx, eq(drafts.id, id), keyId, now)).length > 0

export const discardDraftsMadeBefore = (tx: Database, time: Date, now: Date): Promise<string[]> =>
  discard(tx, lt(drafts.createdAt, time), null, now)

const linesPaying = (accounts: RecipientAccount[]): SQL =>
  sql`select line from gateway.batch_draft_row where draft = ${drafts}.number
    and recipient -> 'account' in (select jsonb_array_elements(${JSON.stringify(accounts)}::jsonb))`

const isReadyToPay = (accounts: RecipientAccount[]): SQL | undefined =>
  and(stillOpen, eq(drafts.status, 'ready'), sql`exists (${linesPaying(accounts)})`)

/** The ids of the senders that have a draft which is ready to pay these accounts. */
export async function sendersReadyToPay(db: Database, paid: RecipientAccount[]): Promise<string[]> {
  const rows = await db
    .selectDistinct({ id: accounts.id })
    .from(drafts)
    .innerJoin(accounts, eq(accounts.number, drafts.account))
    .where(isReadyToPay(paid))
  return rows.map(({ id }) => id)
}

/** Takes the names off the drafts that are ready to pay these accounts, which locks them, and gives the lines that would. */
export const unnameDraftsPaying = (
  tx: Database,
  paid: RecipientAccount[],
): Promise<{ id: string; lines: number[] }[]> =>
  tx
    .update(drafts)
    .set({ name: null })
    .where(isReadyToPay(paid))
    .returning({ id: drafts.id, lines: sql<number[]>`to_jsonb(array(${linesPaying(paid)}))` })

/** For an erasure: discards the open drafts of this sender, or those that would pay these accounts. */
export async function discardDraftsNaming(
  tx: Database,
  whom: { sender: number } | { accounts: RecipientAccount[] },
  now: Date,
): Promise<string[]> {
  if ('sender' in whom) return discard(tx, eq(drafts.account, whom.sender), null, now)
  // A line that could not be read may name the person who is being erased, so all such names go.
  await tx.update(drafts).set({ otherNames: null }).where(and(stillOpen, sql`other_names <> '{}'`))
  return discard(tx, sql`exists (${linesPaying(whom.accounts)})`, null, now)
}
