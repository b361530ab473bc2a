import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'

export interface Listener {
  url: string
  /** Also cuts off requests in flight. */
  close(): void
}

/** Serves HTTP on a free loopback port. */
export async function listen(listener: RequestListener): Promise<Listener> {
  // Closing an idle connection would race with a client that is just reusing it.
  const server = createServer({ keepAliveTimeout: 0 }, listener).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}
