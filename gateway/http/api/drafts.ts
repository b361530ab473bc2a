import { z } from '@hono/zod-openapi'
import type { SourceOfFunds } from '../../../rails/index.ts'
import type { Caller } from '../../operations/callers.ts'
import { type ApprovalServices, approveDraft, discardDraft } from '../../operations/drafts/approve.ts'
import { createDraft, type DraftContext, type DraftServices } from '../../operations/drafts/create.ts'
import { findingsOf } from '../../operations/drafts/findings.ts'
import { removeRows } from '../../operations/drafts/remove-rows.ts'
import { repeatBatch } from '../../operations/drafts/repeat.ts'
import { retryBatch } from '../../operations/drafts/retry.ts'
import { showRows } from '../../operations/drafts/rows.ts'
import { knownRail } from '../../operations/known-rails.ts'
import type { Services } from '../../operations/services.ts'
import { fileBytesMax } from '../../payroll/table.ts'
import { templateFor } from '../../payroll/template.ts'
import type { Batch } from '../../records/batches.ts'
import { type Draft, findDraft, listDrafts } from '../../records/drafts.ts'
import type { Created } from '../../records/requests.ts'
import type { Grounds } from '../../records/transfers/transfer.ts'
import { senderFor, visible } from '../access.ts'
import { csvDownload } from '../export/batch-results.ts'
import { rolesTo } from '../permissions.ts'
import { pageOf, pageQuery, pageSchema, railName } from '../schemas/common.ts'
import {
  approvalBody,
  type DraftJson,
  draftJson,
  draftListQuery,
  draftRowJson,
  draftRowSchema,
  draftSchema,
  draftSummaryJson,
  draftSummarySchema,
  fileOptionsOf,
  newDraftQuery,
  removalBody,
  repeatBody,
  retryBody,
} from '../schemas/drafts.ts'
import { visibleBatch } from './batches.ts'
import { type Call, route } from './route.ts'
import { accountFilter } from './transfers.ts'

const tag = 'Payroll files'

export const payrollMediaTypes = [
  'text/csv',
  'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  '*/*',
]

export const templateQuery = z.strictObject({ rail: railName })

export function draftRoutes(services: ApprovalServices & DraftServices & Pick<Services, 'senders'>) {
  const { db } = services
  const visibleDraft = async (caller: Caller, id: string): Promise<Draft> =>
    visible(caller, 'draft', await findDraft(db, id), (draft) => draft.account)
  async function show(caller: Caller, id: string): Promise<DraftJson> {
    const draft = await visibleDraft(caller, id)
    return draftJson(draft, await findingsOf(services, draft))
  }
  async function draftOfBatch<Body extends { source_of_funds?: SourceOfFunds }>(
    make: (services: DraftServices, batch: Batch, given: Body & Grounds, context: DraftContext) => Promise<Created>,
    { caller, id, body, idempotency, replayed }: Call<Body, unknown>,
  ): Promise<DraftJson> {
    const batch = await visibleBatch(services, caller, id)
    const context = { sender: await senderFor(services, caller, batch.accountId), actor: caller, idempotency }
    const created = await make(services, batch, { ...body, sourceOfFunds: body.source_of_funds }, context)
    replayed(created.replayed)
    return show(caller, created.id)
  }

  return [
    route({
      method: 'get',
      path: '/v1/batch-drafts/template.csv',
      name: 'getDraftTemplate',
      tag,
      summary: 'Download an empty file for a rail',
      access: 'account',
      query: templateQuery,
      answer: z.string(),
      mediaTypes: ['text/csv'],
      handle: async ({ query: { rail }, context }) =>
        csvDownload(context, `payroll-${rail}`, templateFor(knownRail(rail, services.settings))),
    }),
    route({
      method: 'post',
      path: '/v1/batch-drafts',
      name: 'createDraft',
      tag,
      summary: 'Upload a file of up to 20,000 payments, and see what it costs and what is wrong',
      description: 'No money moves. A file with errors gives a draft that is `invalid`, and names every faulty line.',
      access: rolesTo.makeDraft,
      upload: payrollMediaTypes,
      bodyBytesMax: fileBytesMax,
      query: newDraftQuery,
      idempotency: 'optional',
      status: 201,
      answer: draftSchema,
      large: true,
      async handle({ caller, upload, query, idempotency, replayed }) {
        const sender = await senderFor(services, caller, query.account_id)
        const context = { sender, actor: caller, idempotency }
        const created = await createDraft(services, upload.bytes, fileOptionsOf(query), context)
        replayed(created.replayed)
        return show(caller, created.id)
      },
    }),
    route({
      method: 'get',
      path: '/v1/batch-drafts',
      name: 'listDrafts',
      tag,
      summary: 'List drafts, newest first',
      access: 'account',
      query: draftListQuery,
      answer: pageSchema(draftSummarySchema),
      async handle({ caller, query }) {
        const scope = await accountFilter(services, caller, query.account_id)
        if (!scope) return { data: [], next_cursor: null }
        const filter = { ...scope, status: query.status }
        return pageOf(
          query,
          (page) => listDrafts(db, filter, page),
          (draft) => draft.number,
          draftSummaryJson,
        )
      },
    }),
    route({
      method: 'get',
      path: '/v1/batch-drafts/:id',
      name: 'getDraft',
      tag,
      summary: 'Read a draft',
      access: 'account',
      answer: draftSchema,
      handle: ({ caller, id }) => show(caller, id),
    }),
    route({
      method: 'get',
      path: '/v1/batch-drafts/:id/rows',
      name: 'listDraftRows',
      tag,
      summary: 'List a draft’s rows without errors, in the file’s order',
      access: 'account',
      query: z.strictObject(pageQuery),
      answer: pageSchema(draftRowSchema),
      async handle({ caller, id, query }) {
        const draft = await visibleDraft(caller, id)
        return pageOf(
          query,
          ({ before: from = 0, limit }) => showRows(services, draft, { from, limit }),
          (row) => row.position + 1,
          draftRowJson,
        )
      },
    }),
    route({
      method: 'post',
      path: '/v1/batch-drafts/:id/approve',
      name: 'approveDraft',
      tag,
      summary: 'Approve another key’s draft, and pay all of it or none',
      description: 'It is safe to repeat. The answer has the `batch_id`.',
      access: rolesTo.approveDraft,
      body: approvalBody,
      status: 202,
      answer: draftSchema,
      large: true,
      async handle({ caller, id, body, replayed }) {
        const approval = { acceptWarnings: body.accept_warnings, maxSend: body.max_send, revision: body.revision }
        replayed((await approveDraft(services, await visibleDraft(caller, id), approval, caller)).replayed)
        return show(caller, id)
      },
    }),
    route({
      method: 'post',
      path: '/v1/batch-drafts/:id/remove-rows',
      name: 'removeDraftRows',
      tag,
      summary: 'Take rows out of a draft, by their lines',
      description: 'The rest are priced again, and `revision` goes up. It is safe to repeat.',
      access: rolesTo.changeDraft,
      body: removalBody,
      bodyBytesMax: 1024 * 1024,
      answer: draftSchema,
      large: true,
      async handle({ caller, id, body }) {
        await removeRows(services, await visibleDraft(caller, id), body.lines, caller)
        return show(caller, id)
      },
    }),
    route({
      method: 'post',
      path: '/v1/batch-drafts/:id/discard',
      name: 'discardDraft',
      tag,
      summary: 'Discard a draft, and delete its rows',
      access: rolesTo.changeDraft,
      answer: draftSchema,
      large: true,
      async handle({ caller, id }) {
        await visibleDraft(caller, id)
        await discardDraft(services, id, caller)
        return show(caller, id)
      },
    }),
    route({
      method: 'post',
      path: '/v1/batches/:id/retry',
      name: 'retryBatch',
      tag: 'Batches',
      summary: 'Make a draft of the rows that were not paid',
      description:
        'It leaves out every row that was paid, may still be, waits in another draft, or was stopped on purpose.',
      access: rolesTo.makeDraft,
      body: retryBody,
      idempotency: 'optional',
      status: 201,
      answer: draftSchema,
      large: true,
      handle: (call) => draftOfBatch(retryBatch, call),
    }),
    route({
      method: 'post',
      path: '/v1/batches/:id/repeat',
      name: 'repeatBatch',
      tag: 'Batches',
      summary: 'Make a draft that pays a batch once more, such as next month’s payroll',
      description:
        'Each row is as it was last corrected, or as its recipient is saved now. Rows that were stopped on purpose are left out.',
      access: rolesTo.makeDraft,
      body: repeatBody,
      idempotency: 'optional',
      status: 201,
      answer: draftSchema,
      large: true,
      handle: (call) => draftOfBatch(repeatBatch, call),
    }),
  ]
}
