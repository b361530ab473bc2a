import { z } from '@hono/zod-openapi'
import { type Route, route } from '../api/route.ts'
import { pageOf, pageQuery, pageShape } from '../api/shapes/common.ts'
import type { Gateway } from '../gateway.ts'
import {
  createEndpoint,
  deleteEndpoint,
  endpointsMax,
  existing,
  findEndpoint,
  listEndpoints,
  rotateSecret,
  updateEndpoint,
} from './endpoints.ts'
import {
  deletedShape,
  newWebhookBody,
  rotationBody,
  webhookChangeBody,
  webhookJson,
  webhookShape,
  webhookWithSecretShape,
} from './shapes.ts'

export const common = { tag: 'Webhooks', access: 'client' } as const

const show = async ({ db, now }: Gateway, id: string): Promise<z.output<typeof webhookShape>> =>
  webhookJson(existing(await findEndpoint(db, id)), now())

async function showWithSecret({ db, now }: Gateway, id: string): Promise<z.output<typeof webhookWithSecretShape>> {
  const endpoint = existing(await findEndpoint(db, id))
  return { ...webhookJson(endpoint, now()), secret: endpoint.secret }
}

export const endpointRoutes: Route[] = [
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
    async handle({ gateway, caller: actor, body: { events: eventTypes, ...fields }, idempotency, replayed }) {
      const created = await createEndpoint(gateway, { ...fields, eventTypes }, { actor, idempotency: idempotency() })
      replayed(created.replayed)
      return showWithSecret(gateway, created.id)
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
    handle: ({ gateway: { db, now }, query }) =>
      pageOf(
        query,
        (page) => listEndpoints(db, page),
        (endpoint) => endpoint.number,
        (endpoint) => webhookJson(endpoint, now()),
      ),
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id',
    name: 'getWebhook',
    summary: 'Read a webhook',
    answer: webhookShape,
    handle: ({ gateway, id }) => show(gateway, id),
  }),
  route({
    ...common,
    method: 'patch',
    path: '/v1/webhooks/:id',
    name: 'updateWebhook',
    summary: 'Change, pause or resume a webhook',
    body: webhookChangeBody,
    answer: webhookShape,
    async handle({ gateway, caller, id, body: { enabled, events: eventTypes, ...fields } }) {
      const state = enabled === undefined ? {} : { disabledReason: enabled ? null : ('requested' as const) }
      await updateEndpoint(gateway, id, { ...fields, ...state, eventTypes }, caller)
      return show(gateway, id)
    },
  }),
  route({
    ...common,
    method: 'delete',
    path: '/v1/webhooks/:id',
    name: 'deleteWebhook',
    summary: 'Delete a webhook and its log',
    answer: deletedShape,
    async handle({ gateway, caller, id }) {
      await deleteEndpoint(gateway, id, caller)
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
    async handle({ gateway, caller: actor, id, body, idempotency, replayed }) {
      const rotation = await rotateSecret(gateway, id, body.overlap_seconds, { actor, idempotency: idempotency() })
      replayed(rotation.replayed)
      return showWithSecret(gateway, id)
    },
  }),
]
