import { money, moneyJson } from '../../../ledger/index.ts'
import { maxSendProblem, moneyProblem, priceBatch, sendBatch } from '../../operations/batches.ts'
import { type DryRunServices, dryRunWarnings } from '../../operations/drafts/dry-run.ts'
import { duplicateErrors } from '../../operations/duplicates.ts'
import { detailErrors, missingDetails } from '../../operations/required-details.ts'
import type { Services } from '../../operations/services.ts'
import { sendTransfer } from '../../operations/transfers.ts'
import { withoutPlain } from '../../platform/problem.ts'
import type { Sender } from '../../records/accounts.ts'
import { type Actor, creatorOf } from '../../records/audit.ts'
import { countsOf } from '../../records/batches.ts'
import type { Idempotency } from '../../records/requests.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { senderFor } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { idempotencyKeyRequired } from '../read-request.ts'
import { type BatchJson, batchSchema, type DryRunJson, dryRunSchema, newBatchBody } from '../schemas/batches.ts'
import { newTransferBody, transferJson, transferSchema } from '../schemas/transfers.ts'
import { showBatch } from './batches.ts'
import { type BatchBody, batchBytesMax, readBatchBody } from './read-batch-body.ts'
import { route } from './route.ts'

async function dryRun(services: DryRunServices, body: BatchBody, sender: Sender): Promise<DryRunJson> {
  const { rows } = body
  const batch = await priceBatch(services, rows, sender, () => '')
  const warnings = await dryRunWarnings(services, sender, rows, batch)
  const overall = [maxSendProblem(batch, body.max_send), await moneyProblem(services, batch, sender)].flatMap(
    (problem) =>
      problem
        ? [
            {
              field: problem.errors[0]?.field ?? '',
              message: problem.errors[0]?.message ?? problem.message,
              code: problem.code,
            },
          ]
        : [],
  )
  const repeats = await duplicateErrors(services.db, { account: sender, priced: batch.priced }, services.now())
  const missing = detailErrors(await missingDetails(services, sender, batch.priced), batch.priced)
  const errors = [...batch.errors.map(withoutPlain), ...missing, ...repeats, ...overall]
  return {
    dry_run: true,
    ok: errors.length === 0,
    count: batch.priced.length,
    total_send: moneyJson(batch.totalSend),
    errors,
    warnings: warnings.map(({ line, ...warning }) => ({ row: line, ...warning })),
  }
}

const acceptedBatchJson = (id: string, sender: Sender, actor: Actor, transfers: Transfer[]): BatchJson => ({
  id,
  account_id: sender.id,
  draft_id: null,
  size: transfers.length,
  transfer_ids: transfers.map((transfer) => transfer.id),
  total_send: moneyJson(
    money(
      transfers.reduce((sum, transfer) => sum + transfer.send.amount, 0n),
      sender.currency,
    ),
  ),
  counts: countsOf({ processing: transfers.length }),
  retried: { paid: 0, open: 0 },
  created_by: creatorOf(actor),
  created_at: (transfers[0] as Transfer).createdAt.toISOString(),
  finished_at: null,
})

export const sendRoutes = (services: DryRunServices & Pick<Services, 'intake' | 'pool' | 'senders'>) => [
  route({
    method: 'post',
    path: '/v1/transfers',
    name: 'createTransfer',
    tag: 'Transfers',
    summary: 'Send a transfer',
    description: 'Give `quote_id`, or an inline `quote` to take the price of the moment.',
    access: rolesTo.send,
    body: newTransferBody,
    idempotency: 'required',
    status: 202,
    answer: transferSchema,
    unqueued: true,
    async handle({ caller, body, idempotency, replayed }) {
      const sender = await senderFor(services, caller, body.account_id)
      const sent = await sendTransfer(services, body, {
        sender,
        actor: caller,
        isBound: caller.boundTo !== null,
        idempotency: idempotency as Idempotency,
      })
      replayed(sent.replayed)
      return transferJson(sent.record, services.settings, sent.replayed ? services.now() : sent.record.createdAt)
    },
  }),
  route({
    method: 'post',
    path: '/v1/batches',
    name: 'createBatch',
    tag: 'Batches',
    summary: 'Send up to 5,000 transfers, all or none',
    description: 'A dry run answers 200 with the total and every error by row. Any other needs an `Idempotency-Key`.',
    access: rolesTo.send,
    upload: ['application/json', '*/*'],
    documentedBody: newBatchBody,
    bodyBytesMax: batchBytesMax,
    idempotency: 'optional',
    status: 202,
    answer: batchSchema,
    otherAnswers: { 200: dryRunSchema },
    async handle({ caller, upload, idempotency, replayed, context }) {
      const body = await services.pool.run(readBatchBody, [upload.bytes], upload.bytes.length)
      const sender = await senderFor(services, caller, body.account_id)
      if (body.dry_run) return context.json(await dryRun(services, body, sender))

      const key = idempotency?.key
      if (!key) throw idempotencyKeyRequired()
      const sending = { sender, actor: caller, idempotency: { key, fingerprint: body.fingerprint } }
      const sent = await sendBatch(services, body.rows, body.max_send, sending)
      replayed(sent.replayed)
      return sent.replayed
        ? showBatch(services, caller, sent.id)
        : acceptedBatchJson(sent.id, sender, caller, sent.transfers)
    },
  }),
]
