import { toHex } from 'viem'
import { answerBehind, blockParameter, callNode, HttpStatus, RpcError, startRpcProxy } from './rpc-proxy.ts'

/** The ways in which providers say that a caller is over its limit. */
const limitRefusals = [
  () => new HttpStatus(429),
  () => new RpcError('over rate limit', -32016),
  () =>
    new HttpStatus(429, {
      error: { code: 429, message: 'Your app has exceeded its compute units per second capacity.' },
    }),
]

/** Like Alchemy's, the first suggests a range that it would refuse too. */
const rangeRefusals = [
  (blocksMax, { fromBlock }) =>
    new HttpStatus(400, {
      error: {
        code: -32600,
        message: `You can make eth_getLogs requests with up to a ${blocksMax} block range. Try [${fromBlock}, ${toHex(Number(fromBlock) + blocksMax)}].`,
      },
    }),
  (blocksMax) =>
    new HttpStatus(413, { error: { code: -32614, message: `eth_getLogs is limited to a ${blocksMax} range` } }),
]

/**
 * A proxy with the habits of a hosted reth node, which `heal` on a proxy behind it does not end:
 * - `logBlocksMax`: the widest `eth_getLogs`.
 * - `refusesOneIn`: every so many calls, one is refused as over a limit, in each of the usual ways by turns.
 * - `callsPerSecond`: past it, 429 with `Retry-After`, in windows of a second.
 * - `stateBlocks`, `logBlocks`: how far back it keeps state, and logs.
 * - `lagsOneIn`: every so many calls, one goes to a node that is `lagBlocks` behind.
 * - `isBase`: it lacks Anvil's methods, and its receipts have an `l1Fee`.
 * It learns the head from `headUrl`. `refused` lists what it turned away, as `{ method, why }`.
 */
export async function startRealisticNode(rpcUrl, habits = {}, headUrl = rpcUrl) {
  const { logBlocksMax = 10, refusesOneIn = 10, callsPerSecond = Infinity } = habits
  const { stateBlocks = 64, logBlocks = Infinity, lagsOneIn = Infinity, lagBlocks = 3, isBase = false } = habits
  const node = await startRpcProxy(rpcUrl)
  const refused = []
  let headSource = headUrl
  const head = async () => Number(await callNode(headSource, 'eth_blockNumber'))
  let calls = 0
  let window = { second: 0, calls: 0 }

  function refuse(method, why, error) {
    refused.push({ method, why })
    throw error
  }

  if (isBase) {
    node.hideAnvil()
    node.on('eth_getTransactionReceipt', async ({ forward }) => {
      const receipt = await forward()
      return receipt && { l1Fee: '0x0', ...receipt }
    })
  }
  node.on('*', async ({ method, params, forward }) => {
    const call = ++calls
    const second = Math.floor(Date.now() / 1000)
    window = { second, calls: window.second === second ? window.calls + 1 : 1 }
    if (window.calls > callsPerSecond) refuse(method, 'rate', new HttpStatus(429, { headers: { 'retry-after': '1' } }))
    if (call % refusesOneIn === 0)
      refuse(method, 'chance', limitRefusals[(call / refusesOneIn) % limitRefusals.length]())

    const block = Number(params[blockParameter[method]])
    if (block >= 0 && block <= (await head()) - stateBlocks) {
      refuse(method, 'pruned', new RpcError(`state at block #${block} is pruned`, -32603))
    }
    if (method === 'eth_getLogs') {
      const [filter] = params
      if (Number(filter.toBlock) - Number(filter.fromBlock) >= logBlocksMax) {
        refuse(method, 'range', rangeRefusals[call % rangeRefusals.length](logBlocksMax, filter))
      }
      if (logBlocks < Infinity && Number(filter.fromBlock) <= (await head()) - logBlocks) {
        refuse(method, 'pruned', new RpcError('pruned history unavailable', 4444))
      }
    }
    return call % lagsOneIn === 0 ? answerBehind((await head()) - lagBlocks, { method, params, forward }) : forward()
  })
  return {
    ...node,
    refused,
    learnHeadFrom(url) {
      headSource = url
    },
  }
}
