import { and, desc, eq, gt, gte, isNull, lt, or, type SQL, sql } from 'drizzle-orm'
import { bigint, index, integer, text, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, type Money, trialBalance, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idColumn, idDigits } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { accounts } from '../accounts.ts'
import { apiKeys, type Creator } from '../keys.ts'
import { gateway } from '../schema.ts'
import { bankEntries, referenceKey, type Sum } from './entries.ts'

/** The ways by which word of one payment can reach the books. */
export const fundingSources = ['api', 'console', 'statement'] as const
export type FundingSource = (typeof fundingSources)[number]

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
    source: text({ enum: fundingSources }).notNull().default('api'),
    /** The journal that undid it. */
    reversal: bigint({ mode: 'number' }),
    reversedAt: timestamp('reversed_at', { withTimezone: true }),
    createdBy: idColumn('key')('created_by'),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [
    index().on(table.account, table.journal),
    index('funding_withdrawals').on(table.account, table.journal).where(sql`${table.amount} < 0`),
    index('funding_by_reference').on(referenceKey(table.bankReference)).where(sql`${table.bankReference} is not null`),
    index().on(table.createdAt).where(sql`${table.entryId} is null and ${table.reversal} is null`),
    index().on(table.account, table.amount, table.createdAt),
    index().on(table.reversedAt).where(sql`${table.reversedAt} is not null`),
  ],
)

/** A request that booked nothing, because it was taken for a deposit that stood already. */
export const fundingReports = gateway.table(
  'funding_report',
  {
    /** The id that its own deposit would have had. */
    id: text().primaryKey(),
    funding: text().notNull(),
    source: text({ enum: fundingSources }).notNull(),
    bankReference: text('bank_reference'),
  },
  (table) => [index().on(table.funding), index('funding_report_by_reference').on(referenceKey(table.bankReference))],
)

export type NewFunding = typeof fundings.$inferInsert

/** With no `bankReference` of its own, it has its entry's. */
export interface Funding extends Omit<typeof fundings.$inferSelect, 'createdBy'> {
  accountId: string
  currency: SendCurrency
  /** The ways by which it was reported again, after `source`. */
  reportedBy: FundingSource[]
  isGuess: boolean
  createdBy: Creator | null
}

export const sourcesOf = ({ source, reportedBy }: Funding): FundingSource[] => [source, ...reportedBy]

async function fundingsWhere(db: Database, which: SQL | undefined, limit: number): Promise<Funding[]> {
  const rows = await db
    .select({
      funding: fundings,
      accountId: accounts.id,
      currency: accounts.currency,
      entryReference: bankEntries.bankReference,
      isGuess: sql<boolean>`coalesce(${bankEntries.isGuess}, false)`,
      reportedBy: sql<FundingSource[]>`to_json(array(
        select source from gateway.funding_report report where report.funding = ${fundings.id}))`,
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
    ? (
        await fundingsWhere(
          db,
          sql`${fundings.id} = coalesce((select funding from gateway.funding_report where id = ${id}), ${id})`,
          1,
        )
      )[0]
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

const foundMax = 1_000

/**
 * Those of this sum that stand, and are known by this reference: their own, their entry's, or a later report's.
 * An entry that was matched by a guess counts only for this account.
 */
export function fundingsKnownAs(
  db: Database,
  { currency, amount }: Sum,
  reference: string,
  accountId: string,
): Promise<Funding[]> {
  const isIt = (column: string): SQL => sql`${referenceKey(sql.raw(column))} = ${referenceKey(reference)}`
  const isKnown = sql`${fundings.id} = any(array(
    select id from gateway.funding where bank_reference is not null and ${isIt('bank_reference')}
    union all select funding from gateway.funding_report where ${isIt('bank_reference')}
    union all select subject from gateway.bank_entry
    where account_id is not null and (${isIt('bank_reference')} or ${isIt('end_to_end_id')})
      and (not is_guess or account_id = ${idDigits(accountId)})))`
  const stands = and(isNull(fundings.reversal), eq(fundings.amount, amount), eq(accounts.currency, currency))
  return fundingsWhere(db, and(isKnown, stands), foundMax)
}

/** An account's deposits of this amount that stand: the recent ones, and any of a statement's that this source has not reported. */
export const depositsLike = (
  db: Database,
  { account, amount, source }: Pick<Funding, 'account' | 'amount' | 'source'>,
  since: Date,
): Promise<Funding[]> =>
  fundingsWhere(
    db,
    and(
      eq(fundings.account, account),
      eq(fundings.amount, amount),
      isNull(fundings.reversal),
      or(
        gte(fundings.createdAt, since),
        sql`${fundings.source} = 'statement' and not exists (
          select from gateway.funding_report report where report.funding = ${fundings.id} and report.source = ${source})`,
      ),
    ),
    foundMax,
  )

export async function insertReport(tx: Database, report: typeof fundingReports.$inferInsert): Promise<void> {
  await tx.insert(fundingReports).values(report)
}

export async function insertFundings(tx: Database, rows: NewFunding[]): Promise<void> {
  if (rows.length > 0) await tx.insert(fundings).values(rows)
}

export const fundingsByIds = (db: Database, ids: string[]): Promise<Funding[]> =>
  fundingsWhere(db, sql`${fundings.id} = ${anyOf(ids, 'text')}`, ids.length)

export async function markReversed(tx: Database, rows: { id: string; reversal: number }[], at: Date): Promise<void> {
  await tx.execute(sql`
    update gateway.funding set reversal = given.reversal, reversed_at = ${at.toISOString()}, entry_id = null
    from ${unnest('given', rows, { id: ['text', ({ id }) => id], reversal: ['bigint', ({ reversal }) => reversal] })}
    where funding.id = given.id`)
}

/** They wait for an entry again. */
export async function untieFundings(tx: Database, ids: string[]): Promise<void> {
  await tx
    .update(fundings)
    .set({ entryId: null })
    .where(sql`${fundings.id} = ${anyOf(ids, 'text')}`)
}

/** What was owed at `time` by each customer whose deposit has been reversed since, and who had spent it by then. */
export async function debtsAt(db: Database, time: Date): Promise<Money[]> {
  const reversed = await db
    .selectDistinct({ account: fundings.account })
    .from(fundings)
    .where(gt(fundings.reversedAt, time))
  const balances = await trialBalance(db, time, { among: reversed.map(({ account }) => account) })
  return balances.map(({ balance }) => balance).filter(({ amount }) => amount > 0n)
}
