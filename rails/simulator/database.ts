import { fileURLToPath } from 'node:url'
import type { PgDatabase } from 'drizzle-orm/pg-core'
import type { PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import type { RailRules } from '../rules.ts'
import type { Faults } from './faults.ts'

/** The pool, or one transaction on it. */
export type Database = PgDatabase<PostgresJsQueryResultHKT>

/** Creates or updates the simulator's tables, which live in the schema `simulator`. */
export function migrateSimulator(db: Database): Promise<void> {
  const migrationsFolder = fileURLToPath(new URL('../migrations', import.meta.url))
  return migrate(db, { migrationsFolder, migrationsSchema: 'drizzle', migrationsTable: 'simulator' })
}

/** One rail as a batch of calls finds it, caught up to `nowMs`. */
export interface RailSnapshot {
  db: Database
  rules: RailRules
  faults: Faults
  nowMs: number
  down: boolean
}
