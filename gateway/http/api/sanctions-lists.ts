import { z } from '@hono/zod-openapi'
import { followListChange } from '../../operations/list-upkeep.ts'
import { importList, withdrawList } from '../../operations/sanctions-lists.ts'
import type { Services } from '../../operations/services.ts'
import { giveWay } from '../../platform/give-way.ts'
import { Problem } from '../../platform/problem.ts'
import { listsInForce } from '../../records/sanctions-lists.ts'
import { freshnessOf } from '../../saga/lists.ts'
import type { ListEntry } from '../../screening/matching/entry.ts'
import { rolesTo } from '../permissions.ts'
import { parseJson, validate } from '../read-request.ts'
import { pageSchema, reasonBody, sliceOf, wholeListQuery } from '../schemas/common.ts'
import {
  entryBody,
  importedListJson,
  importedListSchema,
  listBody,
  listJson,
  listSchema,
  listStateSchema,
} from '../schemas/screenings.ts'
import { type Route, route } from './route.ts'
import { noList } from './screenings.ts'

const tag = 'Compliance'

/** The largest list that fits in memory is smaller than both. */
const bodyBytesMax = 12 * 1024 * 1024
const valuesMax = 1_000_000

const envelope = listBody.extend({ entries: z.custom<unknown[]>(Array.isArray, 'Give a JSON array.') })

/** An entry at a time, so that other requests are served meanwhile and the first fault ends the work. */
async function readEntries(given: unknown[]): Promise<ListEntry[]> {
  const entries: ListEntry[] = []
  for (const [at, each] of given.entries()) {
    await giveWay()
    try {
      entries.push(validate(entryBody, each))
    } catch (error) {
      throw error instanceof Problem ? error.under(`entries.${at}`) : error
    }
  }
  return entries
}

export const sanctionsListRoutes = (
  services: Pick<Services, 'db' | 'jobs' | 'lists' | 'now' | 'settings'>,
): Route[] => [
  route({
    method: 'get',
    path: '/v1/sanctions-lists',
    name: 'listSanctionsLists',
    tag,
    summary: 'List the sanctions lists in force, with their ages',
    access: rolesTo.manageSanctionsLists,
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(listStateSchema),
    async handle({ query }) {
      const { db, settings, now } = services
      const states = (await listsInForce(db)).map((list) => ({
        ...listJson(list),
        freshness: freshnessOf(list, settings, now()),
        last_failure: list.failure,
      }))
      return sliceOf(query, states)
    },
  }),
  route({
    method: 'get',
    path: '/v1/sanctions-list',
    name: 'getSanctionsList',
    tag,
    summary: 'Read which version of OFAC’s list is in force',
    description: 'Without OFAC’s, it gives the list that changed last.',
    access: rolesTo.manageSanctionsLists,
    answer: listSchema,
    async handle() {
      const lists = await listsInForce(services.db)
      const list = lists.find((each) => each.list === 'ofac') ?? lists.at(-1)
      if (!list) throw noList()
      return listJson(list)
    },
  }),
  route({
    method: 'put',
    path: '/v1/sanctions-list',
    name: 'putSanctionsList',
    tag,
    summary: 'Put a version of one sanctions list in force',
    description: '`causeway sanctions import` reads the publishers’ files, and your own CSV, into this shape.',
    access: rolesTo.manageSanctionsLists,
    upload: ['application/json', '*/*'],
    documentedBody: listBody,
    bodyBytesMax,
    large: true,
    answer: importedListSchema,
    async handle({ caller, upload }) {
      const { db, lists, now } = services
      const { list, entries, allow_smaller: shrinkReason } = validate(envelope, parseJson(upload.bytes, valuesMax))
      const request = { list, entries: await readEntries(entries), actor: caller, shrinkReason }
      const imported = await importList(db, request, now(), lists)
      followListChange(services)
      return importedListJson(imported)
    },
  }),
  route({
    method: 'post',
    path: '/v1/sanctions-lists/:id/withdraw',
    name: 'withdrawSanctionsList',
    tag,
    summary: 'Stop screening against a list',
    description: 'The id is the list’s name. The answer is its last version, which has no entries.',
    access: rolesTo.manageSanctionsLists,
    body: reasonBody,
    answer: listSchema,
    async handle({ caller, id, body }) {
      const withdrawn = await withdrawList(services, id, caller, body.reason)
      followListChange(services)
      return listJson(withdrawn)
    },
  }),
]
