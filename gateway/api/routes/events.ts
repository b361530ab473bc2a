import { z } from '@hono/zod-openapi'
import { readEvents } from '../../events/feed.ts'
import { type Route, route } from '../route.ts'
import { pageQuery, pageShape } from '../shapes/common.ts'
import { eventJson, eventShape } from '../shapes/event.ts'

export const eventRoutes: Route[] = [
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
    async handle({ gateway, caller, query: { cursor = 0, limit } }) {
      const events = await readEvents(gateway.db, { after: cursor, limit, account: caller.boundTo?.number })
      return {
        data: events.map((event) => eventJson(event, gateway.settings)),
        next_cursor: String(events.at(-1)?.position ?? cursor),
      }
    },
  }),
]
