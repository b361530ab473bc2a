import { catchUpFully } from '../../../gateway/saga/chain/follow.ts'
import { apiAt, order } from '../../support/api.ts'
import { filteredReads, plainPath } from './reads.ts'
import { findMiddle } from './subjects.ts'
import { openTwin } from './twin.ts'
import { hasReason } from './unmeasured.ts'
import { dailyLimit, writes } from './writes.ts'

const tries = 7
const taskRounds = 5
/** A slow probe gets three tries, once this has gone by. */
const probeMsMax = 600

/** The cost of every route and scheduled task on what is now stored. It throws if one is left out with no reason. */
export async function survey({ stack, load, say }, subjects) {
  const twin = await openTwin(stack)
  try {
    await comeToRest(stack, twin)
    const { total: stored } = await load.counts()
    say(`measuring every route and task, with ${stored} stored`)
    const costs = {}
    // Writes go first, so that both surveys' lists hold what they leave.
    for (const probes of await probesOf(stack, twin, subjects)) {
      for (const [name, work] of probes) costs[name] = await repeated(twin, name, work)
      await load.drain()
      for (const task of twin.tasks) await task.run()
    }
    return { stored, costs: { ...costs, ...(await costsOfTasks(stack, twin, subjects)) } }
  } finally {
    await twin.close()
  }
}

/** A gateway of this age would have no backlog of debts, tasks or dead rows. */
async function comeToRest({ sql, chain }, { services, tasks }) {
  for (const { partner, usdc } of await sql`select partner, sum(usdc) as usdc from gateway.receivable group by 1`)
    await chain.repay(partner, BigInt(usdc))
  await catchUpFully(services)
  for (const task of tasks) await task.run()
  await sql`vacuum gateway.progress, gateway.receivable, gateway.payout_lease, ledger.hold, pgboss.job`
  await sql`analyze`
}

const nameOf = (route, variant) => (variant ? `${route}: ${variant}` : route)

/** The writes and the reads, each by its name. */
async function probesOf(stack, twin, subjects) {
  const middle = await findMiddle(stack, subjects)
  const get = await readerAt(twin.url, stack.operatorKey)
  const [filtered, written] = [filteredReads(subjects, middle), writes(apiAt(twin.url, stack.operatorKey), subjects)]
  const probes = new Map([['A busy account’s daily limit', await dailyLimit(twin.services, middle)]])
  const add = (route, variant, work) => probes.set(nameOf(route, variant), work)

  const faults = Object.keys({ ...filtered, ...written }).filter((route) => !twin.routes.includes(route))
  for (const route of twin.routes) {
    const plain = route.startsWith('GET ') ? plainPath(route.slice(4), subjects) : undefined
    if (plain && !hasReason(route)) add(route, '', () => get(plain))
    else if (!hasReason(route) && !written[route]) faults.push(route)
    for (const [variant, given] of Object.entries(filtered[route] ?? {})) {
      const [path, key] = [given].flat()
      add(route, variant, () => get(path.startsWith('/') ? path : plain + path, key))
    }
  }
  if (faults.length > 0)
    throw new Error(`Measure these routes, or give a reason in unmeasured.ts: ${faults.join(', ')}`)
  const changes = Object.entries(written).flatMap(([route, variants]) =>
    Object.entries(variants).map(([variant, work]) => [nameOf(route, variant), work]),
  )
  return [changes, probes]
}

/** Reads a path of the API or of the console to its end. */
async function readerAt(url, operatorKey) {
  const signedIn = await fetch(`${url}/console/sign-in`, {
    method: 'POST',
    headers: { origin: url },
    body: new URLSearchParams({ key: operatorKey }),
    redirect: 'manual',
  })
  const [cookie] = signedIn.headers.get('set-cookie').split(';')
  return async (path, key = operatorKey) => {
    const response = await fetch(url + path, { headers: { cookie, authorization: `Bearer ${key}` } })
    const text = await response.text()
    const isUnknownHash = response.status === 404 && path.includes('0x1111')
    if (!response.ok && !isUnknownHash) throw new Error(`${path} answered ${response.status}: ${text.slice(0, 300)}`)
  }
}

async function repeated(twin, name, work) {
  const [costs, started] = [[], performance.now()]
  while (costs.length < 3 || (costs.length < tries && performance.now() - started < probeMsMax))
    costs.push(await twin.cost(work).catch((cause) => Promise.reject(new Error(`${name} failed.`, { cause }))))
  return medianOf(costs)
}

/** Each round gives every task the same new work: one batch of 200. */
async function costsOfTasks({ operator }, twin, { busy }) {
  const costs = twin.tasks.map(() => [])
  for (let round = 0; round < taskRounds; round++) {
    const transfers = Array.from({ length: 200 }, () => order({ name: 'Test Paid' }))
    const batch = await operator.post('/v1/batches', { account_id: busy, transfers })
    await operator.get(`/v1/batches/${batch.id}?wait=60`)
    for (const [index, task] of twin.tasks.entries())
      costs[index].push(await twin.cost(() => Promise.resolve(task.hasWork?.()).then(task.run)))
  }
  return Object.fromEntries(twin.tasks.map(({ name }, index) => [`Task ${name}`, medianOf(costs[index])]))
}

function medianOf(costs) {
  const middleBy = (figure) => costs.toSorted((a, b) => a[figure] - b[figure])[Math.floor(costs.length / 2)]
  return { ...middleBy('pages'), ms: middleBy('ms').ms }
}
