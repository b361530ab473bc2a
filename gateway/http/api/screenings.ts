import { z } from '@hono/zod-openapi'
import type { Services } from '../../operations/services.ts'
import { notFound, Problem } from '../../platform/problem.ts'
import { versionsAt } from '../../records/sanctions-lists.ts'
import { screeningsOf } from '../../records/screenings.ts'
import { findTransfer } from '../../records/transfers/read.ts'
import { isComparable } from '../../screening/matching/index.ts'
import { askForLatin } from '../../screening/matching/scripts.ts'
import { rolesTo } from '../permissions.ts'
import { pageSchema, sliceOf, wholeListQuery } from '../schemas/common.ts'
import { screeningBody, screeningDecisionSchema, screeningSchema } from '../schemas/screenings.ts'
import { route } from './route.ts'

const tag = 'Compliance'

const tooBroad = 'This name resembles too many entries to be compared with them all. A transfer would go to review.'

export const noList = (): Problem =>
  new Problem('unavailable', 'No sanctions list is loaded. Run `causeway sanctions import`.')

export const screeningRoutes = ({ db, lists }: Pick<Services, 'db' | 'lists'>) => [
  route({
    method: 'post',
    path: '/v1/screenings',
    name: 'screenName',
    tag,
    summary: 'Screen one name, as a transfer would',
    access: rolesTo.seeMatches,
    readOnly: true,
    body: screeningBody,
    answer: screeningSchema,
    async handle({ body: { birth_date: birthDate, ...party } }) {
      const current = await lists.current(db)
      if (!current?.examine) throw noList()
      const { matches, isComplete } = current.examine({ ...party, birthDate })
      const detail = !isComparable(party.name) ? askForLatin : isComplete ? null : tooBroad
      return {
        hit: matches.length > 0,
        matches: matches.map(({ entryId, ...match }) => ({ entry_id: entryId, ...match })),
        list_version: current.version,
        list_versions: Object.fromEntries(current.summaries.map(({ list, version }) => [list, version])),
        comparable: detail === null,
        detail,
      }
    },
  }),
  route({
    method: 'get',
    path: '/v1/transfers/:id/screenings',
    name: 'listTransferScreenings',
    tag,
    summary: 'List the screening decisions on a transfer, oldest first',
    access: rolesTo.seeMatches,
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(screeningDecisionSchema),
    async handle({ id, query }) {
      const transfer = await findTransfer(db, id)
      if (!transfer) throw notFound('transfer')
      const decisions = (await screeningsOf(db, transfer.sequence)).map(
        async ({ decision, reason, listVersion, matches, at }) => ({
          decision,
          reason,
          list_version: listVersion,
          list_versions: await versionsAt(db, listVersion),
          matches: matches ?? [],
          at: at.toISOString(),
        }),
      )
      return sliceOf(query, await Promise.all(decisions))
    },
  }),
]
