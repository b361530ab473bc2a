import { z } from '@hono/zod-openapi'
import { moneyJson } from '../../../ledger/money.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { CountedBatch } from '../../records/batches.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import { creatorSchema, fieldErrorSchema, idOf, moneyIn, moneySchema, time } from './common.ts'
import { batchRowBody } from './transfers.ts'

const batchSizeMax = 5_000

const batchOf = <Row extends z.ZodType>(row: Row): z.ZodArray<Row> =>
  z
    .array(row)
    .min(1, 'Give at least one transfer.')
    .max(batchSizeMax, `Give at most ${batchSizeMax} transfers. Split the batch.`)

export const newBatchBody = z.strictObject({
  account_id: idOf('acct'),
  transfers: batchOf(batchRowBody),
  dry_run: z.boolean().optional().openapi({ description: 'Price and check every row, and store nothing.' }),
  max_send: moneyIn(sendCurrencies).optional().openapi({ description: 'Refuse the batch if it would cost more.' }),
})

/** Rows are read one by one, so that a malformed row does not hide what is wrong with the others. */
export const batchEnvelope = newBatchBody.extend({ transfers: batchOf(z.unknown()) })

export const batchSummarySchema = z
  .object({
    id: z.string(),
    account_id: z.string(),
    draft_id: z.string().nullable(),
    size: z.number(),
    total_send: moneySchema,
    counts: z.record(z.enum(statuses), z.number()),
    created_by: creatorSchema,
    created_at: time,
    finished_at: time.nullable().openapi({ description: 'Set within a second or so of its last transfer ending.' }),
  })
  .openapi('BatchSummary')

export const batchSchema = z
  .object({
    ...batchSummarySchema.shape,
    transfer_ids: z.array(z.string()).openapi({ description: 'In row order.' }),
    retried: z
      .object({ paid: z.number(), open: z.number() })
      .describe('Of its transfers that failed: how many a later one has paid, or still may.'),
  })
  .openapi('Batch')

export const dryRunSchema = z
  .object({
    dry_run: z.literal(true),
    ok: z.boolean().openapi({ description: 'Whether the batch would be accepted now.' }),
    count: z.number().openapi({ description: 'The rows without errors.' }),
    total_send: moneySchema.openapi({ description: 'What the rows without errors would cost.' }),
    errors: z.array(fieldErrorSchema),
    warnings: z
      .array(
        z.object({ row: z.number().nullable(), field: z.string().nullable(), code: z.string(), detail: z.string() }),
      )
      .openapi({ description: 'What a draft of these rows would warn of. They do not change `ok`.' }),
  })
  .openapi('DryRun')

export type BatchJson = z.output<typeof batchSchema>
export type DryRunJson = z.output<typeof dryRunSchema>

export const batchSummaryJson = (batch: CountedBatch): z.output<typeof batchSummarySchema> => ({
  id: batch.id,
  account_id: batch.accountId,
  draft_id: batch.draftId,
  size: batch.size,
  total_send: moneyJson(batch.totalSend),
  counts: batch.counts,
  created_by: batch.createdBy,
  created_at: batch.createdAt.toISOString(),
  finished_at: batch.finishedAt?.toISOString() ?? null,
})
