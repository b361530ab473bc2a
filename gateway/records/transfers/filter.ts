import { and, type SQL, sql } from 'drizzle-orm'
import type { RailName } from '../../../rails/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { transferLog } from '../history/logs.ts'
import { firstKeyFrom, lastKeyUntil } from '../history/time-blocks.ts'
import { isOnly } from '../narrowed.ts'
import { unpaidStatuses, unsummedEndings } from './sums.ts'
import type { Status } from './transfer.ts'

// Left to choose, Postgres walks the primary key back and expects to meet matches soon. For a filter that matches rarely,
// or long ago, that is all history. So a filter becomes a range of sequences and one index to walk.

export interface TransferFilter {
  status?: Status
  /** The sender's ledger account. */
  account?: number
  rail?: RailName
  batchId?: string
  /** A saved recipient. */
  recipientId?: string
  externalId?: string
  createdAfter?: Date
  createdBefore?: Date
}

/** A query for the sequences of one page, newest first. */
export function sequencesOf(filter: TransferFilter, { before, limit }: { before?: number; limit: number }): SQL {
  const { status, account, rail, recipientId, createdAfter, createdBefore } = filter
  const ofTransfer = and(
    account === undefined ? undefined : sql`account = ${account}`,
    rail === undefined ? undefined : sql`rail = ${rail}`,
    recipientId === undefined ? undefined : sql`recipient ->> 'savedId' = ${recipientId}`,
    createdAfter && sql`created_at > ${createdAfter.toISOString()}`,
    createdBefore && sql`created_at < ${createdBefore.toISOString()}`,
  )
  const matches = and(
    sql`true`,
    status && sql`(select status = ${status} from gateway.progress where sequence = candidate.sequence)`,
    ofTransfer && sql`(select ${ofTransfer} from gateway.transfer where sequence = candidate.sequence)`,
  )
  // A limit that the planner cannot see makes it favour the plan which starts soonest.
  const pages = walksOf(filter).map(
    ({ rows, order = sql`sequence desc` }) => sql`(
      select sequence from (${rows}) candidate where ${rangeOf(filter, before)} and ${matches}
      order by ${order} limit (select ${limit}::int))`,
  )
  return sql`select sequence from (${sql.join(pages, sql` union all `)}) found order by 1 desc limit ${limit}`
}

function rangeOf({ batchId, createdAfter, createdBefore }: TransferFilter, before = Number.MAX_SAFE_INTEGER): SQL {
  const ofBatch = (column: string, orElse: number): SQL | undefined =>
    batchId === undefined
      ? undefined
      : sql`coalesce((select ${sql.raw(column)} from gateway.batch where id = ${idDigits(batchId)}), ${orElse})`
  const listed = (bounds: (SQL | undefined)[]): SQL => sql.join(bounds.filter(Boolean) as SQL[], sql`, `)
  const firsts = [sql`0`, ofBatch('first_sequence', 0), createdAfter && firstKeyFrom(transferLog, createdAfter)]
  const lasts = [
    sql`${before - 1}::bigint`,
    ofBatch('first_sequence + size - 1', -1),
    createdBefore && lastKeyUntil(transferLog, createdBefore),
  ]
  return sql`sequence between (select greatest(${listed(firsts)})) and (select least(${listed(lasts)}))`
}

/** A query for the sequences of the transfers to a saved recipient. */
export const paymentsTo = (savedId: SQL): SQL =>
  sql`select sequence from gateway.transfer where recipient ? 'savedId' and recipient ->> 'savedId' = ${savedId}`

/** The queries to walk for a filter. Between them they yield every match, once. */
function walksOf({ status, account, rail, recipientId, externalId }: TransferFilter): { rows: SQL; order?: SQL }[] {
  if (externalId !== undefined)
    return [{ rows: sql`select sequence from gateway.transfer where external_id = ${externalId} offset 0` }]
  if (recipientId !== undefined) return [{ rows: sql`${paymentsTo(sql`${recipientId}`)} offset 0` }]
  if (status && account !== undefined && unpaidStatuses.includes(status)) {
    return [sql`gateway.unpaid_transfer`, unsummedEndings].map((table) => ({
      rows: sql`select sequence from ${table} unpaid where account = ${account} and status = ${status}`,
    }))
  }
  if (status && status !== 'completed') {
    const rows = sql`
      select status, sequence from gateway.progress
      where status <> 'completed' and ${isOnly(sql`status`, status)}`
    return [{ rows, order: sql`status desc, sequence desc` }]
  }
  if (account === undefined && !rail) return [{ rows: sql`select sequence from gateway.transfer` }]
  const [column, value] = account === undefined ? [sql`rail`, rail] : [sql`account`, account]
  const rows = sql`select ${column}, sequence from gateway.transfer where ${isOnly(column, value)}`
  return [{ rows, order: sql`${column} desc, sequence desc` }]
}
