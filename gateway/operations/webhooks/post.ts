import http from 'node:http'
import https from 'node:https'
import { RequestFilteringHttpAgent, RequestFilteringHttpsAgent } from 'request-filtering-agent'
import { version } from '../../platform/version.ts'

/** Either a status code or an error. */
export interface Reply {
  statusCode: number | null
  error: string | null
  retryAfter?: string
}

export type Post = (url: string, headers: Record<string, string>, body: string) => Promise<Reply>

export const replyTimeoutMs = 15_000

/** A short body is discarded as it comes, so that its connection can be used again. Any other is cut off. */
const discardBytesMax = 16 * 1024
const discardMsMax = 500

/** Posts with Node's own client, which follows no redirect. The filter checks each address as it is connected to. */
export function createPost(mayBePrivate: boolean, closing: AbortSignal): Post {
  // An idle connection is dropped before the receiver is likely to drop it under a new request.
  const options = { keepAlive: true, timeout: 2_000 }
  const plain = mayBePrivate ? new http.Agent(options) : new RequestFilteringHttpAgent(options)
  const secure = mayBePrivate ? new https.Agent(options) : new RequestFilteringHttpsAgent(options)
  for (const agent of [plain, secure]) closing.addEventListener('abort', () => agent.destroy())

  return (url, signed, body) => {
    const headers = { ...signed, 'content-type': 'application/json', 'user-agent': `Causeway/${version}` }
    const request = url.startsWith('https:')
      ? https.request(url, { method: 'POST', headers, agent: secure })
      : http.request(url, { method: 'POST', headers, agent: plain })
    return replyTo(request.end(body))
  }
}

function replyTo(request: http.ClientRequest): Promise<Reply> {
  return new Promise((resolve) => {
    let reply: Reply | undefined
    let timer = setTimeout(() => end('timeout'), replyTimeoutMs)
    function end(error: string): void {
      clearTimeout(timer)
      resolve(reply ?? { statusCode: null, error })
      request.destroy()
    }

    request.on('error', (error) => end(errorName(error)))
    request.on('close', () => end('connection_closed'))
    request.on('response', (response) => {
      reply = { statusCode: response.statusCode ?? null, error: null, retryAfter: response.headers['retry-after'] }
      clearTimeout(timer)
      timer = setTimeout(() => end('timeout'), discardMsMax)
      let bytes = 0
      response.on('data', (chunk: Buffer) => {
        bytes += chunk.length
        if (bytes > discardBytesMax) request.destroy()
      })
    })
  })
}

const errorNames: Record<string, string> = {
  ECONNREFUSED: 'connection_refused',
  ECONNRESET: 'connection_closed',
  EPIPE: 'connection_closed',
  ENOTFOUND: 'host_not_found',
  EAI_AGAIN: 'host_not_found',
  ETIMEDOUT: 'timeout',
}

/** Never the message, which may quote the URL or an address inside our network. */
function errorName({ code, message }: NodeJS.ErrnoException): string {
  if (code) return errorNames[code] ?? code.toLowerCase()
  return message.includes('is not allowed') ? 'private_address_refused' : 'connection_failed'
}
