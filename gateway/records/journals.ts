import { sql } from 'drizzle-orm'
import type { Hash } from 'viem'
import type { AccountId, Currency, StatementLine, StatementPage } from '../../ledger/index.ts'
import { anyOf, type Journal, journalsAfter, journalsOf, statement } from '../../ledger/index.ts'
import type { Span } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import type { JournalRange } from './books/day-totals.ts'
import { funding, overpayment, receivable, unmatchedSettlements } from './chart.ts'
import { settlementsOf } from './settlements.ts'
import type { TransferRecord } from './transfers/read.ts'
import { transfers } from './transfers/schema.ts'
import { idsOfSequences } from './transfers/store.ts'

/** A transfer's own journals and the gas of its transactions, in posting order. */
export async function journalsOfTransfer(db: Database, { sequence, progress }: TransferRecord): Promise<Journal[]> {
  const settlements = await settlementsOf(db, progress)
  return journalsOf(db, { subject: sequence, ids: settlements.flatMap((settlement) => settlement.feeJournal ?? []) })
}

export interface ExportedJournal extends Journal {
  transfer?: { id: string; recipientName: string; reference: string | null }
}

export type JournalPages = AsyncIterable<ExportedJournal[]>

const rowsPerPage = 250

/**
 * The journals of a span. Each page is its own query, so a slow reader holds no connection. It stops at the last id
 * that existed at the start, so that an export ends on a busy ledger, and never has a journal without an earlier one
 * that it depends on.
 */
export async function* journalPages(db: Database, { from, until }: Span, ranges: JournalRange[]): JournalPages {
  const isInSpan = ({ postedAt }: Journal): boolean => !(from && postedAt < from) && !(until && postedAt >= until)
  for (const { first, last } of ranges) {
    for (let afterId = first - 1; afterId < last; ) {
      const page = await journalsAfter(db, afterId, rowsPerPage)
      afterId = page.at(-1)?.id ?? last
      yield await withTransfers(
        db,
        page.filter((journal) => journal.id <= last && isInSpan(journal)),
      )
    }
  }
}

export type StatementRow = StatementLine & { transferId: string | null }

/** A page of an account's statement, each line with the transfer that it is of. */
export async function readStatementLines(
  db: Database,
  account: AccountId,
  page: StatementPage,
): Promise<StatementRow[]> {
  const lines = await statement(db, account, page)
  const ids = await idsOfSequences(
    db,
    lines.flatMap((line) => line.subject ?? []),
  )
  return lines.map((line) => ({ ...line, transferId: ids.get(line.subject ?? -1) ?? null }))
}

export async function houseAccountNames(db: Database): Promise<string[]> {
  const rows = await db.execute<{ name: string }>(
    sql`select distinct name from ledger.account where kind <> 'customer' order by name`,
  )
  return rows.map(({ name }) => name)
}

export async function* accountNamePages(db: Database): AsyncIterable<string[]> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const rows: { name: string }[] = await db.execute<{ name: string }>(sql`
      select distinct name from ledger.account where name > ${after} order by name limit ${rowsPerPage}`)
    after = rows.at(-1)?.name
    yield rows.map((row) => row.name)
  }
}

async function withTransfers(db: Database, journals: Journal[]): Promise<ExportedJournal[]> {
  const { sequence, id, recipient, reference } = transfers
  const subjects = journals.flatMap((journal) => journal.subject ?? [])
  const rows = await db
    .select({ sequence, id, reference, recipientName: sql<string>`${recipient} ->> 'name'` })
    .from(transfers)
    .where(sql`${sequence} = ${anyOf(subjects, 'bigint')}`)
  const bySubject = new Map<number | null, ExportedJournal['transfer']>(rows.map((row) => [row.sequence, row]))
  return journals.map((journal) => ({ ...journal, transfer: bySubject.get(journal.subject) }))
}

/** The journals that booked a transaction which this database did not send. */
export async function journalsNaming(db: Database, partners: string[], hash: Hash): Promise<number[]> {
  const names = [funding, unmatchedSettlements, ...partners.map(receivable), ...partners.map(overpayment)]
  const rows = await db.execute<{ id: string }>(sql`
    select id from ledger.journal
    where starts_with(memo, '0x') and memo = ${hash}
      and accounts && array(select id from ledger.account where name = ${anyOf(names, 'text')})`)
  return rows.map((row) => Number(row.id))
}

/** Those of these transactions whose USDC or ETH has been booked as coming or going. */
export async function bookedMovementHashes(db: Database, hashes: Hash[]): Promise<Set<string>> {
  const rows = await db.execute<{ memo: string }>(sql`
    select memo from ledger.journal
    where starts_with(memo, '0x') and memo = ${anyOf(hashes, 'text')} and kind in ('inflow', 'outflow', 'recovery')`)
  return new Set(rows.map(({ memo }) => memo))
}

export async function findLedgerAccount(
  db: Database,
  name: string,
  currency: Currency,
): Promise<AccountId | undefined> {
  const [account] = await db.execute<{ id: AccountId }>(sql`
    select id from ledger.account where name = ${name} and currency = ${currency}`)
  return account?.id
}
