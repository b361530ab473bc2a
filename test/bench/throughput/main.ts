import { execFile } from 'node:child_process'
import { availableParallelism, totalmem } from 'node:os'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { Command, Option } from 'commander'
import { request } from 'undici'
import { plantSubjects } from '../history/subjects.ts'
import { survey } from '../history/survey.ts'
import { gateways } from './gateways.ts'
import { heavy } from './heavy.ts'
import { hostile, hostileHeapMb } from './hostile.ts'
import { idle } from './idle.ts'
import { createLoad } from './load.ts'
import { openSenders } from './population.ts'
import { table } from './report.ts'
import { startStack } from './stack.ts'
import { bytesStored } from './usage.ts'
import { fillTo, fixedRate, gasPerTransfer, lone, overload, throughput } from './workloads.ts'

const byDefault = ['lone', 'gas', 'batches', 'singles', 'hot', 'fixed', 'overload', 'large']
/** `idle` takes minutes, `hostile` and `heavy` give the gateway a small heap, and `gateways` leaves four running. */
const workloads = ['idle', ...byDefault, 'hostile', 'heavy', 'gateways']
const path = (given) => resolve(given)

const options = new Command('npm run bench --')
  .description('Drives a gateway over HTTP, on its own Postgres and Anvil, and counts completed transfers.')
  .option('--list <dir>', 'OFAC’s CSV files; without them the list has one entry', path)
  .option('--seconds <n>', 'how long batches are measured for; other workloads take a third of it', Number, 60)
  .option('--stored <n>', 'the history for `large`; `batches` starts on a tenth of it', Number, 1_000_000)
  .addOption(new Option('--only <workloads...>', 'run only these').choices(workloads).default(byDefault))
  .option('--every-rail', 'give every shipped rail a corridor, and not only the four that are used')
  .option('--scale <share>', 'the size of `hostile`’s batches, list and waits', Number, 1)
  .option('--yardstick <program>', 'is given the Postgres URL, and prints {"limit":N,"peer":N} to compare with', path)
  .option('--semi-space-mb <n>', 'sizes the gateway’s young generation; Node 20’s own is 16', Number, 64)
  .option('--profile <dir>', 'write the gateway’s CPU profile here', path)
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts()

const say = (message) => console.error(message)
const undo = []
async function stop() {
  while (undo.length > 0) await undo.pop()()
}
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop().finally(() => process.exit(130)))

try {
  const results = await measure()
  console.log(options.json ? JSON.stringify(results) : table(results))
  const verdicts = [results.reconciliation, results.hostile ?? [], results.heavy ?? []].flat()
  process.exitCode = verdicts.every(({ ok }) => ok) ? 0 : 1
} finally {
  await stop()
}

async function measure() {
  say('starting Postgres, Anvil and a gateway')
  const heap = options.only.some((name) => name === 'hostile' || name === 'heavy')
    ? `--max-old-space-size=${hostileHeapMb}`
    : `--max-semi-space-size=${options.semiSpaceMb}`
  const stack = await startStack({ ...options, nodeFlags: [heap] }, (step) => undo.push(step))
  const [{ server_version: postgres }] = await stack.sql`show server_version`
  const results = {
    machine: `${availableParallelism()} ${process.arch} cores, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}, Postgres ${postgres}`,
    list: await stack.operator.get('/v1/sanctions-list'),
  }
  // A new gateway reconciles after a minute and then hourly. This takes that first run out of the measurements.
  await reconcile(stack)
  if (options.yardstick) {
    say('running the yardstick')
    results.yardstick = JSON.parse((await promisify(execFile)(options.yardstick, [stack.database.url])).stdout)
  }

  const senders = await openSenders(stack)
  const load = createLoad(stack)
  undo.push(load.close)
  const bench = { stack, load, say }
  const inBatches = { send: load.batch, senders, clients: 3 }
  const singly = { send: load.single, senders, clients: load.connections }
  const brief = options.seconds / 3
  const subjects = options.only.includes('batches') && options.only.includes('large') && (await plantSubjects(stack))
  // One account sends a quarter of the history.
  const fillers = subjects ? senders.map((sender, index) => (index % 4 === 0 ? subjects.busy : sender)) : senders
  async function afterFilling(name, stored, seconds) {
    await fillTo(bench, { ...inBatches, senders: fillers }, stored)
    if (subjects) results.history ??= [await survey(bench, subjects)]
    return throughput(bench, name, inBatches, seconds)
  }
  const runs = {
    idle: () => idle(bench),
    hostile: () => hostile(bench, options.scale),
    heavy: () => heavy(bench),
    gateways: () => gateways(bench, senders, options.seconds / 2, (step) => undo.push(step)),
    lone: () => lone(bench, senders),
    gas: () => gasPerTransfer(bench, senders),
    batches: () => afterFilling('batches', options.stored / 10, options.seconds),
    singles: () => throughput(bench, 'single requests', singly, brief),
    hot: () => throughput(bench, 'one hot sender', { ...singly, senders: senders.slice(0, 1) }, brief),
    async fixed() {
      results.singles ??= await runs.singles()
      return fixedRate(bench, senders, Math.round(results.singles.perSecond / 2), brief)
    },
    overload: () => overload(bench, senders, options.seconds / 6),
    large: () => afterFilling('batches on a long history', options.stored, options.seconds),
  }
  for (const name of workloads.filter((each) => options.only.includes(each))) {
    say(`running ${name}`)
    results[name] = await runs[name]()
  }

  results.counts = await load.counts()
  say(`reconciling ${results.counts.total} transfers with the chain and the rails`)
  results.reconciliation = await reconcile(stack)
  results.bytesPerTransfer = (await bytesStored(stack)) / results.counts.total
  results.history?.push(await survey(bench, subjects))
  return results
}

/** It can take longer than `fetch` will wait. */
async function reconcile({ url, operatorKey }) {
  const started = performance.now()
  const { body } = await request(`${url}/v1/reconciliation?full=true`, {
    headers: { authorization: `Bearer ${operatorKey}` },
    headersTimeout: 3_600_000,
  })
  const { ok, breaks = [], detail } = await body.json()
  return { ok: ok === true, breaks, detail, seconds: Math.round((performance.now() - started) / 1000) }
}
