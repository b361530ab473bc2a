import { z } from '@hono/zod-openapi'
import type { AuditEntry } from '../../records/audit.ts'
import { idOf, instant, time, words } from './common.ts'

export const auditFilter = z.strictObject({
  key_id: idOf('key').optional(),
  subject: words(255).optional().openapi({ description: 'The id of what was changed.' }),
  action: words(100).optional().openapi({ example: 'account.freeze' }),
  from: instant.optional(),
  until: instant.optional().openapi({ description: 'Up to, but not including, this time.' }),
})

export const auditEntrySchema = z
  .object({
    id: z.string(),
    at: time,
    actor: z.string(),
    key_id: z.string().nullable(),
    action: z.string(),
    subject: z.string(),
    reason: z.string().nullable(),
    detail: z.unknown().openapi({ description: 'For a change, `before` and `after`.' }),
    redacted: z.boolean().openapi({ description: 'An erasure has taken its reason or personal details out.' }),
  })
  .openapi('AuditEntry')

export const auditEntryJson = ({ id, at, keyId, ...entry }: AuditEntry): z.output<typeof auditEntrySchema> => ({
  id: `audit_${id}`,
  at: at.toISOString(),
  key_id: keyId,
  ...entry,
})
