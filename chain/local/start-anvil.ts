import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { baseFeeWei } from './fees.ts'
import { foundryBinary } from './foundry-binary.ts'
import { rpcAt } from './rpc.ts'

export interface AnvilOptions {
  /** `optimism` charges an L1 fee but leaves it off receipts. The default, `ethereum`, charges none. */
  network?: 'ethereum' | 'optimism'
  /** Anvil repeats it in its arguments, output and errors, so it must hold no key. */
  forkUrl?: string
  forkBlock?: number
  /** Without it, each transaction is mined as it arrives. */
  blockTimeSeconds?: number
  /** How many blocks `safe` is behind the head. `finalized` is twice as far. */
  slotsInAnEpoch?: number
  /** Base's by default, or that of the forked chain. */
  chainId?: number
  args?: string[]
  /** Called if Anvil ends other than by `stop`. */
  onExit?(error: Error): void
}

export interface Anvil {
  rpcUrl: string
  pid: number
  stop(): Promise<void>
}

/** How many recent blocks have state that can be read. It is kept in memory, so a killed Anvil leaves no files. */
const stateHistoryBlocks = 4_096

// The shell becomes Anvil, leaving behind a watcher on our end of standard input. However this process ends, the
// kernel closes that pipe, and the watcher kills its process group: itself and Anvil.
const dieWithParent = 'exec 3<&0; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

export async function startAnvil(options: AnvilOptions = {}): Promise<Anvil> {
  const binary = foundryBinary('anvil')
  const args = anvilArguments(options)
  // Its own process group keeps a terminal's Ctrl-C away from it while the gateway drains.
  const child = spawn('/bin/sh', ['-c', dieWithParent, 'sh', binary, ...args], { detached: true })
  const ended = ending(child)

  const rpcUrl = await Promise.race([listeningUrl(child), ended])
  if (rpcUrl instanceof Error) throw rpcUrl
  await rpcAt(rpcUrl)('anvil_setLoggingEnabled', false)

  let stopping = false
  void ended.then((error) => stopping || options.onExit?.(error))
  return {
    rpcUrl,
    pid: child.pid as number,
    async stop(): Promise<void> {
      stopping = true
      child.kill('SIGKILL')
      await ended
    },
  }
}

function anvilArguments(options: AnvilOptions): string[] {
  const extra = options.args ?? []
  const values = {
    '--host': '127.0.0.1',
    '--port': 0,
    '--accounts': 0,
    '--network': options.network ?? 'ethereum',
    '--chain-id': options.chainId ?? (options.forkUrl ? undefined : 8453),
    '--base-fee': baseFeeWei,
    '--prune-history': stateHistoryBlocks,
    '--block-time': options.blockTimeSeconds,
    '--slots-in-an-epoch': options.slotsInAnEpoch,
    '--fork-url': options.forkUrl,
    '--fork-block-number': options.forkBlock,
  }
  const switches = options.forkUrl ? ['--no-storage-caching'] : []
  return [...Object.entries(values).filter(([, value]) => value !== undefined), ...switches.map((flag) => [flag])]
    .filter(([flag]) => !extra.includes(String(flag)))
    .flat()
    .map(String)
    .concat(extra)
}

function listeningUrl(child: ChildProcessWithoutNullStreams): Promise<string> {
  return new Promise((resolve) => {
    createInterface(child.stdout).on('line', (line) => {
      const address = /^Listening on (\S+)/.exec(line)?.[1]
      if (address) resolve(`http://${address}`)
    })
  })
}

/** Resolves when Anvil has exited, with the message to report if the exit was unexpected. */
function ending(child: ChildProcessWithoutNullStreams): Promise<Error> {
  let lastWords = ''
  child.stderr.on('data', (chunk: Buffer) => {
    lastWords = (lastWords + chunk).slice(-1_000)
  })
  return new Promise((resolve) => {
    child.on('error', resolve)
    child.on('close', (code, signal) => {
      resolve(new Error(`Anvil ended with ${signal ?? `exit code ${code}`}. ${lastWords}`.trim()))
    })
  })
}
