import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import postgres from 'postgres'
import { apiAt } from '../../support/api.ts'
import { check } from '../checker/check.ts'
import { gatherEvidence } from '../checker/evidence.ts'
import { createLookout } from '../checker/lookout.ts'
import { createClient } from '../client.ts'
import { failAfter, untilAllHaveEnded, untilChainIsBooked } from './come-to-rest.ts'
import { neighboursOf, repeat } from './neighbours.ts'
import { writeOffOnce } from './office-hours.ts'
import { randomOperator } from './operator.ts'
import { restoreBetweenAttempts } from './restore.ts'
import { storm } from './storm.ts'
import { summarize } from './summary.ts'
import { measureTakeovers } from './takeovers.ts'

/** Generous, because a busy machine must not fail a run. */
const stormMaxMs = (transfers) => 240_000 + 60 * transfers

/** The storm, the calm after it, and the verdict. */
export async function runTrial(built, { seed, transfers, say, logDir, signal }, onStop) {
  const { fleet, keys, controls, site } = built
  const pause = (ms) => sleep(ms, null, { signal })
  const sql = postgres(built.postgres.url, { max: 3, backoff: () => 0.1, onnotice: () => {} })
  onStop(() => sql.end({ timeout: 1 }))
  const oneRestartAtATime = pLimit(1)
  onStop(() => oneRestartAtATime(() => {}))
  const [client, operator, approver] = [keys.client, keys.operator, keys.approver].map((apiKey) =>
    createClient({ pickUrl: fleet.pickUrl, apiKey, timeoutMs: 3_000, pauseMs: 250, signal }),
  )
  const lookout = createLookout(sql, () => controls.blockAt('safe'))
  const statuses = new Map()
  const takeovers = measureTakeovers(fleet)
  const world = { ...built, sql, client, operator, approver, lookout, statuses, takeovers, pause, oneRestartAtATime }

  async function followFeed() {
    for (const { data } of await client.followFeed()) statuses.set(data.id, data.status)
  }
  const { always, repayments } = neighboursOf(world)
  repeat(always, signal)
  const people = [
    [200, followFeed],
    [700, randomOperator(world, seed)],
    [700, writeOffOnce(world)],
  ]
  let stopPeople = repeat(people, signal)
  async function hush() {
    await stopPeople()
    return () => (stopPeople = repeat(people, signal))
  }
  const replies = []
  const submissions = []
  fleet.railCalls.on('call', ({ railCall, method, key, kind, atMs, gateway }) => {
    const call = { transferId: key.split(':')[0], kind, atMs }
    if (railCall === 'ended') replies.push(call)
    if (method.startsWith('submit')) submissions.push({ ...call, hasEnded: railCall === 'ended', from: gateway.url })
  })
  const stopRepaying = repeat(repayments, signal)

  say(`sending ${transfers} transfers`)
  const faults = await Promise.race([storm(world, { seed, transfers, say }), failAfter(stormMaxMs(transfers), world)])
  const { forgotten, unsettledInBackup } = await restoreBetweenAttempts(world, { say, logDir, hush })
  await untilAllHaveEnded(world, say)
  await stopRepaying()
  await untilChainIsBooked(world)
  await stopPeople()
  await followFeed()

  const api = apiAt(fleet.inState('up')[0].url, keys.auditor)
  const told = { ...client.told, decisions: operator.told.decisions }
  const evidence = await gatherEvidence({ site, sql, api, told, lookout, replies, submissions, unsettledInBackup })
  const { breaks } = await api.get('/v1/reconciliation?full=true')
  const violations = [
    ...check(evidence),
    ...breaks.map((found) => ({ rule: 'reconciliation is clean', detail: JSON.stringify(found) })),
    ...fleet.crashes.map((detail) => ({ rule: 'no gateway crashes by itself', detail })),
  ]
  const asText = (_, value) => (typeof value === 'bigint' ? String(value) : value)
  if (violations.length > 0) writeFileSync(join(logDir, 'evidence.json'), JSON.stringify(evidence, asText))
  return {
    ...summarize(evidence, faults, client.retried),
    restore: { 'attempts forgotten': forgotten },
    takeovers: takeovers.results(),
    violations,
  }
}
