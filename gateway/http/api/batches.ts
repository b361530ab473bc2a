import { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import { type CancelAnswer, type CancelServices, cancelTransfers } from '../../operations/cancel.ts'
import type { Services } from '../../operations/services.ts'
import {
  type Batch,
  countBatch,
  findBatch,
  listBatches,
  sequencesOfBatch,
  transferIdsOfBatch,
} from '../../records/batches.ts'
import { countRetried } from '../../records/transfers/lineage.ts'
import { visible } from '../access.ts'
import { exportResults } from '../export/batch-results.ts'
import { rolesTo } from '../permissions.ts'
import { type BatchJson, batchSchema, batchSummaryJson, batchSummarySchema } from '../schemas/batches.ts'
import { idOf, pageOf, pageQuery, pageSchema, waitQuery } from '../schemas/common.ts'
import { type Call, route } from './route.ts'
import { accountFilter, cancelBody } from './transfers.ts'

const tag = 'Batches'

export const cancelledBatchSchema = batchSchema.extend({
  cancelled: z.array(z.string()).openapi({ description: 'These will be unwound.' }),
  too_late: z.array(z.string()),
  cancel_pending: z.array(z.string()).openapi({ description: 'The rail has not answered the recall. Ask again.' }),
})

export const visibleBatch = async ({ db }: Pick<Services, 'db'>, caller: Caller, id: string): Promise<Batch> =>
  visible(caller, 'batch', await findBatch(db, id), (batch) => batch.account)

export async function showBatch(services: Pick<Services, 'db'>, caller: Caller, id: string): Promise<BatchJson> {
  const batch = await visibleBatch(services, caller, id)
  const counts = await countBatch(services.db, batch)
  const [ids, retried] = [await transferIdsOfBatch(services.db, batch), await countRetried(services.db, batch)]
  return { ...batchSummaryJson({ ...batch, counts }), transfer_ids: ids, retried }
}

async function showAfterWaiting(
  services: Pick<Services, 'db' | 'untilAtRest'>,
  { caller, id, query, queue, context }: Call<unknown, { wait: number }>,
): Promise<BatchJson> {
  if (query.wait > 0) {
    const { firstSequence: first, size } = await queue(() => visibleBatch(services, caller, id))
    await services.untilAtRest({ first, last: first + size - 1 }, query.wait * 1000, context.req.raw.signal)
  }
  return queue(() => showBatch(services, caller, id))
}

export const batchRoutes = (services: CancelServices & Pick<Services, 'senders' | 'untilAtRest'>) => [
  route({
    method: 'get',
    path: '/v1/batches',
    name: 'listBatches',
    tag,
    summary: 'List batches, newest first',
    access: 'account',
    query: z.strictObject({ account_id: idOf('acct').optional(), ...pageQuery }),
    answer: pageSchema(batchSummarySchema),
    async handle({ caller, query }) {
      const filter = await accountFilter(services, caller, query.account_id)
      if (!filter) return { data: [], next_cursor: null }
      return pageOf(
        query,
        (page) => listBatches(services.db, filter, page),
        (batch) => batch.firstSequence,
        batchSummaryJson,
      )
    },
  }),
  route({
    method: 'get',
    path: '/v1/batches/:id',
    name: 'getBatch',
    tag,
    summary: 'Read a batch, or wait for it',
    access: 'account',
    query: waitQuery,
    answer: batchSchema,
    handle: (call) => showAfterWaiting(services, call),
  }),
  route({
    method: 'get',
    path: '/v1/batches/:id/results.csv',
    name: 'getBatchResults',
    tag,
    summary: 'Download what became of each row, in the file’s order',
    access: 'account',
    answer: z.string(),
    mediaTypes: ['text/csv'],
    handle: async ({ caller, id, context }) =>
      exportResults(services, context, await visibleBatch(services, caller, id)),
  }),
  route({
    method: 'post',
    path: '/v1/batches/:id/cancel',
    name: 'cancelBatch',
    tag,
    summary: 'Cancel whatever in a batch can still be cancelled',
    access: rolesTo.cancel,
    body: cancelBody,
    query: waitQuery,
    status: 202,
    answer: cancelledBatchSchema,
    large: true,
    async handle(call) {
      const { caller, id, body, queue } = call
      const action = { actor: caller, action: 'batch.cancel', subject: id, reason: body.reason }
      const answers = await queue(async () => {
        const sequences = sequencesOfBatch(await visibleBatch(services, caller, id))
        return cancelTransfers(services, sequences, action, caller.boundTo)
      })
      const batch = await showAfterWaiting(services, call)
      const answered = (...wanted: CancelAnswer[]): string[] =>
        batch.transfer_ids.filter((_, row) => wanted.includes(answers[row] as CancelAnswer))
      return {
        ...batch,
        cancelled: answered('will_unwind'),
        too_late: answered('too_late', 'window_closed'),
        cancel_pending: answered('pending'),
      }
    },
  }),
]
