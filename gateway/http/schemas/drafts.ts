import { z } from '@hono/zod-openapi'
import { isFiat, moneyJson } from '../../../ledger/money.ts'
import type { ShippedCurrency } from '../../../rails/index.ts'
import { defaultMaxSend, draftKeptMs } from '../../operations/drafts/approve.ts'
import type { FileOptions } from '../../operations/drafts/create.ts'
import type { NamedFindings } from '../../operations/drafts/findings.ts'
import type { ShownRow } from '../../operations/drafts/rows.ts'
import { decimalMarks } from '../../payroll/amounts.ts'
import { parseMapping } from '../../payroll/columns.ts'
import { rowsMax } from '../../payroll/table.ts'
import { withoutPlain } from '../../platform/problem.ts'
import { type SendCurrency, sendCurrencies } from '../../pricing/price.ts'
import { type Draft, type DraftSummary, draftStatuses, isOpen } from '../../records/drafts.ts'
import { stopKinds } from '../../records/transfers/lineage.ts'
import { creatorSchema, idOf, moneyIn, moneySchema, type Open, pageQuery, railName, text, time } from './common.ts'
import { groundsShape, purpose, sourceOfFunds } from './details.ts'
import { recipientJson, recipientSchema } from './recipients.ts'

type AmountCurrency = Open<'send' | 'receive' | SendCurrency | ShippedCurrency>

const amountCurrency: z.ZodType<AmountCurrency, AmountCurrency> = z
  .string()
  .refine(
    (text) => isFiat(text) || text === 'send' || text === 'receive',
    'Give send, receive, or a currency’s code in capitals.',
  )

export const newDraftQuery = z.strictObject({
  account_id: idOf('acct'),
  rail: railName.optional().openapi({ description: 'For the rows that have none in a `rail` column.' }),
  amount_currency: amountCurrency
    .optional()
    .openapi({ description: 'The rail’s currency fixes what the recipient gets, and the account’s what it pays.' }),
  columns: text(2_000).refine(parseMapping, 'Give pairs such as name:Employee,amount:Net.').optional().openapi({
    description:
      'Such as `name:Employee,amount:Net`. The account remembers it for this header, with `amount_currency`, until another is given.',
  }),
  decimal: z.enum(decimalMarks).optional(),
  sheet: text(100).optional().openapi({ description: 'For a workbook with payments on several sheets.' }),
  base_amount: z
    .string()
    .regex(/^\d{1,12}(\.\d{1,3})?$/, 'Give plain digits, with a point and at most 3 decimals.')
    .optional()
    .openapi({ description: 'For rows with no amount: it is multiplied by their multiplier.' }),
  purpose: purpose.optional().openapi({ description: 'For the rows that have none in a `purpose` column.' }),
  source_of_funds: sourceOfFunds.optional(),
  name: text(200).optional().openapi({ description: 'Your own name for it, such as the file’s.' }),
})

export const fileOptionsOf = (query: z.output<typeof newDraftQuery>): FileOptions => ({
  name: query.name,
  rail: query.rail,
  amountCurrency: query.amount_currency,
  columns: query.columns === undefined ? undefined : parseMapping(query.columns),
  decimal: query.decimal,
  sheet: query.sheet,
  baseAmount: query.base_amount,
  purpose: query.purpose,
  sourceOfFunds: query.source_of_funds,
})

export const draftListQuery = z.strictObject({
  ...pageQuery,
  account_id: idOf('acct').optional(),
  status: z.enum(draftStatuses).optional(),
})

export const approvalBody = z.strictObject({
  accept_warnings: z.boolean().optional(),
  max_send: moneyIn(sendCurrencies).optional().openapi({ description: 'The default is the draft’s `max_send`.' }),
  revision: z.int().optional().openapi({ description: 'The one that you read. Any other is `draft_changed`.' }),
})

export const retryBody = z.strictObject({
  include: z
    .array(z.enum(stopKinds))
    .max(2)
    .default([])
    .openapi({ description: 'Also take the rows that someone cancelled, or that compliance rejected.' }),
  purpose: purpose.optional().openapi({ description: 'For the rows that had none.' }),
  source_of_funds: sourceOfFunds.optional(),
})

export const repeatBody = z.strictObject({
  name: text(200).optional().openapi({ description: 'Your own name for the draft.' }),
  reference: text(140).nullish().openapi({ description: 'For every row, in place of its own. Null is none.' }),
  purpose: purpose.optional().openapi({ description: 'For every row, in place of its own.' }),
  source_of_funds: sourceOfFunds.optional(),
})

export const removalBody = z.strictObject({
  lines: z.array(z.int('Give a row’s line.')).min(1, 'Choose at least one row.').max(rowsMax),
})

export const findingSchema = z
  .object({
    line: z.number().nullable().openapi({ description: 'As your editor counts. Null if it concerns the whole draft.' }),
    name: z.string().nullable().describe('Whom the line pays, while the draft is open.'),
    field: z.string().nullable(),
    code: z.string(),
    detail: z.string(),
  })
  .openapi('Finding')

export const draftSummarySchema = z
  .object({
    id: z.string(),
    status: z.enum(draftStatuses),
    revision: z.number(),
    account_id: z.string(),
    name: z.string().nullable(),
    row_count: z.number().openapi({ description: 'Every line that is meant as a payment, faulty or not.' }),
    transfer_count: z.number().openapi({ description: 'The rows without errors, with a split one’s every part.' }),
    total_send: moneySchema,
    total_receive: z.array(moneySchema),
    fees: z.object({ corridor: moneySchema, network: moneySchema, fx_spread: moneySchema }),
    max_send: moneySchema.openapi({ description: 'The most that approval pays by default: the total plus 1%.' }),
    retry_of: z.string().nullable(),
    repeat_of: z.string().nullable().describe('The batch that it pays once more.'),
    batch_id: z.string().nullable(),
    created_by: creatorSchema,
    approved_by: creatorSchema,
    created_at: time,
    expires_at: time.nullable(),
  })
  .openapi('DraftSummary')

export const draftSchema = z
  .object({
    ...draftSummarySchema.shape,
    balance_after: z
      .union([moneySchema, z.null()])
      .openapi({ description: 'What would be left if it were approved now.' }),
    errors: z.array(findingSchema),
    warnings: z.array(findingSchema),
    file: z
      .object({
        sheet: z.string().nullable(),
        headings: z.array(z.string()),
        columns: z
          .record(z.string(), z.string())
          .openapi({ description: 'The heading that each field was read from.' }),
        skipped: z.array(z.object({ line: z.number(), reason: z.enum(['title', 'header', 'total', 'note']) })),
        remembered: z
          .object({ fields: z.array(z.string()), amount_currency: z.string().nullable() })
          .describe('What the request did not say, and was taken from the account’s last choices for this header.'),
      })
      .nullable()
      .openapi({ description: 'How the file was understood. Null for a retry or a repeat.' }),
  })
  .openapi('Draft')

export const draftRowSchema = z
  .object({
    line: z.number().openapi({ description: 'The parts of a split sum share one.' }),
    rail: railName,
    recipient: recipientSchema,
    recipient_id: z.string().nullable(),
    ...groundsShape,
    held_name: z.string().nullable().openapi({ description: 'The provider’s name for the account, if it differs.' }),
    fixed: z.enum(['send', 'receive']).openapi({ description: 'The other amount is priced again at approval.' }),
    send: moneySchema,
    receive: moneySchema,
    reference: z.string().nullable(),
    external_id: z.string().nullable(),
    transfer_id: z.string().nullable(),
    retry_of: z
      .object({
        transfer_id: z.string(),
        failure_code: z.string().nullable(),
        cause: z.string().nullable(),
        paid_as: z.string().nullable().describe('A transfer that has paid it since, or still may. Take the row out.'),
      })
      .nullable()
      .describe('The transfer that it tries again, and why that failed.'),
  })
  .openapi('DraftRow')

export function draftSummaryJson(draft: DraftSummary): z.output<typeof draftSummarySchema> {
  const { totals, createdAt, closedBy } = draft
  return {
    id: draft.id,
    status: draft.status,
    revision: draft.revision,
    account_id: draft.sender.id,
    name: draft.name,
    row_count: draft.rowCount,
    transfer_count: draft.transferCount,
    total_send: totals.send,
    total_receive: totals.receive,
    fees: { corridor: totals.fees.corridor, network: totals.fees.network, fx_spread: totals.fees.fxSpread },
    max_send: moneyJson(defaultMaxSend(draft)),
    retry_of: draft.retryOf,
    repeat_of: draft.repeatOf,
    batch_id: draft.batchId,
    created_by: { id: draft.createdBy, name: draft.makerName },
    approved_by: draft.status === 'approved' && closedBy ? { id: closedBy, name: draft.closerName ?? '' } : null,
    created_at: createdAt.toISOString(),
    expires_at: isOpen(draft) ? new Date(createdAt.getTime() + draftKeptMs).toISOString() : null,
  }
}

export type DraftJson = z.output<typeof draftSchema>

export const draftJson = (draft: Draft, { errors, warnings, balanceAfter }: NamedFindings): DraftJson => ({
  ...draftSummaryJson(draft),
  balance_after: balanceAfter ? moneyJson(balanceAfter) : null,
  errors: errors.map(withoutPlain),
  warnings: warnings.map(withoutPlain),
  file: draft.layout && {
    ...draft.layout,
    remembered: {
      fields: draft.layout.remembered.fields,
      amount_currency: draft.layout.remembered.amountCurrency,
    },
  },
})

export const draftRowJson = ({ failed, ...row }: ShownRow): z.output<typeof draftRowSchema> => ({
  line: row.line,
  rail: row.rail,
  recipient: recipientJson(row.recipient),
  recipient_id: row.recipient.savedId ?? null,
  purpose: row.purpose ?? null,
  source_of_funds: row.sourceOfFunds ?? null,
  held_name: row.heldName ?? null,
  fixed: row.side,
  send: moneyJson(row.send),
  receive: moneyJson(row.receive),
  reference: row.reference,
  external_id: row.externalId,
  transfer_id: row.transferId,
  retry_of: failed
    ? {
        transfer_id: failed.id,
        failure_code: failed.progress.failure?.code ?? null,
        cause: failed.progress.failure?.message ?? null,
        paid_as: row.paidAs ?? null,
      }
    : null,
})
