import assert from 'node:assert/strict'
import { sql, TransactionRollbackError } from 'drizzle-orm'
import { privateKeyToAddress } from 'viem/accounts'
import { afterAll, aroundEach, beforeAll, inject, vi } from 'vitest'
import { connect } from '../../gateway/platform/database.ts'
import { createKeyring } from '../../gateway/platform/keyring.ts'
import { openProviders } from '../../gateway/saga/providers.ts'
import { outageQueue } from '../../gateway/saga/queues.ts'
import { outsideWorld } from './chain-rig.ts'
import { openDatabase } from './database.ts'
import { actions, readings } from './saga-controls.ts'
import { noon, scriptedRail } from './saga-fixtures.ts'
import { buildStage, gatewayOn } from './saga-stage.ts'

const partnerByRail = { mpesa: 'kenya', sepa_instant: 'europe', sepa_credit: 'europe' }
const keyring = createKeyring(['ab'.repeat(32)])
const commitsMax = 300

/** Stryker runs a file once for every mutant, so it provides a stage that is built already. */
async function openStage() {
  const shared = inject('sharedStage')
  const connection = shared ? connect(shared.databaseUrl) : await openDatabase()
  return { connection, ...(shared ?? (await buildStage(connection.db))) }
}

/** Makes a saga that never comes to rest fail its test, instead of hanging it. */
function bounded(db) {
  let commits = 0
  const transaction = (work) => (++commits > commitsMax ? assert.fail('The saga does not rest.') : db.transaction(work))
  return Object.assign(Object.create(db), { transaction })
}

const rolledBack = (db, work) =>
  db
    .transaction((tx) => work(tx).then(() => tx.rollback()))
    .catch((error) => assert(error instanceof TransactionRollbackError, error))

async function wire(saga, db) {
  const services = await gatewayOn(bounded(db), saga.chain)
  const rails = Object.fromEntries(Object.keys(partnerByRail).map((name) => [name, scriptedRail(`scripted-${name}`)]))
  services.settings.corridors = Object.fromEntries(
    Object.entries(partnerByRail).map(([name, partner]) => [name, { partner, rail: rails[name] }]),
  )
  Object.assign(saga, { db, services, rails, rail: rails.mpesa, nowMs: noon.getTime(), jobs: [], outageJobs: [] })
  Object.assign(services, {
    now: () => new Date(saga.nowMs),
    log: { error: vi.fn() },
    closing: new AbortController().signal,
    jobs: {
      enqueue: async (_tx, queue, jobs) =>
        (queue === outageQueue ? saga.outageJobs : saga.jobs).push(...jobs.map(({ data }) => data)),
      wake: vi.fn(),
      runNow: vi.fn(),
    },
  })
  /** Call it again after changing a corridor or an adapter's limits. */
  saga.reopenProviders = async () => {
    services.providers = await openProviders(db, keyring, services.settings, services.now)
    saga.provider = services.providers.all[0]
  }
  await saga.reopenProviders()
}

/**
 * The saga on a real database and a real chain, with scripted rails. Nothing happens until the test says so, and
 * everything is rolled back when it ends: the gateway's commits are savepoints in one transaction.
 */
export function useSaga() {
  const saga = {}
  let stage

  /** Runs `work` on a new gateway, and then undoes all that it did to the database. */
  saga.andUndo = async (work) => {
    const { db, nowMs, jobs, outageJobs } = saga
    await rolledBack(db, async (tx) => {
      await wire(saga, tx)
      Object.assign(saga, structuredClone({ nowMs, jobs, outageJobs }))
      await work()
    }).finally(() => Object.assign(saga, { db, nowMs, jobs, outageJobs }))
  }

  beforeAll(async () => {
    stage = await openStage()
    const chain = { ...stage.chain, operator: { address: privateKeyToAddress(stage.chain.operatorKey) } }
    Object.assign(saga, { chain }, outsideWorld(chain), actions(saga), readings(saga))
  })

  aroundEach(async (runTest) => {
    const snapshot = await saga.rpc('evm_snapshot')
    await rolledBack(stage.connection.db, async (tx) => {
      await tx.execute(sql`set local idle_in_transaction_session_timeout = 0`)
      await wire(saga, tx)
      await runTest()
    })
      // A test that fails may leave a block being mined, which must not land after the revert.
      .finally(() => saga.rpc('evm_mine').then(() => saga.rpc('evm_revert', snapshot)))
  })

  afterAll(async () => {
    await stage?.connection.close()
    await stage?.stop?.()
  })
  return saga
}
