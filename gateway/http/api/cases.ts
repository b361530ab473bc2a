import { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import { type CaseServices, resolveCase } from '../../operations/cases.ts'
import type { Services } from '../../operations/services.ts'
import { notFound } from '../../platform/problem.ts'
import { type Case, findCase, listCases } from '../../records/cases.ts'
import { authorize, casesHiddenFrom, readersOfCase, roleForCase } from '../access.ts'
import { rolesToDecideCases } from '../permissions.ts'
import { caseJson, caseKind, caseSchema, caseStatus, resolutionBody } from '../schemas/cases.ts'
import { idOf, pageOf, pageQuery, pageSchema } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Cases'

async function found({ db }: Pick<Services, 'db'>, id: string, caller: Caller, method: string): Promise<Case> {
  const item = await findCase(db, id)
  if (!item) throw notFound('case')
  authorize(caller, { access: method === 'get' ? readersOfCase(item.kind) : roleForCase(item.kind), method })
  return item
}

export const caseRoutes = (services: CaseServices) => [
  route({
    method: 'get',
    path: '/v1/cases',
    name: 'listCases',
    tag,
    summary: 'List what needs, or needed, a person, newest first',
    description: 'Compliance’s cases are left out for a key that may not see matches.',
    access: 'staff',
    query: z.strictObject({
      status: caseStatus.optional(),
      kind: caseKind.optional(),
      transfer_id: idOf('tr').optional(),
      ...pageQuery,
    }),
    answer: pageSchema(caseSchema),
    handle({ caller, query }) {
      const { status, kind, transfer_id: transferId } = query
      const filter = { status, kind, transferId, exceptKinds: casesHiddenFrom(caller) }
      return pageOf(
        query,
        (page) => listCases(services.db, filter, page),
        (item) => item.id,
        caseJson,
      )
    },
  }),
  route({
    method: 'get',
    path: '/v1/cases/:id',
    name: 'getCase',
    tag,
    summary: 'Read a case',
    access: 'staff',
    answer: caseSchema,
    handle: async ({ caller, id }) => caseJson(await found(services, id, caller, 'get')),
  }),
  route({
    method: 'post',
    path: '/v1/cases/:id/resolve',
    name: 'resolveCase',
    tag,
    summary: 'Decide a case',
    description: 'Compliance decides reviews, and treasury the cases about money.',
    access: rolesToDecideCases,
    body: resolutionBody,
    unrepeatable: true,
    answer: caseSchema,
    handle: async ({ caller, id, body }) =>
      caseJson(await resolveCase(services, await found(services, id, caller, 'post'), { ...body, actor: caller })),
  }),
]
