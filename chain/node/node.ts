import { setTimeout as sleep } from 'node:timers/promises'
import { type Client, clientOver } from './client.ts'
import { createEndpoint } from './endpoint.ts'
import { isRevert, lacksMethod, NodeBusy, NodeRefusal, NodeUnreachable, Pruned } from './errors.ts'
import { createLogCap, type LogCap } from './log-cap.ts'
import { readAutomine } from './reads.ts'
import type { Call, Send } from './transport.ts'

export interface Node {
  /** Asks the node in use, and then the spares. If they are only busy, it tries again for a few seconds. */
  client: Client
  /** A client for each node alone, in the configured order. */
  endpoints: Client[]
  /** Moves on from a node that answers but seems to be behind. */
  rotate(): void
  /** The cap on ranges of logs that has been found for the node in use. */
  logCap(): LogCap
  isAnvil(): Promise<boolean>
}

export class WrongChain extends NodeUnreachable {}

/** A spare node may be down at start, so each one's chain id is checked when it is first used. */
function onChain(send: Send, name: string, chainId: number): Send {
  let checked = false
  return async (call: Call): Promise<unknown> => {
    if (!checked) {
      const actual = Number(await send({ method: 'eth_chainId' }))
      if (actual !== chainId) throw new WrongChain(`${name} serves chain ${actual}, but chainId is ${chainId}.`)
      checked = true
    }
    return send(call)
  }
}

/** The waits between tries, on top of any that a node has asked for. */
const backOffsMs = [20, 50, 100, 200, 400, 800, 1_000, 1_000]
/** A request waits no longer than this in all. The rest is left to its caller's next round. */
const patienceMs = 5_000
const restMaxMs = 10 * 60_000

/** Once a node has said how long to wait, nothing is sent to it until then. */
function honouringRetryAfter(send: Send): Send {
  let rest: { untilMs: number; message: string } | undefined
  return async (call: Call): Promise<unknown> => {
    const leftMs = (rest?.untilMs ?? 0) - performance.now()
    if (rest && leftMs > 0) throw new NodeBusy(rest.message, 429, leftMs)
    return send(call).catch((error: unknown) => {
      if (error instanceof NodeBusy && error.retryAfterMs > 0) {
        rest = { untilMs: performance.now() + Math.min(error.retryAfterMs, restMaxMs), message: error.message }
      }
      throw error
    })
  }
}

/** Whether another node might answer what this one refused. A range of logs is narrowed instead. */
function isWorthAskingAnother(method: string, refusal: NodeRefusal): boolean {
  if (refusal instanceof Pruned) return true
  return !isRevert(refusal) && !/^(anvil_|eth_getLogs|eth_sendRawTransaction)/.test(method)
}

export function createNode(rpcUrls: string[], chainId: number): Node {
  if (rpcUrls.length === 0) throw new Error('rpcUrls is empty: give the URL of at least one node.')
  const endpoints = rpcUrls.map((url, index) => {
    const name = `RPC URL ${index + 1}`
    return honouringRetryAfter(onChain(createEndpoint(url, name), name, chainId))
  })
  const logCaps = endpoints.map(createLogCap)
  let inUse = 0
  let isAnvil: boolean | undefined

  async function askEach(call: Call, mayOutwaitRefusal: boolean): Promise<unknown> {
    const failures: NodeUnreachable[] = []
    let refusal: NodeRefusal | undefined
    for (const endpoint of [...endpoints.slice(inUse), ...endpoints.slice(0, inUse)]) {
      try {
        return await endpoint(call)
      } catch (error) {
        if (error instanceof NodeRefusal && isWorthAskingAnother(call.method, error)) refusal ??= error
        else if (error instanceof NodeUnreachable) failures.push(error)
        else throw error
        // Concurrent requests fail together. Only the first of them rotates, or a working spare would be skipped.
        if (error instanceof NodeUnreachable && endpoints[inUse] === endpoint) rotate()
      }
    }
    const message = failures.map((failure) => failure.message).join(' ')
    const waitsMs = failures.flatMap((failure) => (failure instanceof NodeBusy ? failure.retryAfterMs : []))
    // A busy node may still have what another has pruned, so it gets a few more tries before the refusal stands.
    if (waitsMs.length > 0 && (!refusal || mayOutwaitRefusal)) throw new NodeBusy(message, 429, Math.min(...waitsMs))
    throw refusal ?? new NodeUnreachable(message, failures[0]?.httpStatus)
  }

  async function askPatiently(call: Call): Promise<unknown> {
    const deadlineMs = performance.now() + patienceMs
    for (const [tries, backOffMs] of backOffsMs.entries()) {
      try {
        return await askEach(call, tries < 3)
      } catch (error) {
        if (!(error instanceof NodeBusy)) throw error
        // The jitter keeps requests that were refused together from all being retried together.
        const waitMs = error.retryAfterMs + backOffMs * (0.5 + Math.random() / 2)
        if (performance.now() + waitMs > deadlineMs) break
        await sleep(waitMs)
      }
    }
    return askEach(call, false)
  }

  function rotate(): void {
    inUse = (inUse + 1) % endpoints.length
  }

  const client = clientOver(askPatiently)
  return {
    client,
    endpoints: endpoints.map(clientOver),
    rotate,
    logCap: () => logCaps[inUse] as LogCap,
    async isAnvil(): Promise<boolean> {
      try {
        // Not `anvil_nodeInfo`, which can deadlock Anvil while it mines.
        isAnvil ??= typeof (await readAutomine(client)) === 'boolean'
      } catch (error) {
        if (lacksMethod(error)) isAnvil = false
        else if (!(error instanceof NodeRefusal)) throw error
      }
      // Any other refusal may be temporary, so the node is asked again next time.
      return isAnvil ?? false
    },
  }
}
