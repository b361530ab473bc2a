import { Agent, type IncomingMessage, request } from 'node:http'
import { json } from 'node:stream/consumers'

export interface Call {
  method: string
  params?: unknown[]
}

export type Rpc = <Result = unknown>(method: string, ...params: unknown[]) => Promise<Result>

/** The node answered, and said no. Any other error means that its answer is unknown. */
export class RpcRefusal extends Error {
  constructor(readonly body: { code: number; message: string; data?: unknown }) {
    super(body.message)
  }
}

// Dropping an idle connection first avoids reusing one just as the node closes it.
const agent = new Agent({ keepAlive: true, timeout: 4_000 })

/** Plain JSON-RPC for a node on loopback: no retry, no timeout, no size limit, and errors as the node gave them. */
export function rpcAt(url: string): Rpc {
  return async <Result>(method: string, ...params: unknown[]): Promise<Result> => {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method: 'POST', agent, headers: { 'content-type': 'application/json' } }, resolve)
        .on('error', reject)
        .end(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }))
    })
    const { result, error } = (await json(response)) as { result: Result; error?: RpcRefusal['body'] }
    if (error) throw new RpcRefusal(error)
    return result
  }
}
