import { Agent as HttpAgent, request as httpRequest, type IncomingMessage } from 'node:http'
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https'
import { pipeline, type Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'

const timeoutMs = 10_000
const bodyBytesMax = 64 * 2 ** 20

// An idle socket is closed before a server would close it under our next request.
const agentOptions = { keepAlive: true, timeout: 4_000 }
const http = { request: httpRequest, agent: new HttpAgent(agentOptions) }
const https = { request: httpsRequest, agent: new HttpsAgent(agentOptions) }
const headers = { 'content-type': 'application/json', 'accept-encoding': 'gzip' }

export interface Reply {
  status: number
  /** Zero if the answer asks for no wait. */
  retryAfterMs: number
  /** Null if it is too large to hold. */
  body: string | null
}

async function readBody(response: IncomingMessage): Promise<string | null> {
  const isGzip = response.headers['content-encoding'] === 'gzip'
  const stream: Readable = isGzip ? pipeline(response, createGunzip(), () => {}) : response
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of stream) {
    bytes += chunk.length
    if (bytes > bodyBytesMax) return null
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

/** `Retry-After` holds seconds or a date. */
const waitMsIn = (header: string): number =>
  /^[\d.]+$/.test(header) ? Number(header) * 1000 || 0 : Math.max(Date.parse(header) - Date.now(), 0) || 0

/** Node's own client, because a settlement makes some twenty requests and `fetch` costs far more CPU for each. */
export async function post(url: URL, body: string): Promise<Reply> {
  const { request, agent } = url.protocol === 'https:' ? https : http
  const outgoing = request(url, { method: 'POST', agent, headers })
  const timer = setTimeout(() => outgoing.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })), timeoutMs)
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject).end(body)
    })
    const retryAfterMs = waitMsIn(response.headers['retry-after'] ?? '0')
    return { status: response.statusCode ?? 0, retryAfterMs, body: await readBody(response) }
  } finally {
    clearTimeout(timer)
  }
}
