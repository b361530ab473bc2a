import { z } from '@hono/zod-openapi'
import { changesShownMax, nameCheckResults, type RecipientRecord } from '../../records/recipients.ts'
import { birthDate, creatorSchema, idOf, pageQuery, partyType, railName, text, time } from './common.ts'
import { findingSchema, newDraftQuery } from './drafts.ts'
import { recipientFields, recipientJson, recipientShape, withRailFields } from './recipients.ts'

const externalId = text(255)
  .trim()
  .refine((id) => !id.startsWith('rcp_'), 'Give an id of your own, which does not begin with rcp_.')
  .nullish()
  .openapi({
    description: 'Your own id for the person, such as an employee’s number. No two recipients of an account share one.',
  })

export const newRecipientBody = withRailFields({
  account_id: idOf('acct'),
  rail: railName,
  ...recipientFields,
  external_id: externalId,
})

export const recipientChangeBody = withRailFields({
  ...recipientFields,
  rail: railName.optional(),
  name: recipientFields.name.optional(),
  type: partyType.nullish(),
  birth_date: birthDate.nullish(),
  external_id: externalId,
})

export const recipientListQuery = z.strictObject({
  account_id: idOf('acct').optional(),
  external_id: text(255).optional(),
  name: text(200).optional().openapi({ description: 'Words of the name, in any order, case and accents.' }),
  ...pageQuery,
})

export const recipientImportQuery = newDraftQuery
  .pick({ account_id: true, rail: true, columns: true, sheet: true })
  .extend({
    accept_changes: z
      .enum(['true', 'false'])
      .optional()
      .openapi({ description: 'Lets the file give saved recipients other accounts.' }),
  })

export const recipientImportSchema = z
  .object({
    created: z.number(),
    updated: z.number(),
    unchanged: z.number(),
    warnings: z.array(findingSchema.omit({ name: true })),
  })
  .openapi('RecipientImport')

const accountChangeSchema = z.object({
  at: time,
  by: creatorSchema,
  former: z
    .object({ rail: railName, name: z.string(), account: z.record(z.string(), z.string()) })
    .nullable()
    .describe('Null once it has been erased.'),
})

export const savedRecipientSchema = withRailFields({
  id: z.string(),
  account_id: z.string(),
  rail: railName,
  ...recipientShape,
  external_id: z.string().nullable(),
  name_check: z
    .object({ result: z.enum(nameCheckResults), held_name: z.string().nullable(), checked_at: time.nullable() })
    .describe('What the provider said of the account’s holder, when the name or the account was last saved.'),
  account_changed_at: time.nullable().describe('Null while it has the account that it was saved with.'),
  account_changed_by: creatorSchema,
  account_changes: z.array(accountChangeSchema).describe(`The latest ${changesShownMax}, newest first.`),
  created_by: creatorSchema,
  created_at: time,
  deleted_at: time.nullable(),
}).openapi('Recipient')

export type SavedRecipientJson = z.output<typeof savedRecipientSchema>

export function savedRecipientJson(saved: RecipientRecord): SavedRecipientJson {
  const { recipient, nameCheck: result, changes } = saved
  const own = {
    external_id: saved.externalId,
    name_check: {
      result,
      held_name: recipient.heldName ?? (result === 'match' ? recipient.name : null),
      checked_at: saved.nameCheckedAt?.toISOString() ?? null,
    },
    account_changed_at: changes[0]?.at.toISOString() ?? null,
    account_changed_by: changes[0]?.by ?? null,
    account_changes: changes.map(({ at, by, formerRail: rail, former }) => ({
      at: at.toISOString(),
      by,
      former: former && { rail, ...former },
    })),
    created_by: saved.createdBy,
    created_at: saved.createdAt.toISOString(),
    deleted_at: saved.deletedAt?.toISOString() ?? null,
  }
  return Object.assign({ id: saved.id, account_id: saved.accountId, rail: saved.rail }, recipientJson(recipient), own)
}
