import { createEndpoint } from './endpoint.ts'
import { NodeRefusal, NodeUnreachable } from './errors.ts'
import type { Request, Rpc } from './methods.ts'

export interface Node {
  /** Asks the node in use, and the others in turn if it does not answer. A refusal is an answer. */
  rpc: Rpc
  /** Each node alone, in the configured order. */
  endpoints: Rpc[]
  /** Moves on from a node that answers but seems to be behind. */
  rotate(): void
  isAnvil(): Promise<boolean>
}

export class WrongChain extends NodeUnreachable {}

/** A spare node may be down at start, so each one's chain id is checked when it is first used. */
function onChain(request: Request, name: string, chainId: number): Request {
  let checked = false
  return async (method: string, ...params: unknown[]): Promise<unknown> => {
    if (!checked) {
      const actual = Number(await request('eth_chainId'))
      if (actual !== chainId) throw new WrongChain(`${name} serves chain ${actual}, but chainId is ${chainId}.`)
      checked = true
    }
    return request(method, ...params)
  }
}

/** Providers turn down a method that they lack by JSON-RPC code or by HTTP status. */
function lacksMethod(error: unknown): boolean {
  if (error instanceof NodeRefusal) return [undefined, -32600, -32601, -32604].includes(error.code)
  return error instanceof NodeUnreachable && [403, 404, 405, 501].includes(error.httpStatus ?? 0)
}

export function createNode(rpcUrls: string[], chainId: number): Node {
  if (rpcUrls.length === 0) throw new Error('rpcUrls is empty: give the URL of at least one node.')
  const endpoints = rpcUrls.map((url, index) => {
    const name = `RPC URL ${index + 1}`
    return onChain(createEndpoint(url, name), name, chainId)
  })
  let inUse = 0
  let isAnvil: boolean | undefined

  async function request(method: string, ...params: unknown[]): Promise<unknown> {
    const failures: NodeUnreachable[] = []
    for (const endpoint of [...endpoints.slice(inUse), ...endpoints.slice(0, inUse)]) {
      try {
        return await endpoint(method, ...params)
      } catch (error) {
        if (!(error instanceof NodeUnreachable)) throw error
        failures.push(error)
        // Requests in flight fail together, and only the first of them may move on.
        if (endpoints[inUse] === endpoint) rotate()
      }
    }
    throw new NodeUnreachable(failures.map(({ message }) => message).join(' '), failures[0]?.httpStatus)
  }

  function rotate(): void {
    inUse = (inUse + 1) % endpoints.length
  }

  return {
    rpc: request as Rpc,
    endpoints: endpoints as Rpc[],
    rotate,
    async isAnvil(): Promise<boolean> {
      try {
        isAnvil ??= Boolean(await request('anvil_nodeInfo'))
      } catch (error) {
        if (lacksMethod(error)) isAnvil = false
        else if (!(error instanceof NodeRefusal)) throw error
      }
      // Any other refusal may pass, so it is not remembered.
      return isAnvil ?? false
    },
  }
}
