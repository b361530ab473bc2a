import { sql } from 'drizzle-orm'
import { anyOf, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits, idFromUuid } from '../../platform/ids.ts'
import type { Metadata } from '../accounts.ts'
import { haltedSql } from '../cases.ts'
import { receiptOf } from './payout.ts'
import { type TransferRow, transferColumns, transferFromRow } from './rows.ts'
import { encodeTimeline, type StepName } from './timeline.ts'
import { dueNow, type Progress, ProgressDetails, type Transfer } from './transfer.ts'

/** What is stored with a transfer that the saga never needs. */
export interface RequestFields {
  fingerprint: string | null
  batchId: string | null
  externalId: string | null
  metadata: Metadata | null
  createdBy: number | null
}

/** In order of sequence, and each once. With `dueBy`, only those that are due by then. */
export async function loadTransfers(db: Database, sequences: number[], dueBy?: number): Promise<Transfer[]> {
  if (sequences.length === 0) return []
  const rows = await db.execute<TransferRow>(sql`
    select ${transferColumns} from gateway.transfer t join gateway.progress p using (sequence)
    where sequence = ${anyOf(sequences, 'bigint')} ${dueBy === undefined ? sql`` : sql`and due_at <= ${dueBy}`}
    order by sequence`)
  return rows.map(transferFromRow)
}

/** Reads transfers and keeps them as they are until `tx` ends. Lock transfers before any account. */
export async function lockTransfers(tx: Database, sequences: number[]): Promise<Transfer[]> {
  if (sequences.length === 0) return []
  // A statement that has waited for a lock sees the new row, but the attempts as they were. So a second one reads.
  await tx.execute(sql`
    select count(*) from (
      select from gateway.progress where sequence = ${anyOf(sequences, 'bigint')} order by sequence for no key update
    ) as locked`)
  return loadTransfers(tx, sequences)
}

/** Those of these ids that name a transfer, each with its sequence and its sender's account. */
export async function findByIds(
  db: Database,
  ids: string[],
): Promise<Map<string, { sequence: number; account: number }>> {
  const rows = await db.execute<{ id: string; sequence: string; account: number }>(sql`
    select id, sequence, account from gateway.transfer where id = ${anyOf(ids.map(idDigits), 'uuid')}`)
  return new Map(
    rows.map(({ id, sequence, account }) => [idFromUuid('tr', id), { sequence: Number(sequence), account }]),
  )
}

export const sequencesOfIds = async (db: Database, ids: string[]): Promise<number[]> =>
  [...(await findByIds(db, ids)).values()].map(({ sequence }) => sequence)

export async function idsOfSequences(db: Database, sequences: number[]): Promise<Map<number, string>> {
  const rows = await db.execute<{ sequence: string; id: string }>(sql`
    select sequence, id from gateway.transfer where sequence = ${anyOf(sequences, 'bigint')}`)
  return new Map(rows.map((row) => [Number(row.sequence), idFromUuid('tr', row.id)]))
}

/** Locks a cohort, and tells the transfers that are as we read them from the stale ones, which it reads again. */
export async function lockUnchanged(
  tx: Database,
  cohort: Transfer[],
): Promise<{ unchanged: Transfer[]; stale: Transfer[]; halted: boolean }> {
  const sequences = cohort.map((transfer) => transfer.sequence).sort((a, b) => a - b)
  const [row] = await tx.execute<{ revisions: number[]; halted: boolean }>(sql`
    select ${haltedSql} as halted, array(
      select revision from gateway.progress where sequence = ${anyOf(sequences, 'bigint')}
      order by sequence for no key update
    ) as revisions`)
  const revisions = new Map(sequences.map((sequence, index) => [sequence, row?.revisions[index]]))
  const isUnchanged = ({ sequence, progress }: Transfer): boolean => revisions.get(sequence) === progress.revision
  const stale = cohort.filter((transfer) => !isUnchanged(transfer)).map((transfer) => transfer.sequence)
  return { unchanged: cohort.filter(isUnchanged), stale: await loadTransfers(tx, stale), halted: !!row?.halted }
}

export async function saveProgress(tx: Database, transfers: Transfer[]): Promise<void> {
  if (transfers.length === 0) return
  await tx.execute(sql`
    update gateway.progress p set
      revision = p.revision + 1, version = c.version, timeline = p.timeline || c.timeline,
      status = c.status::gateway.transfer_status, step = c.step::gateway.step_name, due_at = c.due_at,
      settlement = c.settlement, log_index = c.log_index, gas_share_wei = c.gas_share_wei,
      list_version = c.list_version,
      payout = c.payout::gateway.payout_state, receipt = c.receipt, details = c.details::jsonb
    from ${unnest('c', transfers, {
      sequence: ['bigint', (transfer) => transfer.sequence],
      timeline: ['text', (transfer) => encodeTimeline(transfer.unsavedTimeline, transfer.createdAt)],
      version: ['int', ({ progress }) => progress.version],
      status: ['text', ({ progress }) => progress.status],
      step: ['text', ({ progress }) => progress.step],
      due_at: ['bigint', ({ progress }) => progress.dueAt],
      settlement: ['bigint', ({ progress }) => progress.settlement],
      log_index: ['int', ({ progress }) => progress.logIndex],
      gas_share_wei: ['bigint', ({ progress }) => progress.gasShareWei],
      list_version: ['int', ({ progress }) => progress.listVersion],
      payout: ['text', ({ progress }) => progress.payout.kind],
      receipt: ['text', ({ progress }) => receiptOf(progress.payout)],
      details: ['text', ({ progress }) => detailsOrNull(progress)],
    })}
    where p.sequence = c.sequence`)
}

const detailNames = Object.keys(new ProgressDetails()) as (keyof ProgressDetails)[]

const detailsOrNull = (progress: Progress): string | null =>
  detailNames.some((name) => progress[name])
    ? JSON.stringify(Object.fromEntries(detailNames.map((name) => [name, progress[name]])))
    : null

/** Inserts transfers that have just been held. */
export async function insertTransfers(
  tx: Database,
  rows: { transfer: Transfer; fields: RequestFields }[],
  now: Date,
): Promise<void> {
  const { progress, unsavedTimeline } = (rows[0] as { transfer: Transfer }).transfer
  await tx.execute(sql`
    with inserted as (
      insert into gateway.transfer (
        created_at, sequence, id, account, rail, partner, provider, recipient, reference,
        send, principal, corridor_fee, network_fee, usdc, receive, send_currency, receive_currency,
        fingerprint, batch_id, external_id, metadata, created_by, sender_revision, purpose, source_of_funds)
      select ${now.toISOString()}, sequence, id, account, rail, partner, provider, recipient::jsonb, reference,
        send, principal, corridor_fee, network_fee, usdc, receive, send_currency, receive_currency,
        fingerprint, batch_id, external_id, metadata::jsonb, created_by, sender_revision, purpose, source_of_funds
      from ${unnest('given', rows, {
        sequence: ['bigint', ({ transfer }) => transfer.sequence],
        id: ['uuid', ({ transfer }) => idDigits(transfer.id)],
        account: ['int', ({ transfer }) => transfer.account],
        rail: ['text', ({ transfer }) => transfer.rail],
        partner: ['text', ({ transfer }) => transfer.partner],
        provider: ['text', ({ transfer }) => transfer.provider],
        recipient: ['text', ({ transfer }) => JSON.stringify(transfer.recipient)],
        reference: ['text', ({ transfer }) => transfer.reference],
        send: ['bigint', ({ transfer }) => transfer.send.amount],
        principal: ['bigint', ({ transfer }) => transfer.principal.amount],
        corridor_fee: ['bigint', ({ transfer }) => transfer.fees.corridor.amount],
        network_fee: ['bigint', ({ transfer }) => transfer.fees.network.amount],
        usdc: ['bigint', ({ transfer }) => transfer.usdc.amount],
        receive: ['bigint', ({ transfer }) => transfer.receive.amount],
        send_currency: ['text', ({ transfer }) => transfer.send.currency],
        receive_currency: ['text', ({ transfer }) => transfer.receive.currency],
        fingerprint: ['uuid', ({ fields }) => fields.fingerprint],
        batch_id: ['uuid', ({ fields }) => fields.batchId && idDigits(fields.batchId)],
        external_id: ['text', ({ fields }) => fields.externalId],
        metadata: ['text', ({ fields }) => fields.metadata && JSON.stringify(fields.metadata)],
        created_by: ['int', ({ fields }) => fields.createdBy],
        sender_revision: ['int', ({ transfer }) => transfer.senderRevision],
        purpose: ['text', ({ transfer }) => transfer.purpose ?? null],
        source_of_funds: ['text', ({ transfer }) => transfer.sourceOfFunds ?? null],
      })}
      returning sequence
    )
    insert into gateway.progress (sequence, revision, version, status, step, due_at, payout, details, timeline)
    select sequence, 0, ${progress.version}, ${progress.status}, ${progress.step}, ${progress.dueAt}, 'unsent',
      ${detailsOrNull(progress)}::text::jsonb, ${encodeTimeline(unsavedTimeline, now)}
    from inserted`)
}

export async function sequencesWithDueTime(db: Database): Promise<number[]> {
  const rows = await db.execute<{ sequence: string }>(
    sql`select sequence from gateway.progress where status <> 'completed' and due_at is not null`,
  )
  return rows.map((row) => Number(row.sequence))
}

export async function isAnyDueNow(db: Database, sequences: number[]): Promise<boolean> {
  const rows = await db.execute(
    sql`select sequence from gateway.progress where sequence = ${anyOf(sequences, 'bigint')} and due_at = ${dueNow} limit 1`,
  )
  return rows.length > 0
}

export async function isAnyTransferAt(db: Database, step: StepName): Promise<boolean> {
  const rows = await db.execute(
    sql`select sequence from gateway.progress where status = 'processing' and step = ${step} limit 1`,
  )
  return rows.length > 0
}
