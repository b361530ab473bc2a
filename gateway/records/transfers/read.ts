import { type SQL, sql } from 'drizzle-orm'
import type { Address, Hash } from 'viem'
import { anyOf, type Currency, type Money, money } from '../../../ledger/index.ts'
import type { RailName } from '../../../rails/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits, idFromUuid, isId } from '../../platform/ids.ts'
import type { Metadata } from '../accounts.ts'
import type { Creator } from '../keys.ts'
import { sequencesOf, type TransferFilter } from './filter.ts'
import { type Lineage, readLineages } from './lineage.ts'
import { type TransferRow, transferColumns, transferFromRow } from './rows.ts'
import { decodeTimeline, type TimelineEntry } from './timeline.ts'
import type { Order, Progress } from './transfer.ts'

/** A transfer with all that a reader is shown. */
export interface TransferRecord extends Order {
  progress: Progress
  timeline: TimelineEntry[]
  accountId: string
  batchId: string | null
  externalId: string | null
  metadata: Metadata | null
  createdBy: Creator | null
  /** The transaction that settled it, once confirmed. */
  transaction: { hash: Hash; blockNumber: number; partnerAddress: Address } | null
}

type RecordRow = TransferRow & {
  timeline: string
  account_id: string
  batch_id: string | null
  external_id: string | null
  metadata: Metadata | null
  key_id: string | null
  key_name: string
  tx_hash: Hash | null
  block_number: string
  partner_address: Address
}

export const recordsBySequence = (db: Database, sequences: number[]): Promise<TransferRecord[]> =>
  selectRecords(db, sql`where sequence = ${anyOf(sequences, 'bigint')} order by sequence`)

export async function findTransfer(db: Database, id: string): Promise<TransferRecord | undefined> {
  return isId('tr', id) ? (await selectRecords(db, sql`where t.id = ${idDigits(id)}`))[0] : undefined
}

/** The latest try at this transfer's payment, which may be a retry, or the transfer itself. */
export async function latestTry(db: Database, transfer: TransferRecord): Promise<TransferRecord> {
  const { latest } = (await readLineages(db, [transfer.sequence])).get(transfer.sequence) as Lineage
  return latest.id === transfer.id ? transfer : ((await findTransfer(db, latest.id)) as TransferRecord)
}

/** Newest first, from before the sequence `before`. */
export function listTransfers(
  db: Database,
  filter: TransferFilter,
  page: { before?: number; limit: number },
): Promise<TransferRecord[]> {
  return selectRecords(db, sql`where sequence = any(array(${sequencesOf(filter, page)})) order by sequence desc`)
}

/** `which` continues a query over the transfer `t`, its progress `p` and their `sequence`. */
export async function selectRecords(db: Database, which: SQL): Promise<TransferRecord[]> {
  const rows = await db.execute<RecordRow>(sql`
    select chosen.*, (select id from gateway.account where number = chosen.account) as account_id,
      s.tx_hash, s.block_number, s.partner_address, k.id as key_id, k.name as key_name
    from (
      select ${transferColumns}, p.timeline, t.batch_id, t.external_id, t.metadata, t.created_by
      from gateway.transfer t join gateway.progress p using (sequence) ${which} offset 0
    ) chosen
    left join lateral (select id, name from gateway.api_key where number = chosen.created_by limit 1) k on true
    left join lateral (select * from gateway.settlement where id = chosen.settlement limit 1) s on true`)
  return rows.map((row) => ({
    ...transferFromRow(row),
    timeline: decodeTimeline(row.timeline, new Date(row.created_ms)),
    accountId: idFromUuid('acct', row.account_id),
    batchId: row.batch_id && idFromUuid('batch', row.batch_id),
    externalId: row.external_id,
    metadata: row.metadata,
    createdBy: row.key_id === null ? null : { id: idFromUuid('key', row.key_id), name: row.key_name },
    transaction:
      row.tx_hash && row.log_index !== null
        ? { hash: row.tx_hash, blockNumber: Number(row.block_number), partnerAddress: row.partner_address }
        : null,
  }))
}

export type RouteInUse = { rail: RailName; partner: string; provider: string }

/** The routes of the transfers that have not ended. */
export const routesInUse = (db: Database): Promise<RouteInUse[]> =>
  db.execute<RouteInUse>(sql`
    select distinct rail, partner, provider from gateway.progress join gateway.transfer using (sequence)
    where status in ('processing', 'in_review', 'compensating', 'compensation_failed')`)

/** What open transfers have taken from their senders, all of which a refund would give back, and the fees in that. */
export async function refundableSums(db: Database): Promise<Record<'sent' | 'fees', Money[]>> {
  const rows = await db.execute<{ currency: Currency; sent: string; fees: string }>(sql`
    select send_currency as currency, sum(send) as sent, sum(send - principal) as fees
    from gateway.progress p, lateral (select * from gateway.transfer where sequence = p.sequence limit 1) t
    where status in ('processing', 'in_review', 'compensating', 'compensation_failed')
      and not exists (select from ledger.hold where subject = p.sequence and hold.account = t.account)
    group by send_currency`)
  const sums = (of: 'sent' | 'fees'): Money[] => rows.map((row) => money(BigInt(row[of]), row.currency))
  return { sent: sums('sent'), fees: sums('fees') }
}
