import { z } from '@hono/zod-openapi'
import type { Services } from '../../operations/services.ts'
import {
  createEndpoint,
  deleteEndpoint,
  endpointsMax,
  existing,
  replay,
  rotateSecret,
  updateEndpoint,
} from '../../operations/webhooks/endpoints.ts'
import { webhookTask } from '../../operations/webhooks/workers.ts'
import { listDeliveries } from '../../records/deliveries.ts'
import { findEndpoint, listEndpoints } from '../../records/webhooks.ts'
import { pageOf, pageQuery, pageShape } from '../shapes/common.ts'
import {
  deletedShape,
  deliveryJson,
  deliveryListQuery,
  deliveryShape,
  newWebhookBody,
  replayBody,
  replayShape,
  rotationBody,
  webhookChangeBody,
  webhookJson,
  webhookShape,
  webhookWithSecretShape,
} from '../shapes/webhooks.ts'
import { type Route, route } from './route.ts'

const common = { tag: 'Webhooks', access: 'client' } as const

const show = async ({ db, now }: Pick<Services, 'db' | 'now'>, id: string): Promise<z.output<typeof webhookShape>> =>
  webhookJson(existing(await findEndpoint(db, id)), now())

async function showWithSecret(
  { db, now }: Pick<Services, 'db' | 'now'>,
  id: string,
): Promise<z.output<typeof webhookWithSecretShape>> {
  const endpoint = existing(await findEndpoint(db, id))
  return { ...webhookJson(endpoint, now()), secret: endpoint.secret }
}

export const webhookRoutes = (services: Pick<Services, 'db' | 'jobs' | 'now'>): Route[] => [
  route({
    ...common,
    method: 'post',
    path: '/v1/webhooks',
    name: 'createWebhook',
    summary: 'Have events posted to a URL, from now on',
    description: `Keep \`secret\`: no read shows it. A gateway takes ${endpointsMax} webhooks.`,
    body: newWebhookBody,
    idempotency: 'optional',
    status: 201,
    answer: webhookWithSecretShape,
    async handle({ caller: actor, body: { events: eventTypes, ...fields }, idempotency, replayed }) {
      const created = await createEndpoint(services, { ...fields, eventTypes }, { actor, idempotency: idempotency() })
      replayed(created.replayed)
      return showWithSecret(services, created.id)
    },
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks',
    name: 'listWebhooks',
    summary: 'List webhooks, newest first',
    query: z.strictObject(pageQuery),
    answer: pageShape(webhookShape),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listEndpoints(services.db, page),
        (endpoint) => endpoint.number,
        (endpoint) => webhookJson(endpoint, services.now()),
      ),
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id',
    name: 'getWebhook',
    summary: 'Read a webhook',
    answer: webhookShape,
    handle: ({ id }) => show(services, id),
  }),
  route({
    ...common,
    method: 'patch',
    path: '/v1/webhooks/:id',
    name: 'updateWebhook',
    summary: 'Change, pause or resume a webhook',
    body: webhookChangeBody,
    answer: webhookShape,
    async handle({ caller, id, body: { enabled, events: eventTypes, ...fields } }) {
      const state = enabled === undefined ? {} : { disabledReason: enabled ? null : ('requested' as const) }
      await updateEndpoint(services, id, { ...fields, ...state, eventTypes }, caller)
      return show(services, id)
    },
  }),
  route({
    ...common,
    method: 'delete',
    path: '/v1/webhooks/:id',
    name: 'deleteWebhook',
    summary: 'Delete a webhook and its log',
    answer: deletedShape,
    async handle({ caller, id }) {
      await deleteEndpoint(services, id, caller)
      return { id, deleted: true as const }
    },
  }),
  route({
    ...common,
    method: 'post',
    path: '/v1/webhooks/:id/rotate',
    name: 'rotateWebhookSecret',
    summary: 'Give a webhook a new secret',
    description: 'Until `old_secret_expires_at`, each delivery is signed with both.',
    body: rotationBody,
    idempotency: 'optional',
    answer: webhookWithSecretShape,
    async handle({ caller: actor, id, body, idempotency, replayed }) {
      const rotation = await rotateSecret(services, id, body.overlap_seconds, { actor, idempotency: idempotency() })
      replayed(rotation.replayed)
      return showWithSecret(services, id)
    },
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id/deliveries',
    name: 'listWebhookDeliveries',
    summary: 'List a webhook’s deliveries and their attempts, newest event first',
    query: deliveryListQuery,
    answer: pageShape(deliveryShape),
    async handle({ id, query }) {
      const { db } = services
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
    async handle({ caller: actor, id, body, idempotency, replayed }) {
      const result = await replay(services, id, body, { actor, idempotency: idempotency() })
      replayed(result.replayed)
      services.jobs.hasten(webhookTask)
      return { queued: result.queued }
    },
  }),
]
