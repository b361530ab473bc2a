import { sql } from 'drizzle-orm'
import { describe, expect, test } from 'vitest'
import { openSandboxDatabase } from '../../gateway/app/sandbox/database.ts'
import { seed } from '../../gateway/app/sandbox/seed.ts'
import { connect } from '../../gateway/platform/database.ts'
import { createRegistry } from '../../rails/index.ts'
import { accountOn, eur, order } from '../support/api.ts'
import { createDatabase, hasPostgres } from '../support/database.ts'
import { minor } from '../support/witness.ts'
import { kindsOf, useFaultRig } from './rig.ts'

// These tests are one story, in order. The rails keep their records in another database, which is not restored.
describe.skipIf(!hasPostgres)('a database restored from an older backup', () => {
  const rig = useFaultRig()

  const inFlight = {}
  const lost = {}
  let account
  let nonce
  const repeat = ({ body, key }) => rig.request('POST', '/v1/transfers', body, { idempotencyKey: key })
  const breaksFound = async () =>
    (await rig.get('/v1/reconciliation')).breaks.map(({ kind, transfer_id }) => `${kind} ${transfer_id}`).toSorted()

  /** Leaves one transfer at each stage that a backup can catch. */
  async function leaveInFlight() {
    await rig.simulator.setOutage('sepa_instant', new Date('2100-01-01'))
    await rig.simulator.setOutage('nip', new Date('2100-01-01'))
    for (const [name, rail] of Object.entries({ atRail: 'sepa_instant', neverPaid: 'nip' })) {
      inFlight[name] = await rig.begin({ rail })
      await rig.until(() => rig.eventsOf(inFlight[name])).toContain('payout submitted')
    }
    inFlight.signed = (await rig.holdSigned()).begun
    inFlight.rejected = await rig.beginSettling({ name: 'Test Rejected' })
    await rig.asOwner('pause')
    inFlight.unsigned = await rig.begin()
    await rig.until(() => rig.openCases()).toMatchObject([{ kind: 'settlement_blocked' }])
  }

  async function carryOnAfterBackup() {
    await rig.asOwner('unpause')
    await rig.simulator.setOutage('sepa_instant', null)
    rig.proxy.heal()
    await rig.expectPaidOnce(inFlight.atRail, inFlight.signed, inFlight.unsigned)
    const { settlement } = await rig.reaches(inFlight.rejected.id, 'compensated')
    await rig.chain.repay('kenya', minor(settlement.amount.amount))

    const byReceive = { rail: 'mpesa', send: { currency: 'EUR' }, receive: { amount: '5000.00', currency: 'KES' } }
    const recipient = { name: 'Amina Otieno', ...accountOn.mpesa() }
    for (const [key, fields] of Object.entries({ same: order(), repriced: { quote: byReceive, recipient } })) {
      const request = { key, body: { account_id: account, ...fields } }
      lost[key] = { ...request, id: (await repeat(request)).body.id }
      await rig.expectPaidOnce(lost[key])
    }
  }

  test('stops before it accepts, pays, refunds or withdraws', async () => {
    const url = await createDatabase()
    await rig.switchTo(async () => {
      const opened = await openSandboxDatabase(rig.dataDir, url)
      await seed(opened.db, rig.keys, createRegistry().all, new Date())
      return opened
    })
    account = await rig.fundedAccount()
    await leaveInFlight()
    let backupUrl
    await rig.switchTo(async () => {
      backupUrl = await createDatabase(url)
      return connect(url)
    })
    await carryOnAfterBackup()
    nonce = await rig.nonce()

    await rig.switchTo(async () => {
      await rig.simulator.setOutage('nip', null)
      return connect(backupUrl)
    })
    // The lost database paid the transfer that is cancelled here, so that cancel must come to nothing.
    const refusals = await Promise.all([
      repeat(lost.same),
      rig.request('POST', `/v1/transfers/${inFlight.unsigned.id}/cancel`),
      rig.request('POST', `/v1/accounts/${account}/withdrawals`, eur('1.00')),
    ])
    expect(refusals.map(({ body }) => body.code)).toEqual(['halted', 'cancel_pending', 'halted'])
    expect(await rig.openCases('kind=chain_diverged')).toHaveLength(1)

    const hasTried = sql`select from pgboss.job where name like 'payout-%' and state = 'retry' and completed_on is null`
    await rig.until(async () => (await rig.services.db.execute(hasTried)).count).toBeGreaterThan(0)
    expect(await rig.railRecords(inFlight.neverPaid.id)).toEqual([])
    for (const { id } of Object.values(inFlight)) expect((await rig.transfer(id)).status).toBe('processing')
    await rig.expectBooksTrue()
  })

  test('is told by reconciliation which transfers it has lost', async () => {
    const named = Object.values(lost).flatMap(({ id }) => [`payout_unknown ${id}`, `settlement_unknown ${id}`])
    expect(await breaksFound()).toEqual(named.toSorted())
  })

  test('once resumed, finishes what was in flight without a second settlement or payout', async () => {
    const [halt] = await rig.openCases('kind=chain_diverged')
    expect((await rig.resolve(halt, 'resume')).status).toBe(200)
    await rig.expectPaidOnce(inFlight.atRail, inFlight.neverPaid, inFlight.signed, inFlight.unsigned)
    await rig.expectRefunded(inFlight.rejected, 'account_closed', { settlements: 1 })
    expect(await rig.nonce()).toBe(nonce)
  })

  test('sets a repayment that it has already seen against the debt that it learns of later', async () => {
    rig.services.jobs.runNow('receivables')
    await rig
      .until(rig.books)
      .toMatchObject({ 'assets:receivable:kenya USDC': '0.000000', 'liabilities:overpayment:kenya USDC': '0.000000' })
  })

  test('gives a lost request the same id when it is repeated with its key, and pays nobody again', async () => {
    expect((await repeat(lost.same)).body.id).toBe(lost.same.id)
    await rig.expectPaidOnce(lost.same)
    const { tx_hash, gas_share } = (await rig.transfer(lost.same.id)).settlement
    expect(minor(gas_share.amount)).toBe(await rig.feePaid(tx_hash))
    expect(await rig.nonce()).toBe(nonce)
  })

  test('asks an operator before it matches a repeated request that today’s rates price differently', async () => {
    const { timestamp, rates } = await rig.get('/v1/rates')
    await rig.must('PUT', '/v1/rates', { base: 'USD', timestamp, rates: { ...rates, KES: 130 } })
    expect((await repeat(lost.repriced)).body.id).toBe(lost.repriced.id)
    const cases = () => rig.openCases('kind=transfer_error')
    await rig.until(cases).toMatchObject([{ transfer_id: lost.repriced.id }])
    expect(await breaksFound()).toEqual([`settlement_differs ${lost.repriced.id}`])

    await rig.resolve((await cases())[0], 'retry')
    await rig.reaches(lost.repriced.id, 'completed')
    expect(kindsOf(await rig.journals(lost.repriced.id))).toContain('settlement_matched')
    expect(await rig.railRecords(lost.repriced.id)).toMatchObject([{ status: 'paid' }])
    expect(await rig.nonce()).toBe(nonce)
  })

  test('sends new transfers, and reconciles clean once every lost request is repeated', async () => {
    await rig.expectPaidOnce(await rig.begin())
    await rig.expectAllInOrder()
    expect((await rig.books())['assets:unmatched-settlements USDC']).toBe('0.000000')
  })
})
