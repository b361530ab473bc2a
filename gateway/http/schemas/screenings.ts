import { z } from '@hono/zod-openapi'
import type { Party, Review } from '../../operations/reviews.ts'
import type { Imported } from '../../operations/sanctions-lists.ts'
import { caseId, decisionsByKind } from '../../records/cases.ts'
import type { ListSummary } from '../../records/sanctions-lists.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import { listName, publishers } from '../../screening/lists/list-file.ts'
import { birthDate, partyType, problemSchema, text, time, words } from './common.ts'
import { country } from './details.ts'

const party = z.enum(['sender', 'recipient'])
const entryType = z.enum(['person', 'organization', 'vessel', 'aircraft'])
const nameKind = z.enum(['primary', 'alias', 'weak'])
const versions = z.record(z.string(), z.number()).openapi({ description: 'The version of each list that was used.' })

const matchSchema = z.object({
  list: z.string().openapi({ description: '`ofac`, `ofac-non-sdn`, `un`, `eu`, `uk`, or your own list’s name.' }),
  entry_id: z.string(),
  name: z.string(),
  score: z.number(),
})

const partyMatchSchema = matchSchema.extend({
  party,
  of_held_name: z.boolean().optional().describe('The match is with the name that the provider has for the account.'),
  of_new_details: z
    .boolean()
    .optional()
    .describe('It is with details that the sender was given after the transfer was accepted.'),
})

export const screeningBody = z.strictObject({
  name: words(400),
  type: partyType.optional(),
  birth_date: birthDate.optional(),
  country: country.optional().openapi({ description: 'Where the party lives or is paid. A transfer always has one.' }),
})

export const screeningSchema = z
  .object({
    hit: z.boolean(),
    matches: z.array(matchSchema),
    list_version: z.number().openapi({ description: 'The highest version of any list.' }),
    list_versions: versions,
    comparable: z.boolean().openapi({ description: 'If false, no hit means nothing, and `detail` says why.' }),
    detail: z.string().nullable(),
  })
  .openapi('Screening')

export const screeningDecisionSchema = z.object({
  decision: z.enum(['clear', 'review', 'reject']),
  reason: z.string(),
  list_version: z.number().nullable(),
  list_versions: versions,
  matches: z.array(partyMatchSchema),
  at: time,
})

export const listSchema = z
  .object({
    list: z.string(),
    version: z.number(),
    source: z.enum(['sample', ...publishers, 'own']),
    entries: z.number(),
    names: z.number(),
    imported_at: time,
    checked_at: time.openapi({ description: 'When it was last imported or fetched, changed or not.' }),
    warnings: z.array(z.string()).describe('What was wrong with its entries, such as a name that has lost a letter.'),
  })
  .openapi('SanctionsList')

export const listStateSchema = listSchema.extend({
  freshness: z
    .enum(['fresh', 'ageing', 'stale'])
    .openapi({ description: 'With a stale list, transfers go to review.' }),
  last_failure: z.string().nullable().openapi({ description: 'Why the last fetch failed, if it did.' }),
})

export const listJson = (list: ListSummary): z.output<typeof listSchema> => ({
  list: list.list,
  version: list.version,
  source: list.source,
  entries: list.entryCount,
  names: list.nameCount,
  imported_at: list.importedAt.toISOString(),
  checked_at: list.checkedAt.toISOString(),
  warnings: list.warnings,
})

export const importedListSchema = listSchema.extend({ unchanged: z.boolean() })
export type ImportedListJson = z.output<typeof importedListSchema>

export const importedListJson = (list: Imported): ImportedListJson => ({ ...listJson(list), unchanged: list.unchanged })

const countries = z.array(z.string().regex(/^[A-Z]{2}$/, 'Give a two-letter ISO 3166 code in capitals.')).max(300)

/** Checks only an entry's structure. Its content is checked on import, as the entries of every list are. */
export const entryBody = z.strictObject({
  id: z.string(),
  type: entryType,
  names: z
    .array(z.strictObject({ name: z.string(), kind: nameKind }))
    .describe('A name that is blank, too long or has lost a letter is mended or left out, with a warning.'),
  birthDates: z.array(z.string()),
  programs: z.array(z.string()),
  nationalities: countries.optional(),
  countries: countries.optional(),
})

export const listBody = z.strictObject({
  list: z.string().regex(listName.pattern, listName.rule).optional().openapi({ default: 'ofac' }),
  entries: z.array(entryBody),
  allow_smaller: words(1_000).optional(),
})

const partySchema = z.object({
  name: z.string(),
  type: partyType.nullable(),
  birth_date: z.string().nullable(),
  country: z.string(),
})

export const reviewSchema = z
  .object({
    id: z.string().openapi({ description: 'The id of its case.' }),
    status: z.enum(['open', 'resolved']),
    reasons: z.array(z.string()),
    account_id: z.string(),
    transfer_id: z
      .string()
      .nullable()
      .openapi({ description: 'Null for a review of an account holder or of a saved recipient.' }),
    recipient_id: z.string().nullable(),
    transfer_status: z
      .enum(statuses)
      .nullable()
      .describe('A decision moves the transfer only while this is `in_review`.'),
    sender: partySchema,
    recipient: partySchema.nullable(),
    held_name: z
      .string()
      .nullable()
      .describe('The name that the provider has for the recipient’s account, if another.'),
    flagged_by: z
      .array(z.string())
      .describe('Other transfers and saved recipients with that account, whose matches nobody has approved.'),
    list_versions: versions,
    matches: z.array(
      partyMatchSchema.extend({
        words: z
          .array(z.object({ given: z.string().nullable(), listed: z.string().nullable() }))
          .openapi({ description: 'Which words matched. One side is null for a word that the other name lacks.' }),
        entry: z.object({
          type: entryType,
          names: z.array(z.object({ name: z.string(), kind: nameKind })),
          birth_dates: z.array(z.string()),
          nationalities: z.array(z.string()),
          countries: z.array(z.string()),
          programs: z.array(z.string()),
        }),
      }),
    ),
    created_at: time,
  })
  .openapi('Review')

type ReviewJson = z.output<typeof reviewSchema>

const partyJson = (of: Party): ReviewJson['sender'] => ({
  name: of.name,
  type: of.type ?? null,
  birth_date: of.birthDate ?? null,
  country: of.country,
})

export const reviewJson = ({
  item,
  reasons,
  versions,
  sender,
  senderAsSent,
  recipient,
  transfer,
  flaggedBy,
  matches,
}: Review): ReviewJson => ({
  id: caseId(item),
  status: item.status,
  reasons,
  account_id: sender.id,
  transfer_id: item.transferId,
  transfer_status: transfer?.progress.status ?? null,
  recipient_id: item.kind === 'recipient_review' ? item.subject : (recipient?.savedId ?? null),
  sender: partyJson(senderAsSent),
  recipient: recipient ? partyJson(recipient) : null,
  held_name: recipient?.heldName ?? null,
  flagged_by: flaggedBy,
  list_versions: versions,
  matches: matches.map(
    ({ entry: { type, names, birthDates, nationalities = [], countries = [], programs }, screened: _, ...match }) => ({
      ...match,
      entry: { type, names, birth_dates: birthDates, nationalities, countries, programs },
    }),
  ),
  created_at: item.createdAt.toISOString(),
})

export const reviewsAtOnceMax = 500

export const reviewDecisionsBody = z.strictObject({
  ids: z.array(text(40)).min(1, 'Choose at least one review.').max(reviewsAtOnceMax),
  decision: z.enum(decisionsByKind.review).describe('`block` is for a transfer with a match or a flagged account.'),
  reason: words(1_000),
})

export const reviewDecisionsSchema = z.object({
  decided: z.array(z.string()),
  notes: z
    .array(z.object({ id: z.string(), note: z.string() }))
    .describe('On those whose decision did less than its name says, as when the transfer had ended.'),
  refused: z.array(problemSchema.pick({ code: true, detail: true }).extend({ id: z.string() })),
})
