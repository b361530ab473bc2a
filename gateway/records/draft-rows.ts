import { sql } from 'drizzle-orm'
import { anyOf, type Money, money, unnest } from '../../ledger/index.ts'
import type { RailName, RailRegistry } from '../../rails/index.ts'
import type { Side } from '../payroll/money.ts'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import { idDigits, idFromUuid } from '../platform/ids.ts'
import type { Metadata } from './accounts.ts'
import type { DraftSummary } from './drafts.ts'
import type { Grounds, Recipient } from './transfers/transfer.ts'

/** A transfer that approval would make, at the prices of when the draft was made. */
export interface DraftRow extends Grounds {
  /** A sum that is over the rail's limit has several rows on one line. */
  line: number
  rail: RailName
  side: Side
  send: Money
  receive: Money
  recipient: Recipient
  heldName?: string | null
  reference: string | null
  externalId: string | null
  metadata?: Metadata | null
  retryOf?: number | null
}

export type StoredDraftRow = DraftRow & { position: number; transferId: string | null }

/** Keeps the work of building one statement short. */
const rowsAtOnce = 1_000

export async function insertDraftRows(tx: Database, draft: number, rows: DraftRow[]): Promise<void> {
  for (const some of inPages([...rows.entries()], rowsAtOnce)) {
    await tx.execute(sql`
      insert into gateway.batch_draft_row (
        draft, position, line, rail, side, send, receive, retry_of, recipient, held_name, reference, external_id, metadata,
        purpose, source_of_funds)
      select ${draft}, position, line, rail, side, send, receive, retry_of,
        recipient::jsonb, held_name, reference, external_id, metadata::jsonb, purpose, source_of_funds
      from ${unnest('given', some, {
        position: ['int', ([index]) => index],
        line: ['int', ([, row]) => row.line],
        rail: ['text', ([, row]) => row.rail],
        side: ['text', ([, row]) => row.side],
        send: ['bigint', ([, row]) => row.send.amount],
        receive: ['bigint', ([, row]) => row.receive.amount],
        retry_of: ['bigint', ([, row]) => row.retryOf ?? null],
        recipient: ['text', ([, row]) => JSON.stringify(row.recipient)],
        held_name: ['text', ([, row]) => row.heldName ?? null],
        reference: ['text', ([, row]) => row.reference],
        external_id: ['text', ([, row]) => row.externalId],
        purpose: ['text', ([, row]) => row.purpose ?? null],
        source_of_funds: ['text', ([, row]) => row.sourceOfFunds ?? null],
        metadata: ['text', ([, row]) => (row.metadata ? JSON.stringify(row.metadata) : null)],
      })}`)
  }
}

export async function replaceDraftRows(tx: Database, draft: number, rows: DraftRow[]): Promise<void> {
  await tx.execute(sql`delete from gateway.batch_draft_row where draft = ${draft}`)
  await insertDraftRows(tx, draft, rows)
}

type Selected = Pick<
  StoredDraftRow,
  'position' | 'line' | 'rail' | 'side' | 'recipient' | 'reference' | 'metadata' | keyof Grounds
> &
  Record<'send' | 'receive', string> &
  Record<'retry_of' | 'held_name' | 'external_id' | 'transfer_id', string | null>

/** In the file's order. An approved draft's recipients are read from its transfers. */
export async function readDraftRows(
  db: Database,
  rails: RailRegistry,
  { id, number, sender }: Pick<DraftSummary, 'id' | 'number' | 'sender'>,
  { from, limit }: { from: number; limit: number },
): Promise<StoredDraftRow[]> {
  const rows = await db.execute<Selected>(sql`
    select position, line, r.rail, side, r.send, r.receive, retry_of, held_name, t.id as transfer_id,
      coalesce(r.recipient, t.recipient) as recipient, coalesce(r.reference, t.reference) as reference,
      coalesce(r.external_id, t.external_id) as external_id, coalesce(r.metadata, t.metadata) as metadata,
      coalesce(r.purpose, t.purpose) as purpose, coalesce(r.source_of_funds, t.source_of_funds) as "sourceOfFunds"
    from gateway.batch_draft_row r left join lateral (
      select * from gateway.transfer where sequence = position + (
        select first_sequence from gateway.batch
        where id = (select batch_id from gateway.batch_draft where id = ${idDigits(id)}))
      limit 1
    ) t on true
    where draft = ${number} and position >= ${from}::bigint order by position limit ${limit}`)
  return rows.map((row) => ({
    position: row.position,
    line: row.line,
    rail: row.rail,
    side: row.side,
    send: money(BigInt(row.send), sender.currency),
    receive: money(BigInt(row.receive), rails.get(row.rail).currency),
    recipient: row.recipient,
    heldName: row.held_name,
    reference: row.reference,
    externalId: row.external_id,
    metadata: row.metadata,
    purpose: row.purpose,
    sourceOfFunds: row.sourceOfFunds,
    retryOf: row.retry_of === null ? null : Number(row.retry_of),
    transferId: row.transfer_id && idFromUuid('tr', row.transfer_id),
  }))
}

export async function readAllDraftRows(db: Database, rails: RailRegistry, draft: DraftSummary): Promise<DraftRow[]> {
  const rows: DraftRow[] = []
  for (let from = 0, limit = 2_000; from < draft.transferCount; from += limit) {
    rows.push(...(await readDraftRows(db, rails, draft, { from, limit })))
  }
  return rows
}

/** The recipients' names on these lines of an open draft. */
export async function namesOnLines(
  db: Database,
  draft: number,
  lines: number[],
): Promise<Record<number, string | null>> {
  if (lines.length === 0) return {}
  const rows = await db.execute<{ line: number; name: string | null }>(sql`
    select line, recipient ->> 'name' as name from gateway.batch_draft_row
    where draft = ${draft} and line in (select unnest(${`{${[...new Set(lines)]}}`}::text::int[]))`)
  return Object.fromEntries(rows.map(({ line, name }) => [line, name]))
}

/** The line of each row that costs more than this, in the file's order. */
export async function linesCostingOver(db: Database, draft: number, amount: bigint): Promise<number[]> {
  const rows = await db.execute<{ line: number }>(sql`
    select line from gateway.batch_draft_row where draft = ${draft} and send > ${String(amount)}::text::numeric order by position`)
  return rows.map(({ line }) => line)
}

/** Where a batch's transfer came from. */
export interface RowOrigin {
  /** In a batch that was sent as JSON, its place, from 1. */
  line: number
  side: Side
}

export async function readOrigins(
  db: Database,
  batch: { id: string; firstSequence: number },
  sequences: number[],
): Promise<Map<number, RowOrigin>> {
  const rows = await db.execute<{ sequence: string; line: number | null; side: Side | null }>(sql`
    select sequence, r.line, r.side from gateway.transfer left join lateral (
      select line, side from gateway.batch_draft_row
      where draft = (select number from gateway.batch_draft where batch_id = ${idDigits(batch.id)})
        and position = sequence - ${batch.firstSequence}
      limit 1
    ) r on true
    where sequence = ${anyOf(sequences, 'bigint')}`)
  return new Map(
    rows.map(({ sequence, line, side }) => [
      Number(sequence),
      { line: line ?? Number(sequence) - batch.firstSequence + 1, side: side ?? 'receive' },
    ]),
  )
}

/** For those of these transfers that a draft of this status tries again, the newest such draft. */
export async function draftsRetrying(
  db: Database,
  status: 'ready' | 'approved',
  sequences: number[],
): Promise<Map<number, string>> {
  const rows = await db.execute<{ retry_of: string; id: string }>(sql`
    select retry_of, d.id from gateway.batch_draft_row r, lateral (
      select id from gateway.batch_draft where number = r.draft and status = ${status} limit 1
    ) d where retry_of = ${anyOf(sequences, 'bigint')} order by r.draft`)
  return new Map(rows.map((row) => [Number(row.retry_of), idFromUuid('draft', row.id)]))
}
