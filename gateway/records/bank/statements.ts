import { and, desc, eq, isNull, lt, sql } from 'drizzle-orm'
import { bigint, boolean, date, integer, numeric, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../../platform/database.ts'
import { idColumn, isId } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { gateway } from '../schema.ts'

/** How far an account's statements reach. Its `opening` and all its entries add up to its `closing`. */
export const bankAccounts = gateway.table(
  'bank_account',
  {
    bankAccount: text('bank_account').notNull(),
    currency: text().$type<SendCurrency>().notNull(),
    firstDay: date('first_day').notNull(),
    lastDay: date('last_day').notNull(),
    opening: numeric({ mode: 'bigint' }).notNull(),
    closing: numeric({ mode: 'bigint' }).notNull(),
    /** The bank's number for the latest statement. */
    sequenceNumber: text('sequence_number'),
    /** The next page of the latest statement, if that has not been imported to its end. */
    nextPage: integer('next_page'),
    /** The sum of the entries that are SEPA payouts or their returns, which the books take from a partner's float. */
    payouts: numeric({ mode: 'bigint' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.bankAccount, table.currency] })],
)

export const bankStatements = gateway.table('bank_statement', {
  number: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
  id: idColumn('stmt')().notNull().unique(),
  /** The bank's own id for it. */
  reference: text().notNull(),
  bankAccount: text('bank_account').notNull(),
  currency: text().$type<SendCurrency>().notNull(),
  firstDay: date('first_day').notNull(),
  lastDay: date('last_day').notNull(),
  opening: numeric({ mode: 'bigint' }),
  closing: numeric({ mode: 'bigint' }).notNull(),
  credits: numeric({ mode: 'bigint' }).notNull(),
  debits: numeric({ mode: 'bigint' }).notNull(),
  entryCount: integer('entry_count').notNull(),
  /** True for a camt.052, the bank's report during a day. */
  isReport: boolean('is_report').notNull().default(false),
  /** The page that its account still awaited once it had been imported, if any. */
  nextPage: integer('next_page'),
  warnings: text().array().notNull(),
  importedAt: timestamp('imported_at', { withTimezone: true }).notNull(),
  /** When its import was taken back, which deleted its entries. */
  withdrawnAt: timestamp('withdrawn_at', { withTimezone: true }),
})

export type Coverage = typeof bankAccounts.$inferSelect
export type Statement = typeof bankStatements.$inferInsert

/** Take this lock before crediting money from the bank or matching it with an entry, and before locking any account. */
export async function lockBank(tx: Database): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('causeway bank'))`)
}

export const listCoverage = (db: Database): Promise<Coverage[]> =>
  db.select().from(bankAccounts).orderBy(bankAccounts.currency, bankAccounts.bankAccount)

export async function saveCoverage(tx: Database, coverage: Coverage): Promise<void> {
  const target = [bankAccounts.bankAccount, bankAccounts.currency]
  await tx.insert(bankAccounts).values(coverage).onConflictDoUpdate({ target, set: coverage })
}

type BankAccount = Pick<Coverage, 'bankAccount' | 'currency'>

export async function deleteCoverage(tx: Database, { bankAccount, currency }: BankAccount): Promise<void> {
  await tx
    .delete(bankAccounts)
    .where(and(eq(bankAccounts.bankAccount, bankAccount), eq(bankAccounts.currency, currency)))
}

export const findCoverage = async (
  db: Database,
  { bankAccount, currency }: BankAccount,
): Promise<Coverage | undefined> =>
  (await listCoverage(db)).find((each) => each.bankAccount === bankAccount && each.currency === currency)

export const findStatement = async (db: Database, id: string): Promise<Statement | undefined> =>
  isId('stmt', id) ? (await db.select().from(bankStatements).where(eq(bankStatements.id, id)))[0] : undefined

/** Replaces a statement with the same id, which can only be one that was withdrawn. */
export async function insertStatement(tx: Database, statement: Statement): Promise<void> {
  await tx.delete(bankStatements).where(eq(bankStatements.id, statement.id))
  await tx.insert(bankStatements).values(statement)
}

export async function markWithdrawn(tx: Database, id: string, withdrawnAt: Date): Promise<void> {
  await tx.update(bankStatements).set({ withdrawnAt }).where(eq(bankStatements.id, id))
}

const stands = isNull(bankStatements.withdrawnAt)

/** In the order of their import. */
export const statementsOf = (db: Database, { bankAccount, currency }: BankAccount): Promise<Statement[]> =>
  db
    .select()
    .from(bankStatements)
    .where(and(stands, eq(bankStatements.bankAccount, bankAccount), eq(bankStatements.currency, currency)))
    .orderBy(bankStatements.number)

export const listStatements = (
  db: Database,
  { before, limit }: { before?: number; limit: number },
): Promise<(Statement & { number: number })[]> =>
  db
    .select()
    .from(bankStatements)
    .where(and(stands, before === undefined ? undefined : lt(bankStatements.number, before)))
    .orderBy(desc(bankStatements.number))
    .limit(limit)

export const lastDayOf = (spans: { lastDay: string }[]): string =>
  spans
    .map(({ lastDay }) => lastDay)
    .sort()
    .at(-1) ?? ''
