import { type SQL, sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import type { RecipientAccount } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idDigits, idFromUuid } from '../platform/ids.ts'
import { caseRedacted } from './erasures.ts'
import type { Recipient } from './transfers/transfer.ts'

const asRows = (accounts: RecipientAccount[]): SQL =>
  sql`select jsonb_array_elements(${JSON.stringify(accounts)}::jsonb)`

/** These three choose saved recipients, as a condition on `gateway.recipient r`. */
export const savedAt = (accounts: RecipientAccount[]): SQL => sql`r.recipient -> 'account' in (${asRows(accounts)})`
export const savedBy = (account: number): SQL => sql`r.account = ${account}`
export const deletedBefore = (time: Date): SQL => sql`r.deleted_at < ${time.toISOString()}`

export interface ErasableRecipient {
  id: string
  recipient: Recipient
  externalId: string | null
  /** A case about it is open. */
  isOpen: boolean
}

/** They stay as they are until `tx` ends. */
export async function lockErasableRecipients(tx: Database, which: SQL): Promise<ErasableRecipient[]> {
  const ids = await tx.execute<{ id: string }>(
    sql`select id from gateway.recipient r where ${which} order by number for update`,
  )
  const rows = await tx.execute<ErasableRecipient & Record<string, unknown>>(sql`
    select id, recipient, external_id as "externalId",
      exists (select from gateway."case" where subject = 'rcp_' || replace(r.id::text, '-', '') and status = 'open') as "isOpen"
    from gateway.recipient r where id = ${anyOf(
      ids.map(({ id }) => id),
      'uuid',
    )}`)
  return rows.map((row) => ({ ...row, id: idFromUuid('rcp', row.id) }))
}

/** Deletes them with their former accounts, and all free text about them. */
export async function eraseRecipients(tx: Database, recipients: ErasableRecipient[]): Promise<void> {
  if (recipients.length === 0) return
  const ids = recipients.map(({ id }) => id)
  await tx.execute(sql`
    with wiped as (
      delete from gateway.recipient where id = ${anyOf(ids.map(idDigits), 'uuid')}
    ), cases as (
      update gateway."case" set ${caseRedacted} where subject = ${anyOf(ids, 'text')} returning id
    ), clearances as (
      delete from gateway.clearance where case_id in (select id from cases)
    )
    update gateway.audit_log set reason = null, redacted = true
    where reason is not null and subject in (select 'case_' || id from cases)`)
}

/** Takes these accounts out of the history of the recipients that now have another. */
export async function eraseFormerAccounts(tx: Database, accounts: RecipientAccount[]): Promise<number> {
  const rows = await tx.execute(sql`
    update gateway.recipient_change set former = null where former -> 'account' in (${asRows(accounts)}) returning id`)
  return rows.length
}
