// Types only, so that they cannot drift from the API, and loading the client loads none of the server.

import type { z } from 'zod'
import type { pricesBody, pricesSchema } from '../http/api/account-prices.ts'
import type { cancelledBatchSchema } from '../http/api/batches.ts'
import type { keySchema, newKeyBody } from '../http/api/keys.ts'
import type { balanceSchema, chainSchema } from '../http/api/ledger.ts'
import type { nameCheckBody, nameCheckSchema } from '../http/api/names.ts'
import type { providerSchema, railSchema } from '../http/api/rails.ts'
import type { pushedRatesSchema, ratesInForceSchema, ratesSchema } from '../http/api/rates.ts'
import type { reconciliationSchema } from '../http/api/reconciliation.ts'
import type { payoutSchema } from '../http/api/sandbox.ts'
import type { transferListQuery } from '../http/api/transfers.ts'
import type { exportQuery } from '../http/export/export-ledger.ts'
import type * as account from '../http/schemas/accounts.ts'
import type * as adjustment from '../http/schemas/adjustments.ts'
import type { auditEntrySchema, auditFilter } from '../http/schemas/audit.ts'
import type * as bank from '../http/schemas/bank.ts'
import type { batchSchema, batchSummarySchema, dryRunSchema, newBatchBody } from '../http/schemas/batches.ts'
import type { caseSchema, resolutionBody } from '../http/schemas/cases.ts'
import type { problemSchema, railName } from '../http/schemas/common.ts'
import type { senderSchema } from '../http/schemas/details.ts'
import type * as draft from '../http/schemas/drafts.ts'
import type { erasureBody, erasureSchema } from '../http/schemas/erasures.ts'
import type { batchEventSchema, transferEventSchema } from '../http/schemas/events.ts'
import type { journalSchema } from '../http/schemas/journals.ts'
import type { newQuoteBody, quoteSchema } from '../http/schemas/quotes.ts'
import type * as report from '../http/schemas/reports.ts'
import type * as recipient from '../http/schemas/saved-recipients.ts'
import type {
  listBody,
  listSchema,
  listStateSchema,
  reviewDecisionsBody,
  reviewDecisionsSchema,
  reviewSchema,
  screeningBody,
  screeningDecisionSchema,
  screeningSchema,
} from '../http/schemas/screenings.ts'
import type { newTransferBody, returnBody, transferSchema } from '../http/schemas/transfers.ts'
import type * as treasury from '../http/schemas/treasury.ts'
import type * as webhook from '../http/schemas/webhooks.ts'

export type { Page } from '../http/schemas/common.ts'

export type PageQuery = { limit?: number; cursor?: string }

/** A query's schema reads every field as text, where a caller has numbers and booleans. */
export type QueryOf<Schema, Fields = z.input<Schema>> = {
  [Name in keyof Fields]: Name extends 'limit' | 'wait'
    ? number
    : 'true' | 'false' extends Fields[Name]
      ? string extends Fields[Name]
        ? Fields[Name]
        : Fields[Name] | boolean
      : Fields[Name]
}

export type Problem = z.output<typeof problemSchema>

export type Account = z.output<typeof account.accountSchema>
export type NewAccount = z.input<typeof account.newAccountBody>
export type AccountChange = z.input<typeof account.accountChangeBody>
export type Funding = z.output<typeof account.fundingSchema>
export type NewFunding = z.input<typeof account.newFundingBody>
export type BankStatement = z.output<typeof bank.statementSchema>
export type BankImport = z.output<typeof bank.importSchema>
export type BankEntry = z.output<typeof bank.entrySchema>
export type BankEntryQuery = PageQuery &
  Pick<z.input<typeof bank.entryQuery>, 'status' | 'kind'> & { is_guess?: boolean }
export type StatementWithdrawal = z.input<typeof bank.withdrawalBody>
export type BankBooking = z.input<typeof bank.bookingBody>
export type BookedProposals = z.output<typeof bank.proposalsSchema>
export type AccountStatementLine = z.output<typeof account.statementLineSchema>

/** Editors complete the names of the rails that Causeway ships. A rail of your own is any other. */
export type RailName = z.output<typeof railName>
export type RailInfo = z.output<typeof railSchema>
export type ProviderInfo = z.output<typeof providerSchema>
export type Rates = z.output<typeof ratesSchema>
export type RatesInForce = z.output<typeof ratesInForceSchema>
export type PushedRates = z.output<typeof pushedRatesSchema>
export type Quote = z.output<typeof quoteSchema>
export type NewQuote = z.input<typeof newQuoteBody>
export type AccountPrices = z.output<typeof pricesSchema>
export type NewAccountPrices = z.input<typeof pricesBody>

export type NameCheck = z.output<typeof nameCheckSchema>
export type NewNameCheck = z.input<typeof nameCheckBody>
export type Recipient = z.output<typeof recipient.savedRecipientSchema>
export type NewRecipient = z.input<typeof recipient.newRecipientBody>
export type RecipientChange = z.input<typeof recipient.recipientChangeBody>
export type RecipientQuery = QueryOf<typeof recipient.recipientListQuery>
export type RecipientImport = z.output<typeof recipient.recipientImportSchema>
export type TransferSender = z.output<typeof senderSchema>
export type Transfer = z.output<typeof transferSchema>
export type NewTransfer = z.input<typeof newTransferBody>
export type NewReturn = z.input<typeof returnBody>
export type TransferQuery = QueryOf<typeof transferListQuery>
export type Journal = z.output<typeof journalSchema>

export type TransferEvent = z.output<typeof transferEventSchema>
export type BatchEvent = z.output<typeof batchEventSchema>
export type EventOf = { transfer: TransferEvent; batch: BatchEvent }
export type EventSubject = keyof EventOf
export type GatewayEvent = EventOf[EventSubject]

export type Batch = z.output<typeof batchSchema>
export type NewBatch = Omit<z.input<typeof newBatchBody>, 'dry_run'>
export type DryRun = z.output<typeof dryRunSchema>
export type CancelledBatch = z.output<typeof cancelledBatchSchema>
export type BatchSummary = z.output<typeof batchSummarySchema>

export type Draft = z.output<typeof draft.draftSchema>
export type DraftSummary = z.output<typeof draft.draftSummarySchema>
export type DraftRow = z.output<typeof draft.draftRowSchema>
export type NewDraft = z.input<typeof draft.newDraftQuery>
export type DraftQuery = QueryOf<typeof draft.draftListQuery>
export type Retry = z.input<typeof draft.retryBody>
export type Repeat = z.input<typeof draft.repeatBody>
export type RowRemoval = z.input<typeof draft.removalBody>
export type Approval = z.input<typeof draft.approvalBody>

export type WebhookEndpoint = z.output<typeof webhook.webhookSchema>
export type WebhookWithSecret = z.output<typeof webhook.webhookWithSecretSchema>
export type NewWebhook = z.input<typeof webhook.newWebhookBody>
export type WebhookChange = z.input<typeof webhook.webhookChangeBody>
export type DeletedWebhook = z.output<typeof webhook.deletedSchema>
export type Rotation = z.input<typeof webhook.rotationBody>
export type Replay = z.input<typeof webhook.replayBody>
export type Replayed = z.output<typeof webhook.replaySchema>
export type Delivery = z.output<typeof webhook.deliverySchema>
export type DeliveryQuery = QueryOf<typeof webhook.deliveryListQuery>

export type Balance = z.output<typeof balanceSchema>
export type ExportQuery = z.input<typeof exportQuery>
export type Reconciliation = z.output<typeof reconciliationSchema>
export type ChainInfo = z.output<typeof chainSchema>

export type Screening = z.output<typeof screeningSchema>
export type NewScreening = z.input<typeof screeningBody>
export type TransferScreening = z.output<typeof screeningDecisionSchema>
export type SanctionsList = z.output<typeof listSchema>
export type SanctionsListState = z.output<typeof listStateSchema>
export type Review = z.output<typeof reviewSchema>
export type ReviewDecisions = z.input<typeof reviewDecisionsBody>
export type DecidedReviews = z.output<typeof reviewDecisionsSchema>
export type NewSanctionsList = z.input<typeof listBody>
export type Case = z.output<typeof caseSchema>
export type CaseQuery = Partial<Pick<Case, 'status' | 'kind'>> & { transfer_id?: string } & PageQuery
export type Resolution = z.input<typeof resolutionBody>
export type NewErasure = z.input<typeof erasureBody>
export type Erasure = z.output<typeof erasureSchema>
export type AuditFilter = z.input<typeof auditFilter>
export type AuditEntry = z.output<typeof auditEntrySchema>
export type ApiKey = z.output<typeof keySchema>
export type NewApiKey = z.input<typeof newKeyBody>

export type SandboxPayout = z.output<typeof payoutSchema>
export type SandboxPayoutQuery = Partial<Pick<SandboxPayout, 'transfer_id' | 'rail'>> & PageQuery

export type ProfitQuery = Omit<z.input<typeof report.profitQuery>, 'format'>
export type StandingQuery = Omit<z.input<typeof report.asOfQuery>, 'format'>
export type ProfitReport = z.output<typeof report.profitSchema>
export type BalanceSheet = z.output<typeof report.balanceSheetSchema>
export type SafeguardingReport = z.output<typeof report.safeguardingSchema>
export type Period = z.output<typeof report.periodSchema>

export type Treasury = z.output<typeof treasury.treasurySchema>
export type Movement = z.output<typeof treasury.movementSchema>
export type Trade = z.output<typeof treasury.tradeSchema>
export type NewTrade = z.input<typeof treasury.tradeBody>
export type NewSweep = z.input<typeof treasury.sweepBody>

export type Adjustment = z.output<typeof adjustment.adjustmentSchema>
export type NewAdjustment = z.input<typeof adjustment.newAdjustmentBody>
export type AdjustmentQuery = QueryOf<typeof adjustment.adjustmentQuery>
