import { setTimeout as sleep } from 'node:timers/promises'
import type { Listing, RequestOptions } from './derive.ts'
import type { EventSubject, GatewayEvent } from './types.ts'

export interface FollowOptions extends RequestOptions {
  /** The default is the events of both transfers and batches. */
  subject?: EventSubject
  /** The default is the start of the feed. */
  cursor?: string
  /** How long to wait at the end of the feed. The default is a second. */
  pollMs?: number
}

export interface FollowedEvent<Event = GatewayEvent> {
  event: Event
  /** Store it once the event is handled. Resuming from it skips nothing, and may repeat up to a page. */
  cursor: string
}

export async function* follow<Event>(
  read: (cursor: string) => Listing<Event>,
  { cursor = '', pollMs = 1_000, signal }: FollowOptions = {},
): AsyncGenerator<FollowedEvent<Event>> {
  for (;;) {
    const page = await read(cursor)
    const next = page.next_cursor ?? cursor
    for (const event of page.data) yield { event, cursor: event === page.data.at(-1) ? next : cursor }
    cursor = next
    if (page.data.length === 0) await sleep(pollMs, undefined, { signal })
  }
}
