import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { rateTasks, updateRates } from '../gateway/operations/rates.ts'
import { vetRates } from '../gateway/pricing/rates.ts'
import { order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const good = { EUR: 0.86, GBP: 0.75, KES: 130, ETH: 3.125e-4, XAU_OZ: 0 }
let sandbox
let reply = { status: 200, rates: good }
const seconds = () => Math.floor((sandbox?.clock.now() ?? Date.now()) / 1000)
const feed = createServer((_request, response) =>
  response
    .writeHead(reply.status)
    .end(JSON.stringify({ base: 'USD', timestamp: seconds() + (reply.aheadSeconds ?? 0), rates: reply.rates })),
)

beforeAll(async () => {
  await once(feed.listen(0, '127.0.0.1'), 'listening')
  sandbox = await startTestSandbox({
    policy: { ratesUrl: `http://127.0.0.1:${feed.address().port}/latest.json?app_id=SECRET` },
  })
})
afterAll(async () => {
  await sandbox.stop()
  feed.close()
})

const kes = async () => (await sandbox.get('/v1/rates')).rates.KES
const push = (rates, more?) =>
  sandbox.request('PUT', '/v1/rates', { base: 'USD', timestamp: seconds(), rates, ...more })
const quote = (rail = 'mpesa') => sandbox.request('POST', '/v1/quotes', order({ rail, currency: 'USD' }).quote)
const rateCases = () => sandbox.openCases('kind=rates_rejected')
const resolve = (item, decision) =>
  sandbox.request('POST', `/v1/cases/${item.id}/resolve`, { decision, reason: 'Checked.' })

test('rates come from the feed, and its errors open a case that lifts when it recovers', async () => {
  await expect.poll(kes).toBe(130)
  for (const [broken, cause] of [
    [{ status: 429 }, 'status 429'],
    [{ status: 200 }, 'not a table of rates'],
    [{ status: 200, rates: { ...good, KES: 0 } }, 'rates.KES'],
    [{ status: 200, rates: 'a'.repeat(2 ** 20) }, 'over 1 MiB'],
  ]) {
    reply = broken
    sandbox.services.jobs.runNow('rates')
    await expect.poll(rateCases).toMatchObject([{ summary: expect.stringContaining(cause) }])
    expect(JSON.stringify([await rateCases(), sandbox.logs])).not.toContain('SECRET')
    expect(await kes()).toBe(130)

    reply = { status: 200, rates: good }
    sandbox.services.jobs.runNow('rates')
    await expect.poll(rateCases).toEqual([])
  }
})

test('pushed rates price the next quote, whatever their base', async () => {
  expect((await push({ USD: 1.15, KES: 151.8 }, { base: 'EUR' })).body.rates).toMatchObject({
    EUR: expect.closeTo(1 / 1.15, 9),
    KES: 132,
    GBP: 0.75,
  })
  expect((await quote()).body.mid_rate).toBe('132')
})

test.each([
  ['a zero', { KES: 0 }, {}],
  ['a negative rate', { KES: -132 }, {}],
  ['text', { KES: '1.3.2' }, {}],
  ['an old table', { KES: 131 }, { timestamp: 1_413_990_000 }],
  ['a time in milliseconds', { KES: 131 }, { timestamp: Date.now() }],
  ['an error reply', undefined, { base: undefined, error: true, status: 429 }],
])('%s does not replace good rates, and opens a case', async (_name, rates, more) => {
  expect(await push(rates, more)).toMatchObject({ status: 422, body: { code: 'rates_rejected' } })
  expect(await kes()).toBe(132)
  const [item] = await rateCases()
  expect((await resolve(item, 'accept')).status).toBe(409)
  expect((await resolve(item, 'acknowledge')).status).toBe(200)
})

test('a wild jump waits for an operator to accept it', async () => {
  expect((await push({ KES: 200 })).body.errors).toMatchObject([{ field: 'rates.KES' }])
  expect(await kes()).toBe(132)
  await resolve((await rateCases())[0], 'accept')
  expect(await kes()).toBe(200)
})

const fromEuros = () => sandbox.request('POST', '/v1/quotes', order().quote)

test('a major currency has a tighter bound, is not quoted while in dispute, and is once it is corrected', async () => {
  expect((await push({ EUR: 0.78 })).status).toBe(422)
  expect(await fromEuros()).toMatchObject({ status: 503, body: { detail: expect.stringMatching(/EUR.*dispute/) } })
  expect([(await quote()).status, (await sandbox.get('/v1/rates')).disputed]).toEqual([201, ['EUR']])

  expect((await push({ EUR: 0.86 })).body.disputed).toEqual([])
  expect([(await fromEuros()).status, await rateCases()]).toEqual([201, []])
})

test('small steps do not add up to a jump, and acknowledging the case quotes the old rate again', async () => {
  const statuses = []
  for (const step of [1, 2, 3]) statuses.push((await push({ KES: 200 * 0.905 ** step })).status)
  expect(statuses).toEqual([200, 422, 422])
  await resolve((await rateCases())[0], 'acknowledge')
  expect((await quote()).body.mid_rate).toBe('181')
  expect((await push({ KES: 200 })).status).toBe(200)
})

test('jumps that are pushed at once are each refused, and leave one case', async () => {
  const answers = await Promise.all([2, 3, 4, 5, 6, 7, 8, 9].map((times) => push({ KES: 200 * times })))
  expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(422))
  expect(await rateCases()).toHaveLength(1)
  await push({ KES: 200 })
})

test('a decision applies to the table that its case shows, and an outdated case takes none', async () => {
  await push({ KES: 2_000, GBP: 0.6 })
  const [typo] = await rateCases()
  await push({ KES: 240 })
  await push({ KES: 240 })
  const open = await rateCases()
  expect(open.map(({ evidence }) => evidence.offered.per_usd)).toEqual([{ KES: '240' }, { GBP: '0.6' }])
  expect((await resolve(typo, 'accept')).body.code).toBe('case_closed')

  await resolve(open[0], 'accept')
  expect((await quote()).body.mid_rate).toBe('240')
  expect(await sandbox.get('/v1/rates')).toMatchObject({ rates: { GBP: 0.75 }, disputed: ['GBP'] })
  await resolve(open[1], 'acknowledge')
})

test('a recent table can be pushed back over an accepted mistake, which then vouches for nothing', async () => {
  const earlier = { timestamp: seconds() - 60 }
  const fromFeed = await updateRates(sandbox.services, { base: 'USD', timestamp: seconds(), rates: { KES: 200 } })
  expect(fromFeed).toMatchObject([{ field: 'rates.KES' }])
  expect((await push({ KES: 200 }, earlier)).body.rates.KES).toBe(200)
  expect((await push({ KES: 240 })).status).toBe(422)
  await push({ KES: 200 })
})

test('a feed that keeps giving about the same jump keeps one case', async () => {
  const services = sandbox.services
  const pull = (KES) => updateRates(services, { base: 'USD', timestamp: seconds(), rates: { KES } })
  await pull(300)
  const first = await rateCases()
  await pull(301)
  expect([first.length, await rateCases()]).toEqual([1, first])
  await pull(200)
})

test('codes are read in either case, and a table that cannot be read says why', async () => {
  expect((await push({ ' kes': 199 }, { base: 'usd' })).body.rates.KES).toBe(199)
  expect((await push({ kes: 200, KES: 202 })).body.detail).toMatch(/KES.*twice/)
  expect((await push({ KES: 230 }, { base: 'EUR' })).body.detail).toMatch(/base is not USD/)
})

test('a rate is judged against the last day only', () => {
  let table = {}
  const kinds = [0, 20, 26, 50].map((hour, step) => {
    const now = new Date(hour * 3_600_000)
    const vetting = vetRates(
      { base: 'USD', timestamp: now / 1000, rates: { KES: [100, 108, 116, 116][step] } },
      table,
      { currencies: ['KES'], now, ageMaxMs: 1 },
    )
    if (vetting.kind === 'good') table = vetting.table
    return vetting.kind
  })
  expect(kinds).toEqual(['good', 'good', 'jump', 'good'])
})

test('quotes stop on stale rates, only where they are needed, and a replay still answers', async () => {
  const body = { account_id: await sandbox.fundedAccount(), ...order() }
  const send = (idempotencyKey) => sandbox.request('POST', '/v1/transfers', body, { idempotencyKey })
  await send('before')
  await sandbox.advance(2 * 3_600 + 5)
  expect(await quote()).toMatchObject({ status: 503, body: { code: 'rates_stale' } })
  expect([(await send('after')).body.code, (await send('before')).status]).toEqual(['rates_stale', 202])

  await push({ EUR: 0.86, ETH: 0.0003, KES: 199 })
  expect([(await quote()).status, (await quote('faster_payments')).status]).toEqual([201, 503])
})

test('USDC is settled at its own rate, is a dollar once that is stale, and stops quotes while it is off its peg', async () => {
  const account = await sandbox.fundedAccount()
  const usdcPerShilling = async () => {
    const { settlement, receive } = await sandbox.send(account)
    return Number(settlement.amount.amount) / Number(receive.amount)
  }
  const others = { EUR: 0.86, ETH: 0.0003, KES: 199 }
  await push({ ...others, USDC: 1.01 })
  expect((await usdcPerShilling()) * 199).toBeCloseTo(1.01, 6)
  await sandbox.advance(2 * 3_600 + 5)
  await push(others)
  expect((await usdcPerShilling()) * 199).toBeCloseTo(1, 6)

  const offPeg = { status: 503, body: { code: 'rates_stale', detail: expect.stringContaining('USDC is at 0.9709') } }
  await push({ USDC: 1.03 })
  expect(await quote()).toMatchObject(offPeg)
  await sandbox.advance(2 * 3_600 + 5)
  await push(others)
  expect(await quote()).toMatchObject(offPeg)
  await expect.poll(async () => (await sandbox.request('GET', '/ready')).body.failed).toContain('rates')
  await push({ USDC: 1.5 })
  expect((await quote()).body.detail).toContain('USDC rate is in dispute')
  await push({ USDC: 1 })
  expect((await quote()).status).toBe(201)
})

test('any number of processes ask the feed every 50 minutes between them, and sooner after a failure', async () => {
  let minute = 0
  const startMs = sandbox.clock.now().getTime() + 3_600_000
  const [task] = rateTasks({ ...sandbox.services, now: () => new Date(startMs + minute * 60_000) })
  async function pullsUntil(end) {
    const minutes = []
    for (; minute < end; minute++) {
      for (const isTurn of await Promise.all([task.hasWork(), task.hasWork()])) {
        if (isTurn) await task.run().then(() => minutes.push(minute))
      }
    }
    return minutes
  }
  reply = { status: 200, rates: { KES: 199 }, aheadSeconds: 3_600 }
  expect(await pullsUntil(60)).toEqual([0, 50])
  reply = { status: 500 }
  expect(await pullsUntil(220)).toEqual([100, 101, 103, 107, 115, 131, 163, 213])

  // The clock jumps a year forward, while rates are pushed, and is set back.
  minute += 525_600
  const now = () => new Date(startMs + minute * 60_000)
  await updateRates(
    { ...sandbox.services, now },
    { base: 'USD', timestamp: +now() / 1000, rates: { KES: 198 } },
    { keyId: null, name: 'test' },
  )
  expect(await pullsUntil(minute + 1)).toHaveLength(1)
  expect((await quote()).body.detail).toMatch(/KES/)
  minute = 0
  reply = { status: 200, rates: { KES: 197 }, aheadSeconds: 3_600 }
  expect([await pullsUntil(1), await kes()]).toEqual([[0], 197])
})

test.skipIf(!process.env.REFERENCE_DATA)('real replies of Open Exchange Rates are read (needs REFERENCE_DATA)', () => {
  const read = (name) => JSON.parse(readFileSync(join(process.env.REFERENCE_DATA, 'fx', name), 'utf8'))
  const real = read('oxr-2014-10-22.json')
  const currencies = ['EUR', 'GBP', 'KES', 'UGX', 'NGN', 'ZAR', 'GHS', 'XOF']
  const vet = (table) => vetRates(table, {}, { currencies, now: new Date(real.timestamp * 1000), ageMaxMs: 1_000 })
  const rates = Object.entries(vet(real).table).map(([currency, { perUsd }]) => [currency, perUsd.toNumber()])
  expect(rates).toEqual(currencies.map((currency) => [currency, real.rates[currency]]))
  expect(vet(read('oxr-error-access-restricted.json')).kind).toBe('bad')
})
