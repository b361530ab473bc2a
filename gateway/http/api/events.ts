import { z } from '@hono/zod-openapi'
import type { Services } from '../../operations/services.ts'
import { readEvents } from '../../records/events.ts'
import { pageQuery, pageShape } from '../shapes/common.ts'
import { eventJson, eventShape } from '../shapes/transfers.ts'
import { type Route, route } from './route.ts'

export const eventRoutes = (services: Pick<Services, 'db' | 'settings'>): Route[] => [
  route({
    method: 'get',
    path: '/v1/events',
    name: 'listEvents',
    tag: 'Events',
    summary: 'Follow every change of status, oldest first',
    description: '`next_cursor` is never null: an empty page is the end for now. Following it never skips an event.',
    access: 'account',
    query: z.strictObject(pageQuery),
    answer: pageShape(eventShape),
    async handle({ caller, query: { cursor = 0, limit } }) {
      const events = await readEvents(services.db, { after: cursor, limit, account: caller.boundTo?.number })
      return {
        data: events.map((event) => eventJson(event, services.settings)),
        next_cursor: String(events.at(-1)?.position ?? cursor),
      }
    },
  }),
]
