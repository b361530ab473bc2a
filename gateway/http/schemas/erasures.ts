import { z } from '@hono/zod-openapi'
import { idOf, text, time, words } from './common.ts'
import { withRailFields } from './recipients.ts'

/** These are accepted so that a transfer's `recipient` can be given unchanged. */
const other = text(200).optional()

export const erasureBody = z
  .strictObject({
    recipient: withRailFields({
      name: other,
      type: other,
      birth_date: other,
      country: other,
      address: z.unknown().optional(),
    })
      .optional()
      .openapi({ description: 'Its account fields say whose: every transfer to that account is erased.' }),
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
    recipients_erased: z.number().describe('The saved recipients that were erased.'),
    drafts_changed: z.array(z.string()).describe('The open drafts that the recipient’s rows were taken out of.'),
    drafts_discarded: z.array(z.string()).describe('Those that had errors, had no other row, or were the sender’s.'),
    erased_at: time,
  })
  .openapi('Erasure')
