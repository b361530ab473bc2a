import { setTimeout as sleep } from 'node:timers/promises'
import type { Hash } from 'viem'
import { networks } from '../networks.ts'
import { clientOver } from '../node/client.ts'
import { createEndpoint } from '../node/endpoint.ts'
import { lacksMethod, NodeBusy, NodeError, NodeUnreachable, Pruned } from '../node/errors.ts'
import { findHeader } from '../node/reads.ts'
import type { Send } from '../node/transport.ts'

/** The block that a fork grows from. */
export interface ForkPoint {
  chainId: number
  blockNumber: number
  blockHash: Hash
}

const retryWaitsMs = [100, 250, 500, 1_000, 2_000]
const retryAfterMaxMs = 10_000
/** A restart does not need the node, so it does not wait long for it. */
const restartWaitMs = 2_000

/** The node that is forked. Its errors never quote the URL, which usually holds an API key. */
export function upstreamAt(forkUrl: string): Send {
  if (!/^https?:\/\//.test(forkUrl) || !URL.canParse(forkUrl)) {
    throw new Error('The fork URL must be an http:// or https:// URL.')
  }
  return createEndpoint(forkUrl, 'The node at the fork URL')
}

function mayPass(error: unknown): boolean {
  if (error instanceof NodeBusy) return error.retryAfterMs <= retryAfterMaxMs
  if (error instanceof NodeUnreachable) return (error.httpStatus ?? 500) >= 500
  return error instanceof NodeError && !(error instanceof Pruned) && !lacksMethod(error)
}

export async function retrying<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  for (const waitMs of retryWaitsMs) {
    try {
      return await ask()
    } catch (error) {
      if (!mayPass(error)) throw error
      await sleep(waitMs + (error instanceof NodeBusy ? error.retryAfterMs : 0))
    }
  }
  return ask()
}

/** What to tell someone whose fork could not start because of this error. */
export function explainUpstream(error: Error): Error {
  if (error instanceof Pruned) {
    return new Error(
      `The node at the fork URL no longer has that block's state. Leave out the fork block, or use an archive node. ${error.message}`,
    )
  }
  if (error instanceof NodeBusy)
    return new Error(`${error.message} It stayed busy: try again later, or use another node.`)
  if (!(error instanceof NodeUnreachable)) return new Error(`${error.message} Use another node.`)
  const status = error.httpStatus ? ` (HTTP ${error.httpStatus})` : ''
  return new Error(`No node answered at the fork URL${status}. Check the URL, its API key and your connection.`)
}

/** Checks that the URL serves Base. */
export async function findForkPoint(forkUrl: string, blockNumber?: number): Promise<ForkPoint> {
  const client = clientOver(upstreamAt(forkUrl))
  const ask = <Answer>(question: () => Promise<Answer>): Promise<Answer> =>
    retrying(question).catch((error: Error) => Promise.reject(explainUpstream(error)))

  const chainId = await ask(() => client.getChainId())
  if (!networks[chainId]) {
    throw new Error(`The fork URL serves chain ${chainId}, not Base (8453) or Base Sepolia (84532).`)
  }
  const block = await ask(() => findHeader(client, blockNumber ?? 'latest'))
  if (!block) throw new Error(`The node at the fork URL did not give block ${blockNumber ?? 'latest'}.`)
  return { chainId, blockNumber: block.number, blockHash: block.hash }
}

/** True only if the node shows another chain id or block hash. One that is down, or has pruned the block, gives false. */
export async function isAnotherChain(
  forkUrl: string,
  { chainId, blockNumber, blockHash }: ForkPoint,
): Promise<boolean> {
  const client = clientOver(upstreamAt(forkUrl))
  const asked = Promise.all([client.getChainId(), findHeader(client, blockNumber)]).then(
    ([id, block]) => id !== chainId || (block?.hash ?? blockHash) !== blockHash,
    () => false,
  )
  return Promise.race([asked, sleep(restartWaitMs, false, { ref: false })])
}
