import { setMaxListeners } from 'node:events'
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runTrial } from './trial.ts'
import { buildWorld } from './world.ts'

/** One chaos run. It gives a summary with its `violations`, keeps its logs if there are any, and stops all it started. */
export async function runSeed({
  seed,
  transfers,
  bundle,
  keepLogs = false,
  signal = undefined,
  onProgress = (_line) => {},
}) {
  const logDir = mkdtempSync(join(tmpdir(), `causeway-chaos-${seed}-`))
  const startedAt = performance.now()
  const seconds = () => Math.round((performance.now() - startedAt) / 100) / 10
  function say(text) {
    appendFileSync(join(logDir, 'run.log'), `${new Date().toISOString()} ${text}\n`)
    onProgress(`seed ${seed} ${seconds().toFixed(1).padStart(5)} s  ${text}`)
  }

  const over = new AbortController()
  setMaxListeners(0, over.signal)
  signal?.addEventListener('abort', () => over.abort())
  const stops = []
  let result
  try {
    const world = await buildWorld({ seed, bundle, logDir }, (stop) => stops.push(stop))
    result = await runTrial(world, { seed, transfers, say, logDir, signal: over.signal }, (stop) => stops.push(stop))
  } catch (error) {
    result = { violations: [{ rule: 'the run gets to its end', detail: error.stack }] }
  } finally {
    over.abort()
    for (const stop of stops.toReversed())
      await Promise.resolve()
        .then(stop)
        .catch((error) => say(error.message))
  }
  const keeps = keepLogs || result.violations.length > 0
  if (!keeps) rmSync(logDir, { recursive: true })
  return { seed, seconds: seconds(), ...result, ...(keeps && { logs: logDir }) }
}
