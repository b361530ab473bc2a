import { NodeBusy, NodeRefusal, NodeUnreachable, Pruned } from './errors.ts'
import type { Request } from './methods.ts'
import { post } from './post.ts'

const messageLengthMax = 300

/** The same codes also mean that a query is too large, so only the words tell. */
const saysLimited = /rate.?limit|too many requests|request (limit|rate|count)|per second|^limit exceeded/i

interface Answer {
  result?: unknown
  error?: { code?: number; message?: string }
}

/** Removes a URL from a node's message, and each part of it that could be a credential. */
function redact(message: string, url: URL): string {
  const parts = [url.hostname, url.username, url.password, ...url.pathname.split('/'), ...url.searchParams.values()]
  return parts
    .filter((part) => part.length >= 4)
    .reduce((text, part) => text.replaceAll(part, '…'), message.replace(/\w+:\/\/\S+/g, '…'))
    .slice(0, messageLengthMax)
}

function parse(body: string | null): Answer {
  if (body === null) return { error: { message: 'the answer is too large' } }
  try {
    return JSON.parse(body) ?? {}
  } catch {
    return {}
  }
}

/** No code is agreed for it, so this knows the words of reth, geth, Erigon, vendors that sell archives, and Anvil. */
function saysPruned(reason: string): boolean {
  const [, head, asked] = /block height is (\d+) but requested was (\d+)/.exec(reason) ?? []
  return /prun(ed|ing)|missing trie node|historical state|archive/i.test(reason) || Number(asked) < Number(head)
}

/** Such a plan gives the same status for a bad key or a method that it lacks, so the code and the question both count. */
function sellsOldStateApart(method: string, params: unknown[], { error }: Answer): boolean {
  const isOfThePast = /^eth_(call|get)/.test(method) && !params.includes('latest')
  return isOfThePast && (error?.code === -32002 || error?.code === -32602 || saysPruned(String(error?.message)))
}

/** One node, with no retry and no cache. Errors call it by `name`, never by its URL. */
export function createEndpoint(rpcUrl: string, name: string): Request {
  if (!/^https?:\/\//.test(rpcUrl) || !URL.canParse(rpcUrl)) throw new Error(`${name} is not an http or https URL.`)
  const url = new URL(rpcUrl)

  return async (method: string, ...params: unknown[]): Promise<unknown> => {
    const noAnswer = (reason: string): string => `${name} did not answer ${method}: ${reason}.`
    const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })
    const { status, retryAfterMs, body } = await post(url, request).catch((error: { code?: string }): never => {
      throw new NodeUnreachable(noAnswer(error.code ?? 'the connection failed'))
    })
    if ([429, 502, 503, 504].includes(status)) throw new NodeBusy(noAnswer(`HTTP ${status}`), status, retryAfterMs)
    if (status === 403 && sellsOldStateApart(method, params, parse(body)))
      throw new Pruned(`${name} refused ${method}: its plan does not serve a block this old.`)
    // Some providers give these two statuses for a range of logs that is too wide, or a method that they lack.
    if (![200, 400, 413].includes(status)) throw new NodeUnreachable(noAnswer(`HTTP ${status}`), status)

    const { result, error } = parse(body)
    if (status === 200 && !error) {
      if (result === undefined) throw new NodeUnreachable(noAnswer('the reply is not JSON-RPC'))
      return result
    }
    const reason = redact(String(error?.message ?? `HTTP ${status}`), url)
    if (error?.code === 429 || saysLimited.test(reason)) throw new NodeBusy(noAnswer(reason), 429, retryAfterMs)
    throw new (saysPruned(reason) ? Pruned : NodeRefusal)(`${name} refused ${method}: ${reason}`, error?.code)
  }
}
