import { setTimeout as sleep } from 'node:timers/promises'
import { Command } from 'commander'
import { drizzle } from 'drizzle-orm/postgres-js'
import postgres from 'postgres'
import { createRegistry, createSimulator } from '../../rails/index.ts'
import { order } from '../support/api.ts'
import { startStack } from './throughput/stack.ts'
import { percentiles } from './throughput/workloads.ts'

const slowRail = 'mtn_momo'
const [warmUps, lonesBefore, loneEveryMs] = [10, 40, 250]

const options = new Command('npm run bench:provider --')
  .description('Two gateways pay one batch through a slow provider that limits them, beside a healthy rail.')
  .option('--rows <n>', 'the size of the batch', Number, 3_000)
  .option('--limit <n>', 'the calls that the provider allows in a second', Number, 20)
  .option('--call-seconds <n>', 'how long each call takes', Number, 2)
  .option('--results-later', 'the provider answers "pending", and calls back 2 to 180 seconds later')
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts()

const undo = []
async function stop() {
  while (undo.length > 0) await undo.pop()()
}
process.once('SIGINT', () => stop().finally(() => process.exit(130)))

try {
  const results = await measure()
  console.log(options.json ? JSON.stringify(results) : table(results))
  process.exitCode = results.paid === options.rows && results.refused === 0 && results.cases === 0 ? 0 : 1
} finally {
  await stop()
}

async function measure() {
  const { rows, limit, callSeconds, resultsLater } = options
  const habits = {
    callSeconds: [callSeconds, callSeconds],
    requestsPerSecondMax: limit,
    ...(resultsLater && { resultSeconds: [2, 180], callbacks: 'prompts' }),
  }
  console.error('starting Postgres, Anvil and two gateways')
  const simulator = { habitsByRail: { [slowRail]: habits } }
  const { client, operator, sql, database } = await startStack({ simulator, gatewayCount: 2 }, (step) =>
    undo.push(step),
  )
  const [payer, other] = [await client.fundedAccount('100000000.00'), await client.fundedAccount('100000000.00')]

  /** From the request to the answer that says it is completed. */
  async function loneMs() {
    await sleep(loneEveryMs)
    const started = performance.now()
    const { status } = await client.send(other)
    if (status !== 'completed') throw new Error(`A transfer on the healthy rail is ${status}.`)
    return performance.now() - started
  }
  const before = []
  while (before.length < warmUps + lonesBefore) before.push(await loneMs())

  const transfers = Array.from({ length: rows }, (_, row) => ({
    ...order({ rail: slowRail, amount: '20.00' }),
    recipient: { name: 'Amina Otieno', phone: `+256772${100_000 + row}` },
  }))
  const startedAtMs = Date.now()
  await client.post('/v1/batches', { account_id: payer, transfers })
  const during = []
  // Time enough for ten calls a payout, and for the last result.
  const deadlineMs = startedAtMs + ((10 * rows) / limit + 600) * 1_000
  for (let left = rows; left > 0 && Date.now() < deadlineMs; ) {
    during.push(await loneMs())
    ;[{ left }] = await sql`select count::int as left from gateway.tally where status = 'processing'`
    if (during.length % 40 === 0) console.error(`${left} left`)
  }
  const seconds = (Date.now() - startedAtMs) / 1_000

  const [{ paid }] = await sql`
    select count(*)::int as paid from simulator.payouts where rail = ${slowRail} and status = 'paid'`
  const [{ calls }] = await sql`
    select count(*)::int as calls from simulator.calls where rail = ${slowRail} and at_ms >= ${startedAtMs}`
  const [{ callsForOneMax }] = await sql`
    select count(*)::int as "callsForOneMax" from simulator.calls where key is not null group by key order by 1 desc limit 1`
  const witness = postgres(database.url, { max: 1 })
  undo.push(() => witness.end())
  const { refused, peakPerSecond } = await createSimulator({
    rails: createRegistry(),
    db: drizzle(witness),
    now: () => new Date(),
  }).traffic(slowRail)
  return {
    ...{ paid, seconds, calls, callsForOneMax, refused, peakPerSecond },
    shareOfLimit: calls / (seconds * limit),
    cases: (await operator.all('/v1/cases')).length,
    loneBeforeMs: percentiles(before.slice(warmUps)),
    loneDuringMs: percentiles(during),
  }
}

function table({ paid, seconds, calls, callsForOneMax, refused, peakPerSecond, shareOfLimit, cases, ...lone }) {
  const latency = ({ p50, p99 }) => `${p50} ms median, ${p99} ms at p99`
  return Object.entries({
    Paid: `${paid} of ${options.rows} in ${seconds.toFixed(1)} s, ${(paid / seconds).toFixed(1)} a second`,
    'Peak calls in any second': `${peakPerSecond} of ${options.limit} allowed; ${refused} refused`,
    'Share of the limit used': `${(100 * shareOfLimit).toFixed(1)}%, from the request to the last completion`,
    'Calls for each payout': `${(calls / options.rows).toFixed(2)}, and at most ${callsForOneMax}`,
    Cases: cases,
    'A healthy rail, before': latency(lone.loneBeforeMs),
    'A healthy rail, during': latency(lone.loneDuringMs),
  })
    .map(([name, value]) => `${name.padEnd(26)}${value}`)
    .join('\n')
}
