import { desc, eq, ilike, or, sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import { railNames, railRules } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Account } from './accounts.ts'
import { accounts } from './accounts.ts'
import type { TransferRecord } from './transfers/read.ts'
import { recordsBySequence } from './transfers/read.ts'

/** Every spelling in which a rail may have stored this phone number, IBAN or account number. */
function accountSpellings(text: string): string[] {
  const words = text.split(/[\s,/]+/)
  const [code, number] = [words.slice(0, -1).join(''), words.at(-1)]
  const read = railNames.flatMap((rail) => {
    const { recipientFields, checkAccount } = railRules[rail]
    const values = recipientFields.length === 1 ? [text] : [code, number]
    const check = checkAccount(Object.fromEntries(recipientFields.map(({ name }, index) => [name, values[index]])))
    return check.ok ? (Object.values(check.account).at(-1) ?? []) : []
  })
  return [...new Set([text.replace(/[\s.-]/g, ''), ...read])]
}

const containing = (text: string): string => `%${text.replace(/[\\%_]/g, '\\$&')}%`

/**
 * Newest first: those whose reference or recipient's name holds the text, or whose account, external id or receipt is it.
 * It scans, because an index on each of these would slow every transfer down.
 */
export async function searchTransfers(
  db: Database,
  text: string,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<TransferRecord[]> {
  const rows = await db.execute<{ sequence: string }>(sql`
    (
      select sequence from gateway.transfer
      where sequence < ${before} and (
        reference ilike ${containing(text)} or external_id = ${text} or recipient ->> 'name' ilike ${containing(text)}
        or coalesce(
          recipient -> 'account' ->> 'phone', recipient -> 'account' ->> 'iban', recipient -> 'account' ->> 'account_number'
        ) = ${anyOf(accountSpellings(text), 'text')}
      )
      order by sequence desc limit ${limit}
    ) union (
      select sequence from gateway.progress
      where sequence < ${before} and receipt in (${text}, ${text.toUpperCase()}, ${text.toLowerCase()})
    )
    order by sequence desc limit ${limit}`)
  const sequences = rows.map((row) => Number(row.sequence))
  return (await recordsBySequence(db, sequences)).reverse()
}

/** Newest first: those whose name holds the text, or whose external id is it. */
export const searchAccounts = (db: Database, text: string, limit: number): Promise<Account[]> =>
  db
    .select()
    .from(accounts)
    .where(or(ilike(accounts.name, containing(text)), eq(accounts.externalId, text)))
    .orderBy(desc(accounts.number))
    .limit(limit)
