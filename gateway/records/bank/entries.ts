import { and, between, count, desc, eq, gt, gte, inArray, isNull, lt, or, type SQL, sql } from 'drizzle-orm'
import { type AnyPgColumn, bigint, boolean, date, index, text, uniqueIndex } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { inPages } from '../../platform/groups.ts'
import { idColumn, idDigits, idFromUuid, isId } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { gateway } from '../schema.ts'
import { bankStatements, type Statement } from './statements.ts'

export const entryStatuses = ['matched', 'proposed', 'unmatched'] as const
export const entryKinds = [
  'deposit',
  'withdrawal',
  'purchase',
  'sale',
  'sweep',
  'adjustment',
  'payout',
  'charge',
  'unidentified',
  'refund',
] as const
export type EntryStatus = (typeof entryStatuses)[number]
export type EntryKind = (typeof entryKinds)[number]

/** `comparable` of `loose-text.ts`, in SQL, so that an index can hold it. */
export const referenceKey = (reference: AnyPgColumn | SQL | string): SQL =>
  sql`upper(regexp_replace(${reference}, '\\s', '', 'g'))`

/** One payment on a statement. A collective entry whose parts add up is a row for each part. */
export const bankEntries = gateway.table(
  'bank_entry',
  {
    number: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    /** Derived from what the bank says of the entry, so that it has the same id on every statement that lists it. */
    id: idColumn('entry')().notNull().unique(),
    statementId: idColumn('stmt')('statement_id').notNull(),
    currency: text().$type<SendCurrency>().notNull(),
    /** Above zero for money that came in. */
    amount: bigint({ mode: 'bigint' }).notNull(),
    bookedOn: date('booked_on').notNull(),
    bankReference: text('bank_reference'),
    endToEndId: text('end_to_end_id'),
    counterparty: text(),
    remittance: text().notNull(),
    /** The account that its deposit reference names, or whose deposit or withdrawal it is. */
    accountId: idColumn('acct')('account_id'),
    status: text().$type<EntryStatus>().notNull(),
    kind: text().$type<EntryKind>(),
    /** The id of the deposit, trade, transfer or other thing that it is matched with. */
    subject: text(),
    journal: bigint({ mode: 'number' }),
    /** Matched by its amount alone, so an entry with a reference may take its place. */
    isGuess: boolean('is_guess').notNull().default(false),
    /**
     * A person has said that the entry does not belong to this journal. The two are never matched automatically again,
     * and the entry is no longer matched by its amount alone.
     */
    notJournal: bigint('not_journal', { mode: 'number' }),
  },
  (table) => [
    uniqueIndex().on(table.journal, table.currency).where(sql`${table.journal} is not null`),
    index().on(table.status, table.number),
    index().on(table.currency, table.amount).where(sql`${table.status} <> 'matched'`),
    index().on(table.kind, table.number),
    index('bank_entry_no_deposit')
      .on(table.currency, table.amount)
      .where(sql`${table.kind} in ('refund', 'charge') and ${table.amount} > 0`),
    index('bank_entry_guessed').on(table.number).where(sql`${table.isGuess}`),
    index().on(table.statementId),
    index('bank_entry_by_reference').on(referenceKey(table.bankReference)).where(sql`${table.accountId} is not null`),
    index('bank_entry_by_end_to_end_id').on(referenceKey(table.endToEndId)).where(sql`${table.accountId} is not null`),
    // An erasure finds a person's entries by these two indexes.
    index().on(table.accountId).where(sql`${table.accountId} is not null`),
    index().on(table.subject).where(sql`${table.kind} = 'payout'`),
  ],
)

export type BankEntry = typeof bankEntries.$inferSelect
export type NewBankEntry = Omit<BankEntry, 'number' | 'journal' | 'isGuess' | 'notJournal'>
/** What an entry is matched with, if anything. */
export type MatchState = Pick<BankEntry, 'number' | 'status' | 'kind' | 'subject' | 'journal' | 'accountId' | 'isGuess'>

const rowsPerStatement = 500

async function inSlices<Row>(rows: Row[], act: (slice: Row[]) => Promise<unknown>): Promise<void> {
  for (const slice of inPages(rows, rowsPerStatement)) await act(slice)
}

export const insertEntries = (tx: Database, entries: NewBankEntry[]): Promise<void> =>
  inSlices(entries, (slice) =>
    tx.execute(sql`
      insert into gateway.bank_entry (id, statement_id, currency, amount, booked_on, bank_reference, end_to_end_id,
        counterparty, remittance, account_id, status, kind, subject)
      select id, statement_id, currency, amount, booked_on::date, bank_reference, end_to_end_id,
        counterparty, remittance, account_id, status, kind, subject
      from ${unnest('entry', slice, {
        id: ['uuid', (row) => idDigits(row.id)],
        statement_id: ['uuid', (row) => idDigits(row.statementId)],
        currency: ['text', (row) => row.currency],
        amount: ['bigint', (row) => row.amount],
        booked_on: ['text', (row) => row.bookedOn],
        bank_reference: ['text', (row) => row.bankReference],
        end_to_end_id: ['text', (row) => row.endToEndId],
        counterparty: ['text', (row) => row.counterparty],
        remittance: ['text', (row) => row.remittance],
        account_id: ['uuid', (row) => row.accountId && idDigits(row.accountId)],
        status: ['text', (row) => row.status],
        kind: ['text', (row) => row.kind],
        subject: ['text', (row) => row.subject],
      })}`),
  )

/** Also marks the deposits and withdrawals among them as seen, which gives them the bank's reference. */
export const saveMatchStates = (tx: Database, states: MatchState[]): Promise<void> =>
  inSlices(states, (slice) =>
    tx.execute(sql`
      with saved as (
        update gateway.bank_entry entry set status = state.status, kind = state.kind, subject = state.subject,
          journal = state.journal, account_id = state.account_id, is_guess = state.is_guess
        from ${unnest('state', slice, {
          number: ['bigint', (row) => row.number],
          status: ['text', (row) => row.status],
          kind: ['text', (row) => row.kind],
          subject: ['text', (row) => row.subject],
          journal: ['bigint', (row) => row.journal],
          account_id: ['uuid', (row) => row.accountId && idDigits(row.accountId)],
          is_guess: ['boolean', (row) => row.isGuess],
        })}
        where entry.number = state.number returning entry.id, entry.subject
      )
      update gateway.funding set entry_id = saved.id from saved where funding.id = saved.subject`),
  )

export async function knownEntryIds(db: Database, ids: string[]): Promise<Set<string>> {
  const known = new Set<string>()
  await inSlices(ids, async (slice) => {
    const which = sql`${bankEntries.id} = ${anyOf(slice.map(idDigits), 'uuid')}`
    for (const { id } of await db.select({ id: bankEntries.id }).from(bankEntries).where(which)) known.add(id)
  })
  return known
}

/**
 * The stored entries that a statement may list again under other ids: those from a camt.052 if it is a camt.053, and
 * the reverse. If it begins at its first page, also those without a reference that came from its own pages, imported
 * one by one.
 */
export const entriesUnderOtherIds = (
  db: Database,
  { bankAccount, currency, firstDay, lastDay, isReport, reference }: Omit<Statement, 'importedAt'>,
  firstPage: number,
): Promise<Pick<BankEntry, 'id' | 'bookedOn' | 'amount'>[]> =>
  db
    .select({ id: bankEntries.id, bookedOn: bankEntries.bookedOn, amount: bankEntries.amount })
    .from(bankEntries)
    .innerJoin(bankStatements, eq(bankStatements.id, bankEntries.statementId))
    .where(
      and(
        eq(bankStatements.bankAccount, bankAccount),
        eq(bankStatements.currency, currency),
        or(
          eq(bankStatements.isReport, !isReport),
          firstPage === 1 ? and(eq(bankStatements.reference, reference), isNull(bankEntries.bankReference)) : undefined,
        ),
        gte(bankStatements.lastDay, firstDay),
        between(bankEntries.bookedOn, firstDay, lastDay),
      ),
    )

export const findEntry = async (db: Database, id: string): Promise<BankEntry | undefined> =>
  isId('entry', id) ? (await db.select().from(bankEntries).where(eq(bankEntries.id, id)))[0] : undefined

export async function changeEntry(tx: Database, { id }: BankEntry, change: Partial<BankEntry>): Promise<void> {
  await tx.update(bankEntries).set(change).where(eq(bankEntries.id, id))
}

export const entryOfJournal = async (db: Database, journal: number): Promise<BankEntry | undefined> =>
  (await db.select().from(bankEntries).where(eq(bankEntries.journal, journal)))[0]

export const entriesOfStatements = (db: Database, statements: { id: string }[]): Promise<BankEntry[]> =>
  db
    .select()
    .from(bankEntries)
    .where(
      inArray(
        bankEntries.statementId,
        statements.map(({ id }) => id),
      ),
    )

export const sumOf = (entries: { amount: bigint }[]): bigint => entries.reduce((sum, { amount }) => sum + amount, 0n)

export async function deleteEntries(tx: Database, statementId: string): Promise<void> {
  await tx.delete(bankEntries).where(eq(bankEntries.statementId, statementId))
}

export const listEntries = (
  db: Database,
  { status, kind, isGuess }: { status?: EntryStatus; kind?: EntryKind; isGuess?: boolean },
  { before, limit }: { before?: number; limit: number },
): Promise<BankEntry[]> =>
  db
    .select()
    .from(bankEntries)
    .where(
      and(
        status && eq(bankEntries.status, status),
        kind && eq(bankEntries.kind, kind),
        isGuess === undefined ? undefined : isGuess ? sql`${bankEntries.isGuess}` : sql`not ${bankEntries.isGuess}`,
        before === undefined ? undefined : lt(bankEntries.number, before),
      ),
    )
    .orderBy(desc(bankEntries.number))
    .limit(limit)

/** Narrows work to the entries and postings of one amount, which are the only ones that can match each other. */
export interface Sum {
  currency: SendCurrency
  amount: bigint
}

const isOpen = sql`${bankEntries.status} <> 'matched'`
const isOf = (sum: Sum | undefined): SQL | undefined =>
  sum && and(eq(bankEntries.currency, sum.currency), eq(bankEntries.amount, sum.amount))

/** Oldest first, a slice at a time. */
export async function openEntries(db: Database, sum?: Sum): Promise<BankEntry[]> {
  const entries: BankEntry[] = []
  for (;;) {
    const which = and(isOpen, isOf(sum), gt(bankEntries.number, entries.at(-1)?.number ?? 0))
    const slice = await db.select().from(bankEntries).where(which).orderBy(bankEntries.number).limit(rowsPerStatement)
    entries.push(...slice)
    if (slice.length < rowsPerStatement) return entries
  }
}

export const unidentifiedEntries = (db: Database, sum: Sum): Promise<BankEntry[]> =>
  db
    .select()
    .from(bankEntries)
    .where(and(sql`${bankEntries.kind} = 'unidentified'`, isOf(sum)))
    .orderBy(desc(bankEntries.number))

/** Money that came in and is booked as nobody's deposit: it was sent back to its payer, or is the bank's own credit. */
export const entriesOfNoDeposit = (db: Database, sum: Sum): Promise<BankEntry[]> =>
  db
    .select()
    .from(bankEntries)
    .where(and(sql`${bankEntries.kind} in ('refund', 'charge') and ${bankEntries.amount} > 0`, isOf(sum)))

export const countOpenEntries = (db: Database): Promise<{ bookedOn: string; count: number }[]> =>
  db
    .select({ bookedOn: bankEntries.bookedOn, count: count() })
    .from(bankEntries)
    .where(isOpen)
    .groupBy(bankEntries.bookedOn)

const keyOf = (column: string): SQL => referenceKey(sql.raw(column))

/** Undoes the guesses, which are matches by amount alone, among the entries whose numbers the query `numbers` selects. */
async function release(tx: Database, numbers: SQL): Promise<void> {
  await tx.execute(sql`
    with guess as (select number, subject from gateway.bank_entry where is_guess and number in (${numbers})),
    freed as (update gateway.funding set entry_id = null from guess where funding.id = guess.subject)
    update gateway.bank_entry set status = 'unmatched', kind = null, subject = null, journal = null, account_id = null,
      is_guess = false
    from guess where bank_entry.number = guess.number`)
}

/** Undoes each guess whose deposit an unmatched entry names, by its account or by its reference. */
export const releaseGuesses = (tx: Database): Promise<void> =>
  release(
    tx,
    sql`
      select guess.number from gateway.bank_entry claim
      join gateway.bank_entry guess on guess.is_guess and guess.currency = claim.currency and guess.amount = claim.amount
      join gateway.funding on funding.id = guess.subject
      where claim.status <> 'matched' and funding.created_at >= claim.booked_on - 14 and (
        claim.account_id = guess.account_id or ${keyOf('funding.bank_reference')}
          in (${keyOf('claim.bank_reference')}, ${keyOf('claim.end_to_end_id')}))`,
  )

/** Undoes each guess whose entry has this sum and this reference. */
export const releaseGuessesOn = (tx: Database, sum: Sum, reference: string): Promise<void> =>
  release(
    tx,
    sql`
      select number from gateway.bank_entry where account_id is not null and ${isOf(sum)}
        and (${keyOf('bank_reference')} = ${referenceKey(reference)} or ${keyOf('end_to_end_id')} = ${referenceKey(reference)})`,
  )

/** The accounts whose ids begin with these 16 hex digits. */
export async function accountsByPrefix(
  db: Database,
  prefixes: string[],
): Promise<{ prefix: string; id: string; currency: string }[]> {
  const found: { prefix: string; id: string; currency: string }[] = []
  await inSlices(prefixes, async (slice) => {
    const rows = await db.execute<(typeof found)[number]>(sql`
      select prefix, id, currency from ${unnest('wanted', slice, { prefix: ['text', (prefix) => prefix] })}
      join gateway.account on id between rpad(prefix, 32, '0')::uuid and rpad(prefix, 32, 'f')::uuid`)
    found.push(...rows.map((row) => ({ ...row, id: idFromUuid('acct', row.id) })))
  })
  return found
}

/** What those of these transfers that pay euros pay out, in cents. */
export async function euroPayouts(db: Database, transferIds: string[]): Promise<Map<string, bigint>> {
  const amounts = new Map<string, bigint>()
  await inSlices(transferIds, async (slice) => {
    const rows = await db.execute<{ id: string; receive: string }>(sql`
      select id, receive from gateway.transfer
      where id = ${anyOf(slice.map(idDigits), 'uuid')} and receive_currency = 'EUR'`)
    for (const { id, receive } of rows) amounts.set(idFromUuid('tr', id), BigInt(receive))
  })
  return amounts
}
