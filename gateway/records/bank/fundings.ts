import { and, desc, eq, isNull, lt, or, type SQL, sql } from 'drizzle-orm'
import { bigint, boolean, index, integer, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../../platform/database.ts'
import { idColumn } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { accounts } from '../accounts.ts'
import { apiKeys, type Creator } from '../keys.ts'
import { gateway } from '../schema.ts'
import { bankEntries } from './entries.ts'

/** Deposits and withdrawals, each with the journal that booked it. */
export const fundings = gateway.table(
  'funding',
  {
    id: text().primaryKey(),
    journal: bigint({ mode: 'number' }).notNull(),
    account: integer().notNull(),
    /** Below zero for a withdrawal. */
    amount: bigint({ mode: 'bigint' }).notNull(),
    bankReference: text('bank_reference'),
    entryId: idColumn('entry')('entry_id'),
    isFromStatement: boolean('is_from_statement').notNull().default(false),
    /** For one from a statement: the id that a later request for the same money would have had. */
    claimedAs: text('claimed_as'),
    /** The journal that undid it. */
    reversal: bigint({ mode: 'number' }),
    reversedAt: timestamp('reversed_at', { withTimezone: true }),
    createdBy: idColumn('key')('created_by'),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [
    index().on(table.account, table.journal),
    index('funding_withdrawals').on(table.account, table.journal).where(sql`${table.amount} < 0`),
    index().on(table.bankReference).where(sql`${table.bankReference} is not null`),
    index().on(table.claimedAs).where(sql`${table.claimedAs} is not null`),
    index().on(table.createdAt).where(sql`${table.entryId} is null and ${table.reversal} is null`),
    index('funding_unclaimed')
      .on(table.account, table.amount, table.createdAt)
      .where(sql`${table.isFromStatement} and ${table.claimedAs} is null`),
  ],
)

export type NewFunding = typeof fundings.$inferInsert

/** With no `bankReference` of its own, it has its entry's. */
export interface Funding extends Omit<typeof fundings.$inferSelect, 'createdBy'> {
  accountId: string
  currency: SendCurrency
  endToEndId: string | null
  createdBy: Creator | null
}

async function fundingsWhere(db: Database, which: SQL | undefined, limit: number): Promise<Funding[]> {
  const rows = await db
    .select({
      funding: fundings,
      accountId: accounts.id,
      currency: accounts.currency,
      entryReference: bankEntries.bankReference,
      endToEndId: bankEntries.endToEndId,
      createdBy: { id: apiKeys.id, name: apiKeys.name },
    })
    .from(fundings)
    .innerJoin(accounts, eq(accounts.number, fundings.account))
    .leftJoin(bankEntries, eq(bankEntries.id, fundings.entryId))
    .leftJoin(apiKeys, eq(apiKeys.id, fundings.createdBy))
    .where(which)
    .orderBy(desc(fundings.journal))
    .limit(limit)
  return rows.map(({ funding, entryReference, ...rest }) => ({
    ...funding,
    ...rest,
    bankReference: funding.bankReference ?? entryReference,
  }))
}

export const findFunding = async (db: Database, id: string): Promise<Funding | undefined> =>
  /^(dep|wd)_[0-9a-f]{32}$/.test(id)
    ? (await fundingsWhere(db, or(eq(fundings.id, id), eq(fundings.claimedAs, id)), 1))[0]
    : undefined

export const listFundings = (
  db: Database,
  { account, kind }: { account: number; kind?: 'deposit' | 'withdrawal' },
  { before, limit }: { before?: number; limit: number },
): Promise<Funding[]> =>
  fundingsWhere(
    db,
    and(
      eq(fundings.account, account),
      kind && (kind === 'deposit' ? sql`${fundings.amount} > 0` : sql`${fundings.amount} < 0`),
      before === undefined ? undefined : lt(fundings.journal, before),
    ),
    limit,
  )

const isNotContradictedBy = (reference: string): SQL => sql`(${fundings.bankReference} is null
  or upper(${reference}) in (upper(trim(${fundings.bankReference})), upper(trim(${bankEntries.endToEndId}))))`

/** Those that stand, and that have this reference or are a statement's deposits that no request has yet been taken for. */
export const possibleTwins = (
  db: Database,
  { account, amount, bankReference }: Pick<NewFunding, 'account' | 'amount' | 'bankReference'>,
): Promise<Funding[]> =>
  fundingsWhere(
    db,
    and(
      isNull(fundings.reversal),
      eq(fundings.amount, amount),
      or(
        bankReference ? eq(fundings.bankReference, bankReference) : undefined,
        and(
          sql`${fundings.isFromStatement} and ${fundings.claimedAs} is null`,
          eq(fundings.account, account),
          bankReference ? isNotContradictedBy(bankReference) : undefined,
        ),
      ),
    ),
    1_000,
  )

export async function insertFundings(tx: Database, rows: NewFunding[]): Promise<void> {
  if (rows.length > 0) await tx.insert(fundings).values(rows)
}

export async function changeFunding(tx: Database, id: string, change: Partial<NewFunding>): Promise<void> {
  await tx.update(fundings).set(change).where(eq(fundings.id, id))
}
