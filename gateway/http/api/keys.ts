import { z } from '@hono/zod-openapi'
import { createKey, revokeKey } from '../../operations/keys.ts'
import type { Services } from '../../operations/services.ts'
import type { Actor } from '../../records/audit.ts'
import { type ApiKey, listKeys } from '../../records/keys.ts'
import { roles } from '../../records/roles.ts'
import { rolesTo } from '../permissions.ts'
import { idOf, instant, pageSchema, reasonBody, sliceOf, time, wholeListQuery, words } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Keys'

const role = z.enum(roles)

export const newKeyBody = z.strictObject({
  name: words(100).openapi({ description: 'Who holds it. The audit log shows this.' }),
  roles: z.array(role, 'Give a list of one or more roles, as in "roles": ["client"].').min(1),
  account_id: idOf('acct').optional(),
  requests_per_second: z.int().min(1).max(1_000_000).optional(),
  expires_at: instant.optional(),
})

export const keySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    roles: z.array(role),
    account_id: z.string().nullable(),
    requests_per_second: z.number(),
    created_at: time,
    created_by_key_id: z.string().nullable().openapi({ description: 'Null for a key from the command line.' }),
    expires_at: time.nullable(),
    last_used_at: time.nullable().openapi({ description: 'To the minute.' }),
    revoked_at: time.nullable(),
  })
  .openapi('Key')

export const keyWithSecretSchema = keySchema.extend({ secret: z.string() })

export const keyJson = (key: ApiKey): z.output<typeof keySchema> => ({
  id: key.id,
  name: key.name,
  roles: key.roles,
  account_id: key.accountId,
  requests_per_second: key.requestsPerSecond,
  created_at: key.createdAt.toISOString(),
  created_by_key_id: key.createdBy,
  expires_at: key.expiresAt?.toISOString() ?? null,
  last_used_at: key.lastUsedAt?.toISOString() ?? null,
  revoked_at: key.revokedAt?.toISOString() ?? null,
})

export async function issueKey(
  { db, now }: Pick<Services, 'db' | 'now'>,
  body: z.output<typeof newKeyBody>,
  actor: Actor,
): Promise<z.output<typeof keyWithSecretSchema>> {
  const wanted = {
    name: body.name,
    roles: body.roles,
    accountId: body.account_id,
    requestsPerSecond: body.requests_per_second,
    expiresAt: body.expires_at,
  }
  const key = await createKey(db, wanted, actor, now())
  return { ...keyJson(key), secret: key.secret }
}

export const keyRoutes = (services: Pick<Services, 'db' | 'callers' | 'now'>) => [
  route({
    method: 'post',
    path: '/v1/keys',
    name: 'createKey',
    tag,
    summary: 'Create an API key',
    description:
      'The secret is shown once and stored only as a hash, so this request cannot be replayed. ' +
      'For approvals, the new key counts as the same person as the key that makes it.',
    access: rolesTo.manageKeys,
    body: newKeyBody,
    status: 201,
    unrepeatable: true,
    answer: keyWithSecretSchema,
    handle: ({ caller, body }) => issueKey(services, body, caller),
  }),
  route({
    method: 'get',
    path: '/v1/keys',
    name: 'listKeys',
    tag,
    summary: 'List all API keys, without their secrets',
    access: 'auditor',
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(keySchema),
    handle: async ({ query }) => sliceOf(query, (await listKeys(services.db)).map(keyJson)),
  }),
  route({
    method: 'post',
    path: '/v1/keys/:id/revoke',
    name: 'revokeKey',
    tag,
    summary: 'Revoke an API key',
    description: 'Every gateway refuses it within a second.',
    access: rolesTo.manageKeys,
    body: reasonBody.partial(),
    answer: keySchema,
    async handle({ caller, id, body }) {
      const key = await revokeKey(services.db, id, caller, services.now(), body.reason)
      services.callers.forget()
      return keyJson(key)
    },
  }),
]
