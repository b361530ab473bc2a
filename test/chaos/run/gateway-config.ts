// The `causeway.config.js` of a chaos run. The runner gives what varies in CHAOS_SETTINGS.

import { connect } from '../../../gateway/platform/database.ts'
import { simulatorOf, successorPartners } from './providers.ts'
import { railClockIn } from './rail-clock.ts'

const { seed, chain, partnerByRail, railsDatabaseUrl, clockFile } = JSON.parse(process.env.CHAOS_SETTINGS)
const hasSwitched = process.env.CHAOS_PROVIDERS === 'switched'

// However the runner ends, the kernel closes this pipe.
process.stdin.on('end', () => process.exit(1)).resume()

const simulation = { db: connect(railsDatabaseUrl).db, now: railClockIn(clockFile).now, seed }

/** The gateway's clock does not jump with the rails', so it is told to look again soon. */
function hurried(answer) {
  if (answer.kind === 'pending') return { ...answer, expectedAt: new Date(Date.now() + 3_000) }
  return answer.kind === 'failed' || answer.kind === 'try_later' ? { ...answer, retryAfterMs: 1_500 } : answer
}

/** Tells the runner which payouts this process has in hand, and what it has been told of them. */
const report = (railCall, method, key, answer?) =>
  process.stdout.write(`${JSON.stringify({ railCall, method, key, kind: answer?.kind, atMs: Date.now() })}\n`)

function providerOf(rail, suffix?) {
  const adapter = simulatorOf(rail, { ...simulation, suffix }).rails[rail]
  const watched = (method) => async (subject, options) => {
    const keys = [subject].flat().map((each) => each.key ?? each)
    let answers = []
    for (const key of keys) report('begun', method, key)
    try {
      answers = [await adapter[method](subject, options)].flat().map(hurried)
      return Array.isArray(subject) ? answers : answers[0]
    } finally {
      for (const [index, key] of keys.entries()) report('ended', method, key, answers[index])
    }
  }
  const methods = ['submit', 'submitMany', 'status', 'recall'].filter((method) => adapter[method])
  async function callback(request, options) {
    const { results = [], ...news } = await adapter.callback(request, options)
    return { ...news, results: results.map(({ key, answer }) => ({ key, answer: hurried(answer) })) }
  }
  return {
    ...adapter,
    ...Object.fromEntries(methods.map((method) => [method, watched(method)])),
    ...(adapter.callback && { callback }),
    timeoutMs: 3_000,
  }
}

function corridorOf(rail) {
  const first = { partner: partnerByRail[rail].name, rail: providerOf(rail) }
  const partner = hasSwitched && successorPartners[rail]
  return partner ? { partner, rail: providerOf(rail, 'b'), draining: [first] } : first
}

export default {
  chain: { ...chain, confirmation: 'safe', bumpAfterSeconds: 2, idleEverySeconds: 1 },
  partners: Object.fromEntries(Object.values(partnerByRail).map(({ name, address }) => [name, { address }])),
  corridors: Object.fromEntries(Object.keys(partnerByRail).map((rail) => [rail, corridorOf(rail)])),
  statementEverySeconds: 2,
  payoutStuckAfterSeconds: 3,
  payoutAttemptsMax: 3,
  // The workload pays a few accounts under many names, and the operator would freeze its senders for good.
  suspiciousActivity: false,
}
