import { and, between, desc, like, or, type SQL, type SQLWrapper, sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import type { RailRegistry } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idFromUuid } from '../platform/ids.ts'
import { type Account, accounts } from './accounts.ts'
import { transferLog } from './history/logs.ts'
import { lastKeyUntil } from './history/time-blocks.ts'
import { loosePattern, wholePattern, wordPatterns } from './loose-text.ts'
import { settlements } from './settlements.ts'
import type { SequenceRange } from './transfers/at-rest.ts'
import { accountNumberSql } from './transfers/rails-used.ts'
import { recordsBySequence, type TransferRecord } from './transfers/read.ts'

/** Every spelling in which a rail may have stored this account's number, typed alone or after its bank's code. */
function accountSpellings({ all }: RailRegistry, text: string): string[] {
  const words = text.split(/[\s,/]+/)
  const [code, number] = [words.slice(0, -1).join(''), words.at(-1)]
  const read = all.flatMap(({ recipientFields, numberField, checkAccount }) => {
    const alone = recipientFields.map(({ name, example }) => [name, name === numberField ? text : example])
    const afterCode = recipientFields.map(({ name }) => [name, name === numberField ? number : code])
    return (recipientFields.length === 2 ? [alone, afterCode] : [alone]).flatMap((fields) => {
      const check = checkAccount(Object.fromEntries(fields))
      return (check.ok && check.account[numberField]) || []
    })
  })
  return [...new Set([text.replace(/[\s.-]/g, ''), ...read])]
}

const holdsWords = (name: SQLWrapper, text: string): SQL =>
  sql`(${name}) ~ all(${sql.param(wordPatterns(text))}::text[])`

/** An index on words, phones and receipts would slow every transfer down, so a search reads this many and stops. */
export const transfersSearchedMax = 100_000

/** The transfers that one search reads. */
export interface Stretch extends SequenceRange {
  /** When its first transfer was made, if there are older ones. */
  stopsAt: Date | undefined
}

/** The stretch that ends with the newest transfer before the sequence `before` and the time `until`. */
export async function stretchBefore(
  db: Database,
  { before = Number.MAX_SAFE_INTEGER, until }: { before?: number; until?: Date },
  size = transfersSearchedMax,
): Promise<Stretch> {
  const isEarly = until
    ? sql`sequence <= ${lastKeyUntil(transferLog, until)} and created_at < ${until.toISOString()}`
    : sql`true`
  const [row] = await db.execute<{ last: string; stops_at: string | null }>(sql`
    select last, (
      select to_json(created_at) from gateway.transfer
      where sequence > last - ${size} and (select min(sequence) from gateway.transfer) <= last - ${size}
      order by sequence limit 1
    ) as stops_at
    from (select sequence as last from gateway.transfer where sequence < ${before} and ${isEarly} order by 1 desc limit 1) newest`)
  const last = Number(row?.last ?? -1)
  return { first: last - size + 1, last, stopsAt: row?.stops_at ? new Date(row.stops_at) : undefined }
}

/**
 * Newest first: those whose reference holds the text, whose recipient's name holds its words, or whose account,
 * external id or receipt is it.
 */
export async function searchTransfers(
  db: Database,
  rails: RailRegistry,
  text: string,
  { first, last }: SequenceRange,
  limit: number,
): Promise<TransferRecord[]> {
  const receipts = [text, text.replace(/\s/g, '')].flatMap((each) => [each, each.toUpperCase(), each.toLowerCase()])
  const rows = await db.execute<{ sequence: string }>(sql`
    (
      select sequence from gateway.transfer
      where sequence between ${first} and ${last} and (
        reference ~ ${loosePattern(text)} or external_id ~ ${wholePattern(text)} or ${holdsWords(sql`recipient ->> 'name'`, text)}
        or ${accountNumberSql(rails, sql`recipient -> 'account'`)} = ${anyOf(accountSpellings(rails, text), 'text')}
      )
      order by sequence desc limit ${limit}
    ) union (
      select sequence from gateway.progress
      where sequence between ${first} and ${last} and receipt = ${anyOf(receipts, 'text')}
    )
    order by sequence desc limit ${limit}`)
  const sequences = rows.map((row) => Number(row.sequence))
  return (await recordsBySequence(db, sequences)).reverse()
}

/** Newest first: those whose name holds the text's words, or whose external id is it. */
export const searchAccounts = (db: Database, text: string, limit: number): Promise<Account[]> =>
  db
    .select()
    .from(accounts)
    .where(or(holdsWords(accounts.name, text), sql`${accounts.externalId} ~ ${wholePattern(text)}`))
    .orderBy(desc(accounts.number))
    .limit(limit)

const tablesByPrefix = {
  tr: 'transfer',
  acct: 'account',
  batch: 'batch',
  draft: 'batch_draft',
  rcp: 'recipient',
} as const

/** The ids in these tables whose hex digits begin and end so. Each is one range of an index. */
export async function idsLike(db: Database, start: string, end: string): Promise<string[]> {
  const found = Object.entries(tablesByPrefix).map(async ([prefix, table]) => {
    const rows = await db.execute<{ id: string }>(sql`
      select id from gateway.${sql.identifier(table)}
      where id between ${start.padEnd(32, '0')} and ${start.padEnd(32, 'f')} and id::text like ${`%${end}`}`)
    return rows.map(({ id }) => idFromUuid(prefix as keyof typeof tablesByPrefix, id))
  })
  return (await Promise.all(found)).flat()
}

export async function hashesLike(db: Database, start: string, end: string): Promise<string[]> {
  const rows = await db
    .selectDistinct({ hash: settlements.txHash })
    .from(settlements)
    .where(
      and(
        between(settlements.txHash, `0x${start.padEnd(64, '0')}`, `0x${start.padEnd(64, 'f')}`),
        like(settlements.txHash, `%${end}`),
      ),
    )
  return rows.flatMap(({ hash }) => hash ?? [])
}
