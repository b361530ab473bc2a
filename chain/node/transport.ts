import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { Agent, request } from 'undici'
import type { HttpTransportConfig } from 'viem'

/** A JSON-RPC request, in the form that viem's transports take. */
export interface Call {
  method: string
  params?: unknown[]
}

export type Send = (call: Call) => Promise<unknown>

/** The codes of undici and zlib for a body that is over the limit. */
export const tooLargeCodes = ['UND_ERR_RES_EXCEEDED_MAX_SIZE', 'ERR_BUFFER_TOO_LARGE']

/**
 * Options that have viem send through undici's `request`. That takes less than half the CPU of `fetch` for each of
 * the twenty calls that a settlement makes.
 */
export function overUndici(maxResponseSize?: number): Pick<HttpTransportConfig, 'fetchFn' | 'maxResponseBodySize'> {
  const dispatcher = new Agent({ maxResponseSize })

  async function fetchFn(to: string | URL | Request, { headers, body, signal }: RequestInit = {}): Promise<Response> {
    const reply = await request(String(to), {
      dispatcher,
      method: 'POST',
      headers: { ...(headers as Record<string, string>), 'accept-encoding': 'gzip' },
      body: body as string,
      signal,
    })
    const bytes = await reply.body.bytes()
    const isGzip = reply.headers['content-encoding'] === 'gzip'
    // The content type is left out, or viem would lose the status of an error page that wrongly claims to be JSON.
    return new Response(isGzip ? await promisify(gunzip)(bytes, { maxOutputLength: maxResponseSize }) : bytes, {
      status: reply.statusCode,
      headers: { 'retry-after': String(reply.headers['retry-after'] ?? 0) },
    })
  }

  return { fetchFn, maxResponseBodySize: false }
}

/** Removes from a message every URL, and each part of `url` that could be a credential, since a node may echo one. */
export function redact(message: string, url: string): string {
  const parts = url
    .replace(/:\d+(?=[/?]|$)/, '')
    .split(/[/:@?&=#]/)
    .slice(1)
  return parts
    .filter((part) => part.length >= 4)
    .reduce((text, part) => text.replaceAll(part, '…'), message.replaceAll(url, '…').replace(/\w+:\/\/\S+/g, '…'))
}
