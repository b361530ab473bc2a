import { z } from '@hono/zod-openapi'
import type { Event } from '../../records/events.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import type { Settings } from '../../saga/settings.ts'
import { batchSummaryJson, batchSummaryShape } from './batches.ts'
import { time } from './common.ts'
import { transferJson, transferShape } from './transfers.ts'

const transferEventTypes = statuses.map((status) => `transfer.${status}` as const)

export const eventTypes = [...transferEventTypes, 'batch.finished' as const]

export const transferEventShape = z
  .object({ id: z.string(), type: z.enum(transferEventTypes), timestamp: time, data: transferShape })
  .openapi('TransferEvent')

export const batchEventShape = z
  .object({ id: z.string(), type: z.literal('batch.finished'), timestamp: time, data: batchSummaryShape })
  .openapi('BatchEvent')

export const eventShape = z.union([transferEventShape, batchEventShape]).openapi('Event')

export function eventJson(event: Event, settings: Settings): z.output<typeof eventShape> {
  const [id, timestamp] = [event.id, event.at.toISOString()]
  if (event.type === 'batch.finished') return { id, type: event.type, timestamp, data: batchSummaryJson(event.batch) }
  // What a transfer waits for now is no part of what it was then.
  const transfer = { ...event.transfer, progress: { ...event.transfer.progress, retry: undefined } }
  return { id, type: event.type, timestamp, data: transferJson(transfer, settings, event.at) }
}
