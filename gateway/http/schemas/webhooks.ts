import { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import { liveOldSecrets } from '../../operations/webhooks/secrets.ts'
import { deliveryStatuses, type EventDelivery, eventIdPattern } from '../../records/deliveries.ts'
import { disabledReasons, type Endpoint } from '../../records/webhooks.ts'
import { mayChange } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { idOf, instant, pageQuery, text, time } from './common.ts'
import { eventTypes } from './events.ts'

const daySeconds = 86_400
const hidden = '***'

function isPostable(value: string): boolean {
  try {
    const { protocol, username, password, port } = new URL(value)
    // Node decodes these for the `Authorization` header, and throws if it cannot.
    decodeURIComponent(`${username}:${password}`)
    return /^https?:$/.test(protocol) && port !== '0'
  } catch {
    return false
  }
}

const url = text(2_000)
  .refine(isPostable, 'Give a whole http or https URL, such as https://example.com/hooks.')
  .refine((value) => !value.includes(`//${hidden}@`), 'Its credentials are hidden. Give the real ones, or none.')
  .transform((value) => new URL(value).href)
  .openapi({ example: 'https://example.com/hooks', description: '`user:password@` is sent as Basic authorization.' })

const optionalFields = {
  events: z
    .array(z.enum(eventTypes))
    .min(1, 'Give at least one type, or null for all of them.')
    .transform((types) => [...new Set(types)])
    .nullish()
    .openapi({ description: 'The types to send. The default, `null`, is all of them.' }),
  description: text(500).nullish(),
}

export const newWebhookBody = z.strictObject({
  url,
  ...optionalFields,
  account_id: idOf('acct').nullish().openapi({ description: 'Send only this account’s events. It cannot be changed.' }),
})

export const webhookChangeBody = z.strictObject({
  url: url.optional(),
  ...optionalFields,
  enabled: z.boolean().optional().openapi({ description: 'Once enabled again, it is sent what it missed.' }),
})

export const rotationBody = z.strictObject({
  overlap_seconds: z
    .int()
    .min(0)
    .max(7 * daySeconds)
    .default(daySeconds)
    .openapi({ description: 'How long the old secret signs beside the new. Give 0 if it has leaked.' }),
})

export const replayBody = z
  .strictObject({
    event_id: z.string().regex(eventIdPattern, 'Give an id that begins with evt_, as the API gave it.').optional(),
    since: instant.optional(),
    until: instant.optional(),
  })
  .refine(({ event_id, since }) => !(event_id && since), {
    path: ['event_id'],
    error: 'Give either event_id or a range of time, and not both.',
  })
  .refine(({ since, until }) => !until || (since && since < until), {
    path: ['since'],
    error: 'Give a time that is before until.',
  })

export const deliveryListQuery = z.strictObject({ status: z.enum(deliveryStatuses).optional(), ...pageQuery })

export const webhookSchema = z
  .object({
    id: z.string(),
    url: z
      .string()
      .openapi({ description: 'With its user and password hidden, and for an auditor its path and query too.' }),
    description: z.string().nullable(),
    account_id: z.string().nullable(),
    key_id: z
      .string()
      .nullable()
      .openapi({ description: 'The key that last chose its URL or enabled it. It stops when that key does.' }),
    events: z.array(z.enum(eventTypes)).nullable(),
    enabled: z.boolean(),
    disabled_reason: z.enum(disabledReasons).nullable().openapi({ description: '`gone`: it answered 410.' }),
    old_secret_expires_at: time.nullable(),
    created_at: time,
  })
  .openapi('Webhook')

export const webhookWithSecretSchema = z.object({ ...webhookSchema.shape, secret: z.string() })

export const deletedSchema = z.object({ id: z.string(), deleted: z.literal(true) })

export const replaySchema = z.object({ queued: z.number().openapi({ description: 'Deliveries that are now due.' }) })

export const deliverySchema = z
  .object({
    event_id: z.string(),
    event_type: z.enum(eventTypes),
    transfer_id: z.string().nullable(),
    batch_id: z.string().nullable().openapi({ description: 'For `batch.finished`.' }),
    status: z.enum(deliveryStatuses),
    attempts: z.array(
      z.object({ at: time, duration_ms: z.number(), status_code: z.number().nullable(), error: z.string().nullable() }),
    ),
    next_attempt_at: time.nullable(),
  })
  .openapi('Delivery')

/** A URL may hold a token anywhere, so only those who could replace it see more than its origin. */
export const webhookJson = (endpoint: Endpoint, caller: Caller, now: Date): z.output<typeof webhookSchema> => ({
  id: endpoint.id,
  url: mayChange(caller, rolesTo.manageWebhooks)
    ? endpoint.url.replace(/^(https?:\/\/)[^/]*@/, `$1${hidden}@`)
    : `${new URL(endpoint.url).origin}/${hidden}`,
  description: endpoint.description,
  account_id: endpoint.accountId,
  key_id: endpoint.keyId,
  events: endpoint.eventTypes,
  enabled: endpoint.disabledReason === null,
  disabled_reason: endpoint.disabledReason,
  old_secret_expires_at: liveOldSecrets(endpoint, now)[0]?.expiresAt ?? null,
  created_at: endpoint.createdAt.toISOString(),
})

export const deliveryJson = ({ event, status, attempts, dueAt }: EventDelivery): z.output<typeof deliverySchema> => ({
  event_id: event.id,
  event_type: event.type,
  transfer_id: 'transfer' in event ? event.transfer.id : null,
  batch_id: 'batch' in event ? event.batch.id : null,
  status,
  attempts: attempts.map(({ at, durationMs, statusCode, error }) => ({
    at,
    duration_ms: durationMs,
    status_code: statusCode,
    error,
  })),
  next_attempt_at: dueAt?.toISOString() ?? null,
})
