// What version 2 kept of a payout outside any attempt: failures in a list, an outage in columns, and the SEPA adapter's queue.
import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { bankDebtor, createBankStandIn } from '../../rails/stand-ins/bank.ts'
import { startPawapayStandIn } from '../../rails/stand-ins/pawapay.ts'
import { apiAt } from '../support/api.ts'
import { serveDatabase } from './deployments.ts'
import { eventually, onExit } from './harness.ts'
import { current, outputOf, type Version } from './versions.ts'

const reason = 'For the upgrade.'

/** Each version runs in its own folder, and takes its own adapters. The old one writes one file in an hour. */
const withAdapters = (folders, { token, url }) => `
  const { pawapay, sepaFiles } = await import(process.cwd() + '/rails/providers/index.ts')
  const everySeconds = process.cwd().endsWith('version-2') ? 3600 : 1
  const bank = sepaFiles({ ...${JSON.stringify({ ...folders, debtor: bankDebtor })}, everySeconds })
  config.corridors.sepa_credit = { partner: 'africa', rail: bank }
  config.corridors.mtn_momo = { partner: 'africa', rail: pawapay(${JSON.stringify({ token, baseUrl: url })}) }
  Object.assign(config, { payoutAttemptsMax: 3, payoutStuckAfterSeconds: 900 })`

export async function upgradeOpenPayouts(dir, old: Version, check) {
  const folders = { outbox: join(`${dir}-bank`, 'outbox'), inbox: join(`${dir}-bank`, 'inbox') }
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true })
  const bank = createBankStandIn(folders)
  const wallets = await startPawapayStandIn({ settleMs: 0 })
  onExit(wallets.stop)
  const deployment = await serveDatabase(dir, old, withAdapters(folders, wallets))
  const api = apiAt(deployment.url, deployment.operatorKey)
  const read = ({ id }) => api.get(`/v1/transfers/${id}`)
  const until = (transfer, holds) =>
    eventually(async () => {
      const found = await read(transfer)
      assert.ok(holds(found), JSON.stringify(found))
      return found
    })
  const hasLine =
    (wanted, count = 1) =>
    ({ timeline }) =>
      timeline.filter(({ step, event }) => `${step} ${event}` === wanted).length >= count
  const kindsOfCases = async () => (await api.openCases()).map(({ kind }) => kind).sort()
  const timesFiled = ({ id }) => bank.payments.filter(({ endToEndId }) => endToEndId.startsWith(id.slice(3))).length

  const gateway = await deployment.start(old)
  const account = await api.fundedAccount()
  const send = (rail, more?) => api.submit(account, { rail, ...more })
  wallets.wallets['UGA UGX'] = 0
  await deployment.setOutage('nip', true)
  const filed = await send('sepa_credit')
  const unfunded = await send('mtn_momo', { recipient: { name: 'Amina Otieno', phone: '+256772123450' } })
  const inOutage = await Promise.all(Array.from({ length: 6 }, () => send('nip')))
  await eventually(() => bank.work().then(() => assert.equal(timesFiled(filed), 1)))
  const [queued, cancelled] = [await send('sepa_credit'), await send('sepa_credit')]
  for (const each of [queued, cancelled]) await until(each, hasLine('payout submitted'))
  await eventually(async () => assert.deepEqual(await kindsOfCases(), ['rail_down', 'rail_down']))
  const failing = await send('mpesa', { name: 'Test Fails Always' })
  await until(failing, hasLine('payout attempt_failed', 2))
  for (const rail of ['mpesa', 'sepa_credit']) await api.post(`/v1/rails/${rail}/pause`, { reason })
  const { payout: failures } = await read(failing)
  await gateway.signal('SIGKILL')

  const upgraded = await deployment.start(current)
  await check('failed attempts and outages are as they were', async () => {
    assert.deepEqual((await read(failing)).payout, failures)
    assert.deepEqual(await kindsOfCases(), ['float_low', 'rail_down'])
  })
  await check('a payment that waited for a file can be cancelled', async () => {
    await api.post(`/v1/transfers/${cancelled.id}/cancel`)
    await until(cancelled, ({ status }) => status === 'compensated')
  })

  for (const rail of ['mpesa', 'sepa_credit']) await api.post(`/v1/rails/${rail}/resume`, { reason })
  wallets.wallets['UGA UGX'] = 1_000_000_000
  await deployment.setOutage('nip', false)
  await check('each SEPA payment is in one file, and the cancelled one in none', async () => {
    for (const each of [filed, queued])
      await eventually(() => bank.work().then(async () => assert.equal((await read(each)).status, 'completed')))
    assert.deepEqual([filed, queued, cancelled].map(timesFiled), [1, 1, 0])
  })
  await check('what waited for float or for its provider is paid once', async () => {
    for (const each of [unfunded, ...inOutage]) await until(each, ({ status }) => status === 'completed')
    const paid = (await deployment.railRecords()).filter(({ status }) => status === 'paid')
    assert.deepEqual([paid.length, wallets.payouts.size], [inOutage.length, 1])
  })
  await check('the attempts that had failed count towards the bound', async () => {
    await until(failing, ({ status }) => status === 'compensated')
    const records = (await deployment.railRecords()).filter(({ transferId }) => transferId === failing.id)
    // The old version did not record whether it had sent a settlement itself, so the next key is closed before the refund.
    assert.deepEqual(records.map(({ status }) => status).sort(), ['failed', 'failed', 'failed', 'recalled'])
  })
  await check('reconciliation is clean, and no case is open', () =>
    eventually(async () => {
      assert.deepEqual(JSON.parse(await outputOf(deployment.reconcile(current))).breaks, [])
      assert.deepEqual(await kindsOfCases(), [])
    }),
  )
  await upgraded.signal('SIGTERM')
}
