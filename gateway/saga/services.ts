import type { EventEmitter } from 'node:events'
import type { Logger } from 'pino'
import type { Chain } from '../../chain/index.ts'
import type { Chart } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { Jobs } from '../platform/jobs.ts'
import type { Keyring } from '../platform/keyring.ts'
import type { CohortCache } from './cohort-cache.ts'
import type { Foreground } from './foreground.ts'
import type { Lists } from './lists.ts'
import type { Providers } from './providers.ts'
import type { Settings } from './settings.ts'

/** What the saga's functions can be given. Each picks those that it uses, so its signature says what it may touch. */
export interface SagaServices {
  db: Database
  jobs: Jobs
  keyring: Keyring
  log: Logger
  now(): Date
  settings: Settings
  chain: Chain
  chart: Chart
  cohortCache: CohortCache
  lists: Lists
  providers: Providers
  foreground: Foreground
  /** Aborts when the process starts to shut down. */
  closing: AbortSignal
  /** Tells this process that one of its own commits gave these transfers, by sequence, a new status. */
  signals: EventEmitter<{ statusChanged: [sequences: number[]] }>
}
