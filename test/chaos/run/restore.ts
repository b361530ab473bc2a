import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { order } from '../../support/api.ts'
import { findPostgres } from '../../support/postgres.ts'
import { readUnsettled } from '../checker/evidence.ts'
import { gatewayCount } from './world.ts'

const rails = ['mpesa', 'nip', 'sepa_instant', 'faster_payments']
const names = ['Test Fails Once', 'Test Fails Once', 'Test Fails Always']
const checkEveryMs = 100
const checksMax = 300

const run = (program, ...args) => promisify(execFile)(join(findPostgres(), program), args)

/** Gives what `look` finds, or nothing if it finds nothing in time. */
async function until({ pause }, look) {
  for (let check = 0; check < checksMax; check++) {
    const found = await look()
    if (found) return found
    await pause(checkEveryMs)
  }
  return undefined
}

/** Backs up the very snapshot in which some of these have a first attempt and no second, and gives those. */
const backUpBetweenAttempts = ({ sql, postgres }, ids, backup) =>
  sql.begin('isolation level repeatable read', async (tx) => {
    const caught = await tx`
      select transfer_id from simulator.payouts where transfer_id in ${tx(ids)} group by 1 having count(*) = 1`.values()
    if (caught.length < names.length) return undefined
    const [[snapshot]] = await tx`select pg_export_snapshot()`.values()
    await run('pg_dump', '-Fc', '--exclude-schema=simulator', `--snapshot=${snapshot}`, '--file', backup, postgres.url)
    return caught.flat()
  })

/** Everything but the rails' own records. */
async function restore({ sql, postgres }, backup) {
  await sql`select pg_terminate_backend(pid) from pg_stat_activity where state = 'idle in transaction' or wait_event = 'ClientRead' and state = 'active'`
  const schemas = await sql`
    select nspname from pg_namespace where nspname !~ '^(pg_.*|information_schema|public|simulator)$'`.values()
  for (const [schema] of schemas) await sql`drop schema ${sql(schema)} cascade`
  await run('pg_restore', '--exit-on-error', '--dbname', postgres.url, backup)
}

/**
 * Backs the database up when first attempts have failed, restores it when second ones have been made, and then cancels
 * some of those transfers. Nobody is told anything in between, so what the clients know stays true.
 * `hush` stops those who would be, and gives a function that lets them go on.
 */
export async function restoreBetweenAttempts(world, { say, logDir, hush }) {
  const { client, operator, fleet, sql } = world
  const holder = { name: 'Ines Brandt', country: 'DE', currency: 'EUR' }
  const account = await client.openAccount('restored', holder, '10000.00')
  const orders = rails.flatMap((rail) => names.map((name, row) => order({ rail, name, amount: `${10 + row}.00` })))
  const goOn = await hush()
  const { transfer_ids: ids = [] } = (await client.sendBatch('restored', account, orders)) ?? {}
  const backup = join(logDir, 'backup')
  const caught = await until(world, () => backUpBetweenAttempts(world, ids, backup))
  if (!caught) throw new Error('No transfer was ever seen between attempts.')
  const secondAttempts = () => sql`select from simulator.payouts where transfer_id in ${sql(caught)} and attempt = 2`
  await until(world, async () => (await secondAttempts()).length === caught.length)
  say('fault: restore between attempts')
  await fleet.killAll()
  await restore(world, backup)
  const forgotten = (await secondAttempts()).length
  const unsettledInBackup = await readUnsettled(sql)
  await Promise.all(Array.from({ length: gatewayCount - 1 }, fleet.start))

  const halt = await until(world, async () =>
    (await operator.openCases()).find(({ kind }) => kind === 'chain_diverged'),
  )
  if (!halt) throw new Error('The restored gateway did not halt.')
  const cancels = Promise.all(ids.filter((_, row) => row % names.length > 0).map(client.cancel))
  const resumed = until(world, async () => (await operator.decide(halt, { decision: 'resume' })) !== 'decision_refused')
  // The operator goes on meanwhile, since a cancel waits for a verdict where its provider cannot close a key.
  await Promise.all([
    cancels,
    resumed.then((isResumed) => (isResumed ? goOn() : Promise.reject(new Error('`resume` was refused.')))),
  ])
  return { forgotten, unsettledInBackup }
}
