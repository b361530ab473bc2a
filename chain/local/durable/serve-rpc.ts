import { json } from 'node:stream/consumers'
import { z } from 'zod'
import type { Call } from '../../node/transport.ts'
import { type Listener, listen } from '../listen.ts'
import { RpcRefusal } from '../rpc.ts'

const requestSchema = z.object({
  id: z.union([z.string(), z.number()]).nullable().default(null),
  method: z.string(),
  params: z.array(z.unknown()).nullish(),
})

/**
 * Serves JSON-RPC on loopback. Any error but a refusal cuts the connection, so the client treats the outcome as
 * unknown.
 */
export function serveRpc(handle: (call: Call) => Promise<unknown>): Promise<Listener> {
  async function answer(request: unknown): Promise<object> {
    const { data } = requestSchema.safeParse(request)
    if (!data) return failure(null, { code: -32600, message: 'Invalid request' })
    try {
      return { jsonrpc: '2.0', id: data.id, result: await handle({ method: data.method, params: data.params ?? [] }) }
    } catch (error) {
      if (error instanceof RpcRefusal) return failure(data.id, error.body)
      throw error
    }
  }

  return listen((request, response) => {
    json(request)
      .then(
        (body) => (Array.isArray(body) ? Promise.all(body.map(answer)) : answer(body)),
        () => failure(null, { code: -32700, message: 'Parse error' }),
      )
      .then((body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body)))
      .catch(() => response.destroy())
  })
}

const failure = (id: string | number | null, error: RpcRefusal['body']): object => ({ jsonrpc: '2.0', id, error })
