import type { Pool } from '../platform/pool.ts'
import type { Sender } from '../records/accounts.ts'
import type { SagaServices } from '../saga/services.ts'
import type { Callers } from './callers.ts'
import type { Intake } from './intake.ts'
import type { Market } from './market.ts'
import type { UntilAtRest } from './wait.ts'

/** What operations and routes can be given. Each picks those that it uses, and only `app/` holds them all. */
export interface Services extends SagaServices {
  market: Market
  callers: Callers
  senders(accountId: string): Promise<Sender | undefined>
  intake: Intake
  pool: Pool
  untilAtRest: UntilAtRest
  cursorKey: Buffer
}
