// Twenty countries through the pawaPay stand-in, and Paystack's three beside Nigeria.

import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { tasksOf } from '../gateway/app/workers.ts'
import { payeeOf } from '../gateway/records/flags.ts'
import { transferQueues } from '../gateway/saga/queues.ts'
import { pawapay, paystack } from '../rails/providers/index.ts'
import { railRules } from '../rails/rules/all.ts'
import { mobileMoneyMarkets } from '../rails/rules/mobile-money.ts'
import { startPawapayStandIn } from '../rails/stand-ins/pawapay.ts'
import { startPaystackStandIn } from '../rails/stand-ins/paystack.ts'
import { order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let wallets, banks, gateway, account

beforeAll(async () => {
  ;[wallets, banks] = await Promise.all(
    [startPawapayStandIn, startPaystackStandIn].map((start) => start({ settleMs: 0 })),
  )
  // These differ from the shipped table, and are read once, with the first quote.
  wallets.wholeUnitsOnly.add('ZAMTEL_ZMB')
  wallets.closed.add('TNM_MWI')
  wallets.notEnabled.add('WAVE_SEN')
  const rail = pawapay({ token: wallets.token, baseUrl: wallets.url })
  const bank = (country) => ({
    partner: 'paystack',
    rail: paystack({ secretKey: banks.accounts[country].secretKey, baseUrl: banks.url, name: `paystack-${country}` }),
  })
  const corridors = {
    ...Object.fromEntries(Object.keys(mobileMoneyMarkets).map((name) => [name, { partner: 'pawapay', rail }])),
    ...{ ghipss: bank('GH'), kepss: bank('KE'), eft: bank('ZA') },
  }
  gateway = await startTestSandbox({ config: { corridors, legalRetentionDays: 0 } })
  wallets.callbackUrl = `${gateway.url}/rails/momo_gh/callback`
  for (const [country, name] of Object.entries({ GH: 'ghipss', KE: 'kepss', ZA: 'eft' }))
    banks.accounts[country].callbackUrl = `${gateway.url}/rails/${name}/callback`
  account = await gateway.fundedAccount('100000.00')
})
afterAll(async () => {
  await gateway?.stop()
  await Promise.all([wallets.stop(), banks.stop()])
})

const to = (rail, phone, more = {}) => ({ rail, amount: '20.00', recipient: { name: 'Amina Otieno', phone, ...more } })
const tryToSend = async (body) =>
  (await gateway.request('POST', '/v1/transfers', { account_id: account, ...body })).body
const atPawapay = ({ id }) => [...wallets.payouts.values()].filter(({ clientReferenceId }) => clientReferenceId === id)
const operatorsOf = (transfer) => atPawapay(transfer).map(({ recipient }) => recipient.accountDetails.provider)

async function upload(file) {
  const headers = { authorization: `Bearer ${gateway.keys.client}`, 'content-type': 'text/csv' }
  return (
    await fetch(`${gateway.url}/v1/batch-drafts?account_id=${account}`, { method: 'POST', headers, body: file })
  ).json()
}

test('one payroll pays all twenty countries, each from its own wallet, and reconciles clean', async () => {
  const before = { ...wallets.wallets }
  const rows = Object.entries(mobileMoneyMarkets).map(([rail, { example }]) => `Amina Otieno,${rail},${example},33.33`)
  const draft = await upload(['name,rail,phone,amount (EUR)', ...rows].join('\n'))
  expect(draft).toMatchObject({ status: 'ready', errors: [] })
  const { batch_id } = await gateway
    .as('approver')
    .post(`/v1/batch-drafts/${draft.id}/approve`, { accept_warnings: true })
  expect((await gateway.get(`/v1/batches/${batch_id}?wait=60`)).counts).toMatchObject({ completed: 21 })

  const transfers = await gateway.all(`/v1/transfers?batch_id=${batch_id}`)
  expect(new Set(transfers.map(({ recipient }) => recipient.country)).size).toBe(20)
  for (const transfer of transfers) {
    const [payout, another] = atPawapay(transfer)
    const { amount, currency } = transfer.receive
    expect([payout.status, Number(payout.amount), payout.currency, another]).toEqual([
      'COMPLETED',
      Number(amount),
      currency,
      undefined,
    ])
    const wallet = `${payout.country} ${currency}`
    expect(before[wallet] - wallets.wallets[wallet]).toBeCloseTo(Number(amount))
  }
  expect(await gateway.get('/v1/reconciliation?full=true')).toMatchObject({ ok: true, breaks: [] })
  expect(await gateway.openCases()).toEqual([])
  await gateway.expectBooksTrue()
  expect(wallets.requests.filter((request) => request.includes('active-conf'))).toHaveLength(1)
})

test('Paystack pays banks in Ghana, Kenya and South Africa, and their fees are booked', async () => {
  for (const rail of ['ghipss', 'kepss', 'eft'])
    expect(await gateway.send(account, { rail })).toMatchObject({ status: 'completed' })
  await gateway.advance(60)
  expect(await gateway.get('/v1/reconciliation?full=true')).toMatchObject({ ok: true, breaks: [] })
  const charged = Object.keys(await gateway.books()).filter((line) =>
    line.startsWith('liabilities:partner-charges:paystack'),
  )
  expect(charged.map((line) => line.slice(-3)).sort()).toEqual(['GHS', 'KES', 'ZAR'])
})

test('the operators’ decimals, limits and health are pawaPay’s own', async () => {
  const rails = Object.fromEntries((await gateway.all('/v1/rails')).map((rail) => [rail.id, rail]))
  expect([railRules.momo_zm.payableUnit, rails.momo_zm.limits.unit.amount, rails.momo_gh.limits.unit.amount]).toEqual([
    1n,
    '1.00',
    '0.01',
  ])
  expect(rails.momo_mw.operators).toMatchObject([
    { id: 'AIRTEL_MWI', status: 'up' },
    { id: 'TNM_MWI', status: 'down' },
  ])
  expect(rails.momo_sn.operators.at(-1)).toMatchObject({ title: 'Wave', status: 'not_enabled' })
  expect(rails.momo_gh.operators.map(({ limits }) => limits.max.amount)).toEqual(['25000.00', '10000.00', '15000.00'])
  expect(await gateway.send(account, to('momo_zm', '0951234567'))).toMatchObject({ status: 'completed' })
})

test('an amount that only some operators take is judged for the number’s own, before any money moves', async () => {
  const large = (phone, more?) => ({
    quote: { rail: 'momo_gh', send: { currency: 'EUR' }, receive: { amount: '12000.00', currency: 'GHS' } },
    recipient: { name: 'Ama Mensah', phone, ...more },
  })
  expect(await tryToSend(large('0261234567'))).toMatchObject({
    code: 'invalid_recipient',
    detail: expect.stringContaining('at most 10000.00 GHS'),
  })
  const taken = await tryToSend(large('0241234560'))
  expect(await gateway.ended(taken.id)).toMatchObject({ status: 'completed', recipient: { operator: 'MTN_MOMO_GHA' } })

  const draft = await upload(
    'name,rail,phone,amount (GHS)\nAma Mensah,momo_gh,0241234561,12000\nKofi Boateng,momo_gh,0261234567,12000',
  )
  expect(draft).toMatchObject({ transfer_count: 1, errors: [{ line: 3, field: 'phone' }] })
  const dryRun = await gateway.post('/v1/batches', {
    account_id: account,
    dry_run: true,
    transfers: [large('0241234561'), large('0261234567')],
  })
  expect(dryRun).toMatchObject({ count: 1, errors: [{ row: 1 }] })

  wallets.habits.outage = 1
  const unjudged = await tryToSend(large('0241234561'))
  wallets.habits.outage = 0
  expect(unjudged.detail).toMatch(/name the operator/)
})

test('a number that has moved is refunded by prediction, and paid once its operator is named', async () => {
  wallets.ported.set('233241234562', 'VODAFONE_GHA')
  expect(await gateway.send(account, to('momo_gh', '0241234562'))).toMatchObject({ status: 'compensated' })
  const named = await gateway.send(account, to('momo_gh', '0241234562', { operator: 'vodafone cash' }))
  expect([named.status, operatorsOf(named)]).toEqual(['completed', ['VODAFONE_GHA']])
  for (const [rail, phone, operator] of [
    ['momo_gh', '0241234562', 'MTN_MOMO_UGA'],
    ['momo_sn', '771234567', 'Wave'],
  ])
    expect(await tryToSend(order(to(rail, phone, { operator })))).toMatchObject({ code: 'invalid_recipient' })
})

test('naming an operator makes no other account, for a duplicate, a flag or an erasure', async () => {
  const first = await gateway.send(account, { ...to('momo_gh', '0241234563'), external_id: 'wage' })
  const again = await tryToSend(order({ ...to('momo_gh', '0241234563', { operator: 'MTN' }), external_id: 'wage' }))
  expect(again.code).toBe('duplicate_transfer')
  await gateway.send(account, to('momo_gh', '0241234563', { operator: 'MTN' }))
  const erasure = await gateway.post('/v1/erasures', { recipient: first.recipient, reason: 'Asked.' })
  expect(erasure.transfers_erased).toBe(2)

  await gateway.send(account, to('momo_gh', '0241234564', { name: 'Test Sanctioned' }))
  expect((await gateway.send(account, to('momo_gh', '0241234564', { operator: 'MTN' }))).status).toBe('in_review')
})

test('a correction does not inherit the operator that was predicted for the wrong number', async () => {
  const approve = ({ id }) => gateway.as('approver').post(`/v1/batch-drafts/${id}/approve`, { accept_warnings: true })
  const countsOf = async ({ batch_id }) => (await gateway.get(`/v1/batches/${batch_id}?wait=60`)).counts
  const first = await approve(await upload('name,rail,phone,amount (XOF)\nAwa Diop,momo_sn,771234089,5000'))
  expect(await countsOf(first)).toMatchObject({ compensated: 1 })
  const results = await gateway.get(`/v1/batches/${first.batch_id}/results.csv`)
  expect(await countsOf(await approve(await upload(results.replace('771234089', '761234560'))))).toMatchObject({
    completed: 1,
  })
})

test('an erasure never guesses the country of a national number', async () => {
  const erase = async (more) =>
    (await gateway.request('POST', '/v1/erasures', { recipient: { phone: '0724123400', ...more }, reason: 'Asked.' }))
      .body
  await gateway.send(account, to('mpesa', '0724123400'))
  for (const more of [{}, { country: 'Tanzania' }]) expect((await erase(more)).code).toBe('invalid_recipient')
  expect([await erase({ country: 'TZ' }), await erase({ country: 'ke' })]).toMatchObject([
    { transfers_erased: 0 },
    { transfers_erased: 1 },
  ])
})

test('a Nigerian wallet is flagged by the same number on both of its rails', () => {
  const numberOn = (rail, account) =>
    payeeOf(gateway.services.settings.rails, { rail, recipient: railRules[rail].checkAccount(account) }).number
  expect(numberOn('momo_ng', { phone: '08031234560' })).toBe(
    numberOn('nip', { bank_code: '120003', account_number: '08031234560' }),
  )
})

test('an empty wallet or a closed operator holds up only its own payouts, which can be cancelled', async () => {
  wallets.wallets['BEN XOF'] = 0
  const waiting = [
    await gateway.submit(account, to('momo_bj', '97123456')),
    await gateway.submit(account, to('momo_mw', '0881234567')),
  ]
  const delays = () =>
    Promise.all(waiting.map(async ({ id }) => (await gateway.get(`/v1/transfers/${id}`)).delay?.code))
  await expect.poll(delays).toEqual(['float_low', 'provider_busy'])
  for (const other of [to('momo_bf', '70123456'), to('momo_mw', '0991234567')])
    expect(await gateway.send(account, other)).toMatchObject({ status: 'completed' })
  for (const { id } of waiting) await gateway.post(`/v1/transfers/${id}/cancel`)
  for (const transfer of waiting)
    expect([(await gateway.ended(transfer.id)).status, atPawapay(transfer)]).toEqual(['compensated', []])
})

test('twenty more rails at a provider add no queue and no task', () => {
  const { services } = gateway
  const { mpesa, ghipss, kepss, eft } = services.settings.corridors
  const settings = { ...services.settings, corridors: { mpesa, ghipss, kepss, eft } }
  const providers = { all: services.providers.all.filter(({ rail }) => rail in settings.corridors) }
  const names = (tasks) => tasks.map(({ name }) => name)
  expect(transferQueues(services.settings)).toEqual(transferQueues(settings))
  expect(names(tasksOf(services))).toEqual(names(tasksOf({ ...services, settings, providers })))
})

test('statements are read four at a time, in turn, and only where there has been a transfer', async () => {
  const read = []
  const all = [...Object.keys(mobileMoneyMarkets).slice(0, 6), 'nip'].map((rail) => ({
    ...{ rail, name: 'listing', adapter: { statement: vi.fn() } },
    call: async () => void read.push(rail),
  }))
  let nowMs = Date.now()
  const { run } = tasksOf({ ...gateway.services, providers: { all }, now: () => new Date(nowMs) }).find(
    ({ name }) => name === 'statements',
  )
  const rounds = []
  for (const seconds of [0, 5, 5, 3_600]) {
    nowMs += seconds * 1_000
    await run()
    rounds.push(read.splice(0))
  }
  expect(rounds.map(({ length }) => length)).toEqual([6, 4, 4, 6])
  expect(new Set([...rounds[1], ...rounds[2]]).size).toBe(6)
  expect(rounds.flat()).not.toContain('nip')
})
