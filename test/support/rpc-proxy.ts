import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { keccak256, pad, toHex } from 'viem'

/** Thrown by a hook, to answer with a JSON-RPC error. */
export class RpcError extends Error {
  constructor(message, code = -32000, data = undefined) {
    super(message)
    Object.assign(this, { code, data })
  }
}

/** Thrown by a hook, to answer with an HTTP status, and perhaps headers and a JSON-RPC error. */
export class HttpStatus extends Error {
  constructor(status, { headers = {}, error = undefined } = {}) {
    super(`HTTP ${status}`)
    Object.assign(this, { status, headers, error })
  }
}

/** Thrown by a hook, to cut the connection with no answer. */
export class Cut extends Error {}

/** One JSON-RPC call. Gives the result, or throws an `RpcError`. */
export async function callNode(url, method, ...params) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  })
  const { result, error } = await response.json()
  if (error) throw new RpcError(error.message, error.code, error.data)
  return result
}

/** Gives L1Block prices that Base once had, so that Anvil in `optimism` mode charges an L1 fee. */
export async function seedL1Block(rpcUrl) {
  const slots = { 1: 14121491676n, 3: (2269n << 96n) | (1055762n << 64n), 7: 1324954204n }
  for (const [slot, value] of Object.entries(slots)) {
    const l1Block = '0x4200000000000000000000000000000000000015'
    await callNode(rpcUrl, 'anvil_setStorageAt', l1Block, toHex(Number(slot)), pad(toHex(value)))
  }
}

/** What Anvil charged for L1 data, read from the predeploy that collects it. It needs a block to each transaction. */
async function l1FeeCharged(rpcUrl, { blockNumber }) {
  const { transactions } = await callNode(rpcUrl, 'eth_getBlockByNumber', blockNumber, false)
  if (transactions.length > 1) throw new RpcError('The proxy cannot tell the L1 fees of one block apart.')
  const l1FeeVault = '0x420000000000000000000000000000000000001a'
  const collected = async (block) => BigInt(await callNode(rpcUrl, 'eth_getBalance', l1FeeVault, toHex(block)))
  return (await collected(Number(blockNumber))) - (await collected(Number(blockNumber) - 1))
}

/** Where each method that reads state takes its block. */
export const blockParameter = { eth_getBalance: 1, eth_getTransactionCount: 1, eth_call: 1, eth_getStorageAt: 2 }

/** Answers as a node that has nothing after `head`, with no logs rather than an error for what it lacks. */
export async function answerBehind(head, { method, params, forward }) {
  if (method === 'eth_blockNumber') return toHex(head)
  if (method === 'eth_getBlockByNumber' && Number(params[0]) > head) return null
  if (Number(params[blockParameter[method]]) > head) throw new RpcError('header not found')
  const result = await forward(params.map((param) => (param === 'latest' ? toHex(head) : param)))
  const isKnown = (item) => !(Number(item?.blockNumber) > head)
  return method === 'eth_getLogs' ? result.filter(isKnown) : isKnown(result) ? result : null
}

/** The ready-made faults. Each gives a function that ends it; `times` ends it after that many requests. */
function faults(on, rpcUrl) {
  const send = 'eth_sendRawTransaction'
  const fail = (error) => Promise.reject(error)
  return {
    /** Answers 429 without forwarding. */
    rateLimit: (method = send, times = Infinity) => on(method, () => fail(new HttpStatus(429)), times),
    /** Forwards, then cuts the connection. */
    cutAfterForwarding: (method = send, times = Infinity) =>
      on(method, ({ forward }) => forward().finally(() => fail(new Cut())), times),
    /** Cuts every connection without forwarding. */
    goDown: () => on('*', () => fail(new Cut())),
    /** Acknowledges a transaction without forwarding it. */
    dropSends: (times = Infinity) => on(send, ({ params }) => keccak256(params[0]), times),
    hideReceipts: () => on('eth_getTransactionReceipt', () => null),
    /** Adds the `l1Fee` that Anvil charged but leaves off, plus `errorWei`. */
    reportL1Fee: (errorWei = 0n) =>
      on('eth_getTransactionReceipt', async ({ forward }) => {
        const receipt = await forward()
        return receipt && { ...receipt, l1Fee: toHex((await l1FeeCharged(rpcUrl, receipt)) + errorWei) }
      }),
    capLogs: (blocksMax) =>
      on('eth_getLogs', ({ params: [{ fromBlock, toBlock }], forward }) =>
        Number(toBlock) - Number(fromBlock) < blocksMax ? forward() : fail(new RpcError('range too wide', -32005)),
      ),
    /** Keeps the state of the newest blocks only, as a node that is not an archive does. */
    pruneState: (blocksKept) =>
      on('*', async ({ method, params, forward }) => {
        const block = Number(params[blockParameter[method]])
        const isPruned = block >= 0 && block <= Number(await callNode(rpcUrl, 'eth_blockNumber')) - blocksKept
        return isPruned ? fail(new RpcError('missing trie node')) : forward()
      }),
    lagAt: (head) => on('*', (request) => answerBehind(head, request)),
    /** Shows `count` empty blocks after `head`, which Anvil would take hours to mine. Mine nothing more under it. */
    passBlocks(head, count) {
      const real = (value) => (/^0x\w{1,8}$/.test(value) && Number(value) > head ? toHex(head) : value)
      return on('*', async ({ method, params, forward }) => {
        if (method === 'eth_blockNumber') return toHex(head + count)
        if (method === 'eth_getLogs') {
          return Number(params[0].fromBlock) > head ? [] : forward([{ ...params[0], toBlock: real(params[0].toBlock) }])
        }
        const result = await forward(params.map(real))
        if (method !== 'eth_getBlockByNumber') return result
        return { ...result, number: params[0] === 'latest' ? toHex(head + count) : params[0] }
      })
    },
    /** Lacks Anvil's own methods, as a real node does. */
    hideAnvil: () =>
      on('*', ({ method, forward }) =>
        method.startsWith('anvil_') ? fail(new RpcError('method not found', -32601)) : forward(),
      ),
  }
}

/**
 * A loopback JSON-RPC proxy in front of `rpcUrl`, which forwards everything until it is given a fault.
 * `on(method, hook, times?)` adds any other: the hook gets `{ method, params, forward(params?) }` and gives the
 * result. The method `*` matches all. The newest hook runs first, and its `forward` goes on to the older ones.
 */
export async function startRpcProxy(rpcUrl) {
  let hooks = []
  const requests = []

  function on(method, run, times = Infinity) {
    const hook = { method, run, times }
    hooks = [hook, ...hooks]
    return () => {
      hooks = hooks.filter((other) => other !== hook)
    }
  }

  async function answer(method, params, [hook, ...older]) {
    if (!hook) return callNode(rpcUrl, method, ...params)
    const forward = (changed = params) => answer(method, changed, older)
    const applies = (hook.method === method || hook.method === '*') && hook.times-- > 0
    return applies ? hook.run({ method, params, forward }) : forward()
  }

  const server = createServer(async (request, response) => {
    const { id, method, params = [] } = await json(request).catch(() => ({}))
    const reply = (body) =>
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, ...body }))
    requests.push({ method, params })
    try {
      reply({ result: await answer(method, params, hooks) })
    } catch (error) {
      if (error instanceof RpcError) reply({ error: { code: error.code, message: error.message, data: error.data } })
      else if (error instanceof HttpStatus)
        response.writeHead(error.status, error.headers).end(error.error && JSON.stringify({ id, error: error.error }))
      else response.destroy()
    }
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)))

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far, as `{ method, params }`. */
    requests,
    on,
    ...faults(on, rpcUrl),
    /** Ends every fault. */
    heal() {
      hooks = []
    },
    async stop() {
      server.closeAllConnections()
      await new Promise((resolve) => server.close(resolve))
    },
  }
}
