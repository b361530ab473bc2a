import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'

const main = fileURLToPath(new URL('../../gateway/app/cli/main.ts', import.meta.url))

/** Runs a program in a process group of its own, so that a test can signal all of it, as a terminal does. */
export function startProcess(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text))
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }))
  const isRunning = () => child.exitCode === null && child.signalCode === null

  return {
    pid: child.pid,
    output,
    exited,
    /** Gives the match once the program has printed one, and throws if it ends first. */
    async printed(pattern) {
      while (!pattern.test(output.stdout)) {
        const ended = await Promise.race([once(child.stdout, 'data').then(() => undefined), exited])
        if (ended && !pattern.test(output.stdout)) throw new Error(`It ended first: ${ended.stdout}${ended.stderr}`)
      }
      return pattern.exec(output.stdout)
    },
    signal(name) {
      if (isRunning()) process.kill(-child.pid, name)
      return exited
    },
  }
}

/** Runs `causeway ARGS` from the source. */
export const startCauseway = (args, options?) =>
  startProcess(process.execPath, ['--import', import.meta.resolve('tsx'), main, ...args], options)
