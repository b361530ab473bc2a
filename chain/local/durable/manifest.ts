import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type ForkPoint, isAnotherChain } from '../fork.ts'
import type { LocalChainOptions } from '../local-chain.ts'
import type { Provisions } from '../provision.ts'
import { writeAtomically } from './write-atomically.ts'

/** Describes the chain in a folder. It is written last, so without it the set-up never finished, and can be redone. */
interface Manifest {
  /** Null for the stand-in. The URL is left out: it often holds an API key. */
  fork: ForkPoint | null
  network: NonNullable<LocalChainOptions['network']>
  provisions: Provisions
}

const manifestPath = (dataDir: string): string => join(dataDir, 'chain.json')

export function readManifest(dataDir: string): Manifest | undefined {
  if (!existsSync(manifestPath(dataDir))) return undefined
  try {
    return JSON.parse(readFileSync(manifestPath(dataDir), 'utf8'))
  } catch {
    // The parser's message would quote the file, which holds keys.
    throw new Error(`${manifestPath(dataDir)} cannot be read. Restore it, or use a new data folder.`)
  }
}

export function writeManifest(dataDir: string, manifest: Manifest): void {
  writeAtomically(manifestPath(dataDir), `${JSON.stringify(manifest, null, 2)}\n`)
}

/** Throws unless the options ask for the chain that the folder holds. */
export async function checkSameChain({ fork, network }: Manifest, options: LocalChainOptions): Promise<void> {
  const { dataDir, forkUrl, forkBlock } = options
  const mismatch = (holds: string, remedy: string): Error =>
    new Error(`${dataDir} holds ${holds}. ${remedy}, or use another data folder.`)

  if (options.network && options.network !== network) {
    throw mismatch(`a chain that runs as ${network}`, `Ask for the ${network} network`)
  }
  if (!fork) {
    if (forkUrl) throw mismatch('the offline stand-in, not a fork', 'Leave out the fork URL')
    return
  }
  const holds = `a fork of Base at block ${fork.blockNumber}`
  if (!forkUrl) throw mismatch(holds, 'Give its fork URL again')
  if (forkBlock !== undefined && forkBlock !== fork.blockNumber) throw mismatch(holds, 'Leave out the fork block')
  if (await isAnotherChain(forkUrl, fork)) {
    throw mismatch(`${holds}, but the fork URL has a different block there`, 'Give a URL of the same chain')
  }
}
