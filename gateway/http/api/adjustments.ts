import {
  adjustmentNamed,
  approveAdjustment,
  proposeAdjustment,
  rejectAdjustment,
} from '../../operations/books/adjustments.ts'
import type { ReconcileServices } from '../../operations/reconciliation/reconcile.ts'
import { listAdjustments } from '../../records/books/adjustments.ts'
import { rolesTo } from '../permissions.ts'
import {
  adjustmentJson,
  adjustmentQuery,
  adjustmentSchema,
  newAdjustmentBody,
  rejectionBody,
} from '../schemas/adjustments.ts'
import { pageOf, pageSchema } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Adjustments'

export const adjustmentRoutes = (services: ReconcileServices) => [
  route({
    method: 'post',
    path: '/v1/adjustments',
    name: 'createAdjustment',
    tag,
    summary: 'Propose a balanced journal, for a second person to approve',
    access: rolesTo.proposeAdjustment,
    body: newAdjustmentBody,
    idempotency: 'optional',
    status: 201,
    answer: adjustmentSchema,
    async handle({ caller, body: { case_id: caseId, posted_on: postedOn, ...body }, idempotency, replayed }) {
      const proposed = await proposeAdjustment(services, {
        ...body,
        caseId,
        postedOn,
        actor: caller,
        idempotency,
      })
      replayed(proposed.replayed)
      return adjustmentJson(proposed)
    },
  }),
  route({
    method: 'get',
    path: '/v1/adjustments',
    name: 'listAdjustments',
    tag,
    summary: 'List adjustments',
    access: 'staff',
    query: adjustmentQuery,
    answer: pageSchema(adjustmentSchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listAdjustments(services.db, query.status, page),
        ({ number }) => number,
        adjustmentJson,
      ),
  }),
  route({
    method: 'get',
    path: '/v1/adjustments/:id',
    name: 'getAdjustment',
    tag,
    summary: 'Read an adjustment',
    access: 'staff',
    answer: adjustmentSchema,
    handle: async ({ id }) => adjustmentJson(await adjustmentNamed(services.db, id)),
  }),
  route({
    method: 'post',
    path: '/v1/adjustments/:id/approve',
    name: 'approveAdjustment',
    tag,
    summary: 'Post an adjustment that someone else proposed',
    access: rolesTo.approveAdjustment,
    answer: adjustmentSchema,
    handle: async ({ caller, id }) => adjustmentJson(await approveAdjustment(services, id, caller)),
  }),
  route({
    method: 'post',
    path: '/v1/adjustments/:id/reject',
    name: 'rejectAdjustment',
    tag,
    summary: 'Reject an adjustment, or withdraw your own',
    access: rolesTo.rejectAdjustment,
    body: rejectionBody,
    answer: adjustmentSchema,
    handle: async ({ caller, id, body }) => adjustmentJson(await rejectAdjustment(services, id, caller, body.reason)),
  }),
]
