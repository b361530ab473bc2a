import { setTimeout as sleep } from 'node:timers/promises'

const cleanUps: (() => unknown)[] = []
const tally = { passed: 0, failed: 0 }
let finishing = false

/** Runs at the end, last first, however the test ends. */
export const onExit = (cleanUp: () => unknown) => void cleanUps.push(cleanUp)

export function fail(name, error) {
  if (finishing) return
  tally.failed++
  console.log(`✗ ${name}\n${String(error?.stack ?? error).replace(/^/gm, '    ')}`)
}

export async function check(name, body: () => unknown) {
  try {
    await body()
    tally.passed++
    console.log(`✓ ${name}`)
  } catch (error) {
    fail(name, error)
  }
}

export async function finish() {
  if (finishing) return
  finishing = true
  while (cleanUps.length > 0) {
    try {
      await cleanUps.pop()()
    } catch (error) {
      tally.failed++
      console.log(`✗ cleaning up: ${error}`)
    }
  }
  console.log(`${tally.passed} passed, ${tally.failed} failed`)
  process.exit(tally.failed > 0 ? 1 : 0)
}

/** Tries `attempt` until it does not throw, and gives its result, or its last error. */
export async function eventually(attempt, timeoutMs = 45_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(200)) {
    try {
      return await attempt()
    } catch (error) {
      if (finishing || Date.now() > deadline) throw error
    }
  }
}
