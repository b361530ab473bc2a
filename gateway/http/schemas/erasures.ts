import { z } from '@hono/zod-openapi'
import { railNames, railRules } from '../../../rails/index.ts'
import { idOf, text, time, words } from './common.ts'

export const recipientAccountFields = [
  ...new Set(railNames.flatMap((rail) => railRules[rail].recipientFields.map(({ name }) => name))),
]

/** These fields are accepted and ignored, so that a transfer's `recipient` can be given unchanged. */
const otherFields = ['name', 'type', 'birth_date', 'country']

export const erasureBody = z
  .strictObject({
    recipient: z
      .strictObject(
        Object.fromEntries([...recipientAccountFields, ...otherFields].map((name) => [name, text(200).optional()])),
      )
      .optional()
      .openapi({ description: 'Only its account fields count: every transfer to that account is erased.' }),
    account_id: idOf('acct').optional().openapi({ description: 'A sender, with all of their transfers.' }),
    reason: words(1_000),
  })
  .refine((body) => (body.recipient === undefined) !== (body.account_id === undefined), {
    path: ['recipient'],
    error: 'Give either recipient or account_id, and not both.',
  })

export const erasureSchema = z
  .object({
    account_id: z.string().nullable(),
    transfers_erased: z.number(),
    drafts_changed: z.array(z.string()).describe('The open drafts that the recipient’s rows were taken out of.'),
    drafts_discarded: z.array(z.string()).describe('Those that had errors, had no other row, or were the sender’s.'),
    erased_at: time,
  })
  .openapi('Erasure')
