import { hash } from 'node:crypto'
import { sql } from 'drizzle-orm'
import { bigint, index, primaryKey, text } from 'drizzle-orm/pg-core'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { Account } from './accounts.ts'
import { gateway } from './schema.ts'
import type { Recipient } from './transfers/transfer.ts'

/** An operator has found that this party is not this entry. */
export const clearances = gateway.table(
  'clearance',
  {
    party: text().notNull(),
    entryId: text('entry_id').notNull(),
    caseId: bigint('case_id', { mode: 'number' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.party, table.entryId] }), index().on(table.caseId)],
)

/** An operator's finding that one party is not one entry of the list. */
export interface Clearance {
  party: string
  entryId: string
}

const keyOf = (name: string, birthDate: string | null | undefined, account: unknown): string =>
  hash('sha256', JSON.stringify([name.normalize('NFKC').toLowerCase().trim().split(/\s+/), birthDate ?? null, account]))

/** A recipient is the same one only with the same name, birth date and account. */
export const recipientKey = ({ name, birthDate, account }: Recipient): string =>
  keyOf(name, birthDate, Object.entries(account).sort())

export const senderKey = ({ name, birthDate, id }: Pick<Account, 'name' | 'birthDate' | 'id'>): string =>
  keyOf(name, birthDate, id)

export async function readClearances(db: Database, parties: string[]): Promise<(clearance: Clearance) => boolean> {
  const rows =
    parties.length === 0
      ? []
      : await db
          .select()
          .from(clearances)
          .where(sql`${clearances.party} = ${anyOf(parties, 'text')}`)
  const cleared = new Set(rows.map(({ party, entryId }) => `${party} ${entryId}`))
  return ({ party, entryId }) => cleared.has(`${party} ${entryId}`)
}

export async function recordClearances(tx: Database, cleared: Clearance[], caseId: number): Promise<void> {
  if (cleared.length === 0) return
  await tx
    .insert(clearances)
    .values(cleared.map((clearance) => ({ ...clearance, caseId })))
    .onConflictDoNothing()
}
