import { fileURLToPath } from 'node:url'
import type { PgDatabase } from 'drizzle-orm/pg-core'
import type { PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import type { RailRules } from '../rules.ts'
import type { Faults } from './faults.ts'
import type { Habits } from './habits.ts'

/** The pool, or one transaction on it. */
export type Database = PgDatabase<PostgresJsQueryResultHKT>

/** Creates or updates the simulator's tables, which live in the schema `simulator`. */
export function migrateSimulator(db: Database): Promise<void> {
  const migrationsFolder = fileURLToPath(new URL('../migrations', import.meta.url))
  return migrate(db, { migrationsFolder, migrationsSchema: 'drizzle', migrationsTable: 'simulator' })
}

/** One simulated provider of one rail. */
export interface Provider {
  db: Database
  /** What its records have as their `rail`: the rail's name, and for a further provider a suffix, as in `mpesa-b`. */
  id: string
  rules: RailRules
  habits: Habits
  faults: Faults
  now(): Date
}

/** A provider with everything that was due by `nowMs` applied. One batch of calls shares a snapshot. */
export interface RailSnapshot extends Provider {
  nowMs: number
  down: boolean
}
