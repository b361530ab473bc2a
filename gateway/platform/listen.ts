import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import type { Hono } from 'hono'

/** A bound port. Binding comes first, so that a port in use is reported before anything else has started. */
export interface Listener {
  url: string
  serve(app: Hono): void
  /** Lets the requests under way finish. */
  close(): Promise<void>
}

const drainMaxMs = 10_000
/** Longer than a load balancer's usual minute, so that it is never we who close a connection that it is about to use. */
const keepAliveMs = 65_000
/**
 * The listen backlog. Past it the kernel drops a new connection, which costs its client a second. Node's default is
 * 511.
 */
const connectionsWaitingMax = 4_096

/** With `ownsProcess`, Hono may swap the global `Request` and `Response` for its own, which are much cheaper. */
export async function listen(host: string, port: number, { ownsProcess = false } = {}): Promise<Listener> {
  let handle: RequestListener = (_request, response) => response.writeHead(503, { 'retry-after': '1' }).end()
  const server = createServer({ keepAliveTimeout: keepAliveMs }, (request, response) => handle(request, response))
  await once(server.listen({ port, host, backlog: connectionsWaitingMax }), 'listening').catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === 'EADDRINUSE' ? new Error(`Port ${port} is in use. Choose another with --port.`) : error
    },
  )
  const shownHost = host === '0.0.0.0' || host === '::' ? 'localhost' : host.includes(':') ? `[${host}]` : host

  return {
    url: `http://${shownHost}:${(server.address() as AddressInfo).port}`,
    serve(app) {
      handle = getRequestListener(app.fetch, { overrideGlobalObjects: ownsProcess })
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve))
      const closeIdle = setInterval(() => server.closeIdleConnections(), 20)
      const giveUp = setTimeout(() => server.closeAllConnections(), drainMaxMs)
      await closed
      clearInterval(closeIdle)
      clearTimeout(giveUp)
    },
  }
}
