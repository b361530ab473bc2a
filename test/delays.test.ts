import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { declareRestored } from '../gateway/app/cli/target/restored.ts'
import { order } from './support/api.ts'
import { outsideWorld } from './support/chain-rig.ts'
import { hasPostgres } from './support/database.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let account
beforeAll(async () => {
  sandbox = await startTestSandbox()
  account = await sandbox.fundedAccount()
})
afterAll(() => sandbox.stop())

const reason = 'Our partner is under audit.'
const read = (id) => sandbox.as('client').get(`/v1/transfers/${id}`)
const railNamed = async (name) => (await sandbox.all('/v1/rails')).find(({ id }) => id === name)
const secondsFromNow = async (time) =>
  (Date.parse(time) - Date.parse((await sandbox.get('/sandbox/clock')).now)) / 1_000

test('a paused transfer says so without the operator’s reason, and goes on when resumed', async () => {
  expect((await sandbox.as('client').request('POST', '/v1/rails/nip/pause', { reason })).status).toBe(403)
  expect(await sandbox.post('/v1/rails/nip/pause', { reason })).toMatchObject({ id: 'nip', status: 'paused' })
  const { id } = await sandbox.submit(account, { rail: 'nip' })
  await sandbox.advance(0)
  const waiting = await read(id)
  expect(waiting).toMatchObject({ status: 'processing', settlement: null, delay: { code: 'paused' } })
  expect(JSON.stringify(waiting)).not.toContain(reason)

  await sandbox.post('/v1/rails/nip/resume', { reason })
  expect(await sandbox.ended(id)).toMatchObject({ status: 'completed', delay: null })
  const actions = (await sandbox.all('/v1/audit-log')).filter(({ subject }) => subject === 'nip')
  expect(actions.map(({ action }) => action)).toEqual(['payouts.resume', 'payouts.pause'])
})

test('an outage shows in rails, quotes and transfers, with an arrival that recedes as it lasts', async () => {
  await sandbox.post('/sandbox/rails/mtn_momo/outage', { seconds: 7_200 })
  // The question that opens the breaker follows the commit of the failures, and the clock must not jump between them.
  const { status } = sandbox.simulator.rails.mtn_momo
  vi.spyOn(sandbox.simulator.rails.mtn_momo, 'status').mockImplementationOnce((...call) =>
    sleep(300).then(() => status(...call)),
  )
  const transfers = Array.from({ length: 6 }, (_, row) => order({ rail: 'mtn_momo', amount: `1${row}.00` }))
  const [id] = (await sandbox.post('/v1/batches', { account_id: account, transfers })).transfer_ids
  await sandbox.advance(3_600)

  const quote = await sandbox.post('/v1/quotes', order({ rail: 'mtn_momo' }).quote)
  const rail = await railNamed('mtn_momo')
  expect(rail.status).toBe('down')
  for (const { delay, estimated_arrival } of [rail, quote, await read(id)]) {
    expect(delay.code).toBe('rail_down')
    expect(await secondsFromNow(estimated_arrival)).toBeGreaterThan(3_000)
  }
  expect(await sandbox.openCases()).toMatchObject([{ kind: 'rail_down' }])

  await sandbox.advance(3_700)
  expect((await sandbox.ended(id)).status).toBe('completed')
  expect(await railNamed('mtn_momo')).toMatchObject({ status: 'up', delay: null })
  expect(await sandbox.openCases()).toEqual([])
})

test('nothing is quoted or accepted for a partner that the vault cannot pay, and that has one case', async () => {
  const world = outsideWorld(sandbox.chain)
  const partner = sandbox.chain.partners.kenya.address
  await world.asOwner('setPartner', partner, false)
  await sandbox.advance(0)
  for (const [path, body] of [
    ['/v1/quotes', order().quote],
    ['/v1/transfers', { account_id: account, ...order() }],
    ['/v1/batches', { account_id: account, transfers: [order()] }],
  ])
    expect(await sandbox.request('POST', path, body)).toMatchObject({ status: 503, body: { code: 'rail_unavailable' } })
  expect(await sandbox.openCases()).toMatchObject([
    { kind: 'partner_barred', summary: expect.stringContaining('kenya') },
  ])
  expect((await sandbox.send(account, { rail: 'sepa_instant' })).status).toBe('completed')

  await world.asOwner('setPartner', partner, true)
  await sandbox.advance(0)
  expect((await sandbox.send(account)).status).toBe('completed')
  expect(await sandbox.openCases()).toEqual([])
})

test.skipIf(!hasPostgres)('the clock does not wait for a transfer that a halt holds', async () => {
  const { id } = await sandbox.submit(account, { name: 'Test Pending' })
  await sandbox.advance(0)
  await declareRestored({ databaseUrl: sandbox.databaseUrl })
  await sandbox.advance(3_700)
  expect((await read(id)).status).toBe('processing')

  const [halt] = await sandbox.openCases('kind=chain_diverged')
  await sandbox.post(`/v1/cases/${halt.id}/resolve`, { decision: 'resume', reason: 'Nothing was lost.' })
  expect((await sandbox.ended(id)).status).toBe('completed')
})

describe('a callback', () => {
  const callback = vi.fn()
  beforeAll(() => void Object.assign(sandbox.simulator.rails.mpesa, { callback }))

  const addressOf = async (role) =>
    (await sandbox.as(role).all('/v1/providers')).find(({ rail }) => rail === 'mpesa').callback_url

  test('reaches the adapter byte for byte, and a result that it has verified is acted on', async () => {
    const { id } = await sandbox.submit(account, { name: 'Test Pending' })
    await sandbox.advance(0)
    const result = { key: `${id}:payout`, answer: { kind: 'paid', receipt: 'TOLD-1' } }
    callback.mockResolvedValue({ results: [result] })
    const [url, body] = [`${await addressOf('operator')}/result?try=2`, Buffer.from([0xff, 0x00, 0x7b])]
    expect((await fetch(url, { method: 'PUT', headers: { 'X-Signature': 'abc' }, body })).status).toBe(200)

    const [[request]] = callback.mock.calls
    expect(request).toMatchObject({ method: 'PUT', url, headers: { 'x-signature': 'abc' }, isOnSecretPath: true })
    expect(Buffer.from(request.body)).toEqual(body)
    expect(await read(id)).toMatchObject({ status: 'completed', payout: { receipt: 'TOLD-1' } })
  })

  test('on a guessed path reaches no adapter, and an auditor is not shown the true one', async () => {
    callback.mockClear()
    expect((await fetch(`${await addressOf('operator')}0`, { method: 'POST', body: '{}' })).status).toBe(404)
    expect(callback).not.toHaveBeenCalled()
    expect(await addressOf('auditor')).toBeNull()
  })
})
