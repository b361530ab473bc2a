// Transfers, events and journals are logs: tables that only gain rows. Summaries of them spare readers from reading all
// history, and cost a transfer nothing, because `records/summarise.ts` fills them afterwards. A reader adds the rows past
// the watermark in the same statement, so its answer is exact however far the summaries are behind.
import { type SQL, sql } from 'drizzle-orm'
import { bigint, boolean } from 'drizzle-orm/pg-core'
import { journalsPerStatementMax } from '../../../ledger/index.ts'
import { gateway } from '../schema.ts'

/** One row, with the last key of each log that the summaries hold. They hold every row up to that key, and no other. */
export const summaryWatermark = gateway.table('summary_mark', {
  only: boolean().primaryKey().default(true),
  transfer: bigint('sequence', { mode: 'number' }).notNull(),
  event: bigint('position', { mode: 'number' }).notNull(),
  journal: bigint({ mode: 'number' }).notNull(),
})

export interface Log {
  name: 'transfer' | 'event' | 'journal'
  table: SQL
  key: SQL
  time: SQL
  /** How many keys share one row of `time_block`. */
  keysPerBlock: SQL
  /** The last key that the summaries hold. */
  watermark: SQL
}

export const transferLog: Log = {
  name: 'transfer',
  table: sql`gateway.transfer`,
  key: sql`sequence`,
  time: sql`created_at`,
  keysPerBlock: sql`1024`,
  watermark: sql`(select sequence from gateway.summary_mark)`,
}

export const eventLog: Log = {
  name: 'event',
  table: sql`gateway.event`,
  key: sql`position`,
  time: sql`at`,
  keysPerBlock: sql`1024`,
  watermark: sql`(select position from gateway.summary_mark)`,
}

export const journalLog: Log = {
  name: 'journal',
  table: sql`ledger.journal`,
  key: sql`id`,
  time: sql`posted_at`,
  keysPerBlock: sql.raw(String(16 * journalsPerStatementMax)),
  watermark: sql`(select journal from gateway.summary_mark)`,
}

export const lastKeyOf = ({ table, key }: Log): SQL => sql`(select max(${key}) from ${table})`

/** The upper bound is for the planner. With a lower bound alone it expects a third of the table, and reads all of it. */
export const isPastWatermark = (log: Log): SQL => sql`${log.key} > ${log.watermark} and ${log.key} <= ${lastKeyOf(log)}`
