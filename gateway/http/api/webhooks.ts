import { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import {
  accountEndpointsMax,
  createEndpoint,
  deleteEndpoint,
  endpointsMax,
  existing,
  replay,
  rotateSecret,
  secretFor,
  updateEndpoint,
} from '../../operations/webhooks/endpoints.ts'
import { unsealed } from '../../operations/webhooks/secrets.ts'
import { webhookTask } from '../../operations/webhooks/workers.ts'
import { listDeliveries } from '../../records/deliveries.ts'
import { type Endpoint, findEndpoint, listEndpoints } from '../../records/webhooks.ts'
import { rolesTo } from '../permissions.ts'
import { pageOf, pageQuery, pageSchema } from '../schemas/common.ts'
import {
  deletedSchema,
  deliveryJson,
  deliveryListQuery,
  deliverySchema,
  newWebhookBody,
  replayBody,
  replaySchema,
  rotationBody,
  webhookChangeBody,
  webhookJson,
  webhookSchema,
  webhookWithSecretSchema,
} from '../schemas/webhooks.ts'
import { route } from './route.ts'

const common = { tag: 'Webhooks', access: rolesTo.manageWebhooks } as const

type WebhookServices = Pick<Services, 'db' | 'jobs' | 'keyring' | 'now'>

const read = async ({ db, keyring }: WebhookServices, id: string): Promise<Endpoint> =>
  unsealed(keyring, existing(await findEndpoint(db, id)))

const show = async (services: WebhookServices, id: string, caller: Caller): Promise<z.output<typeof webhookSchema>> =>
  webhookJson(await read(services, id), caller, services.now())

async function showWithSecret(
  services: WebhookServices,
  id: string,
  caller: Caller,
): Promise<z.output<typeof webhookWithSecretSchema>> {
  const endpoint = await read(services, id)
  return { ...webhookJson(endpoint, caller, services.now()), secret: secretFor(endpoint, caller) }
}

export const webhookRoutes = (services: WebhookServices) => [
  route({
    ...common,
    method: 'post',
    path: '/v1/webhooks',
    name: 'createWebhook',
    summary: 'Have events posted to a URL, from now on',
    description: `Keep \`secret\`: no read shows it. A gateway takes ${endpointsMax} webhooks, and ${accountEndpointsMax} more that are limited to an account.`,
    body: newWebhookBody,
    idempotency: 'optional',
    status: 201,
    answer: webhookWithSecretSchema,
    async handle({
      caller: actor,
      body: { events: eventTypes, account_id: accountId, ...rest },
      idempotency,
      replayed,
    }) {
      const fields = { ...rest, eventTypes, accountId }
      const created = await createEndpoint(services, fields, { actor, idempotency })
      replayed(created.replayed)
      return showWithSecret(services, created.id, actor)
    },
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks',
    name: 'listWebhooks',
    summary: 'List webhooks, newest first',
    query: z.strictObject(pageQuery),
    answer: pageSchema(webhookSchema),
    handle: ({ caller, query }) =>
      pageOf(
        query,
        (page) => listEndpoints(services.db, page),
        (endpoint) => endpoint.number,
        (endpoint) => webhookJson(unsealed(services.keyring, endpoint), caller, services.now()),
      ),
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id',
    name: 'getWebhook',
    summary: 'Read a webhook',
    answer: webhookSchema,
    handle: ({ caller, id }) => show(services, id, caller),
  }),
  route({
    ...common,
    method: 'patch',
    path: '/v1/webhooks/:id',
    name: 'updateWebhook',
    summary: 'Change, pause or resume a webhook',
    body: webhookChangeBody,
    answer: webhookSchema,
    async handle({ caller, id, body: { enabled, events: eventTypes, ...fields } }) {
      const state = enabled === undefined ? {} : { disabledReason: enabled ? null : ('requested' as const) }
      await updateEndpoint(services, id, { ...fields, ...state, eventTypes }, caller)
      return show(services, id, caller)
    },
  }),
  route({
    ...common,
    method: 'delete',
    path: '/v1/webhooks/:id',
    name: 'deleteWebhook',
    summary: 'Delete a webhook and its log',
    answer: deletedSchema,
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
    answer: webhookWithSecretSchema,
    async handle({ caller: actor, id, body, idempotency, replayed }) {
      const rotation = await rotateSecret(services, id, body.overlap_seconds, { actor, idempotency })
      replayed(rotation.replayed)
      return showWithSecret(services, id, actor)
    },
  }),
  route({
    ...common,
    method: 'get',
    path: '/v1/webhooks/:id/deliveries',
    name: 'listWebhookDeliveries',
    summary: 'List a webhook’s deliveries and their attempts, newest event first',
    query: deliveryListQuery,
    answer: pageSchema(deliverySchema),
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
    answer: replaySchema,
    large: true,
    async handle({ caller: actor, id, body, idempotency, replayed }) {
      const result = await replay(services, id, body, { actor, idempotency })
      replayed(result.replayed)
      services.jobs.runNow(webhookTask)
      return { queued: result.queued }
    },
  }),
]
