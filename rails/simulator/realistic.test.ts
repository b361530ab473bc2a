import { getGlobalDispatcher } from 'undici'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { money } from '../../ledger/money.ts'
import { openDatabase } from '../../test/support/database.ts'
import { openInbox } from '../conformance/inbox.ts'
import { freshPayout } from '../conformance/payouts.ts'
import { checkRail, createRegistry, createSimulator, memoryStore, migrateSimulator } from '../index.ts'
import { railRules } from '../rules/all.ts'
import { habitsOf, msWithin } from './habits.ts'

const noFaults = { failure: 0, callbackEarly: 0, callbackTwice: 0, callbackLost: 0 }
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const kinds = (answers) => answers.map(({ kind }) => kind)
const payout = (rail, changes = {}) => ({ ...freshPayout(railRules[rail]), ...changes })

let connection
let providers = 0
beforeAll(async () => {
  connection = await openDatabase()
  await migrateSimulator(connection.db)
})
afterAll(() => connection.close())

/** A realistic provider of its own, whose calls take no time and whose clock stands still. */
function provider({ habits = {}, faults = {} } = {}) {
  const clock = { ms: Date.parse('2027-02-01T09:00:00Z') }
  const options = {
    ...{
      db: connection.db,
      rails: createRegistry(),
      now: () => new Date(clock.ms),
      profile: 'realistic',
      suffix: `p${providers++}`,
    },
    habits: { callSeconds: [0, 0], ...habits },
    faults: { ...noFaults, ...faults },
  }
  return { ...createSimulator(options), clock, anotherProcess: () => createSimulator(options) }
}

/** Takes a rail's callbacks as the gateway does, and keeps what the adapter makes of them. */
async function listenTo(rail, name) {
  const news = []
  const store = memoryStore()
  const { callbackUrl, close } = await openInbox(name, {}, async (request) => {
    news.push(await rail.callback(request, { store }))
  })
  onTestFinished(close)
  return {
    news,
    options: { store, callbackUrl },
    until: (count) => vi.waitFor(() => expect(news).toHaveLength(count), 10_000),
  }
}

test('calls take from 0.2 to 8 seconds', () => {
  const { callSeconds } = habitsOf(railRules.nip, 'realistic')
  expect([0, 0.5, 1].map((draw) => msWithin(callSeconds, draw))).toEqual([200, 1_267, 8_000])
})

test('a call that its caller gives up on is still acted on', async () => {
  const { rails, payouts } = provider({ habits: { callSeconds: [600, 600] } })
  await expect(rails.nip.submit(payout('nip'), { signal: AbortSignal.timeout(5) })).rejects.toThrow('timeout')
  expect((await payouts({ limit: 9 })).records).toMatchObject([{ status: 'pending' }])
})

test('results come seconds to minutes later, unannounced, and a failure uses up its key', async () => {
  const { rails, clock, payouts } = provider({ habits: { requestsPerSecondMax: null }, faults: { failure: 0.3 } })
  const cohort = many(100, (index) => payout('mtn_momo', { key: `key ${index}` }))
  const submit = () => Promise.all(cohort.map((each) => rails.mtn_momo.submit(each)))
  expect(await submit()).toEqual(many(100, () => ({ kind: 'pending' })))
  clock.ms += 60_000
  expect(new Set(kinds(await submit()))).toEqual(new Set(['pending', 'paid', 'failed']))
  clock.ms += 120_000
  const ended = kinds(await submit())
  expect(new Set(ended)).toEqual(new Set(['paid', 'failed']))
  expect((await payouts({ limit: 200 })).records.map(({ status }) => status)).toEqual(ended)
  expect((await rails.mtn_momo.statement(null)).lines).toHaveLength(ended.filter((kind) => kind === 'paid').length)
})

test('the calls past twenty in any second are refused, for all processes together, and are on record', async () => {
  const { rails, clock, anotherProcess, traffic, payouts } = provider()
  const burst = (rail, count) => Promise.all(many(count, () => rail.submit(payout('mtn_momo'))))
  await burst(rails.mtn_momo, 5)
  clock.ms += 999
  const answers = (await Promise.all([burst(rails.mtn_momo, 9), burst(anotherProcess().rails.mtn_momo, 9)])).flat()
  expect(answers.filter(({ kind }) => kind !== 'pending')).toEqual(
    many(3, () => ({ kind: 'try_later', code: 'rate_limited', nativeCode: '429', retryAfterMs: 1_000 })),
  )
  await expect(rails.mtn_momo.statement(null)).rejects.toThrow('past its limit')
  expect((await payouts({ limit: 99 })).records).toHaveLength(20)
  expect(await traffic('mtn_momo')).toEqual({ calls: 24, refused: 4, peakPerSecond: 24 })
  clock.ms += 1
  expect(kinds(await burst(rails.mtn_momo, 6))).toEqual([...many(5, () => 'pending'), 'try_later'])
})

test('a float runs out, fails what it cannot cover, and is filled again', async () => {
  const { rails, clock } = provider({ habits: { floatEur: 100, resultSeconds: [0, 0] } })
  const rail = rails.sepa_instant
  const [first, tooMuch, small, huge] = [70n, 40n, 30n, 500n].map((euros) =>
    payout('sepa_instant', { amount: money(euros * 100n, 'EUR') }),
  )
  await rail.submit(first)
  expect(await rail.balance()).toEqual(money(30_00n, 'EUR'))
  expect(await Promise.all([tooMuch, small].map((each) => rail.submit(each)))).toMatchObject([
    { kind: 'failed', code: 'float_low', nativeCode: 'AM04', retryAfterMs: 300_000 },
    { kind: 'paid' },
  ])
  clock.ms += 300_000
  expect(kinds([await rail.submit(tooMuch), await rail.submit(huge)])).toEqual(['failed', 'paid'])
})

test.each([
  ['once', {}, 1],
  ['twice', { callbackTwice: 1 }, 2],
])('a result is called back %s, when it exists', async (_, faults, count) => {
  const { rails, clock } = provider({ faults })
  const { news, options, until } = await listenTo(rails.nip, 'nip')
  const sent = payout('nip')
  await rails.nip.submit(sent, options)
  await rails.nip.poll(options)
  clock.ms += 180_000
  await rails.nip.poll(options)
  await until(count)
  expect(news).toEqual(many(count, () => ({ keys: [sent.key] })))
})

test('an early callback tells of a payment whose submit is answered with pending', async () => {
  const { rails } = provider({ faults: { callbackEarly: 1 } })
  const { options, until } = await listenTo(rails.nip, 'nip')
  const sent = payout('nip')
  expect(await rails.nip.submit(sent, options)).toEqual({ kind: 'pending' })
  await until(1)
  expect((await rails.nip.status(sent.key, options)).kind).toBe('paid')
})

test('a callback may never be sent', async () => {
  const { rails, clock } = provider({ faults: { callbackLost: 1 } })
  const post = vi.spyOn(getGlobalDispatcher(), 'dispatch')
  onTestFinished(() => post.mockRestore())
  const { options } = await listenTo(rails.nip, 'nip')
  await rails.nip.submit(payout('nip'), options)
  clock.ms += 180_000
  await rails.nip.poll(options)
  expect(post).not.toHaveBeenCalled()
})

test('M-Pesa answers even a status query only by callback', async () => {
  const { rails, clock } = provider()
  const { news, options, until } = await listenTo(rails.mpesa, 'mpesa')
  const sent = payout('mpesa')
  await rails.mpesa.submit(sent, options)
  clock.ms += 180_000
  expect(await rails.mpesa.status(sent.key, options)).toEqual({ kind: 'pending' })
  await until(1)
  const answer = await rails.mpesa.status(sent.key, options)
  expect([answer.kind, news]).toEqual(['paid', [{ results: [{ key: sent.key, answer }] }]])
})

test.for(['mpesa', 'nip', 'sepa_credit'])('a realistic %s passes the conformance suite', async (name) => {
  const habits = { callSeconds: [0, 0], resultSeconds: [0.001, 0.002], requestsPerSecondMax: null }
  const options = {
    db: connection.db,
    rails: createRegistry(),
    now: () => new Date(),
    profile: 'realistic',
    habits,
    faults: noFaults,
  }
  const [rail, twin] = many(2, () => createSimulator(options).rails[name])
  const callbacks = railRules[name].instant ? {} : undefined
  const { checks } = await checkRail({ rail, twin, rules: railRules[name], callbacks })
  expect(checks.filter(({ status }) => status === 'failed')).toEqual([])
})
