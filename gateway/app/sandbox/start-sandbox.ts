import type { SandboxKeys } from './folder.ts'
import type { SandboxOptions } from './open-sandbox.ts'

export interface Sandbox {
  url: string
  keys: SandboxKeys
  /** The local chain. Make chain faults through it, with Anvil's own methods. */
  rpcUrl: string
  stop(): Promise<void>
}

/** A whole gateway with play money, for your own tests. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  // A program that wants only the client should not have to load the gateway.
  const { openSandbox } = await import('./open-sandbox.ts')
  const { url, keys, chain, stop } = await openSandbox(options)
  return { url, keys, rpcUrl: chain.rpcUrl, stop }
}
