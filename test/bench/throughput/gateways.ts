import { setTimeout as sleep } from 'node:timers/promises'
import { createLoad } from './load.ts'
import { fillTo, throughput } from './workloads.ts'

const lookEveryMs = 40
/** A new gateway compiles its code and meets every recipient's name before it is measured. */
const warmUpEach = 50_000

/**
 * Batches through one, two and four gateways on one database. The cores cannot show more throughput, so this gives what
 * would limit it: the CPU, the waits for locks, and how long each thing that only one can have at a time is taken.
 */
export async function gateways({ stack, say }, senders, seconds, onStop) {
  const runs = []
  for (const count of [1, 2, 4]) {
    const added = count - stack.gateways.length
    await Promise.all(Array.from({ length: added }, stack.addGateway))
    const load = createLoad(stack, `through-${count}`)
    onStop(load.close)
    const bench = { stack, load, say }
    const traffic = { send: load.batch, senders, clients: 3 }
    await fillTo(bench, traffic, (await load.counts()).total + warmUpEach * Math.max(added, 1))

    const looks = []
    const watch = async (isMeasuring) => {
      for (; isMeasuring(); await sleep(lookEveryMs)) looks.push(await lookAtLocks(stack.sql))
    }
    const run = await throughput(bench, `${count} gateways`, traffic, seconds, watch)
    const usEach = (name) =>
      Math.round((1e6 * looks.reduce((sum, look) => sum + look[name], 0)) / looks.length / run.perSecond)
    const takenUs = { vault: usEach('vault'), feed: usEach('feed'), chain: usEach('chain') }
    runs.push({ count, ...run, waitingUs: usEach('waiting'), takenUs })
  }
  return runs
}

/** The simulated rails' own locks are left out, since a real provider has none here. */
async function lookAtLocks(sql) {
  const [look] = await sql`
    with session as materialized (select * from pg_stat_activity where application_name = 'causeway')
    select
      (select count(*) from session where wait_event_type = 'Lock' and query !~ 'simulator')::int as waiting,
      (select count(*) from session join ledger.account on backend_xid = account.xmax
        where name = 'assets:vault' and currency = 'USDC')::int as vault,
      (select count(*) from pg_locks
        where locktype = 'advisory' and classid = 'gateway.event'::regclass and granted)::int as feed,
      (select count(*) from pgboss.job where singleton_key = 'chain' and state = 'active')::int as chain`
  return look
}
