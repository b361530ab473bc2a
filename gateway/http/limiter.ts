// Keeps one caller from using up the process. It limits three things: the rate of requests, the requests in flight,
// and the bytes in memory. The API and the console both admit every request with a key here.
import type { HttpBindings } from '@hono/node-server'
import type { Context } from 'hono'
import { routePath } from 'hono/route'
import { LRUCache } from 'lru-cache'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Caller } from '../operations/callers.ts'
import { Problem } from '../platform/problem.ts'
import type { Foreground } from '../saga/foreground.ts'
import { readBody, smallBytesMax } from './read-body.ts'

const mebibyte = 1024 * 1024
const openMax = 5_000
/** Half of the database's connections. */
const runningMax = 8
/** On each route. With two bodies, one batch can be checked while the one before it commits. */
const [largeMax, largeBodiesMax] = [1, 2]
/** For all callers together, because a body takes some ten times its size in the heap while it is worked on. */
const uploadsRunningMax = 4
/** For bodies, and again for answers. Both wait as buffers, outside the heap. */
const bytesMax = { caller: 64 * mebibyte, all: 192 * mebibyte }
const stalledMaxMs = 5 * 60_000

export interface RouteLimits {
  /** For a route that takes bodies over 64 KiB. */
  bodyBytesMax?: number
  /** Its work or its answer can be large although its body is small. */
  large?: boolean
  /** It waits for a shared commit or a provider, and holds no connection of its own, so it skips the caller's queue. */
  unqueued?: boolean
}

/** What an admitted request may use. */
export interface Admission {
  /** Call this before `queue`, so that a slow upload keeps nobody waiting. */
  readBody(): Promise<Buffer>
  /** Runs `work` once the caller has room: eight requests at a time, and fewer that are large. */
  queue<Value>(work: () => Promise<Value>, isLarge?: boolean): Promise<Value>
  /** Counts an answer against its caller until the client has received it, or has gone. */
  holdAnswer(bytes: number): void
}

/** Refuses the request, or has `handle` answer it. The context has the admission as its variable `admission`. */
export type Limiter = (
  context: Context,
  caller: Caller,
  limits: RouteLimits,
  handle: (admission: Admission) => Promise<Response>,
) => Promise<Response>

type Held = Record<'bodies' | 'answers', number>

interface Usage extends Held {
  open: Record<'queued' | 'unqueued', number>
  running: LimitFunction
  largeByRoute: Record<string, LimitFunction>
}

export function createLimiter(foreground: Foreground): Limiter {
  const requestsThisSecond = new LRUCache<string, number>({ max: 10_000, ttl: 1_000, noUpdateTTL: true })
  const usages = new Map<string, Usage>()
  const all: Held = { bodies: 0, answers: 0 }
  const uploads = pLimit(uploadsRunningMax)

  return async (context, caller, limits, handle) => {
    const { keyId, requestsPerSecond } = caller
    const requests = (requestsThisSecond.get(keyId) ?? 0) + 1
    requestsThisSecond.set(keyId, requests)
    if (requests > requestsPerSecond)
      throw refusal(`make ${requestsPerSecond} requests a second. Slow down, or use a batch.`)

    // The keys that are bound to one account share its limits, so an account gains nothing by having many.
    const tenant = caller.boundTo?.id ?? keyId
    const usage = usages.get(tenant) ?? noUsage()
    const kind = limits.unqueued ? 'unqueued' : 'queued'
    if (!limits.unqueued && usage.open.queued >= openMax)
      throw refusal(`have ${openMax} requests unanswered. Use events, or wait for fewer.`)
    usages.set(tenant, usage)
    usage.open[kind]++

    const held: Held = { bodies: 0, answers: 0 }
    function hold(what: keyof Held, bytes: number): void {
      for (const counts of [held, usage, all]) counts[what] += bytes
    }

    function holdBody(bytes: number): void {
      const more = Math.max(bytes - held.bodies, 0)
      if (usage.bodies + more > bytesMax.caller)
        throw refusal(`have ${share} of requests unanswered. Send fewer at once.`)
      if (bytes > smallBytesMax && all.bodies + more > bytesMax.all) throw overloaded()
      hold('bodies', more)
    }

    function requireAnswersRead(): void {
      if (usage.answers >= bytesMax.caller) throw refusal(`have ${share} of answers still to receive. Read them first.`)
    }

    // A read can be refused in place of its large answer. A change cannot, so a large one is refused before it starts.
    const isRead = context.req.method === 'GET'
    const admission: Admission = {
      readBody: () => readBody(context, limits.bodyBytesMax, holdBody),
      queue(work, isLarge = limits.large) {
        if (!isLarge && held.bodies <= smallBytesMax) return usage.running(work)
        const route = `${context.req.method} ${routePath(context)}`
        usage.largeByRoute[route] ??= pLimit(isLarge ? largeMax : largeBodiesMax)
        return runThenYield(usage.largeByRoute[route], foreground, async () => {
          if (!isRead) requireAnswersRead()
          return usage.running(limits.bodyBytesMax ? () => uploads(work) : work)
        })
      },
      holdAnswer(bytes) {
        if (isRead) requireAnswersRead()
        if (isRead && all.answers >= bytesMax.all) throw overloaded()
        hold('answers', bytes)
      },
    }

    function release(): void {
      hold('answers', -held.answers)
      usage.open[kind]--
      if (usage.open.queued + usage.open.unqueued === 0) usages.delete(tenant)
    }

    context.set('admission', admission)
    try {
      return await handle(admission)
    } finally {
      hold('bodies', -held.bodies)
      if (held.answers > 0) void untilDelivered(context.env).then(release)
      else release()
    }
  }
}

/** Gives the work's result at once, but keeps its place while it yields to single transfers. */
function runThenYield<Value>(limit: LimitFunction, foreground: Foreground, work: () => Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    void limit(async () => {
      const startedAt = performance.now()
      await work().then(resolve, reject)
      await foreground.yield(performance.now() - startedAt)
    })
  })
}

const noUsage = (): Usage => ({
  bodies: 0,
  answers: 0,
  open: { queued: 0, unqueued: 0 },
  running: pLimit(runningMax),
  largeByRoute: {},
})

const share = `${bytesMax.caller / mebibyte} MiB`
const refusal = (limit: string): Problem => new Problem('rate_limited', `This key may ${limit}`)
const overloaded = (): Problem =>
  new Problem('overloaded', 'Too many large requests and answers are under way. Repeat this one shortly.')

/** Resolves once the answer has been sent or its connection has closed. A connection that stalls is cut. */
function untilDelivered({ incoming: { socket }, outgoing }: HttpBindings): Promise<void> {
  return new Promise((resolve) => {
    function end(): void {
      socket.off('close', end)
      resolve()
    }
    if (socket.destroyed) return resolve()
    outgoing.on('close', end).setTimeout(stalledMaxMs, () => socket.destroy())
    // Node does not tell an answer that is pipelined behind another when their connection closes.
    socket.on('close', end)
  })
}
