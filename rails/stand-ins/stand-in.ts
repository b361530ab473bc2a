import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type HttpBindings, serve } from '@hono/node-server'
import type { Hono, MiddlewareHandler } from 'hono'

/** How a stand-in misbehaves. Each may be changed while it runs. */
export interface Habits {
  /** How long a payment takes. */
  settleMs: number
  /**
   * Shares, from 0 to 1: of requests that fail with a 500, of requests that are carried out but get no reply, and of
   * callbacks never sent.
   */
  outage: number
  replyLost: number
  callbackLost: number
  random(): number
}

export interface StandInOptions extends Partial<Habits> {
  /** On loopback. The default is a free one. */
  port?: number
  /** What a provider's dashboard calls the callback or webhook URL. */
  callbackUrl?: string
}

export type StandInEnv = { Bindings: HttpBindings }

export const habitsOf = (options: Partial<Habits>): Habits => ({
  settleMs: options.settleMs ?? 200,
  outage: options.outage ?? 0,
  replyLost: options.replyLost ?? 0,
  callbackLost: options.callbackLost ?? 0,
  random: options.random ?? Math.random,
})

export const misbehave =
  (habits: Habits, serverError: object): MiddlewareHandler<StandInEnv> =>
  async (context, next) => {
    if (habits.random() < habits.outage) return context.json(serverError, 500)
    await next()
    if (habits.random() < habits.replyLost) context.env.incoming.socket.destroy()
    return undefined
  }

interface Listening {
  url: string
  /** Runs `task` after a while, unless the stand-in has stopped by then. */
  later(ms: number, task: () => unknown): void
  /** Posts a callback until it gets a 200, for a few tries. */
  deliver(url: string, body: string, headers: Record<string, string>): void
  stop(): Promise<void>
}

export async function listen(app: Hono<StandInEnv>, habits: Habits, port = 0): Promise<Listening> {
  const server = serve({ fetch: app.fetch, port, hostname: '127.0.0.1', overrideGlobalObjects: false }) as Server
  await once(server, 'listening')
  const later: Listening['later'] = (ms, task) => {
    setTimeout(() => server.listening && task(), ms).unref()
  }
  async function post(url: string, request: RequestInit, triesLeft: number): Promise<void> {
    const response = await fetch(url, { ...request, signal: AbortSignal.timeout(10_000) }).catch(() => undefined)
    await response?.body?.cancel()
    if (response?.status !== 200 && triesLeft > 0) later(5_000, () => post(url, request, triesLeft - 1))
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    later,
    deliver(url, body, headers) {
      if (habits.random() >= habits.callbackLost) void post(url, { method: 'POST', body, headers }, 3)
    },
    async stop() {
      server.close()
      server.closeAllConnections()
      await once(server, 'close')
    },
  }
}
