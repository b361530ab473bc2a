// Types only, so that they cannot drift from the API, and loading the client loads none of the server.
import type { z } from 'zod'
import type { pricesBody, pricesShape } from '../http/api/account-prices.ts'
import type { cancelledBatchShape } from '../http/api/batches.ts'
import type { keyShape, newKeyBody } from '../http/api/keys.ts'
import type { balanceShape, chainShape } from '../http/api/ledger.ts'
import type { nameCheckBody, nameCheckShape } from '../http/api/names.ts'
import type { providerShape, railShape } from '../http/api/rails.ts'
import type { ratesInForceShape, ratesShape } from '../http/api/rates.ts'
import type { reconciliationShape } from '../http/api/reconciliation.ts'
import type { payoutShape } from '../http/api/sandbox.ts'
import type { transferListQuery } from '../http/api/transfers.ts'
import type { exportQuery } from '../http/export/export-ledger.ts'
import type * as account from '../http/shapes/accounts.ts'
import type * as adjustment from '../http/shapes/adjustments.ts'
import type { auditEntryShape, auditFilter } from '../http/shapes/audit.ts'
import type * as bank from '../http/shapes/bank.ts'
import type { batchShape, batchSummaryShape, dryRunShape, newBatchBody } from '../http/shapes/batches.ts'
import type { caseShape, resolutionBody } from '../http/shapes/cases.ts'
import type { problemShape } from '../http/shapes/common.ts'
import type * as draft from '../http/shapes/drafts.ts'
import type { erasureBody, erasureShape } from '../http/shapes/erasures.ts'
import type { batchEventShape, transferEventShape } from '../http/shapes/events.ts'
import type { journalShape } from '../http/shapes/journals.ts'
import type { newQuoteBody, quoteShape } from '../http/shapes/quotes.ts'
import type * as report from '../http/shapes/reports.ts'
import type {
  listBody,
  listShape,
  listStateShape,
  reviewDecisionsBody,
  reviewDecisionsShape,
  reviewShape,
  screeningBody,
  screeningDecisionShape,
  screeningShape,
} from '../http/shapes/screenings.ts'
import type { newTransferBody, returnBody, transferShape } from '../http/shapes/transfers.ts'
import type * as treasury from '../http/shapes/treasury.ts'
import type * as webhook from '../http/shapes/webhooks.ts'

export type { Page } from '../http/shapes/common.ts'

export type PageQuery = { limit?: number; cursor?: string }

/** A query's shape reads `limit` as text, and a caller has a number. */
type QueryOf<Shape> = Omit<z.input<Shape>, keyof PageQuery> & PageQuery

export type Problem = z.output<typeof problemShape>

export type Account = z.output<typeof account.accountShape>
export type NewAccount = z.input<typeof account.newAccountBody>
export type AccountChange = z.input<typeof account.accountChangeBody>
export type Funding = z.output<typeof account.fundingShape>
export type NewFunding = z.input<typeof account.newFundingBody>
export type BankStatement = z.output<typeof bank.statementShape>
export type BankImport = z.output<typeof bank.importShape>
export type BankEntry = z.output<typeof bank.entryShape>
export type BankEntryQuery = PageQuery &
  Pick<z.input<typeof bank.entryQuery>, 'status' | 'kind'> & { is_guess?: boolean }
export type StatementWithdrawal = z.input<typeof bank.withdrawalBody>
export type BankBooking = z.input<typeof bank.bookingBody>
export type BookedProposals = z.output<typeof bank.proposalsShape>
export type AccountStatementLine = z.output<typeof account.statementLineShape>

export type RailInfo = z.output<typeof railShape>
export type ProviderInfo = z.output<typeof providerShape>
export type Rates = z.output<typeof ratesShape>
export type RatesInForce = z.output<typeof ratesInForceShape>
export type Quote = z.output<typeof quoteShape>
export type NewQuote = z.input<typeof newQuoteBody>
export type AccountPrices = z.output<typeof pricesShape>
export type NewAccountPrices = z.input<typeof pricesBody>

export type NameCheck = z.output<typeof nameCheckShape>
export type NewNameCheck = z.input<typeof nameCheckBody>
export type Transfer = z.output<typeof transferShape>
export type NewTransfer = z.input<typeof newTransferBody>
export type NewReturn = z.input<typeof returnBody>
export type TransferQuery = QueryOf<typeof transferListQuery>
export type Journal = z.output<typeof journalShape>

export type TransferEvent = z.output<typeof transferEventShape>
export type BatchEvent = z.output<typeof batchEventShape>
export type EventOf = { transfer: TransferEvent; batch: BatchEvent }
export type EventSubject = keyof EventOf
export type GatewayEvent = EventOf[EventSubject]

export type Batch = z.output<typeof batchShape>
export type NewBatch = Omit<z.input<typeof newBatchBody>, 'dry_run'>
export type DryRun = z.output<typeof dryRunShape>
export type CancelledBatch = z.output<typeof cancelledBatchShape>
export type BatchSummary = z.output<typeof batchSummaryShape>

export type Draft = z.output<typeof draft.draftShape>
export type DraftSummary = z.output<typeof draft.draftSummaryShape>
export type DraftRow = z.output<typeof draft.draftRowShape>
export type NewDraft = z.input<typeof draft.newDraftQuery>
export type DraftQuery = QueryOf<typeof draft.draftListQuery>
export type Retry = z.input<typeof draft.retryBody>
export type RowRemoval = z.input<typeof draft.removalBody>
export type Approval = z.input<typeof draft.approvalBody>

export type WebhookEndpoint = z.output<typeof webhook.webhookShape>
export type WebhookWithSecret = z.output<typeof webhook.webhookWithSecretShape>
export type NewWebhook = z.input<typeof webhook.newWebhookBody>
export type WebhookChange = z.input<typeof webhook.webhookChangeBody>
export type DeletedWebhook = z.output<typeof webhook.deletedShape>
export type Rotation = z.input<typeof webhook.rotationBody>
export type Replay = z.input<typeof webhook.replayBody>
export type Replayed = z.output<typeof webhook.replayShape>
export type Delivery = z.output<typeof webhook.deliveryShape>
export type DeliveryQuery = QueryOf<typeof webhook.deliveryListQuery>

export type Balance = z.output<typeof balanceShape>
export type ExportQuery = z.input<typeof exportQuery>
export type Reconciliation = z.output<typeof reconciliationShape>
export type ChainInfo = z.output<typeof chainShape>

export type Screening = z.output<typeof screeningShape>
export type NewScreening = z.input<typeof screeningBody>
export type TransferScreening = z.output<typeof screeningDecisionShape>
export type SanctionsList = z.output<typeof listShape>
export type SanctionsListState = z.output<typeof listStateShape>
export type Review = z.output<typeof reviewShape>
export type ReviewDecisions = z.input<typeof reviewDecisionsBody>
export type DecidedReviews = z.output<typeof reviewDecisionsShape>
export type NewSanctionsList = z.input<typeof listBody>
export type Case = z.output<typeof caseShape>
export type CaseQuery = Partial<Pick<Case, 'status' | 'kind'>> & { transfer_id?: string } & PageQuery
export type Resolution = z.input<typeof resolutionBody>
export type NewErasure = z.input<typeof erasureBody>
export type Erasure = z.output<typeof erasureShape>
export type AuditFilter = z.input<typeof auditFilter>
export type AuditEntry = z.output<typeof auditEntryShape>
export type ApiKey = z.output<typeof keyShape>
export type NewApiKey = z.input<typeof newKeyBody>

export type SandboxPayout = z.output<typeof payoutShape>
export type SandboxPayoutQuery = Partial<Pick<SandboxPayout, 'transfer_id' | 'rail'>> & PageQuery

export type ProfitQuery = Omit<z.input<typeof report.profitQuery>, 'format'>
export type StandingQuery = Omit<z.input<typeof report.standingQuery>, 'format'>
export type ProfitReport = z.output<typeof report.profitShape>
export type BalanceSheet = z.output<typeof report.balanceSheetShape>
export type SafeguardingReport = z.output<typeof report.safeguardingShape>
export type Period = z.output<typeof report.periodShape>

export type Treasury = z.output<typeof treasury.treasuryShape>
export type Movement = z.output<typeof treasury.movementShape>
export type Trade = z.output<typeof treasury.tradeShape>
export type NewTrade = z.input<typeof treasury.tradeBody>
export type NewSweep = z.input<typeof treasury.sweepBody>

export type Adjustment = z.output<typeof adjustment.adjustmentShape>
export type NewAdjustment = z.input<typeof adjustment.newAdjustmentBody>
export type AdjustmentQuery = QueryOf<typeof adjustment.adjustmentQuery>
