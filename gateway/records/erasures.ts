import { bigint, boolean } from 'drizzle-orm/pg-core'
import { gateway } from './schema.ts'

/** One row: how far erasure by age has got. */
export const retention = gateway.table('retention', {
  only: boolean().primaryKey().default(true),
  /** Transfers up to this sequence are erased, but for those in `skipped`, which were open. */
  through: bigint({ mode: 'number' }).notNull(),
  skipped: bigint({ mode: 'number' }).array().notNull(),
})
