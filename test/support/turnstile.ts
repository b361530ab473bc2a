import pLimit from 'p-limit'
import { startRpcProxy } from './rpc-proxy.ts'

/** Lets requests through to Anvil one at a time, because it makes a reorg in steps that no real node would show. */
export async function startTurnstile(rpcUrl, inTurn = pLimit(1)) {
  const proxy = await startRpcProxy(rpcUrl)
  proxy.on('*', ({ forward }) => inTurn(() => forward()))
  return proxy
}
