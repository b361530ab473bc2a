import { type Route, route } from '../api/route.ts'
import { pageOf, pageShape } from '../api/shapes/common.ts'
import { listDeliveries } from './deliveries.ts'
import { common } from './endpoint-routes.ts'
import { existing, findEndpoint } from './endpoints.ts'
import { replay } from './replay.ts'
import { deliveryJson, deliveryListQuery, deliveryShape, replayBody, replayShape } from './shapes.ts'
import { webhookTask } from './workers.ts'

export const deliveryRoutes: Route[] = [
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id/deliveries',
    name: 'listWebhookDeliveries',
    summary: 'List a webhook’s deliveries and their attempts, newest event first',
    query: deliveryListQuery,
    answer: pageShape(deliveryShape),
    async handle({ gateway: { db }, id, query }) {
      existing(await findEndpoint(db, id))
      return pageOf(
        query,
        (page) => listDeliveries(db, id, { ...page, status: query.status }),
        (delivery) => delivery.position,
        deliveryJson,
      )
    },
  }),
  route({
    ...common,
    method: 'post',
    path: '/v1/webhooks/:id/replay',
    name: 'replayWebhook',
    summary: 'Send events again',
    description:
      'Give `event_id`, or `since` with or without `until`. An empty body sends every delivery whose last attempt failed.',
    body: replayBody,
    idempotency: 'optional',
    status: 202,
    answer: replayShape,
    async handle({ gateway, caller: actor, id, body, idempotency, replayed }) {
      const result = await replay(gateway, id, body, { actor, idempotency: idempotency() })
      replayed(result.replayed)
      gateway.jobs.hasten(webhookTask)
      return { queued: result.queued }
    },
  }),
]
