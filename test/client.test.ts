import Ajv from 'ajv/dist/2020.js'
import { createClient } from 'causeway-gateway'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eur, order } from './support/api.ts'
import { camt053 } from './support/bank.ts'
import { outsideWorld } from './support/chain-rig.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let client
let document
const exchanges = []

async function recordingFetch(url, init) {
  const response = await fetch(url, init)
  const type = response.headers.get('content-type')
  const body = type.includes('json') ? await response.clone().json() : undefined
  exchanges.push({ method: init.method.toLowerCase(), path: url.pathname, status: response.status, type, body })
  return response
}

async function collect(listing) {
  const items = []
  for await (const item of listing) items.push(item)
  return items
}

async function openAccount() {
  const { id } = await client.accounts.create({ name: 'Lena Vogt', country: 'DE', currency: 'EUR' })
  await client.accounts.deposit(id, eur('1000.00'))
  return id
}

const send = async (account_id, options?) =>
  client.transfers.wait((await client.transfers.create({ account_id, ...order(options) })).id)

async function usePayments() {
  const id = await openAccount()
  await client.accounts.update(id, { limits: { per_day: eur('900.00') }, metadata: { tier: 1 } })
  await client.accounts.withdraw(id, eur('1.00'))
  await client.accounts.freeze(id, { reason: 'A check.' })
  await client.accounts.unfreeze(id, { reason: 'It passed.' })
  await client.quotes.get((await client.quotes.create(order().quote)).id)
  await client.names.check({ rail: 'mpesa', recipient: order().recipient })

  const rows = { account_id: id, transfers: [order(), order({ name: 'Test Rejected' })] }
  await client.batches.dryRun(rows)
  const batch = await client.batches.wait((await client.batches.create(rows)).id)
  const [paid] = batch.transfer_ids
  await client.batches.cancel(batch.id)
  await expect(client.transfers.cancel(paid)).rejects.toMatchObject({ code: 'too_late', status: 409 })
  await client.transfers.cancel((await send(id, { name: 'Test Sanctioned' })).id)
  await send(id, { name: 'Test Sanctioned' })
  await Promise.all([client.accounts.get(id), client.accounts.list(), client.accounts.statement(id)])
  expect(await (await client.accounts.exportStatement(id)).text()).toContain('closing_balance')
  await Promise.all([client.transfers.list(), client.transfers.journals(paid), client.transfers.screenings(paid)])
  await Promise.all([client.transfers.latest(paid), client.transfers.sender(paid), client.batches.repeat(batch.id)])
  const saved = await client.recipients.create({
    account_id: id,
    rail: 'mpesa',
    ...order().recipient,
    address: { city: 'Kisumu' },
  })
  await client.recipients.update(saved.id, order().recipient)
  await client.recipients.import('name,phone\nBaraka Mwangi,0722000555', { account_id: id, rail: 'mpesa' })
  await Promise.all([client.recipients.checkName(saved.id), client.recipients.get(saved.id), client.recipients.list()])
  await client.recipients.delete(saved.id)
  await client.transfers.bookReturn(paid, {
    amount: { amount: '500.00', currency: 'KES' },
    receipt: 'R1',
    reason: 'Full.',
  })
  await Promise.all([client.rails.list(), client.events.list(), client.sandbox.payouts()])
}

async function usePayroll() {
  const template = await (await client.drafts.template('mpesa')).text()
  const file = `${template}Amina Otieno,0722000333,500\nTest Rejected,0722000444,500\nBaraka Mwangi,0722000555,500`
  const { id } = await client.drafts.create(Buffer.from(file), { account_id: await openAccount(), rail: 'mpesa' })
  await client.drafts.removeRows(id, { lines: [4] })
  await Promise.all([client.drafts.get(id), client.drafts.list({ status: 'ready' }), client.drafts.rows(id)])
  const approver = createClient({ url: sandbox.url, key: sandbox.keys.approver, fetch: recordingFetch })
  const batch = await client.batches.wait((await approver.drafts.approve(id)).batch_id)
  await client.drafts.discard((await client.batches.retry(batch.id)).id)
  await (await client.batches.results(batch.id)).text()
  await (await client.transfers.receipt(batch.transfer_ids[0])).text()
  await client.sandbox.advance(0)
  await Promise.all([client.batches.list(), client.events.list({ subject: 'batch' })])
}

async function useWebhooks() {
  const { id } = await client.webhooks.create({ url: `${sandbox.url}/no-such-route` })
  await client.webhooks.replay(id, { since: '2000-01-01' })
  await client.sandbox.advance(0)
  await client.webhooks.update(id, { enabled: false })
  await client.webhooks.rotate(id)
  await Promise.all([client.webhooks.get(id), client.webhooks.list(), client.webhooks.deliveries(id)])
  await client.webhooks.delete(id)
}

async function useOperations() {
  const [review] = (await client.cases.list({ status: 'open' })).data
  await client.cases.resolve((await client.cases.get(review.id)).id, { decision: 'reject', reason: 'A true match.' })
  await client.rates.put(await client.rates.get())
  await client.keys.revoke((await client.keys.create({ name: 'Payroll', roles: ['client'] })).id)
  await client.sandbox.createKey({ name: 'Second person', roles: ['approver'] })
  await client.screenings.create({ name: 'Test Sanctioned' })
  const names = [{ name: 'SANCTIONED, Test', kind: 'primary' }]
  const entries = [{ id: '1', type: 'person', names, birthDates: [], programs: [] }]
  await client.sanctionsList.put({ entries, allow_smaller: 'A test.' })
  await client.sanctionsList.put({ list: 'staff', entries })
  await client.sanctionsList.withdraw('staff', { reason: 'A test.' })
  await client.reviews.decide({ ids: [(await client.reviews.get(review.id)).id], decision: 'reject', reason: 'Again.' })
  await Promise.all([client.sanctionsList.list(), client.reviews.list({ status: 'resolved' })])
  await client.sandbox.topUp('1')
  await client.sandbox.outage('eft', 0)
  const maintenance = { reason: 'Maintenance.' }
  await Promise.all([client.rails.pause('eft', maintenance), client.rails.pauseAll(maintenance)])
  await Promise.all([
    client.rails.resume('eft', maintenance),
    client.rails.resumeAll(maintenance),
    client.rails.providers(),
  ])
  await client.erasures.create({ recipient: { phone: '+254722000111' }, reason: 'Asked.' })
  await (await client.auditLog.export({ action: 'key.create' })).text()
  await (await client.ledger.export({ format: 'csv' })).text()
  await Promise.all([client.ledger.trialBalance(), client.ledger.reconcile(), client.chain.get()])
  await Promise.all([client.sanctionsList.get(), client.auditLog.list(), client.keys.list(), client.sandbox.clock()])
}

async function useBooks() {
  const { owner, vault } = sandbox.chain
  const world = outsideWorld(sandbox.chain)
  const left = await world.asOwner('withdraw', owner.address, 1_000_000n)
  const arrived = await world.callUsdc(owner.address, 'transfer', vault, 1_000_000n)
  await client.ledger.reconcile()
  for (const trade of [
    await client.treasury.sell({ tx_hash: left, price: eur('0.86') }),
    await client.treasury.purchase({ tx_hash: arrived, price: eur('0.86') }),
    await client.treasury.sweep(eur('0.10')),
  ])
    await client.treasury.reverse(trade, { reason: 'A slip.' })
  await client.treasury.sell({ tx_hash: left, price: eur('0.85') })
  await Promise.all([client.treasury.get(), client.treasury.movements(), client.treasury.trades()])

  const entries = [
    { account: 'expenses:other', direction: 'debit', ...eur('0.10') },
    { account: 'assets:own-bank', direction: 'credit', ...eur('0.10') },
  ]
  const propose = async () => (await client.adjustments.create({ entries, reason: 'Stamps.' })).id
  const approver = createClient({ url: sandbox.url, key: sandbox.keys.approver, fetch: recordingFetch })
  await approver.adjustments.approve(await propose())
  await client.adjustments.get((await client.adjustments.reject(await propose())).id)
  await Promise.all([client.reports.profit(), client.reports.balanceSheet(), client.reports.safeguarding()])
  await Promise.all([client.adjustments.list(), client.periods.list(), client.periods.close('2020-01')])
}

async function useBank() {
  const id = await openAccount()
  const entries = [{ amount: '7.00', text: (await client.accounts.get(id)).deposit_reference }, { amount: '-0.33' }]
  await client.bank.import(camt053({ day: (await client.sandbox.clock()).now.slice(0, 10), entries }))
  const [charge] = (await client.bank.entries({ status: 'unmatched' })).data
  await client.bank.unbook((await client.bank.book(charge.id, { as: 'charge' })).id, { reason: 'A slip.' })
  await client.bank.bookProposals()
  await client.accounts.withdraw(id, eur('2.00'))
  await client.accounts.putPrices(id, await client.accounts.prices(id))
  await client.accounts.updatePrices(id, { prices: [{ rail: 'nip', fee_basis_points: 20 }] })
  for (const calls of [client.deposits, client.withdrawals])
    await calls.reverse((await calls.list(id)).data[0].id, { reason: 'A slip.' })
  await Promise.all([client.bank.statements(), client.ledger.reconcile()])
  await client.bank.withdraw(charge.statement_id, { reason: 'Another account’s.' })
}

const templateOf = (path) =>
  Object.keys(document.paths).find((each) => new RegExp(`^${each.replace('{id}', '[^/]+')}$`).test(path))

beforeAll(async () => {
  sandbox = await startTestSandbox()
  client = createClient({ url: sandbox.url, key: sandbox.keys.operator, fetch: recordingFetch })
  document = await sandbox.get('/openapi.json')
  await usePayments()
  await usePayroll()
  await useWebhooks()
  await useOperations()
  await useBooks()
  await useBank()
})
afterAll(() => sandbox?.stop())

test('the client can call every route in /openapi.json', () => {
  const documented = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  )
  const succeeded = exchanges.filter(({ status }) => status < 300)
  expect(new Set(succeeded.map(({ method, path }) => `${method} ${templateOf(path)}`))).toEqual(new Set(documented))
})

test('every real answer fits its documented status, media type and shape', () => {
  const ajv = new Ajv({ strict: false, validateFormats: false })
  const misfits = exchanges.flatMap(({ method, path, status, type, body }) => {
    const { responses, operationId } = document.paths[templateOf(path)][method]
    const content = Object.entries(responses[status < 300 ? status : 'default'].content)
    const [, { schema }] = content.find(([documented]) => type.startsWith(documented))
    const fits = body === undefined || ajv.validate({ ...schema, components: document.components }, body)
    return fits ? [] : [`${operationId}: ${ajv.errorsText()}`]
  })
  expect(misfits).toEqual([])
})

test('a list is one page when awaited, and every page when iterated', async () => {
  const ids = (await sandbox.all('/v1/transfers')).map(({ id }) => id)
  expect((await client.transfers.list({ limit: 3 })).data).toHaveLength(3)
  expect((await collect(client.transfers.list({ limit: 3 }))).map(({ id }) => id)).toEqual(ids)
})

test('following the feed waits at its end, and resumes from a cursor without a gap', async () => {
  const account_id = await openAccount()
  const past = await collect(client.events.list({ limit: 5 }))
  let cursor
  for await (const followed of client.events.follow()) {
    cursor = followed.cursor
    if (followed.event.id === past.at(-1).id) break
  }

  const following = client.events.follow({ cursor, pollMs: 20 })
  const next = following.next()
  const transfer = await send(account_id)
  const events = [(await next).value.event, (await following.next()).value.event]
  expect(events).toMatchObject([
    { type: 'transfer.processing', data: { id: transfer.id } },
    { type: 'transfer.completed', data: { id: transfer.id } },
  ])
})

test('a transfer whose answer is lost on the way back is paid once', async () => {
  let lost = false
  async function lossy(url, init) {
    const response = await fetch(url, init)
    if (lost) return response
    lost = true
    throw new TypeError('fetch failed')
  }
  const account_id = await openAccount()
  const unlucky = createClient({ url: sandbox.url, key: sandbox.keys.client, fetch: lossy })
  const { id } = await unlucky.transfers.create({ account_id, ...order() })
  await unlucky.transfers.wait(id)
  expect((await sandbox.balance(account_id)).posted).toEqual(eur('900.00'))
  expect(await sandbox.railPayouts(id)).toMatchObject([{ status: 'paid' }])
})

test('the running gateway serves its reference without a key', async () => {
  expect(await (await fetch(`${sandbox.url}/docs`)).text()).toContain('/docs/start.js')
  expect(await (await fetch(`${sandbox.url}/docs/start.js`)).text()).toContain(`${sandbox.url}/v1/transfers`)
})
