import type { z } from 'zod'
import { moneyJson } from '../../../ledger/index.ts'
import type { Sender } from '../../accounts/accounts.ts'
import type { Gateway } from '../../gateway.ts'
import type { Idempotency } from '../../idempotency.ts'
import { derivedId } from '../../ids.ts'
import { Problem } from '../../problem.ts'
import { countsOf } from '../../transfers/batches.ts'
import { type BatchRow, draftBatch, maxSendProblem, moneyProblem, rowsProblem } from '../../transfers/draft-batch.ts'
import { type Sending, sendTransfer, transferIdFor } from '../../transfers/send.ts'
import type { Transfer } from '../../transfers/transfer.ts'
import { idempotencyKeyRequired } from '../read-request.ts'
import { type Route, route } from '../route.ts'
import {
  type BatchJson,
  batchEnvelope,
  batchShape,
  type DryRunJson,
  dryRunShape,
  newBatchBody,
} from '../shapes/batch.ts'
import { batchRowBody, newTransferBody, transferJson, transferShape } from '../shapes/transfer.ts'
import { validate } from '../validate.ts'
import { senderFor } from '../visible.ts'
import { showBatch } from './batches.ts'

type BatchBody = z.output<typeof batchEnvelope>

function readRow(row: unknown): BatchRow | Problem {
  try {
    return validate(batchRowBody, row)
  } catch (error) {
    if (error instanceof Problem) return error
    throw error
  }
}

async function dryRun(gateway: Gateway, body: BatchBody, sender: Sender): Promise<DryRunJson> {
  const draft = await draftBatch(gateway, body.transfers.map(readRow), sender, () => '')
  const overall = [maxSendProblem(draft, body.max_send), await moneyProblem(gateway, draft, sender)].flatMap(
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
  const errors = [...draft.errors, ...overall]
  return {
    dry_run: true,
    ok: errors.length === 0,
    count: draft.drafts.length,
    total_send: moneyJson(draft.totalSend),
    errors,
  }
}

async function sendBatch(
  gateway: Gateway,
  body: BatchBody,
  rows: (BatchRow | Problem)[],
  sending: Sending,
): Promise<BatchJson | string> {
  const { sender, actor, idempotency } = sending
  const id = derivedId('batch', 'batch', gateway.settings.chain.vault.toLowerCase(), sender.id, idempotency.key)
  const identity = { id, fingerprint: idempotency.fingerprint }
  const acceptance = await gateway.intake.submit(identity, async () => {
    const draft = await draftBatch(gateway, rows, sender, (row) => transferIdFor(gateway, sending, row))
    const problem = rowsProblem(draft) ?? maxSendProblem(draft, body.max_send)
    if (problem) throw problem
    return { ...identity, account: sender, actor, drafts: draft.drafts }
  })
  if (acceptance.replayed) return id

  const { transfers } = acceptance
  const total = transfers.reduce((sum, transfer) => sum + transfer.send.amount, 0n)
  return {
    id,
    account_id: sender.id,
    transfer_ids: transfers.map((transfer) => transfer.id),
    total_send: moneyJson({ amount: total, currency: sender.currency }),
    counts: countsOf({ processing: transfers.length }),
    created_at: (transfers[0] as Transfer).createdAt.toISOString(),
  }
}

export const sendRoutes: Route[] = [
  route({
    method: 'post',
    path: '/v1/transfers',
    name: 'createTransfer',
    tag: 'Transfers',
    summary: 'Send a transfer',
    description: 'Give `quote_id`, or an inline `quote` to take the price of the moment.',
    access: 'account',
    body: newTransferBody,
    idempotency: 'required',
    status: 202,
    answer: transferShape,
    async handle({ gateway, caller, body, idempotency, replayed }) {
      const sender = await senderFor(gateway, caller, body.account_id)
      const sent = await sendTransfer(gateway, body, {
        sender,
        actor: caller,
        idempotency: idempotency() as Idempotency,
      })
      replayed(sent.replayed)
      return transferJson(sent.record, gateway.settings)
    },
  }),
  route({
    method: 'post',
    path: '/v1/batches',
    name: 'createBatch',
    tag: 'Batches',
    summary: 'Send up to 5,000 transfers, all or none',
    description: 'A dry run answers 200 with the total and every error by row. Any other needs an `Idempotency-Key`.',
    access: 'account',
    body: batchEnvelope,
    documentedBody: newBatchBody,
    bodyBytesMax: 8 * 1024 * 1024,
    idempotency: 'optional',
    status: 202,
    answer: batchShape,
    otherAnswers: { 200: dryRunShape },
    async handle({ gateway, caller, body, idempotency, replayed, context }) {
      const sender = await senderFor(gateway, caller, body.account_id)
      if (body.dry_run) return context.json(await dryRun(gateway, body, sender))

      const rows = body.transfers.map(readRow)
      // A row that cannot be read may be nested without end, so such a body is never hashed.
      if (rows.some((row) => row instanceof Problem))
        throw rowsProblem(await draftBatch(gateway, rows, sender, () => ''))
      const key = idempotency()
      if (!key) throw idempotencyKeyRequired()
      const sent = await sendBatch(gateway, body, rows, { sender, actor: caller, idempotency: key })
      replayed(typeof sent === 'string')
      return typeof sent === 'string' ? showBatch(gateway, caller, sent) : sent
    },
  }),
]
