import { exportRoutes } from '../export/index.ts'
import { reconciliationRoutes } from '../reconciliation/index.ts'
import { webhookRoutes } from '../webhooks/index.ts'
import type { Route } from './route.ts'
import { accountRoutes } from './routes/accounts.ts'
import { batchRoutes } from './routes/batches.ts'
import { caseRoutes } from './routes/cases.ts'
import { eventRoutes } from './routes/events.ts'
import { fundingRoutes } from './routes/funding.ts'
import { keyRoutes } from './routes/keys.ts'
import { ledgerRoutes } from './routes/ledger.ts'
import { quoteRoutes } from './routes/quotes.ts'
import { rateRoutes } from './routes/rates.ts'
import { screeningRoutes } from './routes/screenings.ts'
import { sendRoutes } from './routes/send.ts'
import { transferRoutes } from './routes/transfers.ts'

export const routes: Route[] = [
  ...accountRoutes,
  ...fundingRoutes,
  ...quoteRoutes,
  ...sendRoutes,
  ...transferRoutes,
  ...batchRoutes,
  ...eventRoutes,
  ...webhookRoutes,
  ...rateRoutes,
  ...ledgerRoutes,
  ...exportRoutes,
  ...reconciliationRoutes,
  ...screeningRoutes,
  ...caseRoutes,
  ...keyRoutes,
]
