import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tryLock } from 'fs-native-extensions'
import { newSecret } from '../../operations/keys.ts'
import { newSecretsKey } from '../../platform/keyring.ts'

export type SandboxKeys = Record<'operator' | 'client' | 'auditor' | 'approver', string>

/** What a sandbox keeps beside its database and its chain. */
interface FolderNote {
  keys: SandboxKeys
  /** What `SECRETS_KEY` is to `serve`. */
  secretsKey: string
  /** Where it last listened. */
  url?: string
  /** Where its chain last listened. */
  rpcUrl?: string
}

/**
 * Takes the folder for this process and gives the way to let it go, or undefined if another process has it.
 * PGlite takes no lock of its own, and the kernel frees this one even after `kill -9`.
 */
export function lockFolder(dataDir: string): (() => void) | undefined {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 })
  const fd = openSync(join(dataDir, 'lock'), 'a')
  if (tryLock(fd)) return () => closeSync(fd)
  closeSync(fd)
  return undefined
}

export function readNote(dataDir: string): FolderNote | undefined {
  const path = join(dataDir, 'sandbox.json')
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined
}

/** Records where the sandbox listens, and gives its keys, making those that it lacks. */
export function writeNote(dataDir: string, url: string, rpcUrl: string): FolderNote {
  const old = readNote(dataDir)
  const keys = {
    operator: newSecret('operator'),
    client: newSecret('client'),
    auditor: newSecret('auditor'),
    approver: newSecret('approver'),
    ...old?.keys,
  }
  const note = { keys, secretsKey: old?.secretsKey ?? newSecretsKey(), url, rpcUrl }
  const path = join(dataDir, 'sandbox.json')
  writeFileSync(`${path}.new`, JSON.stringify(note, null, 2), { mode: 0o600 })
  renameSync(`${path}.new`, path)
  return note
}
