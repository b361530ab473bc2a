import { bigint, integer, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import { stepName, transferStatus } from '../transfers/schema.ts'

/** One row for each change of status. A transfer only ever gains facts, so `version` is enough to show it as it was. */
export const events = gateway.table('event', {
  position: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
  sequence: bigint({ mode: 'number' }).notNull(),
  at: timestamp({ withTimezone: true }).notNull(),
  version: integer().notNull(),
  status: transferStatus().notNull(),
  step: stepName().notNull(),
})

/** How many transfers have each status, kept with the events so that nobody has to count them. */
export const tallies = gateway.table('tally', {
  status: transferStatus().primaryKey(),
  count: bigint({ mode: 'number' }).notNull(),
})
