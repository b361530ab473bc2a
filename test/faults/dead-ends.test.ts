import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { declareRestored } from '../../gateway/app/cli/target/restored.ts'
import { openSandboxDatabase } from '../../gateway/app/sandbox/database.ts'
import { seed } from '../../gateway/app/sandbox/seed.ts'
import { connect } from '../../gateway/platform/database.ts'
import { lastRestore, recordHeartbeat, signsOfRestore } from '../../gateway/records/restores.ts'
import { haltOnDivergence } from '../../gateway/saga/chain/book-foreign.ts'
import { defaultPolicy } from '../../gateway/saga/settings.ts'
import { createRegistry } from '../../rails/index.ts'
import { eur, order } from '../support/api.ts'
import { createDatabase, hasPostgres } from '../support/database.ts'
import { findPostgres, startPostgres } from '../support/postgres.ts'
import { useFaultRig } from './rig.ts'

const postgresTool = (name, args, input?) => execFileSync(join(findPostgres(), name), args, { input, stdio: 'pipe' })

describe.skipIf(!hasPostgres)('a dump that is restored over the same database', () => {
  let connection
  let url
  afterAll(() => connection?.close())
  const rig = useFaultRig()

  async function restartAfter(act) {
    await rig.stopGateway()
    await connection?.close()
    await act()
    connection = connect(url)
    await rig.startAgain(connection)
  }
  const dump = () => postgresTool('pg_dump', ['--format=custom', url])
  const restore = (backup, then = () => {}) =>
    restartAfter(() => {
      postgresTool('psql', ['-qc', 'drop schema gateway, ledger, chain, pgboss, drizzle, simulator cascade', url])
      postgresTool('pg_restore', ['--dbname', url], backup)
      return then()
    })
  const haltCase = async () => (await rig.openCases('kind=chain_diverged'))[0]
  const resume = async () => expect((await rig.resolve(await haltCase(), 'resume')).status).toBe(200)
  const reviewOf = async ({ id }) => (await rig.openCases(`kind=review&transfer_id=${id}`))[0]
  const inReview = async () => rig.reaches((await rig.begin({ name: 'Test Sanctioned' })).id, 'in_review')
  const cancel = ({ id }) => rig.request('POST', `/v1/transfers/${id}/cancel`)
  const endOfFeed = async () => (await rig.get('/v1/events?limit=1000')).next_cursor
  /** As after a snapshot of the disk is put back, which changes none of the database's marks. */
  const hideRestore = () => postgresTool('psql', ['-qc', 'update gateway.origin set marks = gateway.marks()', url])

  beforeAll(() =>
    restartAfter(async () => {
      url = await createDatabase()
      const opened = await openSandboxDatabase(rig.dataDir, url)
      await seed(opened.db, rig.keys, createRegistry().all, new Date())
      await opened.close()
    }),
  )

  test('halts although the chain shows nothing, says what to repeat, and gives a saved cursor the new events', async () => {
    const transfer = await inReview()
    const backup = dump()
    await cancel(transfer)
    await rig.reaches(transfer.id, 'compensated')
    await rig.post(`/v1/accounts/${transfer.account_id}/withdrawals`, eur('10000.00'))
    const cursor = await endOfFeed()

    await restore(backup)
    expect((await haltCase()).evidence).toMatchObject({
      divergence: 'restored',
      repeat: expect.arrayContaining([expect.stringContaining('cancels'), expect.stringContaining('withdrawals')]),
      paid_unless_cancelled: { count: 1, transfers: [transfer.id] },
    })
    expect((await lastRestore(connection.db)).intactUntil.getTime()).toBeGreaterThanOrEqual(
      Date.parse(transfer.created_at),
    )
    const sent = await rig.request('POST', '/v1/transfers', { account_id: transfer.account_id, ...order() })
    expect(sent.body.code).toBe('halted')

    expect((await cancel(transfer)).status).toBe(202)
    await rig.resolve(await reviewOf(transfer), 'approve')
    await resume()
    await rig.expectRefunded(transfer, 'cancelled')
    const { data } = await rig.get(`/v1/events?cursor=${cursor}`)
    expect(data.map(({ type }) => type)).toEqual(['transfer.compensating', 'transfer.compensated'])
  })

  test('where the restore leaves no mark, refuses a saved cursor, and halts when an operator declares it', async () => {
    const backup = dump()
    await inReview()
    const cursor = await endOfFeed()
    const read = async () => (await rig.request('GET', `/v1/events?cursor=${cursor}`)).body.code

    await restore(backup, hideRestore)
    expect(await haltCase()).toBeUndefined()
    expect(await read()).toBe('cursor_lost')
    for (const transfer of [await inReview(), await inReview()]) await cancel(transfer)
    expect(await read()).toBe('cursor_lost')

    expect((await declareRestored({ databaseUrl: url }))[0]).toContain('the database was restored')
    expect((await haltCase()).evidence.divergence).toBe('restored')
    await resume()
  })

  test('stops at once when the database changes under a running gateway', async () => {
    const account_id = await rig.fundedAccount()
    await connection.db.execute(sql`update gateway.origin set marks = marks || '{"timeline": "00000000"}'`)
    expect((await rig.request('POST', '/v1/transfers', { account_id, ...order() })).body.code).toBe('halted')
    await rig.until(haltCase).toMatchObject({ evidence: { detail: expect.stringContaining('failover') } })
    await resume()
  })

  test('halts on a server that started long after a gateway last ran, as a snapshot does, until it is resumed', async () => {
    const account_id = await rig.fundedAccount()
    const lastSeen = (before) =>
      connection.db.execute(sql`update gateway.origin set seen_at = pg_postmaster_start_time() - ${before}::interval`)
    const send = async () => (await rig.request('POST', '/v1/transfers', { account_id, ...order() })).body
    await lastSeen('2 minutes')
    await rig.expectPaidOnce(await send())

    await lastSeen('20 minutes')
    await recordHeartbeat(connection.db)
    expect((await send()).code).toBe('halted')
    await rig.until(haltCase).toMatchObject({ evidence: { detail: expect.stringContaining('as a snapshot does') } })
    await resume()
    await rig.expectPaidOnce(await send())
  })

  test('takes a cancel while halted and blind to the chain, and acts on it when resumed', async () => {
    const transfer = await inReview()
    await declareRestored({ databaseUrl: url })
    const comeBack = rig.proxy.goDown()
    expect((await cancel(transfer)).body.code).toBe('cancel_pending')
    comeBack()
    await expect.poll(async () => (await rig.resolve(await haltCase(), 'resume')).status).toBe(200)
    await rig.expectRefunded(transfer, 'cancelled')
  })

  test('finishes a transfer that was paid after the backup, although its rate lock has lapsed since', async () => {
    const transfer = await inReview()
    const backup = dump()
    await rig.resolve(await reviewOf(transfer), 'approve')
    await rig.expectPaidOnce(transfer)

    await restore(backup)
    await rig.clock.advance(defaultPolicy.rateLockMs)
    await resume()
    expect((await rig.resolve(await reviewOf(transfer), 'reject')).body.code).toBe('decision_refused')
    await rig.resolve(await reviewOf(transfer), 'approve')
    await rig.expectPaidOnce(transfer)
    await rig.expectBooksTrue()
  })
})

test.skipIf(!hasPostgres)('a crash of Postgres changes no mark, and a promotion changes the timeline', async () => {
  const server = await startPostgres({ fsync: 'off' })
  const { db, close } = await openSandboxDatabase('', server.url)
  const changed = () => expect.poll(() => signsOfRestore(db))
  try {
    await changed().toEqual([])
    await server.restart()
    await changed().toEqual([])
    execFileSync('touch', [join(server.dir, 'data', 'standby.signal')])
    await server.restart('fast')
    await expect.poll(() => db.execute(sql`select pg_promote() as done`)).toMatchObject([{ done: true }])
    await changed().toEqual(['timeline'])
  } finally {
    await close()
    await server.stop()
  }
})

describe('a block that was booked and is lost', () => {
  const rig = useFaultRig({ reorgs: true })

  const resumeOnceConfirmed = (halt) =>
    expect.poll(async () => (await rig.resolve(halt, 'resume')).body).toMatchObject({ status: 'resolved' })

  async function loseLastSettlement() {
    const transfer = await rig.begin()
    await rig.expectPaidOnce(transfer)
    await rig.reorg(1)
    await rig.until(() => rig.openCases()).toMatchObject([{ evidence: { divergence: 'block_lost' } }])
    return { transfer, halt: (await rig.openCases())[0] }
  }

  test('has its settlement made again on resume, which waits until that is confirmed', async () => {
    const { transfer, halt } = await loseLastSettlement()
    const release = rig.proxy.dropSends()
    expect((await rig.resolve(halt, 'resume')).body).toMatchObject({
      code: 'decision_refused',
      detail: expect.stringContaining('1 await confirmation'),
    })
    release()
    await resumeOnceConfirmed(halt)
    await rig.expectPaidOnce(transfer, await rig.begin())
    await rig.expectAllInOrder()
  })

  test('does not halt again on what a check had found before the resume', async () => {
    const { halt } = await loseLastSettlement()
    const found = await rig.services.chain.divergence()
    expect(found.kind).toBe('block_lost')
    const divergence = () => resumeOnceConfirmed(halt).then(() => found)
    await haltOnDivergence({ ...rig.services, chain: { divergence } })
    expect(await rig.openCases()).toEqual([])
    await rig.expectPaidOnce(await rig.begin())
  })

  test('leaves the partner owed if the settlement cannot be made again, until the owner pays it', async () => {
    const { transfer, halt } = await loseLastSettlement()
    await rig.asOwner('pause')
    await resumeOnceConfirmed(halt)
    await rig.asOwner('unpause')
    const { amount } = (await rig.transfer(transfer.id)).settlement
    const cases = await rig.openCases()
    expect(cases).toMatchObject([{ kind: 'settlement_lost', evidence: { partner: 'kenya', owed: amount } }])
    await rig.expectBooksTrue()

    await rig.asOwner('withdraw', rig.chain.partners.kenya.address, BigInt(amount.amount.replace('.', '')))
    await rig.resolve(cases[0], 'acknowledge')
    await rig.expectPaidOnce(await rig.begin())
    await rig.expectAllInOrder()
    expect((await rig.books())['liabilities:overpayment:kenya USDC']).toBe('0.000000')
  })
})
