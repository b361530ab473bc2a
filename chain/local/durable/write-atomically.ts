import { renameSync, writeFileSync } from 'node:fs'

/** A crash leaves the old file or the new one, never part of either. Only its owner can read it. */
export function writeAtomically(path: string, content: string | Uint8Array): void {
  const draft = `${path}.draft`
  writeFileSync(draft, content, { mode: 0o600, flush: true })
  renameSync(draft, path)
}
