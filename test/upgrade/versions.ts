import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { startCauseway, startProcess } from '../support/process.ts'
import { onExit } from './harness.ts'

/** The commit that each released format stands for, and its command line. */
export const releases = [
  { format: 1, commit: 'e0d1b7112962a0271e06a38ffa84096f1475f088', main: 'gateway/cli/main.ts' },
  { format: 2, commit: 'fa927367b7bff91e42077e6f29f05924b986f25d', main: 'gateway/app/cli/main.ts' },
  { format: 3, commit: '80b710a1a1ff92604c38054b13b75d27b0c376b0', main: 'gateway/app/cli/main.ts' },
]

const root = fileURLToPath(new URL('../..', import.meta.url))
const crashHook = new URL('./crash-hook.js', import.meta.url).href

/** Starts `causeway ARGS` of one version. */
export type Version = ((args: string[], env?: object) => ReturnType<typeof startProcess>) & { format?: number }

function stoppedOnExit(child) {
  onExit(() => child.signal('SIGKILL'))
  return child
}

/** Waits for a command to succeed, and gives what it printed. */
export async function outputOf(child) {
  const { code, signal, stdout, stderr } = await child.exited
  if (code !== 0) throw new Error(`A command ended with ${signal ?? code}: ${stdout}${stderr}`)
  return stdout.trim()
}

export const current: Version = (args, env) => stoppedOnExit(startCauseway(args, { cwd: root, env }))

/** Takes an old commit out of git into `dir`, with the dependencies that it locked. */
export async function checkOutOld(dir, { format, commit, main }): Promise<Version> {
  mkdirSync(dir)
  extract(commit, dir)
  symlinkSync(await installed(commit), join(dir, 'node_modules'))
  const program = ['--import', 'tsx', '--import', crashHook, main]
  const start = (args, env) => stoppedOnExit(startProcess(process.execPath, [...program, ...args], { cwd: dir, env }))
  return Object.assign(start, { format })
}

function extract(commit, dir, ...paths) {
  let archive: Buffer
  try {
    archive = execFileSync('git', ['archive', commit, ...paths], { cwd: root, maxBuffer: 2 ** 28 })
  } catch (cause) {
    throw new Error(`This test needs commit ${commit}. In a shallow clone, run \`git fetch --unshallow\`.`, {
      cause,
    })
  }
  execFileSync('tar', ['-x', '-C', dir], { input: archive })
}

async function installed(commit) {
  const cache = join(root, 'node_modules/.cache/causeway-upgrade')
  const tree = join(cache, commit)
  if (!existsSync(tree)) {
    // The tree gets its name only once it is whole, so an install that was cut short is never used.
    mkdirSync(cache, { recursive: true })
    const partial = mkdtempSync(join(cache, 'partial-'))
    onExit(() => rmSync(partial, { recursive: true, force: true }))
    extract(commit, partial, 'package.json', 'package-lock.json')
    const args = ['ci', '--ignore-scripts', '--include=dev', '--prefer-offline', '--no-audit', '--loglevel=error']
    await outputOf(stoppedOnExit(startProcess('npm', args, { cwd: partial })))
    if (!existsSync(tree)) renameSync(partial, tree)
  }
  return join(tree, 'node_modules')
}
