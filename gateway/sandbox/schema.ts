import { bigint, text } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'

/** One row, and only in a sandbox's database. */
export const sandboxState = gateway.table('sandbox', {
  /** The folder that holds this sandbox's chain. */
  dataDir: text('data_dir').notNull(),
  clockOffsetMs: bigint('clock_offset_ms', { mode: 'number' }).notNull(),
})
