import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { railNames } from '../rails/rules/all.ts'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

const day = 86_400
let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox({ partnersRepay: false })
})
afterAll(() => sandbox.stop())

const read = (id) => sandbox.get(`/v1/transfers/${id}`)
const resolve = (item, decision, more?) =>
  sandbox.post(`/v1/cases/${item.id}/resolve`, { decision, reason: 'Provider ticket 88.', ...more })
const railHas = (id, status) => expect.poll(() => sandbox.railPayouts(id)).toMatchObject([{ status }])

test('a transfer completes on each rail from each currency, with one payment of the quoted amount', async () => {
  const sent = []
  for (const currency of ['EUR', 'GBP', 'USD']) {
    const account = await sandbox.fundedAccount('10000.00', { currency })
    sent.push(...(await Promise.all(railNames.map((rail) => sandbox.submit(account, { rail, currency })))))
  }
  await sandbox.advance(10 * day)
  for (const { id, rail, receive } of sent) {
    expect(await sandbox.ended(id)).toMatchObject({ status: 'completed', receive })
    expect(await sandbox.railPayouts(id)).toMatchObject([{ rail, status: 'paid', amount: receive }])
  }
  await sandbox.expectBooksTrue()
})

test('GET /v1/rails gives enough to build a form that is accepted', async () => {
  const account = await sandbox.fundedAccount()
  const transfers = (await sandbox.all('/v1/rails')).map((rail) => ({
    quote: { rail: rail.id, send: { currency: 'EUR' }, receive: rail.limits.min },
    recipient: Object.fromEntries(rail.recipient_fields.map(({ name, example }) => [name, example])),
    reference: 'x'.repeat(rail.reference_max_length),
  }))
  expect(await sandbox.post('/v1/batches', { account_id: account, transfers, dry_run: true })).toMatchObject({
    errors: [],
    count: railNames.length,
  })
})

test('a payout whose reply is lost is paid once and not refunded', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const transfer = await sandbox.send(account, { name: 'Test Reply Lost' })
  expect(transfer).toMatchObject({ status: 'completed', failure: null })
  expect(await sandbox.railPayouts(transfer.id)).toMatchObject([{ status: 'paid', receipt: transfer.payout.receipt }])
  expect((await sandbox.balance(account)).posted).toEqual(eur('0.00'))
})

test('a submission that never arrived is made again under the same key', async () => {
  const submit = vi.spyOn(sandbox.simulator.rails.nip, 'submit').mockRejectedValueOnce(new Error('Timed out.'))
  const transfer = await sandbox.send(await sandbox.fundedAccount(), { rail: 'nip', reference: 'Rent' })
  expect(transfer.status).toBe('completed')
  const payout = {
    key: `${transfer.id}:payout`,
    transferId: transfer.id,
    reference: 'Rent',
    recipient: { name: 'Amina Otieno' },
  }
  expect(submit.mock.calls).toMatchObject([
    [payout, {}],
    [payout, {}],
  ])
  expect(await sandbox.railPayouts(transfer.id)).toHaveLength(1)
})

test('a sepa_credit payout sent after the cut-off on the Thursday before Easter arrives on the Wednesday after', async () => {
  // Easter Sunday is 14 April 2058. The payout joins Tuesday's file, since Friday and Monday are closed.
  const { now } = await sandbox.get('/sandbox/clock')
  for (let left = (Date.parse('2058-04-11T15:30:00Z') - Date.parse(now)) / 1000; left > 0; left -= 3_000 * day) {
    await sandbox.advance(Math.min(left, 3_000 * day))
  }
  const quote = await sandbox.post('/v1/quotes', order({ rail: 'sepa_credit' }).quote)
  expect(quote.estimated_arrival).toMatch(/^2058-04-17/)
  const { id } = await sandbox.submit(await sandbox.fundedAccount(), { rail: 'sepa_credit' })
  await sandbox.advance(5 * day + 8 * 3_600)
  expect(await read(id)).toMatchObject({ status: 'processing', step: 'payout' })
  expect(await sandbox.openCases(`transfer_id=${id}`)).toEqual([])
  await sandbox.advance(day)
  expect((await read(id)).status).toBe('completed')
  expect(await sandbox.railPayouts(id)).toMatchObject([{ status: 'paid', paid_at: quote.estimated_arrival }])
})

test('an outage of one rail delays no other, and its payouts go on when it ends', async () => {
  const account = await sandbox.fundedAccount()
  await sandbox.post('/sandbox/rails/mtn_momo/outage', { seconds: 600 })
  const { promise: hang, resolve: release } = withResolvers()
  const { submit } = sandbox.simulator.rails.nip
  vi.spyOn(sandbox.simulator.rails.nip, 'submit').mockImplementation((...call) => hang.then(() => submit(...call)))

  const transfers = ['mtn_momo', 'nip', 'mpesa'].map((rail) => order({ rail }))
  const [down, hung, healthy] = (await sandbox.post('/v1/batches', { account_id: account, transfers })).transfer_ids
  expect((await sandbox.ended(healthy)).status).toBe('completed')
  expect([(await read(down)).status, (await read(hung)).status]).toEqual(['processing', 'processing'])

  release()
  await sandbox.advance(600)
  expect([(await sandbox.ended(down)).status, (await sandbox.ended(hung)).status]).toEqual(['completed', 'completed'])
})

function withResolvers() {
  let resolve
  return { promise: new Promise((done) => (resolve = done)), resolve }
}

test('a callback makes the gateway ask the rail, and is not itself believed', async () => {
  const { id } = await sandbox.submit(await sandbox.fundedAccount(), { name: 'Test Pending' })
  await sandbox.advance(0)
  const status = vi.spyOn(sandbox.simulator.rails.mpesa, 'status')
  await sandbox.as('no key').post('/rails/mpesa/callback', { key: `${id}:payout`, status: 'paid' })
  await sandbox.advance(0)
  expect(status).toHaveBeenCalledWith(`${id}:payout`, expect.anything())
  expect((await read(id)).status).toBe('processing')
  await sandbox.advance(3_600)
})

describe('a payout that comes back', () => {
  test('credits the sender in full, books the partner’s debt, and reverses nothing', async () => {
    const account = await sandbox.fundedAccount('100.00')
    const before = await sandbox.books()
    const { id, status, settlement } = await sandbox.send(account, { rail: 'faster_payments', name: 'Test Returned' })
    expect(status).toBe('completed')
    await sandbox.advance(day)
    await sandbox.advance(day)

    expect(await read(id)).toMatchObject({ status: 'returned', failure: { step: 'payout', code: 'account_closed' } })
    expect((await sandbox.journals(id)).map(({ kind }) => kind)).toEqual([
      'reserve',
      'swap',
      'settle',
      'network_fee',
      'payout',
      'return',
    ])
    const changed = Object.entries(await sandbox.books()).filter(
      ([line, balance]) => minor(balance) !== minor(before[line]),
    )
    expect(changed.map(([line]) => line)).toEqual([
      'assets:gas ETH',
      'assets:receivable:uk USDC',
      'assets:vault USDC',
      'expenses:network-fee ETH',
    ])
    expect(changed[1][1]).toBe(settlement.amount.amount)
    await sandbox.expectBooksTrue()
  })

  test('before we heard that it was paid is booked as both', async () => {
    const account = await sandbox.fundedAccount('100.00')
    vi.spyOn(sandbox.simulator.rails.mpesa, 'status').mockResolvedValue({ kind: 'unknown' })
    const { submit } = sandbox.simulator.rails.mpesa
    vi.spyOn(sandbox.simulator.rails.mpesa, 'submit').mockImplementation((...call) =>
      submit(...call).then(() => ({ kind: 'unknown' })),
    )
    const { id } = await sandbox.submit(account, { name: 'Test Returned' })
    await sandbox.advance(day)
    expect((await sandbox.journals(id)).map(({ kind }) => kind).slice(-2)).toEqual(['payout', 'return'])
    expect((await read(id)).status).toBe('returned')
    expect((await sandbox.balance(account)).available).toEqual(eur('100.00'))
    expect(await sandbox.openCases(`transfer_id=${id}&kind=payout_stuck`)).toEqual([])
  })

  test('to a frozen sender waits in suspense until an operator releases it', async () => {
    const account = await sandbox.fundedAccount('100.00')
    const { id } = await sandbox.send(account, { name: 'Test Returned' })
    await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'Under investigation.' })
    await sandbox.advance(day)
    expect(await sandbox.books()).toMatchObject({ 'liabilities:suspense EUR': '-100.00' })

    await sandbox.post(`/v1/accounts/${account}/unfreeze`, { reason: 'Closed.' })
    await resolve((await sandbox.openCases(`kind=return_in_suspense&transfer_id=${id}`))[0], 'retry')
    expect(await sandbox.books()).toMatchObject({ 'liabilities:suspense EUR': '0.00' })
    expect((await sandbox.balance(account)).available).toEqual(eur('100.00'))
  })
})

describe('a payout that stays unknown', () => {
  async function stuck({ reachesRail }) {
    const rail = sandbox.simulator.rails.sepa_instant
    const { submit } = rail
    const silent = (method, act?) =>
      vi.spyOn(rail, method).mockImplementation(async (...call) => (await act?.(...call)) && undefined)
    const spies = {
      submit: silent('submit', reachesRail ? submit : undefined),
      status: silent('status'),
      recall: silent('recall'),
      statement: silent('statement'),
    }
    const account = await sandbox.fundedAccount('100.00')
    const { id } = await sandbox.submit(account, { rail: 'sepa_instant' })
    await sandbox.advance(600)
    expect(await sandbox.openCases(`transfer_id=${id}`)).toEqual([])
    await sandbox.advance(100 * day)
    expect(await read(id)).toMatchObject({ status: 'processing', step: 'payout' })
    const [item] = await sandbox.openCases(`transfer_id=${id}&kind=payout_stuck`)
    return { id, account, item, spies }
  }

  test('is never refunded by itself, and its case lifts when the rail answers', async () => {
    const { id, spies } = await stuck({ reachesRail: true })
    spies.status.mockRestore()
    await sandbox.advance(60)
    expect((await read(id)).status).toBe('completed')
    expect(await sandbox.openCases(`transfer_id=${id}`)).toEqual([])
  })

  test('is completed when the rail’s statement lists it', async () => {
    const { id, spies } = await stuck({ reachesRail: true })
    spies.statement.mockRestore()
    await sandbox.advance(60)
    expect((await read(id)).status).toBe('completed')
  })

  test('is refunded on the provider’s word, once submissions have stopped', async () => {
    const { id, account, item, spies } = await stuck({ reachesRail: false })
    await resolve(item, 'refund')
    expect((await read(id)).status).toBe('processing')
    spies.submit.mockClear()
    await sandbox.advance(10)
    expect(await read(id)).toMatchObject({ status: 'compensated', failure: { code: 'payout_failed' } })
    expect(spies.submit).not.toHaveBeenCalled()
    expect((await sandbox.balance(account)).available).toEqual(eur('100.00'))
  })

  test('is not refunded, whatever the operator was told, if the rail then says that it paid', async () => {
    const { id, item, spies } = await stuck({ reachesRail: true })
    await resolve(item, 'refund')
    spies.recall.mockRestore()
    await sandbox.advance(10)
    expect((await read(id)).status).toBe('completed')
    await railHas(id, 'paid')
  })

  test('is completed on the provider’s word, with its receipt', async () => {
    const { id, item } = await stuck({ reachesRail: true })
    await resolve(item, 'paid', { receipt: 'BANK-4711' })
    expect(await sandbox.ended(id)).toMatchObject({ status: 'completed', payout: { receipt: 'BANK-4711' } })
  })
})
