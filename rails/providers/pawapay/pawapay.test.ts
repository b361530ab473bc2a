import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { formatAmount } from '../../../ledger/money.ts'
import { catchCallbacks, expectConformant, payoutTo, startHost } from '../../../test/support/providers.ts'
import { memoryStore, withinCoverage } from '../../index.ts'
import { railRules } from '../../rules/all.ts'
import { startPawapayStandIn } from '../../stand-ins/pawapay.ts'
import { pawapay } from './pawapay.ts'
import { payoutIdOf } from './payouts.ts'

let standIn
let rail
let options
const adapter = (more = {}) => pawapay({ token: standIn.token, baseUrl: standIn.url, ...more })
const to = (phone, more) => payoutTo(phone.startsWith('+254') ? 'mpesa' : 'mtn_momo', { phone }, more)

async function outcomeOf(payout) {
  await rail.submit(payout, options)
  await expect.poll(() => rail.status(payout.key, options), { interval: 5 }).not.toEqual({ kind: 'pending' })
  return rail.status(payout.key, options)
}

beforeEach(async () => {
  standIn = await startPawapayStandIn({ settleMs: 0 })
  rail = adapter()
  options = { store: memoryStore() }
})
afterEach(() => standIn.stop())

test.each([
  ['mpesa', '+254703456'],
  ['mtn_momo', '+256783456'],
])('it passes the conformance suite on %s', async (name, stem) => {
  const endings = { paid: '789', rejected: '089', failed: '119', pending: '139' }
  const skipped = await expectConformant({
    rail,
    rules: railRules[name],
    twin: adapter(),
    unauthorized: adapter({ token: 'wrong' }),
    callbacks: { onListening: (url) => Object.assign(standIn, { callbackUrl: url }) },
    recipients: Object.fromEntries(Object.entries(endings).map(([kind, end]) => [kind, { phone: stem + end }])),
  })
  expect(skipped.join()).not.toMatch(/callback|recalled|failed|credentials|process|many/)
})

test('in every market, the sandbox’s test number is paid, and the balance is that country’s own', async () => {
  for (const [index, wallet] of Object.keys(standIn.wallets).entries()) standIn.wallets[wallet] = 1_000_000 + index
  const balances = await Promise.all(rail.rails.map((name) => rail.balance({ rail: name })))
  expect(balances.map(({ currency }) => currency)).toEqual(rail.rails.map((name) => railRules[name].currency))
  expect(new Set(balances.map(formatAmount)).size).toBe(21)
  for (const name of rail.rails) {
    const { amountMin } = withinCoverage(railRules[name], await rail.coverage({ rail: name }))
    const payout = payoutTo(name, rail.testRecipients(name).paid, {
      amount: { amount: amountMin * 10n, currency: railRules[name].currency },
    })
    expect([name, await outcomeOf(payout)]).toMatchObject([name, { kind: 'paid' }])
  }
})

test('the shipped table has the operators and decimals that the stand-in has', async () => {
  for (const name of rail.rails) {
    const { operators, payableUnit = 1n } = await rail.coverage({ rail: name })
    const {
      optionalFields: [{ choices }],
      payableUnit: shipped,
    } = railRules[name]
    expect(operators.map(({ code }) => code).sort()).toEqual(choices.map(({ value }) => value).sort())
    expect([name, shipped]).toEqual([name, name === 'mpesa' ? 1_00n : payableUnit])
  }
})

test('a transfer keeps its first operator, for every process and attempt, whatever is predicted later', async () => {
  const payout = to('+256772123456')
  standIn.closed.add('MTN_MOMO_UGA')
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'try_later' })
  standIn.closed.clear()
  standIn.predictions.set('256772123456', 'AIRTEL_OAPI_UGA')
  for (const each of [payout, { ...payout, key: `${payout.key}:2`, attempt: 2 }]) await adapter().submit(each, options)
  const operators = [...standIn.payouts.values()].map(({ recipient }) => recipient.accountDetails.provider)
  expect(operators).toEqual(['MTN_MOMO_UGA', 'MTN_MOMO_UGA'])
})

test('while no operator can be predicted, nothing is sent, and the key can be recalled', async () => {
  const payout = to('+256772123456')
  standIn.habits.outage = 1
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'try_later', nativeCode: 'NO_PREDICTION' })
  standIn.habits.outage = 0
  expect(await rail.recall(payout, options)).toEqual({ kind: 'recalled' })
  expect([await rail.submit(payout, options), standIn.payouts.size]).toEqual([{ kind: 'recalled' }, 0])
})

test('a number that cannot be predicted is rejected, unless a forgotten request has paid it', async () => {
  expect(await rail.submit(to('+4915112345678'), options)).toMatchObject({ kind: 'rejected', code: 'invalid_account' })
  const payout = to('+256772123456')
  const paid = await outcomeOf(payout)
  const refusing = await startHost((request) =>
    request.url.endsWith('predict-provider')
      ? Response.json({ failureReason: { failureCode: 'INVALID_PARAMETER' } }, { status: 400 })
      : fetch(standIn.url + new URL(request.url).pathname, { headers: { authorization: `Bearer ${standIn.token}` } })
          .then((reply) => reply.json())
          .then(Response.json),
  )
  expect(await adapter({ baseUrl: refusing }).submit(payout, { store: memoryStore() })).toEqual(paid)
})

test('a key’s id never changes, since another would pay again', () => {
  expect(payoutIdOf('tr_00000000000000000000000000000000:payout')).toBe('0e7a7483-9a3e-4f5f-8d85-7bdaa1df86e7')
})

test.each([
  ['+254712345678', 'MPESA_KEN'],
  ['+256772123456', 'MTN_MOMO_UGA'],
  ['+256701123456', 'AIRTEL_OAPI_UGA'],
])('%s is paid through %s', async (phone, provider) => {
  expect(await outcomeOf(to(phone))).toMatchObject({ kind: 'paid' })
  expect([...standIn.payouts.values()]).toMatchObject([{ recipient: { accountDetails: { provider } } }])
})

test.each([
  ['Müller & Söhne: März-Gehalt 2027', 'Muller Sohne Marz Geha'],
  ['#1', undefined],
])('the reference %s goes as a message that pawaPay takes', async (reference, message) => {
  await outcomeOf(to('+254712345678', { reference }))
  expect([...standIn.payouts.values()].map(({ customerMessage }) => customerMessage)).toEqual([message])
})

test('a refusal that comes as HTTP 200 closes its key, and leaves the rest of the bulk alone', async () => {
  const tooMuch = to('+254712345678', { amount: { amount: 300_000_00n, currency: 'KES' } })
  const refusal = { kind: 'rejected', code: 'amount_out_of_range', nativeCode: 'AMOUNT_OUT_OF_BOUNDS' }
  expect(await rail.submitMany([tooMuch, to('+254712345678')], options)).toEqual([refusal, { kind: 'pending' }])
  expect(await rail.status(tooMuch.key, options)).toEqual(refusal)
  expect(await rail.submit({ ...tooMuch, amount: { amount: 10_00n, currency: 'KES' } }, options)).toEqual(refusal)
  expect(standIn.payouts.size).toBe(1)
})

test('an operator that is not enabled holds up its own payouts, and no other in the same bulk', async () => {
  standIn.notEnabled.add('AIRTEL_OAPI_UGA')
  expect(await rail.submitMany([to('+256772123456'), to('+256701123456'), to('+256772123457')], options)).toEqual([
    { kind: 'pending' },
    { kind: 'try_later', code: 'rail_unavailable', nativeCode: 'PAYOUTS_NOT_ALLOWED' },
    { kind: 'pending' },
  ])
})

test('an amount above an operator’s own limit is rejected', async () => {
  standIn.amountsMax.MPESA_KEN = 70_000
  const payout = to('+254712345678', { amount: { amount: 70_001_00n, currency: 'KES' } })
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'rejected', code: 'amount_out_of_range' })
})

test('its coverage is what pawaPay has enabled for the account, and is kept while pawaPay cannot be asked', async () => {
  standIn.amountsMax.MTN_MOMO_UGA = 1_000_000
  standIn.notEnabled.add('AIRTEL_OAPI_UGA')
  for (const outage of [0, 1]) {
    standIn.habits.outage = outage
    const { amountMin, amountMax, refusalOf } = await rail.coverage({ rail: 'mtn_momo' })
    expect([amountMin, amountMax]).toEqual([500n, 1_000_000n])
    expect(refusalOf({ phone: '+256772123456' }, 1_000_000n)).toBeUndefined()
    expect(refusalOf({ phone: '+256772123456' }, 1_000_001n)).toMatch(/at most/)
    expect(refusalOf({ phone: '+256701123456', operator: 'AIRTEL_OAPI_UGA' })).toMatch(/AIRTEL_OAPI_UGA/)
  }
})

test.each(['+254733123456', '+254100123456'])('%s is at Airtel, which it does not pay in Kenya', async (phone) => {
  standIn.habits.outage = 1
  expect((await rail.coverage({ rail: 'mpesa' })).refusalOf({ phone })).toMatch(/only M-Pesa/)
})

test('a connection that is refused has created nothing', async () => {
  await standIn.stop()
  expect(await rail.submit(to('+254712345678'), options)).toMatchObject({ kind: 'try_later', code: 'rail_unavailable' })
})

test('an empty wallet refunds nobody, and the same id pays once it is filled', async () => {
  const payout = to('+254712345678')
  standIn.wallets['KEN KES'] = 5.5
  expect(await rail.balance({ rail: 'mpesa' })).toEqual({ amount: 5_50n, currency: 'KES' })
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'try_later', code: 'float_low' })
  standIn.wallets['KEN KES'] = 10
  expect(await outcomeOf(payout)).toMatchObject({ kind: 'paid' })
})

test('a failure that nobody understands is neither a refund nor another attempt', async () => {
  expect(await outcomeOf(to('+254703456149'))).toEqual({ kind: 'unknown', nativeCode: 'UNKNOWN_ERROR' })
})

test('a key whose request may still arrive is not recalled', async () => {
  const payout = to('+254712345678')
  standIn.habits.outage = 1
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'unknown' })
  standIn.habits.outage = 0
  expect(await rail.recall(payout, options)).toEqual({ kind: 'not_found' })
})

test('nor is one that a restored store may have forgotten', async () => {
  const lastRestore = async () => ({ noticedAt: new Date(), intactUntil: null })
  expect(await rail.recall(to('+254712345678'), { ...options, lastRestore })).toEqual({ kind: 'not_found' })
})

test('a 404 that is not pawaPay’s own word is unknown', async () => {
  rail = adapter({ baseUrl: await startHost(() => new Response('<h1>Not Found</h1>', { status: 404 })) })
  expect(await rail.status(to('+254712345678').key, options)).toEqual({ kind: 'unknown', nativeCode: 'HTTP_404' })
})

test('a callback is believed only with its digest and a fresh signature, and otherwise prompts a question', async () => {
  const caught = catchCallbacks(standIn)
  const payout = to('+254712345678')
  const answer = await outcomeOf(payout)
  const [genuine] = caught
  expect(await rail.callback(genuine, options)).toEqual({ results: [{ key: payout.key, answer }] })

  const body = Buffer.from(genuine.body.toString().replace('COMPLETED', 'FAILED'))
  await expect(rail.callback({ ...genuine, body }, options)).rejects.toThrow(/digest/)
  await expect(rail.callback({ ...genuine, url: `${genuine.url}/other` }, options)).rejects.toThrow(/signature/)
  expect(await rail.callback({ ...genuine, body, headers: {} }, options)).toEqual({ keys: [payout.key] })
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 600_000)
  expect(await rail.callback(genuine, options)).toEqual({ keys: [payout.key] })
})

test.each([
  [{ token: undefined }, /token: .*environment variable/],
  [{ token: 'secret-one\nsecret-two' }, /token: .*line breaks/],
  [{ token: 'secret', baseUrl: 'http://pawapay.example' }, /baseUrl: Use https/],
  [{ token: 'secret', baseUrl: 'https://secret@pawapay.example' }, /baseUrl: Give only the host/],
])('the options %o are refused, and no secret is quoted', (given, cause) => {
  expect(() => pawapay(given)).toThrow(cause)
  expect(() => pawapay(given)).not.toThrow(/secret[-@]/)
})

test('only a sandbox has recipients to test with', () => {
  expect(pawapay({ token: 'a' }).testRecipients).toBeUndefined()
  expect(pawapay({ token: 'a', baseUrl: 'https://api.sandbox.pawapay.io/' }).testRecipients).toBeDefined()
})
