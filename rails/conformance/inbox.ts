import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import type { RailCallback, RailName } from '../rail.ts'

/** How the provider's sandbox reaches the suite, which listens on loopback. */
export interface CallbackOptions {
  /** The default is any free port. */
  port?: number
  /** The address of a tunnel to that port. */
  publicUrl?: string
  /** For a provider that is told its callback URL once, not with each payout. */
  onListening?(callbackUrl: string): unknown
}

interface Inbox {
  callbackUrl: string
  /** Where anyone can send a callback. */
  openUrl: string
  close(): void
}

/** Takes callbacks at the addresses that the gateway would, and answers 400 to those that `read` throws on. */
export async function openInbox(
  rail: RailName,
  { port = 0, publicUrl }: CallbackOptions,
  read: (request: RailCallback) => Promise<unknown>,
): Promise<Inbox> {
  const server = createServer().listen(port, '127.0.0.1')
  await once(server, 'listening')
  const origin = publicUrl?.replace(/\/+$/, '') ?? `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const openUrl = `${origin}/rails/${rail}/callback`
  const callbackUrl = `${openUrl}/${randomBytes(16).toString('hex')}`

  server.on('request', async (request, response) => {
    const url = origin + request.url
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]))
    try {
      const body = await buffer(request)
      await read({ method: request.method ?? 'POST', url, headers, body, isOnSecretPath: url.startsWith(callbackUrl) })
    } catch {
      response.statusCode = 400
    }
    response.end()
  })
  return { callbackUrl, openUrl, close: () => server.close().closeAllConnections() }
}

/** What a stranger who has seen a callback could send, without the secret path or the provider's keys. */
export function forgeriesOf(genuine: RailCallback, openUrl: string): Record<string, RailCallback> {
  const stray = { ...genuine, url: openUrl, isOnSecretPath: false }
  const text = Buffer.from(genuine.body).toString('latin1')
  const changed = text.replace(/\d(?=\D*$)/, (digit) => (digit === '1' ? '2' : '1'))
  return {
    'with no signature': { ...stray, headers: { 'content-type': genuine.headers['content-type'] ?? '' } },
    'whose body was changed': { ...stray, body: Buffer.from(changed === text ? `${text} ` : changed, 'latin1') },
  }
}
