import { accountPriceRoutes } from './account-prices.ts'
import { accountRoutes } from './accounts.ts'
import { adjustmentRoutes } from './adjustments.ts'
import { auditRoutes } from './audit.ts'
import { bankRoutes } from './bank.ts'
import { batchRoutes } from './batches.ts'
import { caseRoutes } from './cases.ts'
import { draftRoutes } from './drafts.ts'
import { erasureRoutes } from './erasures.ts'
import { eventRoutes } from './events.ts'
import { fundingRoutes } from './funding.ts'
import { keyRoutes } from './keys.ts'
import { ledgerRoutes } from './ledger.ts'
import { nameRoutes } from './names.ts'
import { quoteRoutes } from './quotes.ts'
import { railRoutes } from './rails.ts'
import { rateRoutes } from './rates.ts'
import { recipientRoutes } from './recipients.ts'
import { reconciliationRoutes } from './reconciliation.ts'
import { reportRoutes } from './reports.ts'
import { reviewRoutes } from './reviews.ts'
import { sanctionsListRoutes } from './sanctions-lists.ts'
import { screeningRoutes } from './screenings.ts'
import { sendRoutes } from './send.ts'
import { transferRoutes } from './transfers.ts'
import { treasuryRoutes } from './treasury.ts'
import { webhookRoutes } from './webhooks.ts'

/** Every route of the API, in the reference's order. The typed client takes its types from what these return. */
export const routeGroups = [
  accountRoutes,
  fundingRoutes,
  accountPriceRoutes,
  railRoutes,
  quoteRoutes,
  nameRoutes,
  recipientRoutes,
  sendRoutes,
  transferRoutes,
  batchRoutes,
  draftRoutes,
  eventRoutes,
  webhookRoutes,
  rateRoutes,
  ledgerRoutes,
  reportRoutes,
  bankRoutes,
  treasuryRoutes,
  adjustmentRoutes,
  reconciliationRoutes,
  screeningRoutes,
  sanctionsListRoutes,
  reviewRoutes,
  auditRoutes,
  erasureRoutes,
  caseRoutes,
  keyRoutes,
] as const
