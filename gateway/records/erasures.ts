import { eq, type SQL, sql } from 'drizzle-orm'
import { bigint, boolean, integer } from 'drizzle-orm/pg-core'
import { anyOf } from '../../ledger/index.ts'
import type { RecipientAccount } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idDigits, idFromUuid } from '../platform/ids.ts'
import { accounts } from './accounts.ts'
import { gateway } from './schema.ts'
import type { Recipient } from './transfers/transfer.ts'
import { endpoints } from './webhooks.ts'

/** One row: how far erasure by age has got. */
export const retention = gateway.table('retention', {
  only: boolean().primaryKey().default(true),
  /** Transfers up to this sequence are erased, but for those in `skipped`, which were open. */
  through: bigint({ mode: 'number' }).notNull(),
  skipped: bigint({ mode: 'number' }).array().notNull(),
  /** The last account that was checked. Each run goes on from there. */
  account: integer().notNull().default(0),
})

export const erased = '[erased]'

/** This and `sentFrom` choose transfers, as a condition on `gateway.transfer t`. */
export const paidTo = (accounts: RecipientAccount[]): SQL =>
  sql`t.recipient -> 'account' in (select jsonb_array_elements(${JSON.stringify(accounts)}::jsonb))`

export const sentFrom = (account: number): SQL => sql`t.account = ${account}`

export interface Erasable {
  sequence: number
  id: string
  createdAt: Date
  /** It has not ended, or a case about it is open. */
  isOpen: boolean
  recipient: Recipient
}

/** Those that still hold personal data, oldest first. Finding a recipient scans: an index would slow every transfer. */
export async function findErasable(db: Database, which: SQL, limit: number | null = null): Promise<Erasable[]> {
  const rows = await db.execute<{ sequence: string; id: string; at: string; open: boolean; recipient: Recipient }>(sql`
    select sequence, t.id, to_json(t.created_at) as at, t.recipient,
      p.status not in ('completed', 'rejected', 'compensated', 'returned')
        or exists (select from gateway."case" where transfer_id = t.id and status = 'open') as open
    from gateway.transfer t join gateway.progress p using (sequence)
    where ${which} and not t.recipient ? 'erased' order by sequence limit ${limit}`)
  return rows.map(({ sequence, id, at, open, recipient }) => ({
    sequence: Number(sequence),
    id: idFromUuid('tr', id),
    createdAt: new Date(at),
    isOpen: open,
    recipient,
  }))
}

export const caseRedacted = sql`
  evidence = (evidence - array['recipient', 'sender', 'clears', 'error'])
    || case when evidence ? 'matches' then '{"matches": []}'::jsonb else '{}' end,
  decisions = (
    select coalesce(jsonb_agg(each || jsonb_build_object('reason', ${erased}::text)), '[]')
    from jsonb_array_elements(decisions) each)`

const entryRedacted = sql`counterparty = ${erased}, remittance = ''`

/** Erasures run one at a time, because two could lock the same drafts in different orders and deadlock. */
export async function lockErasures(tx: Database): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('causeway erasure'))`)
}

/** Takes out the recipient, and all free text about these transfers, since any of it may name someone. */
export async function eraseTransfers(tx: Database, transfers: Erasable[]): Promise<void> {
  if (transfers.length === 0) return
  const sequences = anyOf(
    transfers.map(({ sequence }) => sequence),
    'bigint',
  )
  await tx.execute(sql`
    with wiped as (
      update gateway.transfer set reference = null, external_id = null, metadata = null, purpose = null, source_of_funds = null,
        recipient = jsonb_build_object(
          'name', ${erased}::text, 'account', '{}'::jsonb, 'country', recipient -> 'country', 'erased', true)
      where sequence = ${sequences} returning id, batch_id
    ), cases as (
      update gateway."case" set ${caseRedacted}
      where transfer_id in (select id from wiped) returning id
    ), at_bank as (
      update gateway.bank_entry set ${entryRedacted}
      where kind = 'payout' and subject in (select 'tr_' || replace(id::text, '-', '') from wiped)
    ), flags as (
      delete from gateway.flag where raised_by in (select 'tr_' || replace(id::text, '-', '') from wiped)
    ), drafts as (
      update gateway.batch_draft set name = null, digest = null where batch_id in (select batch_id from wiped) returning id
    ), clearances as (
      delete from gateway.clearance where case_id in (select id from cases)
    )
    update gateway.audit_log set reason = null, redacted = true
    where reason is not null and subject in (
      select 'tr_' || replace(id::text, '-', '') from wiped
      union select 'batch_' || replace(batch_id::text, '-', '') from wiped
      union select 'draft_' || replace(id::text, '-', '') from drafts
      union select 'case_' || id from cases)`)
  await tx.execute(
    sql`update gateway.screening set matches = null where sequence = ${sequences} and matches is not null`,
  )
}

const personalFields = ['name', 'birth_date', 'birthDate', 'external_id', 'externalId', 'metadata']

/** Takes out who a sender was. The keys that were bound to the account are likely named for them, and are revoked. */
export async function eraseSender(tx: Database, id: string, now: Date): Promise<void> {
  await tx
    .update(accounts)
    .set({ name: erased, birthDate: null, details: {}, externalId: null, metadata: null, erasedAt: now })
    .where(eq(accounts.id, id))
  await tx.update(endpoints).set({ description: null }).where(eq(endpoints.accountId, id))
  const paths = personalFields.flatMap((field) => [field, `before,${field}`, `after,${field}`])
  await tx.execute(sql`
    with details as (
      delete from gateway.former_details where account = (select number from gateway.account where id = ${idDigits(id)})
    ), keys as (
      update gateway.api_key set name = ${erased}, revoked_at = coalesce(revoked_at, ${now.toISOString()})
      where account_id = ${idDigits(id)} returning id
    ), cases as (
      update gateway."case" set ${caseRedacted}
      where subject = ${id} returning id
    ), clearances as (
      delete from gateway.clearance where case_id in (select id from cases)
    ), at_bank as (
      update gateway.bank_entry set ${entryRedacted} where account_id = ${idDigits(id)}
    ), entries as (
      select id from gateway.audit_log where subject = any(array(
        select ${id}::text union select 'key_' || replace(id::text, '-', '') from keys union select 'case_' || id from cases))
      union select id from gateway.audit_log where key_id = any(array(select id from keys))
    )
    update gateway.audit_log set redacted = true, reason = null,
      actor = case when key_id in (select id from keys) then ${erased} else actor end,
      detail = detail ${sql.raw(paths.map((path) => `#- '{${path}}'`).join(' '))}
    where id in (select id from entries)`)
}

/** Nobody else erases by age until `tx` ends. */
export const lockRetention = async (tx: Database): Promise<typeof retention.$inferSelect> =>
  (await tx.select().from(retention).for('update'))[0] as typeof retention.$inferSelect

export async function moveRetention(tx: Database, change: Partial<typeof retention.$inferSelect>): Promise<void> {
  await tx.update(retention).set(change)
}

export const numberedAfter = (sequence: number): SQL => sql`sequence > ${sequence}`

export const numbered = (sequences: number[]): SQL => sql`sequence = ${anyOf(sequences, 'bigint')}`

/** The next accounts after the number `after`. One is idle if it was opened, and last sent, before `since`. */
export async function accountsToCheck(
  db: Database,
  after: number,
  since: Date,
  limit: number,
): Promise<{ number: number; id: string; isIdle: boolean }[]> {
  const rows = await db.execute<{ number: number; id: string; idle: boolean }>(sql`
    select number, id, erased_at is null and ${since.toISOString()} > coalesce((
      select created_at from gateway.transfer where account = any(array[number]) order by account desc, sequence desc limit 1
    ), created_at) as idle
    from gateway.account where number > ${after} order by number limit ${limit}`)
  return rows.map(({ number, id, idle }) => ({ number, id: idFromUuid('acct', id), isIdle: idle }))
}
