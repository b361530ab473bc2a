import { setTimeout as sleep } from 'node:timers/promises'
import type { Send } from './send.ts'
import type { EventSubject, GatewayEvent, Page, PageQuery } from './types.ts'

export type Reason = { reason: string }

export interface RequestOptions {
  signal?: AbortSignal
}

export interface CreateOptions extends RequestOptions {
  /** Give one that you have stored. The default is a new UUID, which covers only this call's own retries. */
  idempotencyKey?: string
}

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

/** `await` it for one page, or `for await` it for the items of every page. */
export type Listing<Item> = Promise<Page<Item>> & AsyncIterable<Item>

const waitSeconds = 30

/** A path with its ids escaped. */
export const path = (parts: TemplateStringsArray, ...ids: string[]): string => String.raw(parts, ...ids.map(segment))

function segment(id: string): string {
  // No escaping keeps these from naming another route.
  if (typeof id !== 'string' || ['', '.', '..'].includes(id)) throw new TypeError(`Give an id, not "${id}".`)
  return encodeURIComponent(id)
}

export function create<Answer>(send: Send, path: string, body: object, options: CreateOptions = {}): Promise<Answer> {
  const { idempotencyKey = crypto.randomUUID(), signal } = options
  return send({ method: 'POST', path, body, idempotencyKey, signal })
}

export function list<Item>(
  send: Send,
  path: string,
  query?: PageQuery & Record<string, unknown>,
  options?: RequestOptions,
): Listing<Item> {
  const read = (cursor?: string): Promise<Page<Item>> =>
    send({ ...options, method: 'GET', path, query: { ...query, cursor } })
  const first = read(query?.cursor)
  return Object.assign(first, {
    async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
      // The event feed's cursor is never null: its end is an empty page.
      for (let page = await first; page.data.length > 0; page = await read(page.next_cursor)) {
        yield* page.data
        if (page.next_cursor === null) return
      }
    },
  })
}

export async function waitWhile<Answer>(
  send: Send,
  path: string,
  isMoving: (answer: Answer) => boolean,
  options?: RequestOptions,
): Promise<Answer> {
  for (;;) {
    const answer = await send<Answer>({ ...options, method: 'GET', path, query: { wait: waitSeconds } })
    if (!isMoving(answer)) return answer
  }
}

export async function* follow<Event>(send: Send, options: FollowOptions = {}): AsyncGenerator<FollowedEvent<Event>> {
  const { pollMs = 1_000, subject, signal } = options
  for (let cursor = options.cursor ?? ''; ; ) {
    const page = await list<Event>(send, '/v1/events', { cursor, subject }, { signal })
    const next = page.next_cursor ?? cursor
    for (const event of page.data) yield { event, cursor: event === page.data.at(-1) ? next : cursor }
    cursor = next
    if (page.data.length === 0) await sleep(pollMs, undefined, { signal })
  }
}
