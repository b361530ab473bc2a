import { sql } from 'drizzle-orm'
import { anyOf } from '../../../ledger/index.ts'
import { railNames, railRules } from '../../../rails/index.ts'
import type { Database } from '../../database/connect.ts'
import { recordsBySequence, type TransferRecord } from '../../transfers/records.ts'

const pagesByShape: [shape: RegExp, path: string][] = [
  // A transfer's id is also what an explorer shows as a `Settled` topic, padded with zeros.
  [/^(?:tr_|0x)?([0-9a-f]{32})(?:0{32})?$/, 'transfers/tr_'],
  [/^(acct_[0-9a-f]{32})$/, 'accounts/'],
  [/^(batch_[0-9a-f]{32})$/, 'transfers?batch='],
  [/^(case_\d{1,15})$/, 'cases/'],
  [/^(?:.*\/tx\/)?(?:0x)?([0-9a-f]{64})$/, 'tx/0x'],
  [/^(?:.*\/address\/)?(?:0x)?([0-9a-f]{40})$/, 'address/0x'],
  [/^(?:block#?|.*\/block\/)(\d{1,15})$/, 'block/'],
]

/** What was pasted, without the controls and invisible marks that come along with it. */
export const tidied = (pasted: string): string =>
  pasted.replace(/[\p{Control}\p{Surrogate}]/gu, ' ').replace(/^[\s\p{Format}]+|[\s\p{Format}]+$/gu, '')

/** The page for text that has the shape of an id, a hash or an address. */
export function pageFor(text: string): string | undefined {
  const compact = text.toLowerCase().replace(/[\s"'`,]/g, '')
  for (const [shape, path] of pagesByShape) {
    const [, id] = shape.exec(compact) ?? []
    if (id) return `/console/${path}${id}`
  }
  return undefined
}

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

export const containing = (text: string): string => `%${text.replace(/[\\%_]/g, '\\$&')}%`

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
