import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { createWriteStream } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const startsMax = 30

function parse(line) {
  try {
    return JSON.parse(line)
  } catch {
    return {}
  }
}

/** Runs `causeway serve` processes. `railCalls` emits what they report of payouts, as `call` and under each one's key. */
export function createFleet({ bundle, env, logDir }) {
  const gateways = []
  const crashes = []
  const railCalls = new EventEmitter().setMaxListeners(0)
  let stopping = false
  let providers = 'first'

  function launch() {
    const name = `gateway-${gateways.length + 1}`
    const args = [bundle.main, 'serve', '--config', bundle.config, '--port', '0']
    // Its own process group keeps a terminal's Ctrl-C from it, so that the runner stops everything in order.
    const child = spawn(process.execPath, args, { env: { ...env, CHAOS_PROVIDERS: providers }, detached: true })
    const closed = once(child, 'close')
    const gateway = {
      name,
      providers,
      url: undefined,
      state: 'starting',
      closed,
      signal(signal, state) {
        gateway.state = state
        child.kill(signal)
      },
    }
    gateways.push(gateway)

    const log = createWriteStream(join(logDir, `${name}.log`))
    for (const stream of [child.stdout, child.stderr]) stream.pipe(log, { end: false })
    const listening = new Promise((resolve) => {
      createInterface(child.stdout).on('line', (text) => {
        const line = parse(text)
        if (line.msg === 'listening') resolve(Object.assign(gateway, { url: line.url, state: 'up' }))
        if (line.railCall) for (const name of ['call', line.key]) railCalls.emit(name, { ...line, gateway })
      })
    })
    const ended = closed.then(([code, signal]) => {
      log.end()
      if (gateway.state === 'up' && !stopping) {
        crashes.push(`${name} ended by itself, with ${signal ?? `exit code ${code}`}`)
        start().catch((error) => crashes.push(error.message))
      }
      gateway.state = 'dead'
    })
    return Promise.race([listening, ended])
  }

  /** As a supervisor does: a gateway refuses to start while its database or its node is away. */
  async function start() {
    for (let starts = 0; starts < startsMax; starts++) {
      if (stopping || (await launch())) return
      await sleep(300)
    }
    throw new Error(`A gateway failed to start ${startsMax} times.`)
  }

  const inState = (...states) => gateways.filter(({ state }) => states.includes(state))
  let requests = 0

  async function killAll() {
    for (const gateway of gateways) gateway.signal('SIGKILL', 'dead')
    await Promise.all(gateways.map((gateway) => gateway.closed))
  }

  return {
    killAll,
    /** Every gateway that starts from now on has the second providers. */
    switchProviders() {
      providers = 'switched'
    },
    railCalls,
    crashes,
    start,
    inState,
    /** Like a load balancer that has yet to notice, it gives frozen gateways their share. */
    pickUrl() {
      const candidates = inState('up', 'frozen')
      return (candidates[requests++ % candidates.length] ?? gateways[0]).url
    },
    stop() {
      stopping = true
      return killAll()
    },
  }
}
