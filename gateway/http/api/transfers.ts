import { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import { type CancelServices, cancelTransfers } from '../../operations/cancel.ts'
import { knownRail } from '../../operations/known-rails.ts'
import { bookReturn } from '../../operations/returns.ts'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { journalsOfTransfer } from '../../records/journals.ts'
import { findTransfer, latestTry, listTransfers, type TransferRecord } from '../../records/transfers/read.ts'
import { isMoving, statuses } from '../../records/transfers/transfer.ts'
import { visible } from '../access.ts'
import { senderOfTransfer } from '../documents.ts'
import { exportReceipt } from '../export/receipt.tsx'
import { rolesTo } from '../permissions.ts'
import {
  idOf,
  instant,
  pageOf,
  pageQuery,
  pageSchema,
  railName,
  reasonBody,
  sliceOf,
  text,
  waitQuery,
  wholeListQuery,
} from '../schemas/common.ts'
import { senderJson, senderSchema } from '../schemas/details.ts'
import { journalJson, journalSchema } from '../schemas/journals.ts'
import { returnBody, transferJson, transferSchema } from '../schemas/transfers.ts'
import { route } from './route.ts'

const tag = 'Transfers'

export const cancelBody = reasonBody.partial()

export const transferListQuery = z.strictObject({
  status: z.enum(statuses).optional(),
  account_id: idOf('acct').optional(),
  batch_id: idOf('batch').optional(),
  recipient_id: idOf('rcp').optional(),
  rail: railName.optional(),
  external_id: text(255).optional(),
  created_after: instant.optional(),
  created_before: instant.optional(),
  ...pageQuery,
})

const visibleTransfer = async ({ db }: Pick<Services, 'db'>, caller: Caller, id: string): Promise<TransferRecord> =>
  visible(caller, 'transfer', await findTransfer(db, id), (transfer) => transfer.account)

/** The account that a list is limited to, if any. Null means that the caller may see nothing, so the list is empty. */
export async function accountFilter(
  { senders }: Pick<Services, 'senders'>,
  { boundTo }: Caller,
  id: string | undefined,
): Promise<{ account?: number } | null> {
  const asked = id === undefined ? boundTo : await senders(id)
  return asked === undefined || (boundTo && asked?.id !== boundTo.id) ? null : { account: asked?.number }
}

export const transferRoutes = (services: CancelServices & Pick<Services, 'keyring' | 'senders' | 'untilAtRest'>) => [
  route({
    method: 'get',
    path: '/v1/transfers/:id',
    name: 'getTransfer',
    tag,
    summary: 'Read a transfer, or wait for it',
    access: 'account',
    query: waitQuery,
    answer: transferSchema,
    async handle({ caller, id, query, queue, context }) {
      const read = (): Promise<TransferRecord> => queue(() => visibleTransfer(services, caller, id))
      let found = await read()
      if (query.wait > 0 && isMoving(found.progress.status)) {
        const span = { first: found.sequence, last: found.sequence }
        await services.untilAtRest(span, query.wait * 1000, context.req.raw.signal)
        found = await read()
      }
      return transferJson(found, services.settings, services.now())
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/latest',
    name: 'getLatestTransfer',
    tag,
    summary: 'Read the transfer that says how this one’s payment stands',
    description:
      'That is this one, unless it failed and was tried again by a retry, a correction or its `external_id`.',
    access: 'account',
    answer: transferSchema,
    async handle({ caller, id }) {
      const latest = await latestTry(services.db, await visibleTransfer(services, caller, id))
      return transferJson(latest, services.settings, services.now())
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/sender',
    name: 'getTransferSender',
    tag,
    summary: 'Read the sender’s details that travel with a transfer',
    description: 'They are the account’s details of when it was accepted, whatever has changed since.',
    access: 'account',
    answer: senderSchema,
    handle: async ({ caller, id }) =>
      senderJson(await senderOfTransfer(services, caller, await visibleTransfer(services, caller, id))),
  }),
  route({
    method: 'post',
    path: '/v1/transfers/:id/returns',
    name: 'bookReturn',
    tag,
    summary: 'Book that all or part of a payment has come back',
    description: 'For a return that the provider’s adapter cannot place. It is safe to repeat.',
    access: rolesTo.bookReturn,
    body: returnBody,
    answer: transferSchema,
    async handle({ caller, id, body }) {
      await bookReturn(services, (await visibleTransfer(services, caller, id)).sequence, body, caller)
      return transferJson(await visibleTransfer(services, caller, id), services.settings, services.now())
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers',
    name: 'listTransfers',
    tag,
    summary: 'List transfers, newest first',
    access: 'account',
    query: transferListQuery,
    answer: pageSchema(transferSchema),
    async handle({ caller, query }) {
      if (query.rail !== undefined) knownRail(query.rail, services.settings)
      const scope = await accountFilter(services, caller, query.account_id)
      if (!scope) return { data: [], next_cursor: null }
      const filter = {
        status: query.status,
        account: scope.account,
        batchId: query.batch_id,
        recipientId: query.recipient_id,
        rail: query.rail,
        externalId: query.external_id,
        createdAfter: query.created_after,
        createdBefore: query.created_before,
      }
      return pageOf(
        query,
        (page) => listTransfers(services.db, filter, page),
        (transfer) => transfer.sequence,
        (transfer) => transferJson(transfer, services.settings, services.now()),
      )
    },
  }),
  route({
    method: 'post',
    path: '/v1/transfers/:id/cancel',
    name: 'cancelTransfer',
    tag,
    summary: 'Cancel a transfer',
    description:
      '202 means that it will be unwound. 409 `too_late` and 503 `cancel_pending` are the other answers. Safe to repeat. ' +
      'A key that is bound to an account can cancel for 30 minutes by default, and after that only while the delay is ours.',
    access: rolesTo.cancel,
    body: cancelBody,
    status: 202,
    answer: transferSchema,
    unqueued: true,
    async handle({ caller, id, body }) {
      const { sequence } = await visibleTransfer(services, caller, id)
      const action = { actor: caller, action: 'transfer.cancel', subject: id, reason: body.reason }
      const [answer] = await cancelTransfers(services, [sequence], action, caller.boundTo)
      if (answer === 'window_closed') {
        const minutes = Number((services.settings.cancelWindowMs / 60_000).toFixed(1))
        throw new Problem(
          'too_late',
          `This key can cancel for ${minutes} minutes, or while we are late. The transfer goes on.`,
        )
      }
      if (answer === 'too_late')
        throw new Problem('too_late', 'The rail has paid this, or will not give it back. The transfer goes on.')
      if (answer === 'pending')
        throw new Problem(
          'cancel_pending',
          'The cancel is recorded, but the rail has not answered yet or the gateway is halted. Repeat this request.',
        )
      return transferJson(await visibleTransfer(services, caller, id), services.settings, services.now())
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/receipt',
    name: 'getReceipt',
    tag,
    summary: 'Get a proof of payment, as a page to print or to hand to the recipient',
    description: 'A transfer that is not `completed` has none, and gives 409 `not_paid`.',
    access: 'account',
    answer: z.string(),
    mediaTypes: ['text/html'],
    handle: async ({ caller, id }) => exportReceipt(services, await visibleTransfer(services, caller, id)),
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/journals',
    name: 'listTransferJournals',
    tag,
    summary: 'List a transfer’s journals, in posting order',
    access: 'account',
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(journalSchema),
    async handle({ caller, id, query }) {
      const journals = await journalsOfTransfer(services.db, await visibleTransfer(services, caller, id))
      return sliceOf(query, journals.map(journalJson))
    },
  }),
]
