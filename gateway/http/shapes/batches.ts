import { z } from '@hono/zod-openapi'
import { moneyJson } from '../../../ledger/money.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { Batch, Counts } from '../../records/batches.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import { creatorShape, fieldErrorShape, idOf, moneyIn, moneyShape, time } from './common.ts'
import { batchRowBody } from './transfers.ts'

export const batchSizeMax = 5_000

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

export const batchShape = z
  .object({
    id: z.string(),
    account_id: z.string(),
    transfer_ids: z.array(z.string()).openapi({ description: 'In row order.' }),
    total_send: moneyShape,
    counts: z.record(z.enum(statuses), z.number()),
    created_by: creatorShape,
    created_at: time,
  })
  .openapi('Batch')

export const dryRunShape = z
  .object({
    dry_run: z.literal(true),
    ok: z.boolean().openapi({ description: 'Whether the batch would be accepted now.' }),
    count: z.number().openapi({ description: 'The rows without errors.' }),
    total_send: moneyShape.openapi({ description: 'What the rows without errors would cost.' }),
    errors: z.array(fieldErrorShape),
  })
  .openapi('DryRun')

export type BatchJson = z.output<typeof batchShape>
export type DryRunJson = z.output<typeof dryRunShape>

export const batchJson = (batch: Batch, transferIds: string[], counts: Counts): BatchJson => ({
  id: batch.id,
  account_id: batch.accountId,
  transfer_ids: transferIds,
  total_send: moneyJson(batch.totalSend),
  counts,
  created_by: batch.createdBy,
  created_at: batch.createdAt.toISOString(),
})
