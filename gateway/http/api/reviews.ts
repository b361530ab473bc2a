import { z } from '@hono/zod-openapi'
import { decideReviews, findReviewCase, type Review, readReviews, reviewKinds } from '../../operations/reviews.ts'
import { listCases } from '../../records/cases.ts'
import { caseStatus } from '../shapes/cases.ts'
import { pageOf, pageQuery, pageShape } from '../shapes/common.ts'
import { reviewDecisionsBody, reviewDecisionsShape, reviewJson, reviewShape } from '../shapes/screenings.ts'
import { type Route, route } from './route.ts'

const tag = 'Compliance'

export const reviewRoutes = (services: Parameters<typeof decideReviews>[0]): Route[] => [
  route({
    method: 'get',
    path: '/v1/reviews',
    name: 'listReviews',
    tag,
    summary: 'List reviews with both sides of each match, newest first',
    access: 'compliance',
    query: z.strictObject({ status: caseStatus.default('open'), ...pageQuery }),
    answer: pageShape(reviewShape),
    async handle({ query }) {
      const { db } = services
      const { data, next_cursor } = await pageOf(
        query,
        (page) => listCases(db, { status: query.status, kinds: reviewKinds }, page),
        (item) => item.id,
        (item) => item,
      )
      return { data: (await readReviews(db, data)).map(reviewJson), next_cursor }
    },
  }),
  route({
    method: 'get',
    path: '/v1/reviews/:id',
    name: 'getReview',
    tag,
    summary: 'Read a review, by the id of its case',
    access: 'compliance',
    answer: reviewShape,
    async handle({ id }) {
      const [review] = await readReviews(services.db, [await findReviewCase(services.db, id)])
      return reviewJson(review as Review)
    },
  }),
  route({
    method: 'post',
    path: '/v1/review-decisions',
    name: 'decideReviews',
    tag,
    summary: 'Approve or reject many reviews',
    description: 'Each is decided, or refused, as it would be alone, and has its own line in the audit log.',
    access: 'compliance',
    body: reviewDecisionsBody,
    answer: reviewDecisionsShape,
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
