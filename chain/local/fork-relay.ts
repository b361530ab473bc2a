import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { type Address, encodeFunctionData, erc20Abi, toHex, zeroHash } from 'viem'
import { clientOver } from '../node/client.ts'
import { NodeError, NodeRefusal, Unproven } from '../node/errors.ts'
import { readL1Price } from '../node/l1-price.ts'
import type { Call } from '../node/transport.ts'
import { serveRpc } from './durable/serve-rpc.ts'
import { writeAtomically } from './durable/write-atomically.ts'
import { type ForkPoint, retrying, upstreamAt } from './fork.ts'
import type { LocalChain } from './local-chain.ts'
import { RpcRefusal, rpcAt } from './rpc.ts'

/**
 * The history contracts of EIP-2935 and EIP-4788. Each block reads a new slot of theirs only to overwrite it, so zero
 * will do.
 */
const rewrittenContracts = ['0x0000f90827f1c53a10cb7a02335b175320002935', '0x000f3df6d732807ef1319fb7b8bb8522d0beac02']

const stateMethods = ['eth_getBalance', 'eth_getTransactionCount', 'eth_getCode', 'eth_getStorageAt']
const concurrentCallsMax = 4

interface RelayOptions {
  forkUrl: string
  fork: ForkPoint
  /** Where answers are kept. Without it they last as long as the relay. */
  dataDir?: string
  isNew: boolean
}

/** A proxy that Anvil forks from. It keeps the node's URL from Anvil, and caches the node's answers. */
interface Relay {
  url: string
  /** The last error that Anvil was given, which it reports only in its own words. */
  lastFailure(): Error | undefined
  /** Reads all that sending, repaying and reconciling will need, after which the node may go away. */
  prepare(chain: LocalChain): Promise<void>
  close(): void
}

interface Answers {
  get(key: string): unknown
  keep(key: string, answer: unknown): void
}

/** An answer is on disk before Anvil has it, so a replay after any crash meets the same state. */
function openAnswers(dataDir: string | undefined, isNew: boolean): Answers {
  const path = dataDir && join(dataDir, 'fork.jsonl')
  // What follows the last newline was cut short by a crash.
  const lines = path && !isNew && existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []
  const answers = new Map<string, unknown>(lines.map((line) => JSON.parse(line)))
  if (dataDir && path) {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 })
    writeAtomically(path, lines.map((line) => `${line}\n`).join(''))
  }
  return {
    get: (key) => answers.get(key),
    keep(key, answer) {
      if (answers.has(key)) return
      if (path) appendFileSync(path, `${JSON.stringify([key, answer])}\n`, { flush: true })
      answers.set(key, answer)
    },
  }
}

export async function startRelay({ forkUrl, fork, dataDir, isNew }: RelayOptions): Promise<Relay> {
  const upstream = upstreamAt(forkUrl)
  const answers = openAnswers(dataDir, isNew)
  const limit = pLimit(concurrentCallsMax)
  const forkBlock = toHex(fork.blockNumber)
  let isPrepared = !isNew
  let lastFailure: Error | undefined

  async function askForState(method: string, params: unknown[]): Promise<unknown> {
    const answer = await upstream({ method, params }).catch((error: unknown) => {
      // A full node prunes the fork's block within the hour. State that is first needed after that is read from the
      // latest block.
      const isAtFork = stateMethods.includes(method) && params.at(-1) === forkBlock
      if (!(isPrepared && isAtFork && error instanceof NodeRefusal && !isPassing(error))) throw error
      return upstream({ method, params: params.with(-1, 'latest') })
    })
    if (answer === null) throw new Unproven(`The node at the fork URL does not have block ${fork.blockNumber}.`)
    return answer
  }

  async function kept(method: string, ...params: unknown[]): Promise<unknown> {
    const key = JSON.stringify([method, ...params])
    if (answers.get(key) === undefined)
      answers.keep(key, await limit(() => retrying(() => askForState(method, params))))
    return answers.get(key)
  }

  async function answer({ method, params = [] }: Call): Promise<unknown> {
    const [subject] = params
    switch (method) {
      case 'eth_chainId':
        return toHex(fork.chainId)
      // Anvil asks about each hash that it does not know, which is nearly always one of ours that is not mined.
      case 'eth_getTransactionByHash':
      case 'eth_getTransactionReceipt':
        return null
      case 'eth_getAccountInfo': {
        const parts = ['eth_getBalance', 'eth_getTransactionCount', 'eth_getCode'].map((part) => kept(part, ...params))
        const [balance, nonce, code] = await Promise.all(parts)
        return { balance, nonce, code }
      }
      case 'eth_getStorageAt': {
        // An address with no code has no storage, which covers every slot of the vault.
        const isEmpty =
          rewrittenContracts.includes(String(subject)) || (await kept('eth_getCode', subject, params[2])) === '0x'
        return isEmpty ? zeroHash : kept(method, ...params)
      }
      default: {
        const isNeeded =
          [...stateMethods, 'eth_gasPrice'].includes(method) ||
          (method === 'eth_getBlockByNumber' && subject === forkBlock)
        return isNeeded ? kept(method, ...params) : upstream({ method, params })
      }
    }
  }

  const { url, close } = await serveRpc((call) =>
    answer(call).catch((error: unknown) => {
      if (!(error instanceof NodeError)) throw error
      lastFailure = error
      // Anvil would repeat a call whose error speaks of a rate limit, and this one has been repeated enough.
      throw new RpcRefusal({
        code: -32000,
        message: `The fork has not seen this yet, and the node at the fork URL did not give it (${error.name}).`,
      })
    }),
  )
  return {
    url,
    close,
    lastFailure: () => lastFailure,
    async prepare(chain) {
      await touchAllThatSettlingReads(chain)
      isPrepared = true
    },
  }
}

const isPassing = ({ message }: NodeRefusal): boolean => /internal error|timeout|timed out/i.test(message)

async function touchAllThatSettlingReads({
  rpcUrl,
  usdc,
  vault,
  owner,
  operator,
  partners,
}: LocalChain): Promise<void> {
  const rpc = rpcAt(rpcUrl)
  await readL1Price(clientOver(({ method, params = [] }) => rpc(method, ...params)))
  const addresses: Address[] = [owner, operator, ...Object.values(partners)].map(({ address }) => address)
  for (const address of addresses) {
    const data = encodeFunctionData({ abi: erc20Abi, functionName: 'transfer', args: [address, 0n] })
    await rpc('eth_call', { from: vault, to: usdc, data }, 'latest')
  }
}
