import { z } from '@hono/zod-openapi'
import type { Event } from '../../events/feed.ts'
import type { Settings } from '../../settings.ts'
import { statuses } from '../../transfers/transfer.ts'
import { time } from './common.ts'
import { transferJson, transferShape } from './transfer.ts'

export const eventTypes = statuses.map((status) => `transfer.${status}` as const)

export const eventShape = z
  .object({ id: z.string(), type: z.enum(eventTypes), timestamp: time, data: transferShape })
  .openapi('Event')

export type EventJson = z.output<typeof eventShape>

export const eventJson = ({ id, type, at, transfer }: Event, settings: Settings): EventJson => ({
  id,
  type,
  timestamp: at.toISOString(),
  data: transferJson(transfer, settings),
})
