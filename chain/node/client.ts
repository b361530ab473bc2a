import { createPublicClient, custom, type EIP1193RequestFn, type PublicClient, type Transport } from 'viem'
import { base } from 'viem/chains'
import type { Call, Send } from './transport.ts'

export type Client = PublicClient<Transport, typeof base>

/**
 * A viem client that makes each of its requests by calling `send` once. viem's own wrapper is left out, because it
 * would hide our errors inside its own, and answer a request with the result of an earlier one still in flight.
 */
export function clientOver(send: Send): Client {
  const request = (({ method, params = [] }: Call) => send({ method, params })) as EIP1193RequestFn
  const transport: Transport = () => ({ ...custom({ request })({}), request })
  // `base` is given for its formatters, which read the fees of any OP Stack chain.
  return createPublicClient({ chain: base, transport, ccipRead: false })
}
