import { getHttpRpcClient } from 'viem/utils'
import { overUndici } from '../node/transport.ts'

export type Rpc = <Result = unknown>(method: string, ...params: unknown[]) => Promise<Result>

/** The node answered with an error. After any other error, its answer is unknown. */
export class RpcRefusal extends Error {
  constructor(readonly body: { code: number; message: string; data?: unknown }) {
    super(body.message)
  }
}

/** Any JSON-RPC method of a node on loopback, with no retry or size limit, and errors as the node gave them. */
export function rpcAt(url: string): Rpc {
  const http = getHttpRpcClient(url, { ...overUndici(), timeout: 0 })
  return async <Result>(method: string, ...params: unknown[]): Promise<Result> => {
    const { result, error } = await http.request({ body: { method, params } })
    if (error) throw new RpcRefusal(error)
    return result
  }
}
