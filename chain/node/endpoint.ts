import { getHttpRpcClient } from 'viem/utils'
import { NodeRefusal, NodeUnreachable } from './errors.ts'
import type { Request } from './methods.ts'

const timeoutMs = 10_000
const responseBytesMax = 64 * 2 ** 20
const messageLengthMax = 300

/** Removes a URL from a node's message, and each part of it that could be a credential. */
export function redact(message: string, url: URL): string {
  const parts = [url.hostname, url.username, url.password, ...url.pathname.split('/'), ...url.searchParams.values()]
  return parts
    .filter((part) => part.length >= 4)
    .reduce((text, part) => text.replaceAll(part, '…'), message.replace(/\w+:\/\/\S+/g, '…'))
    .slice(0, messageLengthMax)
}

/** What the node's JSON-RPC errors and viem's own have between them. */
interface Failure {
  name?: string
  status?: number
  code?: number
  message?: string
  details?: string
}

/** One node, with no retry and no cache. Errors call it by `name`, never by its URL. */
export function createEndpoint(url: string, name: string): Request {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error(`${name} is not an http or https URL.`)
  const client = getHttpRpcClient(url, { timeout: timeoutMs, maxResponseBodySize: responseBytesMax })

  function refusal(method: string, { code, details, message }: Failure): Error {
    const reason = redact(String(details ?? message), new URL(url))
    if (code === 429 || /rate.?limit|too many requests/i.test(reason)) {
      return new NodeUnreachable(`${name} is limiting our rate of requests.`, 429)
    }
    return new NodeRefusal(`${name} refused ${method}: ${reason}`, code)
  }

  function failure(method: string, error: Failure): Error {
    const { status } = error
    if (error.name === 'ResponseBodyTooLargeError') return refusal(method, { message: 'the answer is too large' })
    if (status === 400 || status === 413) return refusal(method, error)
    const reason = status ? `HTTP ${status}` : error.name === 'TimeoutError' ? 'timed out' : 'the connection failed'
    return new NodeUnreachable(`${name} did not answer ${method}: ${reason}.`, status)
  }

  return async (method: string, ...params: unknown[]): Promise<unknown> => {
    const answer = await client.request({ body: { method, params } }).catch((error: Failure): never => {
      throw failure(method, error)
    })
    if (answer?.error) throw refusal(method, answer.error)
    if (answer?.result === undefined) throw new NodeUnreachable(`${name} gave no JSON-RPC answer to ${method}.`)
    return answer.result
  }
}
