import { type SQL, sql } from 'drizzle-orm'
import { bigint, boolean } from 'drizzle-orm/pg-core'
import { gateway } from '../../schema.ts'

// The tables of this folder spare readers from history, and cost the transfer path nothing: a task fills them afterwards.
// A reader adds what lies past the marks, in the same statement, so it is exact however far the task is behind.

/** One row. Transfers and events both commit in order, so the summaries hold all of them up to these, and no others. */
export const summaryMarks = gateway.table('summary_mark', {
  only: boolean().primaryKey().default(true),
  sequence: bigint({ mode: 'number' }).notNull(),
  position: bigint({ mode: 'number' }).notNull(),
})

/** A table that only gains rows, in the order of `key`. */
export interface Log {
  name: 'transfer' | 'event' | 'journal'
  table: SQL
  key: SQL
  time: SQL
  keysPerBlock: SQL
  /** The last key that the summaries hold. */
  mark: SQL
}

const logOf = (name: Log['name'], key: string, time: string): Log => ({
  name,
  table: sql.raw(`gateway.${name}`),
  key: sql.raw(key),
  time: sql.raw(time),
  keysPerBlock: sql`1024`,
  mark: sql.raw(`(select ${key} from gateway.summary_mark)`),
})

export const transferLog = logOf('transfer', 'sequence', 'created_at')
export const eventLog = logOf('event', 'position', 'at')

export const lastKeyOf = ({ table, key }: Log): SQL => sql`(select max(${key}) from ${table})`

/** With one end alone, the planner would expect a third of the table, and read all of it. */
export const isPastMark = (log: Log): SQL => sql`${log.key} > ${log.mark} and ${log.key} <= ${lastKeyOf(log)}`
