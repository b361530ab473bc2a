// Makes a function for each route. Its types come from the route's schemas, and its path from `endpoints.ts`.
import type { z } from 'zod'
import type { routeGroups } from '../http/api/routes.ts'
import type { sandboxRoutes } from '../http/api/sandbox.ts'
import { endpoints } from './endpoints.ts'
import type { Request, Send } from './send.ts'
import type { Page, QueryOf } from './types.ts'

export interface RequestOptions {
  signal?: AbortSignal
}

export interface CreateOptions extends RequestOptions {
  /** Give one that you have stored. The default is a new UUID, which covers only this call's own retries. */
  idempotencyKey?: string
}

/** `await` it for one page, or `for await` it for the items of every page. */
export type Listing<Item> = Promise<Page<Item>> & AsyncIterable<Item>

type AnyRoute = ReturnType<(typeof routeGroups)[number] | typeof sandboxRoutes>[number]

type IdArgument<Route> = Route extends { path: `${string}:id${string}` } ? [id: string] : []

type BodyArgument<Route> = Route extends { documentedBody: infer Schema }
  ? BodyOf<z.input<Schema>>
  : Route extends { body: infer Schema }
    ? BodyOf<z.input<Schema>>
    : Route extends { upload: unknown }
      ? [file: Uint8Array | Blob | string]
      : []

type BodyOf<Body> = Partial<Body> extends Body ? [body?: Body] : [body: Body]

type QueryArgument<Route> = Route extends { query: infer Schema }
  ? Partial<z.input<Schema>> extends z.input<Schema>
    ? [query?: QueryOf<Schema>]
    : [query: QueryOf<Schema>]
  : []

type Options<Route> = Route extends { idempotency: string } ? CreateOptions : RequestOptions

type Result<Route extends AnyRoute> = Route extends { mediaTypes: unknown }
  ? Promise<Response>
  : [Route['method'], z.output<Route['answer']>] extends ['get', Page<infer Item>]
    ? Listing<Item>
    : Promise<z.output<Route['answer']>>

/** By each route's `name`. A function takes whichever of an id, a body or file, and a query its route does. */
export type Api = {
  [Route in AnyRoute as Route['name']]: (
    ...given: [...IdArgument<Route>, ...BodyArgument<Route>, ...QueryArgument<Route>, options?: Options<Route>]
  ) => Result<Route>
}

type Trait = 'body' | 'file' | 'query' | 'list' | 'download' | 'idempotent' | 'unrepeatable'

type Endpoint = readonly [method: Request['method'], path: string, ...traits: Trait[]]

export function deriveApi(send: Send): Api {
  const functions = Object.entries<Endpoint>(endpoints).map(([name, endpoint]) => [
    name,
    (...given: unknown[]) => (endpoint.includes('list') ? list : call)(send, requestOf(endpoint, given)),
  ])
  return Object.fromEntries(functions)
}

function requestOf([method, path, ...traits]: Endpoint, given: unknown[]): Request {
  const take = <Value>(trait: Trait): Value | undefined =>
    traits.includes(trait) ? (given.shift() as Value) : undefined
  const request: Request = {
    method,
    path: path.replace(':id', () => segment(given.shift())),
    body: take('body'),
    file: take('file'),
    query: take('query'),
    streamed: traits.includes('download'),
    unrepeatable: traits.includes('unrepeatable'),
  }
  const { signal, idempotencyKey = crypto.randomUUID() } = (given.shift() ?? {}) as CreateOptions
  return { ...request, signal, ...(traits.includes('idempotent') && { idempotencyKey }) }
}

function segment(id: unknown): string {
  // Even when escaped, these would make the path name another route.
  if (typeof id !== 'string' || ['', '.', '..'].includes(id)) throw new TypeError(`Give an id, not "${id}".`)
  return encodeURIComponent(id)
}

const call = (send: Send, request: Request): Promise<unknown> => send(request)

function list(send: Send, request: Request): Listing<unknown> {
  const first = send<Page<unknown>>(request)
  return Object.assign(first, {
    async *[Symbol.asyncIterator](): AsyncGenerator<unknown> {
      // The event feed's cursor is never null: its end is an empty page.
      for (let page = await first; page.data.length > 0; ) {
        yield* page.data
        if (page.next_cursor === null) return
        page = await send({ ...request, query: { ...request.query, cursor: page.next_cursor } })
      }
    },
  })
}
