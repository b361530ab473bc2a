import { z } from '@hono/zod-openapi'
import { createKey, revokeKey } from '../../operations/keys.ts'
import type { Services } from '../../operations/services.ts'
import { type ApiKey, listKeys, roles } from '../../records/keys.ts'
import { idOf, pageShape, reasonBody, sliceOf, time, wholeListQuery, words } from '../shapes/common.ts'
import { type Route, route } from './route.ts'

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

export const keyRoutes = (services: Pick<Services, 'db' | 'callers' | 'now'>): Route[] => [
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
    async handle({ caller, body: { name, role, account_id: accountId, requests_per_second: requestsPerSecond } }) {
      const key = await createKey(services.db, { name, role, accountId, requestsPerSecond }, caller, services.now())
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
    handle: async ({ query }) => sliceOf(query, (await listKeys(services.db)).map(keyJson)),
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
    async handle({ caller, id, body }) {
      const key = await revokeKey(services.db, id, caller, services.now(), body.reason)
      services.callers.forget()
      return keyJson(key)
    },
  }),
]
