import { z } from '@hono/zod-openapi'
import type { Event } from '../../records/events.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import type { Settings } from '../../saga/settings.ts'
import { batchSummaryJson, batchSummarySchema } from './batches.ts'
import { time } from './common.ts'
import { transferJson, transferSchema } from './transfers.ts'

const transferEventTypes = statuses.map((status) => `transfer.${status}` as const)

export const eventTypes = [...transferEventTypes, 'batch.finished' as const]

export const transferEventSchema = z
  .object({ id: z.string(), type: z.enum(transferEventTypes), timestamp: time, data: transferSchema })
  .openapi('TransferEvent')

export const batchEventSchema = z
  .object({ id: z.string(), type: z.literal('batch.finished'), timestamp: time, data: batchSummarySchema })
  .openapi('BatchEvent')

export const eventSchema = z.union([transferEventSchema, batchEventSchema]).openapi('Event')

export function eventJson(event: Event, settings: Settings): z.output<typeof eventSchema> {
  const [id, timestamp] = [event.id, event.at.toISOString()]
  if (event.type === 'batch.finished') return { id, type: event.type, timestamp, data: batchSummaryJson(event.batch) }
  // An event shows the transfer as it was then, so what it is waiting for now is left out.
  const transfer = { ...event.transfer, progress: { ...event.transfer.progress, retry: undefined } }
  return { id, type: event.type, timestamp, data: transferJson(transfer, settings, event.at) }
}
