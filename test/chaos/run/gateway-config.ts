// The `causeway.config.js` of a chaos run. The runner gives what varies in CHAOS_SETTINGS.

import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from '../../../gateway/platform/database.ts'
import { createSimulator } from '../../../rails/index.ts'
import { railClockIn } from './rail-clock.ts'

const { seed, chain, partnerByRail, railsDatabaseUrl, clockFile } = JSON.parse(process.env.CHAOS_SETTINGS)

// However the runner ends, the kernel closes this pipe.
process.stdin.on('end', () => process.exit(1)).resume()

/** Each way, so that a process can die before a rail has acted, and after. */
const latencyMs = 60
/** The gateway's clock does not jump with the rails', so it is told to look again soon. */
const pendingForMs = 4_000

const simulator = createSimulator({
  db: connect(railsDatabaseUrl).db,
  now: railClockIn(clockFile).now,
  flakySeed: seed,
  faults: { outage: 0 },
})

/** Tells the runner which payouts this process has in hand. */
const report = (railCall, key) => process.stdout.write(`${JSON.stringify({ railCall, key, atMs: Date.now() })}\n`)

function atADistance(rail) {
  const distant = (method) => async (subject, options) => {
    const key = subject.key ?? subject
    report('begun', key)
    try {
      await sleep(latencyMs)
      const answer = await rail[method](subject, options)
      await sleep(latencyMs)
      return answer.kind === 'pending' ? { ...answer, expectedAt: new Date(Date.now() + pendingForMs) } : answer
    } finally {
      report('ended', key)
    }
  }
  return { ...rail, submit: distant('submit'), status: distant('status'), recall: distant('recall') }
}

const routes = Object.entries(partnerByRail)

export default {
  chain: { ...chain, confirmation: 'safe', bumpAfterSeconds: 2 },
  partners: Object.fromEntries(routes.map(([, { name, address }]) => [name, { address }])),
  corridors: Object.fromEntries(
    routes.map(([rail, { name }]) => [rail, { partner: name, rail: atADistance(simulator.rails[rail]) }]),
  ),
  statementEverySeconds: 2,
}
