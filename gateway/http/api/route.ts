import type { Context } from 'hono'
import type { z } from 'zod'
import type { Caller } from '../../operations/callers.ts'
import type { Idempotency } from '../../records/requests.ts'
import type { RoutePolicy } from '../access.ts'
import type { Admission, RouteLimits } from '../limiter.ts'

export interface Call<Body, Query> {
  caller: Caller
  /** The path's `:id`. */
  id: string
  body: Body
  /** The body as it was sent, for a route that takes an `upload`. */
  upload: { bytes: Buffer; mediaType: string }
  query: Query
  /** Undefined without an `Idempotency-Key`. */
  idempotency: Idempotency | undefined
  /** Says in the answer that this is the result of an earlier request with the same key. */
  replayed(isReplay: boolean): void
  /** A request with `?wait=` must not keep a place in its caller's queue while it waits, so it queues its own work. */
  queue: Admission['queue']
  context: Context
}

export interface Route<Body = unknown, Query = unknown, Answer = unknown> extends RoutePolicy, RouteLimits {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete'
  path: string
  /** Its `operationId` in OpenAPI, and its name in the typed client's source: `createTransfer`. */
  name: string
  tag: string
  summary: string
  description?: string
  body?: z.ZodType<Body>
  /** What the reference shows, where the handler reads part of the body itself. */
  documentedBody?: z.ZodType
  /** In place of `body`: the media types of a file that is sent as the body. With the wildcard, any will do. */
  upload?: readonly string[]
  query?: z.ZodObject & z.ZodType<Query>
  idempotency?: 'required' | 'optional'
  /** Gives the valid body as it is fingerprinted. A short secret could be found again from a hash that covers it. */
  withoutSecrets?(json: unknown): unknown
  /**
   * It takes no key and would act twice, or be refused, if it arrived twice. The typed client does not retry it
   * blindly.
   */
  unrepeatable?: true
  status?: 200 | 201 | 202
  answer: z.ZodType<Answer>
  /** Successful answers besides the usual one, for the reference. */
  otherAnswers?: Record<number, z.ZodType>
  /** For an answer that is not JSON. */
  mediaTypes?: readonly string[]
  handle(call: Call<Body, Query>): Promise<NoInfer<Answer> | Response>
}

/**
 * Checks a handler against its schemas, which also validate its requests and describe it in OpenAPI. The result keeps
 * the definition's exact type for the typed client, so leave the return type of whatever lists routes to be inferred.
 */
export const route = <Body, Query, Answer, const Exact>(
  definition: Route<Body, Query, Answer> & Exact & Record<Exclude<keyof Exact, keyof Route>, never>,
): Omit<Exact, 'handle'> & Pick<Route, 'handle'> => definition
