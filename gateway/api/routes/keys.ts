import { z } from '@hono/zod-openapi'
import { type ApiKey, createKey, listKeys, revokeKey } from '../../access/keys.ts'
import { roles } from '../../access/schema.ts'
import { type Route, route } from '../route.ts'
import { idOf, pageShape, reasonBody, sliceOf, time, wholeListQuery, words } from '../shapes/common.ts'

const tag = 'Keys'

export const newKeyBody = z.strictObject({
  name: words(100).openapi({ description: 'Who holds it. The audit log shows this.' }),
  role: z.enum(roles),
  account_id: idOf('acct').optional(),
  requests_per_second: z.int().min(1).max(1_000_000).optional(),
})

export const keyShape = z
  .object({
    id: z.string(),
    name: z.string(),
    role: z.enum(roles),
    account_id: z.string().nullable(),
    requests_per_second: z.number(),
    created_at: time,
    revoked_at: time.nullable(),
  })
  .openapi('Key')

export const keyJson = (key: ApiKey): z.output<typeof keyShape> => ({
  id: key.id,
  name: key.name,
  role: key.role,
  account_id: key.accountId,
  requests_per_second: key.requestsPerSecond,
  created_at: key.createdAt.toISOString(),
  revoked_at: key.revokedAt?.toISOString() ?? null,
})

export const keyRoutes: Route[] = [
  route({
    method: 'post',
    path: '/v1/keys',
    name: 'createKey',
    tag,
    summary: 'Create an API key',
    description: 'The secret is shown once and stored only as a hash, so this request cannot be replayed.',
    access: 'staff',
    body: newKeyBody,
    status: 201,
    answer: keyShape.extend({ secret: z.string() }),
    async handle({
      gateway,
      caller,
      body: { name, role, account_id: accountId, requests_per_second: requestsPerSecond },
    }) {
      const key = await createKey(gateway.db, { name, role, accountId, requestsPerSecond }, caller, gateway.now())
      return { ...keyJson(key), secret: key.secret }
    },
  }),
  route({
    method: 'get',
    path: '/v1/keys',
    name: 'listKeys',
    tag,
    summary: 'List all API keys, without their secrets',
    access: 'staff',
    query: z.strictObject(wholeListQuery),
    answer: pageShape(keyShape),
    handle: async ({ gateway, query }) => sliceOf(query, (await listKeys(gateway.db)).map(keyJson)),
  }),
  route({
    method: 'post',
    path: '/v1/keys/:id/revoke',
    name: 'revokeKey',
    tag,
    summary: 'Revoke an API key',
    description: 'Every gateway refuses it within a second.',
    access: 'staff',
    body: reasonBody.partial(),
    answer: keyShape,
    async handle({ gateway, caller, id, body }) {
      const key = await revokeKey(gateway.db, id, caller, gateway.now(), body.reason)
      gateway.callers.forget()
      return keyJson(key)
    },
  }),
]
