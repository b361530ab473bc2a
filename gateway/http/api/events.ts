import { z } from '@hono/zod-openapi'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { eventSubjects, type FeedCursor, isCursorSound, readEvents } from '../../records/events.ts'
import { pageQuery, pageSchema } from '../schemas/common.ts'
import { eventJson, eventSchema } from '../schemas/events.ts'
import { route } from './route.ts'

const feedCursor = z
  .string()
  .regex(/^(\d{1,15}(\.\d{1,15})?)?$/, 'Give a next_cursor from an earlier page, unchanged.')
  .transform((cursor): FeedCursor => {
    const [position = 0, atMs] = cursor.split('.').map(Number)
    return { position, atMs }
  })
  .optional()
  .openapi({ type: 'string', description: 'The `next_cursor` of the page before.' })

const cursorText = ({ position, atMs }: FeedCursor): string => (atMs ? `${position}.${atMs}` : String(position))

const cursorLost =
  'This cursor is from before the gateway’s database was restored, or from another gateway. Read again without one.'

export const eventRoutes = (services: Pick<Services, 'db' | 'settings'>) => [
  route({
    method: 'get',
    path: '/v1/events',
    name: 'listEvents',
    tag: 'Events',
    summary: 'Follow every change of status and every finished batch, oldest first',
    description:
      '`next_cursor` is never null: an empty page is the end for now. Following it never skips an event: where a restore would make it, the answer is 409 `cursor_lost`.',
    access: 'account',
    query: z.strictObject({
      ...pageQuery,
      cursor: feedCursor,
      subject: z.enum(eventSubjects).optional().openapi({ description: 'Only transfers’ events, or only batches’.' }),
    }),
    answer: pageSchema(eventSchema),
    async handle({ caller, query: { cursor = { position: 0 }, limit, subject } }) {
      if (!(await isCursorSound(services.db, cursor))) throw new Problem('cursor_lost', cursorLost)
      const events = await readEvents(services.db, {
        after: cursor.position,
        limit,
        subject,
        account: caller.boundTo?.number,
      })
      const last = events.at(-1)
      return {
        data: events.map((event) => eventJson(event, services.settings)),
        next_cursor: cursorText(last ? { position: last.position, atMs: last.at.getTime() } : cursor),
      }
    },
  }),
]
