import { type BaseError, HttpRequestError, RpcRequestError, TimeoutError } from 'viem'
import { getHttpRpcClient } from 'viem/utils'
import { retryAfterMsOf } from '../../rails/formats/retry-after.ts'
import { NodeBusy, type NodeError, NodeRefusal, NodeUnreachable, Pruned } from './errors.ts'
import { type Call, overUndici, redact, type Send, tooLargeCodes } from './transport.ts'

const bodyBytesMax = 64 * 2 ** 20
const reasonLengthMax = 300
const notJsonRpc = 'the reply is not JSON-RPC'

/** Why a call gave no result. It has no status if the node gave no answer. */
interface Failure {
  status?: number
  code?: number
  reason: string
}

function failureOf(error: BaseError): Failure {
  if (error instanceof TimeoutError) return { reason: 'ETIMEDOUT' }
  if (error instanceof RpcRequestError) return { status: error.status, code: error.code, reason: error.details }
  if (error instanceof HttpRequestError && error.status) {
    // The details are a JSON-RPC error that lacks a code, or else a whole error page.
    return { status: error.status, reason: error.details.startsWith('{') ? error.details : `HTTP ${error.status}` }
  }
  const { code = notJsonRpc } = error.walk() as NodeJS.ErrnoException
  return tooLargeCodes.includes(code) ? { status: 200, reason: 'the answer is too large' } : { reason: code }
}

/** Vendors use the same codes for a query that is too large, so only the message shows a rate limit. */
const saysLimited = /rate.?limit|too many requests|request (limit|rate|count)|per second|^limit exceeded/i

/** There is no standard code for pruning. These are the messages of reth, geth, Erigon, hosted nodes and Anvil. */
function saysPruned(reason: string): boolean {
  const [, head, asked] = /block height is (\d+) but requested was (\d+)/.exec(reason) ?? []
  return /prun(ed|ing)|missing trie node|historical state|archive/i.test(reason) || Number(asked) < Number(head)
}

/** A plan without old state answers 403, as it does for a bad key, so both the call and the error code must fit. */
function planLacksOldState({ method, params = [] }: Call, { status, code, reason }: Failure): boolean {
  const readsPastBlock = /^eth_(call|get)/.test(method) && !params.includes('latest')
  return status === 403 && readsPastBlock && (code === -32002 || code === -32602 || saysPruned(reason))
}

function nodeErrorFor(name: string, call: Call, failure: Failure, retryAfterMs: number): NodeError {
  const { status, code, reason } = failure
  const noAnswer = (why: string): string => `${name} did not answer ${call.method}: ${why}.`
  const refused = (why: string): string => `${name} refused ${call.method}: ${why}`
  if (!status) return new NodeUnreachable(noAnswer(reason))
  if ([429, 502, 503, 504].includes(status)) return new NodeBusy(noAnswer(`HTTP ${status}`), status, retryAfterMs)
  if (planLacksOldState(call, failure)) return new Pruned(refused('its plan does not serve a block this old.'))
  // Some vendors answer 400 or 413 for a range of logs that is too wide, or for a method that they lack.
  if (![200, 400, 413].includes(status)) return new NodeUnreachable(noAnswer(`HTTP ${status}`), status)
  if (code === 429 || saysLimited.test(reason)) return new NodeBusy(noAnswer(reason), 429, retryAfterMs)
  return new (saysPruned(reason) ? Pruned : NodeRefusal)(refused(reason), code)
}

/** One node, with no retry and no cache. Its errors call it by `name`, and never quote its URL. */
export function createEndpoint(url: string, name: string): Send {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error(`${name} is not an http or https URL.`)
  const http = getHttpRpcClient(url, overUndici(bodyBytesMax))

  return async (call) => {
    let retryAfterMs = 0
    const onResponse = ({ headers }: Response): void => {
      retryAfterMs = retryAfterMsOf(headers.get('retry-after'))
    }
    function fail(failure: Failure): never {
      const reason = redact(failure.reason, url).slice(0, reasonLengthMax)
      throw nodeErrorFor(name, call, { ...failure, reason }, retryAfterMs)
    }
    const { result, error } = await http.request({ body: call, onResponse }).catch((cause) => fail(failureOf(cause)))
    if (error) fail({ status: 200, code: error.code, reason: String(error.message ?? error) })
    return result === undefined ? fail({ reason: notJsonRpc }) : result
  }
}
