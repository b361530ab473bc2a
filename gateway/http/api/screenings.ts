import { z } from '@hono/zod-openapi'
import { importList } from '../../operations/sanctions-lists.ts'
import type { Services } from '../../operations/services.ts'
import { notFound, Problem } from '../../platform/problem.ts'
import { currentListSummary, type ListSummary } from '../../records/sanctions-lists.ts'
import { screeningsOf } from '../../records/screenings.ts'
import { findTransfer } from '../../records/transfers/read.ts'
import { isComparable } from '../../screening/matching/index.ts'
import { askForLatin } from '../../screening/matching/scripts.ts'
import { birthDate, pageShape, partyType, sliceOf, text, time, wholeListQuery, words } from '../shapes/common.ts'
import { type Route, route } from './route.ts'

const tag = 'Compliance'

const matchShape = z.object({ entry_id: z.string(), name: z.string(), score: z.number() })

export const screeningBody = z.strictObject({
  name: words(400),
  type: partyType.optional(),
  birth_date: birthDate.optional(),
})

export const screeningShape = z
  .object({
    hit: z.boolean(),
    matches: z.array(matchShape),
    list_version: z.number(),
    comparable: z
      .boolean()
      .openapi({ description: 'If false, no hit means nothing, and a transfer would be refused.' }),
    detail: z.string().nullable(),
  })
  .openapi('Screening')

export const screeningDecisionShape = z.object({
  decision: z.enum(['clear', 'review', 'reject']),
  reason: z.string(),
  list_version: z.number().nullable(),
  matches: z.array(matchShape.extend({ party: z.enum(['sender', 'recipient']) })),
  at: time,
})

export const listShape = z
  .object({
    version: z.number(),
    source: z.enum(['sample', 'ofac']),
    entries: z.number(),
    names: z.number(),
    imported_at: time,
  })
  .openapi('SanctionsList')

const entryShape = z.strictObject({
  id: words(20),
  type: z.enum(['person', 'organization', 'vessel', 'aircraft']),
  names: z.array(z.strictObject({ name: words(1_000), kind: z.enum(['primary', 'alias', 'weak']) })).min(1),
  birthDates: z.array(text(21)),
  programs: z.array(text(200)),
})

export const listBody = z.strictObject({ entries: z.array(entryShape), allow_smaller: words(1_000).optional() })

export const listJson = (list: ListSummary): z.output<typeof listShape> => ({
  version: list.version,
  source: list.source,
  entries: list.entryCount,
  names: list.nameCount,
  imported_at: list.importedAt.toISOString(),
})

const noList = (): Problem =>
  new Problem('unavailable', 'No sanctions list is loaded. Run `causeway sanctions import`.')

export const screeningRoutes = (services: Pick<Services, 'db' | 'lists' | 'now'>): Route[] => [
  route({
    method: 'post',
    path: '/v1/screenings',
    name: 'screenName',
    tag,
    summary: 'Screen one name, as a transfer would',
    access: 'compliance',
    readOnly: true,
    body: screeningBody,
    answer: screeningShape,
    async handle({ body: { name, type, birth_date: birthDate } }) {
      const list = await services.lists.current(services.db)
      if (!list) throw noList()
      const matches = list
        .search({ name, type, birthDate })
        .map(({ entryId, ...match }) => ({ entry_id: entryId, ...match }))
      const comparable = isComparable(name)
      return {
        hit: matches.length > 0,
        matches,
        list_version: list.version,
        comparable,
        detail: comparable ? null : askForLatin,
      }
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/screenings',
    name: 'listTransferScreenings',
    tag,
    summary: 'List the screening decisions on a transfer, oldest first',
    access: 'compliance',
    query: z.strictObject(wholeListQuery),
    answer: pageShape(screeningDecisionShape),
    async handle({ id, query }) {
      const { db } = services
      const transfer = await findTransfer(db, id)
      if (!transfer) throw notFound('transfer')
      const data = (await screeningsOf(db, transfer.sequence)).map(
        ({ decision, reason, listVersion, matches, at }) => ({
          decision,
          reason,
          list_version: listVersion,
          matches: matches ?? [],
          at: at.toISOString(),
        }),
      )
      return sliceOf(query, data)
    },
  }),
  route({
    method: 'get',
    path: '/v1/sanctions-list',
    name: 'getSanctionsList',
    tag,
    summary: 'Read which sanctions list is in force',
    access: 'compliance',
    answer: listShape,
    async handle() {
      const list = await currentListSummary(services.db)
      if (!list) throw noList()
      return listJson(list)
    },
  }),
  route({
    method: 'put',
    path: '/v1/sanctions-list',
    name: 'putSanctionsList',
    tag,
    summary: 'Put a sanctions list in force',
    description: '`causeway sanctions import` reads OFAC’s files into this shape.',
    access: 'compliance',
    body: listBody,
    bodyBytesMax: 32 * 1024 * 1024,
    answer: listShape.extend({ unchanged: z.boolean() }),
    async handle({ caller, body }) {
      const list = { entries: body.entries, source: 'ofac', actor: caller, shrinkReason: body.allow_smaller } as const
      const imported = await importList(services.db, list, services.now())
      return { ...listJson(imported), unchanged: imported.unchanged }
    },
  }),
]
