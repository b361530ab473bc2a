import { type Rpc, rpcAt } from '../rpc.ts'
import { type Anvil, type AnvilOptions, startAnvil } from '../start-anvil.ts'
import { Journal } from './journal.ts'
import { Recorder } from './recorder.ts'
import { serveRpc } from './serve-rpc.ts'
import { restore, resumeClock, takeSnapshot } from './snapshots.ts'

interface DurableAnvilOptions extends Omit<AnvilOptions, 'args'> {
  dataDir: string
  /** Begins an empty chain, whatever the folder holds. */
  isNew: boolean
}

const args = [
  ['--no-mining'],
  // Arrival order lets a replay put a block's transactions back as they were.
  ['--order', 'fifo'],
  // A snapshot is loaded in one request.
  ['--no-request-size-limit'],
].flat()

// The stand-in's block 0 is made anew at each start, so its time must be fixed. This is that of Base's own.
const genesisArgs = ['--timestamp', '1686789347']

/** An Anvil behind a recording proxy, so that every block a client has seen comes back after any crash. */
export async function startDurableAnvil(options: DurableAnvilOptions): Promise<Anvil> {
  let onAnvilExit: ((error: Error) => void) | undefined
  const anvil = await startAnvil({
    ...options,
    args: options.forkUrl ? args : [...args, ...genesisArgs],
    blockTimeSeconds: undefined,
    onExit: (error) => onAnvilExit?.(error),
  })
  const rpc = rpcAt(anvil.rpcUrl)
  const journal = await openJournal(rpc, options).catch(async (error: unknown) => {
    await anvil.stop()
    throw error
  })

  const mode = journal.steps('mining').at(-1)?.mode ?? (options.blockTimeSeconds || 'auto')
  const recorder = new Recorder(rpc, journal, mode, fail)
  const proxy = await serveRpc((call) => recorder.call(call))
  onAnvilExit = fail

  let stopped: Promise<unknown> | undefined
  async function stop(): Promise<void> {
    proxy.close()
    stopped ??= Promise.all([anvil.stop(), recorder.stop()])
    await stopped
  }

  function fail(cause: Error): void {
    if (stopped) return
    const error = new Error(`The local chain stopped: ${cause.message} Its blocks are saved; start it again.`, {
      cause,
    })
    void stop().then(() => options.onExit?.(error))
  }

  return { rpcUrl: proxy.url, pid: anvil.pid, stop }
}

async function openJournal(anvil: Rpc, { dataDir, isNew }: DurableAnvilOptions): Promise<Journal> {
  if (isNew) {
    const journal = Journal.create(dataDir)
    journal.restartFrom(await takeSnapshot(anvil))
    await resumeClock(anvil)
    return journal
  }
  try {
    const journal = Journal.open(dataDir)
    await restore(anvil, journal)
    return journal
  } catch (cause) {
    throw new Error(`The chain in ${dataDir} could not be restored: ${(cause as Error).message}`, { cause })
  }
}
