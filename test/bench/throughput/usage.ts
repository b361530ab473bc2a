import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** `ps` gives CPU time as [[hours:]minutes:]seconds. With `S`, that of children which have ended is included. */
const seconds = (time) => time.split(':').reduce((total, part) => total * 60 + Number(part), 0)

/** What a virtual machine's host has kept from it. Linux counts that in hundredths of a second. */
export const stolenSeconds = () =>
  process.platform === 'linux' ? Number(readFileSync('/proc/stat', 'utf8').split(/\s+/)[8]) / 100 : 0

/** CPU seconds so far for each part of the stack, and the resident memory of the largest gateway. */
export function usageOf({ database, chain, gateways }) {
  const postmaster = Number(readFileSync(join(database.dir, 'data/postmaster.pid'), 'utf8').split('\n')[0])
  const processes = execFileSync('ps', ['axS', '-o', 'pid=,ppid=,rss=,time='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, rss, time]) => ({
      pid: Number(pid),
      parent: Number(parent),
      rssMb: rss / 1024,
      cpu: seconds(time),
    }))
  const cpuOf = (root) =>
    processes.filter(({ pid, parent }) => pid === root || parent === root).reduce((sum, { cpu }) => sum + cpu, 0)
  const { user, system } = process.cpuUsage()
  return {
    cpu: {
      gateway: gateways.reduce((sum, { pid }) => sum + cpuOf(pid), 0),
      postgres: cpuOf(postmaster),
      anvil: cpuOf(chain.pid),
      load: (user + system) / 1e6,
      stolen: stolenSeconds(),
    },
    gatewayMb: Math.max(...gateways.map(({ pid }) => processes.find((each) => each.pid === pid).rssMb)),
  }
}

/** Tables and indexes of the gateway, the ledger and the chain's sender, without the sanctions list. */
export async function bytesStored({ sql }) {
  const [{ bytes }] = await sql`
    select sum(pg_total_relation_size(pg_class.oid))::float8 as bytes
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where relkind = 'r' and nspname in ('gateway', 'ledger', 'chain', 'pgboss') and relname <> 'sanctions_list'`
  return bytes
}
