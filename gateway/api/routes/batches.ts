import { z } from '@hono/zod-openapi'
import type { Caller } from '../../access/callers.ts'
import type { Gateway } from '../../gateway.ts'
import {
  type Batch,
  type Counts,
  countBatch,
  findBatch,
  sequencesOfBatch,
  transferIdsOfBatch,
} from '../../transfers/batches.ts'
import { type CancelAnswer, cancelTransfers } from '../../transfers/cancel.ts'
import { waitFor } from '../../transfers/wait.ts'
import { type Route, route } from '../route.ts'
import { type BatchJson, batchJson, batchShape } from '../shapes/batch.ts'
import { waitQuery } from '../shapes/common.ts'
import { visible } from '../visible.ts'
import { cancelBody } from './transfers.ts'

const tag = 'Batches'

export const cancelledBatchShape = batchShape.extend({
  cancelled: z.array(z.string()).openapi({ description: 'These will be unwound.' }),
  too_late: z.array(z.string()),
  cancel_pending: z.array(z.string()).openapi({ description: 'The rail has not answered the recall. Ask again.' }),
})

const visibleBatch = async ({ db }: Gateway, caller: Caller, id: string): Promise<Batch> =>
  visible(caller, 'batch', await findBatch(db, id), (batch) => batch.account)

export async function showBatch(
  gateway: Gateway,
  caller: Caller,
  id: string,
  waitMs = 0,
  signal?: AbortSignal,
): Promise<BatchJson> {
  const batch = await visibleBatch(gateway, caller, id)
  const watch = {
    first: batch.firstSequence,
    last: batch.firstSequence + batch.size - 1,
    read: () => countBatch(gateway.db, batch),
    isOver: (counts: Counts) => counts.processing + counts.compensating === 0,
  }
  const counts = await waitFor(gateway, watch, waitMs, signal)
  return batchJson(batch, await transferIdsOfBatch(gateway.db, batch), counts)
}

export const batchRoutes: Route[] = [
  route({
    method: 'get',
    path: '/v1/batches/:id',
    name: 'getBatch',
    tag,
    summary: 'Read a batch, or wait for it',
    access: 'account',
    query: waitQuery,
    answer: batchShape,
    handle: ({ gateway, caller, id, query, context }) =>
      showBatch(gateway, caller, id, query.wait * 1000, context.req.raw.signal),
  }),
  route({
    method: 'post',
    path: '/v1/batches/:id/cancel',
    name: 'cancelBatch',
    tag,
    summary: 'Cancel whatever in a batch can still be cancelled',
    access: 'account',
    body: cancelBody,
    query: waitQuery,
    status: 202,
    answer: cancelledBatchShape,
    async handle({ gateway, caller, id, body, query, context }) {
      const action = { actor: caller, action: 'batch.cancel', subject: id, reason: body.reason }
      const answers = await cancelTransfers(gateway, sequencesOfBatch(await visibleBatch(gateway, caller, id)), action)
      const batch = await showBatch(gateway, caller, id, query.wait * 1000, context.req.raw.signal)
      const answered = (answer: CancelAnswer): string[] =>
        batch.transfer_ids.filter((_, row) => answers[row] === answer)
      return {
        ...batch,
        cancelled: answered('will_unwind'),
        too_late: answered('too_late'),
        cancel_pending: answered('pending'),
      }
    },
  }),
]
