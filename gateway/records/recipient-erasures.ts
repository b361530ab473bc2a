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
  /** A case about it is open. */
  isOpen: boolean
}

/** They stay as they are until `tx` ends. */
export async function lockErasableRecipients(tx: Database, which: SQL): Promise<ErasableRecipient[]> {
  const ids = await tx.execute<{ id: string }>(
    sql`select id from gateway.recipient r where ${which} order by number for update`,
  )
  const rows = await tx.execute<ErasableRecipient & Record<string, unknown>>(sql`
    select id, recipient,
      exists (select from gateway."case" where subject = 'rcp_' || replace(r.id::text, '-', '') and status = 'open') as "isOpen"
    from gateway.recipient r where id = ${anyOf(
      ids.map(({ id }) => id),
      'uuid',
    )}`)
  return rows.map((row) => ({ ...row, id: idFromUuid('rcp', row.id) }))
}

/** Takes the recipient out of these reviews, with all free text about them, and lifts their flags. */
const reviewsErased = (which: SQL): SQL => sql`
  with reviews as (
    select id, subject, evidence #>> '{recipient,number}' as number from gateway."case" where kind = 'recipient_review' and ${which}
  ), cases as (
    update gateway."case" set ${caseRedacted} where id in (select id from reviews)
  ), flags as (
    delete from gateway.flag where (raised_by, number) in (select subject, number from reviews)
  ), clearances as (
    delete from gateway.clearance where case_id in (select id from reviews)
  )
  update gateway.audit_log set reason = null, redacted = true
  where reason is not null and subject in (select 'case_' || id from reviews)`

/** Deletes them with their former accounts. */
export async function eraseRecipients(tx: Database, recipients: ErasableRecipient[]): Promise<void> {
  if (recipients.length === 0) return
  const ids = recipients.map(({ id }) => id)
  await tx.execute(sql`delete from gateway.recipient where id = ${anyOf(ids.map(idDigits), 'uuid')}`)
  await tx.execute(reviewsErased(sql`subject = ${anyOf(ids, 'text')}`))
}

const isReviewOf = (accounts: RecipientAccount[]): SQL =>
  sql`evidence #> '{recipient,account}' in (${asRows(accounts)})`

/** A saved recipient that is under review for one of these accounts, which it may no longer have. */
export async function recipientUnderReviewAt(db: Database, accounts: RecipientAccount[]): Promise<string | undefined> {
  const [row] = await db.execute<{ subject: string }>(sql`
    select subject from gateway."case" where kind = 'recipient_review' and status = 'open' and ${isReviewOf(accounts)} limit 1`)
  return row?.subject
}

/** Takes these accounts out of the history of the recipients that now have another, and gives how often. */
export async function eraseFormerAccounts(tx: Database, accounts: RecipientAccount[]): Promise<number> {
  await tx.execute(reviewsErased(isReviewOf(accounts)))
  const rows = await tx.execute(sql`
    update gateway.recipient_change set former = null where former -> 'account' in (${asRows(accounts)}) returning id`)
  return rows.length
}
