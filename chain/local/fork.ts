import { request as httpRequest } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { pipeline } from 'node:stream'
import { createPublicClient, type Hash, HttpRequestError, http } from 'viem'
import { networks } from '../networks.ts'
import { type Listener, listen } from './listen.ts'

/** The block that a fork grows from. */
export interface ForkPoint {
  chainId: number
  blockNumber: number
  blockHash: Hash
}

const answerTimeoutMs = 5_000

/** Checks that the URL serves Base. No error quotes the URL, which usually holds an API key. */
export async function findForkPoint(forkUrl: string, blockNumber?: number): Promise<ForkPoint> {
  if (!/^https?:\/\//.test(forkUrl) || !URL.canParse(forkUrl)) {
    throw new Error('The fork URL must be an http:// or https:// URL.')
  }
  const client = createPublicClient({ transport: http(forkUrl, { retryCount: 0, timeout: answerTimeoutMs }) })

  const chainId = await client.getChainId().catch((error: unknown) => {
    const status = error instanceof HttpRequestError && error.status ? ` (HTTP ${error.status})` : ''
    throw new Error(`No node answered at the fork URL${status}. Check the URL, its API key and your connection.`)
  })
  if (!networks[chainId]) {
    throw new Error(`The fork URL serves chain ${chainId}, not Base (8453) or Base Sepolia (84532).`)
  }
  const block = await client
    .getBlock(blockNumber === undefined ? {} : { blockNumber: BigInt(blockNumber) })
    .catch(() => {
      throw new Error(`The node at the fork URL did not give block ${blockNumber ?? 'latest'}.`)
    })
  return { chainId, blockNumber: Number(block.number), blockHash: block.hash }
}

/** Anvil repeats its fork URL in its arguments, output and RPC errors, so it is given this relay's URL instead. */
export function relayTo(forkUrl: string): Promise<Listener> {
  const request = forkUrl.startsWith('https:') ? httpsRequest : httpRequest
  return listen((incoming, outgoing) => {
    const headers = { 'content-type': 'application/json', 'content-length': incoming.headers['content-length'] ?? 0 }
    const upstream = request(forkUrl, { method: 'POST', headers }, (answer) => {
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502), () => {})
    })
    incoming.pipe(upstream.on('error', () => outgoing.destroy()))
  })
}
