import type { EventEmitter } from 'node:events'
import type { Logger } from 'pino'
import type { Chain } from '../chain/index.ts'
import type { Chart } from '../ledger/index.ts'
import type { Callers } from './access/callers.ts'
import type { Sender } from './accounts/accounts.ts'
import type { Lists } from './compliance/lists.ts'
import type { Database } from './database/connect.ts'
import type { Jobs } from './jobs.ts'
import type { Market } from './quotes/market.ts'
import type { Settings } from './settings.ts'
import type { Intake } from './transfers/intake.ts'

/** Everything that the application is given. `start.ts` is the one place that wires it. */
export interface Gateway {
  db: Database
  settings: Settings
  chain: Chain
  chart: Chart
  jobs: Jobs
  lists: Lists
  market: Market
  callers: Callers
  senders(accountId: string): Promise<Sender | undefined>
  intake: Intake
  log: Logger
  now(): Date
  /** Aborts when the process starts to shut down. */
  closing: AbortSignal
  /** Tells this process that one of its own commits gave these transfers, by sequence, a new status. */
  signals: EventEmitter<{ statusChanged: [sequences: number[]] }>
}
