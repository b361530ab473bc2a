import { z } from '@hono/zod-openapi'
import { followListChange } from '../../operations/list-upkeep.ts'
import { importList, withdrawList } from '../../operations/sanctions-lists.ts'
import type { Services } from '../../operations/services.ts'
import { listsInForce } from '../../records/sanctions-lists.ts'
import { freshnessOf } from '../../saga/lists.ts'
import { rolesTo } from '../permissions.ts'
import { pageSchema, reasonBody, sliceOf, wholeListQuery } from '../schemas/common.ts'
import {
  importedListJson,
  importedListSchema,
  listBody,
  listJson,
  listSchema,
  listStateSchema,
} from '../schemas/screenings.ts'
import { readListBody } from './read-list-body.ts'
import { route } from './route.ts'
import { noList } from './screenings.ts'

const tag = 'Compliance'

/** The largest list that fits in memory is smaller than this. */
const bodyBytesMax = 12 * 1024 * 1024

export const sanctionsListRoutes = (
  services: Pick<Services, 'db' | 'jobs' | 'lists' | 'now' | 'pool' | 'settings'>,
) => [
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
      const { db, lists, now, pool } = services
      const request = await pool.run(readListBody, [upload.bytes], upload.bytes.length)
      const imported = await importList(db, { ...request, actor: caller }, now(), lists)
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
    unrepeatable: true,
    answer: listSchema,
    async handle({ caller, id, body }) {
      const withdrawn = await withdrawList(services, id, caller, body.reason)
      followListChange(services)
      return listJson(withdrawn)
    },
  }),
]
