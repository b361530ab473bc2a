import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import pLimit from 'p-limit'
import postgres from 'postgres'
import { apiAt } from '../../support/api.ts'
import { findPostgres } from '../../support/postgres.ts'
import { check } from '../checker/check.ts'
import { isRefunded, sum } from '../checker/dossier.ts'
import { gatherEvidence, readUnsettled } from '../checker/evidence.ts'
import { createClient } from '../client.ts'
import { untilChainIsBooked } from '../run/come-to-rest.ts'
import { faults } from '../run/faults.ts'
import { repeat } from '../run/neighbours.ts'
import { isDeadEnd } from '../run/operator.ts'
import { createRandom } from '../run/random.ts'
import { summarize } from '../run/summary.ts'
import { gatewayCount } from '../run/world.ts'

const stormMs = 20_000
const waitMaxMs = 180_000
const batchSize = 16
const endings = ['completed', 'returned', 'compensated']
const gatewayFaults = [
  ...['kill -9', 'kill -9', 'kill -9', 'SIGSTOP', 'SIGSTOP'],
  ...['Postgres restart', 'database connections cut', 'COMMIT answers lost', 'COMMIT answers lost'],
]

/** These go by the simulator's records, which has one for a key that is closed before it is sent. A stand-in has none. */
const simulatorRules = ['a payout stays with one provider', 'nothing is unwound past the pivot']
const journalsRule = 'each transfer has the journals of its outcome'
/** A charge on a return adds this to a transfer's steps. */
const sideJournal = 'return_charge'

const run = (program, ...args) => promisify(execFile)(join(findPostgres(), program), args)

async function until({ pause }, what, look) {
  for (const deadline = Date.now() + waitMaxMs; Date.now() < deadline; await pause(300)) {
    const found = await look()
    if (found) return found
  }
  throw new Error(`After ${waitMaxMs / 1_000} s, the run was still waiting for ${what}.`)
}

function drawOrder({ witness }, random) {
  const [rail, account, isPayable] = random.pick(witness.recipients)
  const send = { amount: `${random.between(5, 900)}.${random.between(10, 99)}`, currency: 'GBP' }
  const recipient = { name: isPayable ? 'Amina Otieno' : 'Chidi Okafor', ...account }
  return { quote: { rail, send }, recipient, allow_duplicate: true }
}

async function storm(world, account, { seed, transfers, say }) {
  const { client, operator, pause, witness } = world
  const random = createRandom(seed, 'workload')
  const requests = Array.from({ length: transfers }, async (_, index) => {
    const [order, atMs] = [drawOrder(world, random), random.between(0, stormMs / 500) * 500]
    const cancelAfterMs = random.chance(0.1) && random.between(1, 4_000)
    await pause(atMs)
    const accepted = await client.send(`request ${index}`, account, order)
    if (accepted && cancelAfterMs) await pause(cancelAfterMs).then(() => client.cancel(accepted.id))
  })

  const aiming = { oneAimAtATime: pLimit(1), isAllSent: () => client.told.orders.length >= transfers }
  const strikes = gatewayFaults.map(async (name, index) => {
    await pause(random.between(3_000, stormMs))
    say(`fault: ${name}`)
    await faults[name]({ ...world, ...aiming }, createRandom(seed, `fault ${index}`))
  })
  /** Each lasts until the gateway has opened a case for it, with transfers of its own to be sure of that. */
  async function upsetProvider() {
    const cases = async () => (await operator.openCases()).filter(({ kind }) => kind !== 'break')
    for (const [name, begin] of Object.entries(witness.faults)) {
      // A process that was frozen may still report the last fault, so the provider must stay up for a while.
      const isUp = async () => !(await cases()).some(({ kind }) => kind === 'rail_down' || kind === 'float_low')
      await until(world, 'the provider to be up', async () => (await isUp()) && pause(3_000).then(isUp))
      const before = new Set((await cases()).map(({ id }) => id))
      say(`fault: ${name}`)
      const end = begin()
      const orders = Array.from({ length: batchSize }, () => drawOrder(world, random))
      await client.sendBatch(name, account, orders)
      await until(world, `a case for ${name}`, async () => (await cases()).some(({ id }) => !before.has(id)))
      end?.()
    }
  }
  await Promise.all([...requests, ...strikes, upsetProvider()])
  world.databaseProxy.heal()
  return [...gatewayFaults, ...Object.keys(witness.faults)]
}

/** Backs the database up before the provider has heard of a batch, and restores it once the provider has acted. */
async function restoreBehindProvider(world, account, { seed, say, logDir }) {
  const { client, operator, fleet, witness } = world
  const random = createRandom(seed, 'restore')
  const orders = Array.from({ length: batchSize }, () => drawOrder(world, random))
  const { transfer_ids: ids } = await client.sendBatch('restored', account, orders)
  const backup = join(logDir, 'backup')
  await run('pg_dump', '--format=custom', '--file', backup, world.postgres.url)
  const isActedOn = ({ transferId, status }) => ids.includes(transferId) && status !== 'pending'
  await until(world, 'the provider to act', () => witness.records().filter(isActedOn).length >= ids.length / 2)

  say('fault: restore')
  await fleet.killAll()
  const template = new URL('template1', world.postgres.url).href
  await run('dropdb', '--force', '--maintenance-db', template, new URL(world.postgres.url).pathname.slice(1))
  await run('pg_restore', '--exit-on-error', '--create', '--dbname', template, backup)
  const unsettledInBackup = await readUnsettled(world.sql)
  await Promise.all(Array.from({ length: gatewayCount - 1 }, fleet.start))
  const findHalt = async () => (await operator.openCases()).find(({ kind }) => kind === 'chain_diverged')
  const halt = await until(world, 'the halt', findHalt)
  const resume = async () => (await operator.decide(halt, { decision: 'resume' })) !== 'decision_refused'
  await Promise.all([until(world, '`resume`', resume), ...ids.slice(0, batchSize / 4).map(client.cancel)])
  return unsettledInBackup
}

async function untilAllHaveEnded(world) {
  const { fleet, keys, witness } = world
  await until(world, 'every transfer to end', async () => {
    const transfers = await apiAt(fleet.pickUrl(), keys.auditor).all('/v1/transfers')
    const returning = witness
      .records()
      .filter(({ willReturn, status }) => willReturn && ['paid', 'returned'].includes(status))
    const mustReturn = new Set(returning.map(({ transferId }) => transferId))
    return transfers.every(
      ({ id, status }) => endings.includes(status) && !(status === 'completed' && mustReturn.has(id)),
    )
  })
}

/** The stand-in's records, in the form that the checker has the simulator's. */
function railsOf({ witness, confirmedAtSubmit }, transfers) {
  const attempts = new Map()
  return witness.records().map((record, index) => {
    const { transferId, rail, status } = record
    const attempt = attempts.set(transferId, (attempts.get(transferId) ?? 0) + 1).get(transferId)
    // One that came back before the gateway had heard that it was paid is, to the gateway, a rejection.
    const isUnheard = status === 'returned' && transfers.some((each) => each.id === transferId && isRefunded(each))
    const key = `${transferId}:payout${attempt > 1 ? `:${attempt}` : ''}`
    const told = { key, attempt, provider: rail, confirmedAtSubmit: confirmedAtSubmit[index] }
    return { ...record, ...told, status: isUnheard ? 'rejected' : status }
  })
}

function* ownViolations({ witness, fleet }, { shown, rails }, logDir) {
  for (const { id, recipient, failure } of shown.transfers.filter(isRefunded)) {
    if (recipient.name !== 'Amina Otieno' || failure.code === 'cancelled') continue
    yield { rule: 'a provider’s trouble refunds nobody', detail: `${id} ended with ${failure.code}` }
  }
  const charged = sum(rails.filter(({ status }) => ['paid', 'returned'].includes(status)).map(({ fee = 0n }) => fee))
  const booked = feesIn(shown.journals)
  if (booked !== charged) yield { rule: 'each fee is booked once', detail: `${charged} charged, ${booked} booked` }
  const logs = readdirSync(logDir).filter((name) => name.startsWith('gateway-'))
  const texts = [JSON.stringify(shown.cases), ...logs.map((name) => readFileSync(join(logDir, name), 'utf8'))]
  if (witness.secret && texts.some((text) => text.includes(witness.secret))) {
    yield { rule: 'no secret reaches a log or a case', detail: 'It does.' }
  }
  for (const detail of fleet.crashes) yield { rule: 'no gateway crashes by itself', detail }
}

const feesIn = (journals) =>
  sum(
    journals
      .filter(({ kind }) => kind === 'provider_fee')
      .flatMap(({ entries }) => entries.filter(({ account }) => account.startsWith('expenses:')))
      .map(({ amount }) => amount),
  )

/** A storm, a restore, and the verdict. */
export async function runTrial(built, witness, options, onStop) {
  const { fleet, keys, controls, site } = built
  const { say, signal, logDir } = options
  const sql = postgres(built.postgres.url, { max: 3, backoff: () => 0.1, onnotice: () => {} })
  onStop(() => sql.end({ timeout: 1 }))
  const [client, operator] = [keys.client, keys.operator].map((apiKey) =>
    createClient({ pickUrl: fleet.pickUrl, apiKey, timeoutMs: 3_000, pauseMs: 250, signal }),
  )
  const pause = (ms) => sleep(ms, null, { signal })
  const confirmedAtSubmit = []
  const helpers = { pause, oneRestartAtATime: pLimit(1), takeovers: { noteLoss() {} } }
  const world = { ...built, ...helpers, sql, client, operator, witness, confirmedAtSubmit }

  async function noteConfirmed() {
    const { length } = witness.records()
    const block = await controls.blockAt('safe')
    while (confirmedAtSubmit.length < length) confirmedAtSubmit.push(block)
  }
  async function refundDeadEnds() {
    for (const item of (await operator.openCases()).filter(isDeadEnd))
      await operator.decide(item, { decision: 'refund' })
  }
  const work = () => witness.work(fleet.pickUrl())
  repeat(
    [
      [250, controls.mine],
      [250, noteConfirmed],
      [300, work],
      [1_000, refundDeadEnds],
    ],
    signal,
  )

  const holder = { name: 'Holly Marsh', country: 'GB', currency: 'GBP' }
  const account = await client.openAccount('sender', holder, '9000000.00')
  const met = await storm(world, account, options)
  say('the faults have stopped')
  await untilAllHaveEnded(world)
  const unsettledInBackup = await restoreBehindProvider(world, account, options)
  await untilAllHaveEnded(world)
  witness.calm()
  await untilChainIsBooked(world)

  const api = apiAt(fleet.inState('up')[0].url, keys.auditor)
  // Fees come with the statement, which is read every two seconds.
  await pause(6_000)
  while ((await client.followFeed()).length > 0);
  const lookout = { look: noteConfirmed }
  const gathered = await gatherEvidence({ site, sql, api, told: client.told, lookout, unsettledInBackup })
  const evidence = { ...gathered, rails: railsOf(world, gathered.shown.transfers) }
  const { breaks } = await api.get('/v1/reconciliation?full=true')
  const journals = evidence.shown.journals.filter(({ kind }) => kind !== sideJournal)
  const violations = [
    ...check(evidence).filter(({ rule }) => ![...simulatorRules, journalsRule].includes(rule)),
    ...check({ ...evidence, shown: { ...evidence.shown, journals } }).filter(({ rule }) => rule === journalsRule),
    ...ownViolations(world, evidence, logDir),
    ...breaks.map((found) => ({ rule: 'reconciliation is clean', detail: JSON.stringify(found) })),
  ]
  return { ...summarize(evidence, [...met, 'restore'], client.retried), violations }
}
