import { urlToHttpOptions } from 'node:url'
import { Agent, buildConnector, request } from 'undici'
import { PrivateAddress, publicOnlyConnector } from '../../platform/public-only.ts'
import { version } from '../../platform/version.ts'

/** Either a status code or an error. */
export interface Reply {
  statusCode: number | null
  error: string | null
  retryAfter?: string | string[]
}

export type Post = (url: string, headers: Record<string, string>, body: string) => Promise<Reply>

export const replyTimeoutMs = 15_000

/** A short body is read and discarded, so that its connection can be used again. Any other is cut off. */
const discardBytesMax = 16 * 1024
const discardMsMax = 500

/** Posts without following redirects. An error is a reply too, so it never throws. */
export function createPost(mayBePrivate: boolean, closing: AbortSignal): Post {
  const connect = (mayBePrivate ? buildConnector : publicOnlyConnector)({ timeout: replyTimeoutMs })
  // An idle connection is dropped before the receiver is likely to drop it under a new request.
  const dispatcher = new Agent({ connect, keepAliveTimeout: 2_000, keepAliveMaxTimeout: 2_000 })
  closing.addEventListener('abort', () => dispatcher.destroy())

  async function post(url: string, signed: Record<string, string>, body: string): Promise<Reply> {
    const { auth } = urlToHttpOptions(new URL(url))
    const authorization = auth ? `Basic ${Buffer.from(auth).toString('base64')}` : undefined
    const headers = {
      ...signed,
      authorization,
      'content-type': 'application/json',
      'user-agent': `Causeway/${version}`,
    }
    const signal = AbortSignal.timeout(replyTimeoutMs)
    const reply = await request(url, { dispatcher, method: 'POST', headers, body, signal })
    const cutOff = setTimeout(() => reply.body.destroy(), discardMsMax)
    await reply.body.dump({ limit: discardBytesMax }).catch(() => {})
    clearTimeout(cutOff)
    return { statusCode: reply.statusCode, error: null, retryAfter: reply.headers['retry-after'] }
  }
  return (...call) => post(...call).catch((error) => ({ statusCode: null, error: errorName(error) }))
}

const errorNames: Record<string, string> = {
  ECONNREFUSED: 'connection_refused',
  ECONNRESET: 'connection_closed',
  EPIPE: 'connection_closed',
  UND_ERR_SOCKET: 'connection_closed',
  ENOTFOUND: 'host_not_found',
  EAI_AGAIN: 'host_not_found',
  ETIMEDOUT: 'timeout',
  UND_ERR_CONNECT_TIMEOUT: 'timeout',
}

/** Never gives the error's message, which may quote the URL or an address inside our network. */
function errorName(error: NodeJS.ErrnoException): string {
  if (error instanceof PrivateAddress) return 'private_address_refused'
  if (error.name === 'TimeoutError') return 'timeout'
  const { code } = error
  if (typeof code !== 'string') return 'connection_failed'
  return errorNames[code] ?? (code.startsWith('UND_') ? 'connection_failed' : code.toLowerCase())
}
