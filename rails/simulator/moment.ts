import type { RailRules } from '../rules.ts'
import type { Database } from './database.ts'
import type { Faults } from './faults.ts'

/** One rail as a batch of calls finds it, caught up to `nowMs`. */
export interface Moment {
  db: Database
  rules: RailRules
  faults: Faults
  nowMs: number
  down: boolean
}
