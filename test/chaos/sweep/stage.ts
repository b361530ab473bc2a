import postgres from 'postgres'
import { createMarket } from '../../../gateway/operations/market.ts'
import { order } from '../../support/api.ts'
import { partnerByRail } from '../../support/partners.ts'
import { startRpcProxy } from '../../support/rpc-proxy.ts'
import { startTestSandbox } from '../../support/sandbox.ts'
import { createBackOffice } from '../back-office.ts'
import { siteOf, takeChainControls } from '../chain-controls.ts'
import { units } from '../checker/dossier.ts'
import { gatherEvidence } from '../checker/evidence.ts'
import { createLookout } from '../checker/lookout.ts'
import { createClient } from '../client.ts'
import { createTripwire } from './tripwire.ts'
import { takeTurns } from './turns.ts'
import { wireDatabase, wireNode, wireRails } from './wires.ts'

const turnsMax = 30

/** A sandbox with a tripwire on its database, its node and its rails, in which one path at a time is played. */
export async function openStage() {
  const tripwire = createTripwire()
  let proxy
  let controls
  let lookout
  let chainTimeMs = Date.now()
  const sandbox = await startTestSandbox({
    partnersRepay: false,
    policy: { payoutAttemptsMax: 2, recallWaitMs: 0 },
    chain: { dataDir: undefined },
    async rewire(wiring, chain) {
      controls = await takeChainControls(chain)
      proxy = await startRpcProxy(chain.rpcUrl)
      // Anvil's own mining trails its answer by a moment, which would vary the calls that follow.
      proxy.on('eth_sendRawTransaction', ({ forward }) => forward().finally(controls.mine))
      const corridors = wireRails({ mpesa: wiring.settings.corridors.mpesa }, tripwire, () => lookout?.look())
      return {
        ...wiring,
        connection: wireDatabase(wiring.connection, tripwire),
        chain: { ...wiring.chain, rpcUrls: wireNode(proxy, tripwire), now: () => new Date(chainTimeMs) },
        settings: { ...wiring.settings, corridors },
      }
    },
  })
  const sql = postgres(sandbox.databaseUrl, { max: 2 })
  lookout = createLookout(sql, () => controls.blockAt('latest'))
  const { runJob, runTask } = await takeTurns(sandbox.services, sql, tripwire)
  const whilePending = () => runJob().then(() => tripwire.nameTurn('cancel'))
  const officer = await sandbox.post('/sandbox/keys', { name: 'Second officer', roles: ['compliance'] })
  const [client, approver, secondOfficer] = [sandbox.keys.operator, sandbox.keys.approver, officer.secret].map(
    (apiKey) => createClient({ pickUrl: () => sandbox.url, apiKey, timeoutMs: 60_000, pauseMs: 0, whilePending }),
  )
  const office = createBackOffice({ told: client.told, operator: client, approver, controls, sql })
  const sender = (country) => client.openAccount(country, { name: 'Lena Vogt', country, currency: 'EUR' }, '100000.00')
  const accounts = { DE: await sender('DE'), CU: await sender('CU') }
  const site = siteOf(sandbox.chain, partnerByRail)

  /** A cached price would skip its calls to the node in some runs and not in others. */
  function forgetPrices() {
    const { services } = sandbox
    services.market = createMarket(services)
    chainTimeMs += 60_000
  }

  const passHours = (hours) => sandbox.clock.advance(hours * 3_600_000)
  const jobOr = (task) => async () => (await runJob()) || runTask(task)
  const owed = async () => units((await sandbox.books())['assets:receivable:kenya USDC'])

  async function until(isReached, takeTurn) {
    for (let turn = 0; !(await isReached()); turn++) {
      if (turn === turnsMax) throw new Error(`It got no further in ${turnsMax} turns.`)
      await takeTurn()
    }
  }

  /** Plays a path, and gives the points that it passed after `sweep()`, and whether `fault` fired. */
  async function play(key, path, fault?) {
    forgetPrices()
    let record
    let id
    const transfer = () => sandbox.get(`/v1/transfers/${id}`)
    const hasReached = async (line) =>
      (await transfer()).timeline.some(({ step, event }) => line === `${step} ${event}`)
    await path({
      key,
      office,
      controls,
      owed,
      partner: site.partnerByRail.mpesa.address,
      sweep: () => (record = tripwire.watch(fault)),
      rest: tripwire.rest,
      passHours,
      async send(name, country = 'DE') {
        tripwire.nameTurn('request')
        id = (await client.send(key, accounts[country], order({ name }))).id
        return id
      },
      cancel() {
        tripwire.nameTurn('cancel')
        return client.cancel(id)
      },
      /** Takes turns until the timeline has this line. */
      reach: (line, task = 'chain') => until(() => hasReached(line), jobOr(task)),
      reachRail: () => until(async () => (await sandbox.railPayouts(id)).length > 0, jobOr('chain')),
      /** A task that has failed may not look again for a while, so `hours` pass before each turn. */
      async reachCase(kind, task = 'chain', hours = 0) {
        const find = async () => (await sandbox.openCases(`kind=${kind}&transfer_id=${id}`))[0]
        await until(find, () => passHours(hours).then(jobOr(task)))
        return find()
      },
      /** The rail pays the first attempt, which it had failed, and sends that payment back a day later. */
      async breakWord() {
        const nowMs = sandbox.clock.now().getTime()
        client.told.brokenKeys.push(`${id}:payout`)
        await sql`
          update simulator.payouts set status = 'pending', ends_unpaid = null, native_code = '2040',
            pays_at_ms = ${nowMs}, due_at_ms = ${nowMs}, returns_at_ms = ${nowMs + 86_400_000}
          where key = ${`${id}:payout`}`
      },
      reachJournal: (kind, task) =>
        until(async () => (await sandbox.journals(id)).some((journal) => journal.kind === kind), jobOr(task)),
      /** For requests that are no transfer's. */
      atDesk(work) {
        tripwire.nameTurn('desk')
        return work()
      },
      async writeOff() {
        tripwire.nameTurn('desk')
        if (!(await office.writeOff(key))) throw new Error(`Nothing was written off in ${key}.`)
      },
      bookChain: () => runTask('chain'),
      freezeWhile(wait) {
        tripwire.nameTurn('freeze')
        return office.freezeWhile(accounts.DE, () => wait().then(() => tripwire.nameTurn('unfreeze')))
      },
      /** Takes turns until the freeze holds the transfer, and a few more, in which it must not move. */
      async reachFreeze() {
        await until(async () => (await sandbox.openCases('kind=account_frozen')).length > 0, jobOr('chain'))
        for (let turn = 0; turn < 2; turn++) await runJob()
      },
      decide(item, decision) {
        tripwire.nameTurn('decision')
        return client.decide(item, { decision })
      },
      async release(item) {
        tripwire.nameTurn('release')
        for (const person of [client, secondOfficer]) await person.decide(item, { decision: 'release' })
        if ((await sandbox.get(`/v1/cases/${item.id}`)).status === 'open') throw new Error('It is still blocked.')
      },
      untilRepaid: () =>
        until(
          async () => (await owed()) === 0n,
          () => runTask('chain'),
        ),
    }).finally(tripwire.rest)

    await until(async () => !(await runJob()), client.followFeed)
    await client.followFeed()
    return { ...record, status: id ? (await transfer()).status : 'booked' }
  }

  return {
    play,
    async evidence() {
      await runTask('chain')
      return gatherEvidence({ site, sql, api: sandbox, told: client.told, lookout })
    },
    async stop() {
      await sandbox.stop()
      await Promise.all([proxy.stop(), sql.end()])
    },
  }
}
