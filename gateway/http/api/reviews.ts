import { z } from '@hono/zod-openapi'
import { decideReviews, findReviewCase, type Review, readReviews, reviewKinds } from '../../operations/reviews.ts'
import { listCases } from '../../records/cases.ts'
import { rolesTo } from '../permissions.ts'
import { caseStatus } from '../schemas/cases.ts'
import { pageOf, pageQuery, pageSchema } from '../schemas/common.ts'
import { reviewDecisionsBody, reviewDecisionsSchema, reviewJson, reviewSchema } from '../schemas/screenings.ts'
import { route } from './route.ts'

const tag = 'Compliance'

export const reviewRoutes = (services: Parameters<typeof decideReviews>[0]) => [
  route({
    method: 'get',
    path: '/v1/reviews',
    name: 'listReviews',
    tag,
    summary: 'List reviews with both sides of each match, newest first',
    access: rolesTo.seeMatches,
    query: z.strictObject({ status: caseStatus.default('open'), ...pageQuery }),
    answer: pageSchema(reviewSchema),
    async handle({ query }) {
      const { db } = services
      const { data, next_cursor } = await pageOf(
        query,
        (page) => listCases(db, { status: query.status, kinds: reviewKinds }, page),
        (item) => item.id,
        (item) => item,
      )
      return { data: (await readReviews(services, data)).map(reviewJson), next_cursor }
    },
  }),
  route({
    method: 'get',
    path: '/v1/reviews/:id',
    name: 'getReview',
    tag,
    summary: 'Read a review, by the id of its case',
    access: rolesTo.seeMatches,
    answer: reviewSchema,
    async handle({ id }) {
      const [review] = await readReviews(services, [await findReviewCase(services.db, id)])
      return reviewJson(review as Review)
    },
  }),
  route({
    method: 'post',
    path: '/v1/review-decisions',
    name: 'decideReviews',
    tag,
    summary: 'Approve, reject or block many reviews',
    description: 'Each is decided, or refused, as it would be alone, and has its own line in the audit log.',
    access: rolesTo.decideReviews,
    body: reviewDecisionsBody,
    unrepeatable: true,
    answer: reviewDecisionsSchema,
    async handle({ caller, body: { ids, ...resolution } }) {
      const outcomes = await decideReviews(services, ids, { ...resolution, actor: caller })
      return {
        decided: outcomes.flatMap(({ id, refusal }) => (refusal ? [] : id)),
        notes: outcomes.flatMap(({ id, note }) => (note ? { id, note } : [])),
        refused: outcomes.flatMap(({ id, refusal }) =>
          refusal ? { id, code: refusal.code, detail: refusal.message } : [],
        ),
      }
    },
  }),
]
