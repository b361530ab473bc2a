import { Ajv } from 'ajv'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { catchCallbacks, expectConformant, payoutTo, startHost, statementOf } from '../../../test/support/providers.ts'
import { hasReferenceData, readReference } from '../../../test/support/reference-data.ts'
import { memoryStore } from '../../index.ts'
import { railRules } from '../../rules/all.ts'
import { paystackAccounts, startPaystackStandIn } from '../../stand-ins/paystack.ts'
import { paystack } from './paystack.ts'

let standIn
let rail
let options
const adapter = (more = {}) =>
  paystack({ secretKey: standIn.secretKey, baseUrl: standIn.url, requestsPerSecondMax: 1_000, ...more })
const account = (account_number = '0000014579') => ({ bank_code: '011', account_number })
const to = (number) => payoutTo('nip', account(number), { amount: { amount: 7_000_00n, currency: 'NGN' } })
const rowOf = ({ key }) => standIn.transfers.get(key.replaceAll(':', '-'))
const kinds = async () => (await statementOf(rail, options)).map(({ kind }) => kind)

/** It stays pending until the test moves it. */
async function submitted() {
  const payout = to(paystackAccounts.pending)
  expect(await rail.submit(payout, options)).toEqual({ kind: 'pending' })
  return payout
}

beforeEach(async () => {
  standIn = await startPaystackStandIn({ settleMs: 0 })
  standIn.requestsPerMinuteMax = 60_000
  rail = adapter()
  options = { store: memoryStore() }
})
afterEach(() => {
  vi.useRealTimers()
  return standIn.stop()
})

test.each(['unknown', 'fails'])('it passes the conformance suite, rejecting an account that %s', async (rejected) => {
  const skipped = await expectConformant({
    rail,
    rules: railRules.nip,
    twin: adapter(),
    unauthorized: adapter({ secretKey: 'sk_test_wrong' }),
    callbacks: { onListening: (url) => Object.assign(standIn, { callbackUrl: url }) },
    recipients: { paid: account(), rejected: account(paystackAccounts[rejected]) },
  })
  expect(skipped.join()).not.toMatch(/callback|statement|rejected|credentials|process|name|balance/)
})

test.skipIf(!hasReferenceData)('its traffic fits Paystack’s OpenAPI file (needs REFERENCE_DATA)', async () => {
  const spec = parse(readReference('providers/paystack.openapi.yaml').toString(), (name, value) =>
    // Ajv refuses `nullable` on a value of any type.
    value?.nullable && !value.type ? {} : name === 'example' ? undefined : value,
  )
  // The file describes only the meta of numbered pages, though it offers cursors.
  delete spec.components.schemas.TransferListResponse.properties.meta
  const ajv = new Ajv({ strict: false, logger: false }).addSchema({ components: spec.components }, 'spec')
  const follow = (part) =>
    part?.$ref
      ? part.$ref
          .split('/')
          .slice(1)
          .reduce((at, name) => at[name], spec)
      : part
  const faultsIn = (part, json) => {
    const { $ref } = follow(part).content['application/json'].schema
    return ajv.validate({ $ref: `spec${$ref}` }, json) ? [] : ajv.errors
  }

  const checked = new Set()
  const faults = []
  const baseUrl = await startHost(async (request) => {
    const { pathname, search, searchParams } = new URL(request.url)
    const body = (await request.text()) || undefined
    const response = await fetch(standIn.url + pathname + search, {
      method: request.method,
      headers: request.headers,
      body,
    })
    const path = pathname.replace(/(?<=verify\/).*/, '{reference}')
    const { parameters = [], requestBody, responses } = spec.paths[path][request.method.toLowerCase()]
    const names = parameters.map((each) => follow(each).name)
    faults.push(...[...searchParams.keys()].filter((name) => !names.includes(name)))
    if (requestBody) faults.push(...faultsIn(requestBody, JSON.parse(body)))
    faults.push(...faultsIn(responses[response.status], await response.clone().json()))
    checked.add(`${request.method} ${path} ${response.status}`)
    return response
  })
  rail = adapter({ baseUrl })

  const payout = await submitted()
  standIn.move(rowOf(payout), 'success')
  await Promise.all([rail.status(payout.key, options), rail.status(to().key, options), kinds()])
  await Promise.all([rail.balance(), rail.lookUpName(account())])
  expect(faults).toEqual([])
  expect(checked.size).toBe(7)
})

test('a name is looked up with its leading zeros', async () => {
  standIn.holders.set('0000014579', 'OKAFOR CHIDI')
  expect(await rail.lookUpName(account())).toEqual({ kind: 'found', name: 'OKAFOR CHIDI' })
  expect(await rail.lookUpName(account(paystackAccounts.unknown))).toEqual({ kind: 'not_found' })
  standIn.habits.outage = 1
  expect(await rail.lookUpName(account())).toEqual({ kind: 'unknown' })
})

test('a low balance refunds nobody, and does not hide a payout that was made', async () => {
  const made = await submitted()
  standIn.balanceKobo = 0
  expect(await rail.submit(to(), options)).toMatchObject({ kind: 'try_later', code: 'float_low' })
  expect(await rail.submit(made, options)).toEqual({ kind: 'pending' })
})

test.each([
  ['an account on a watchlist', paystackAccounts.watchlisted, 7_000_00n, 'account_blocked'],
  ['less than NGN 50', undefined, 49_99n, 'amount_out_of_range'],
  ['more than NGN 10,000,000', undefined, 10_000_000_01n, 'amount_out_of_range'],
])('%s is rejected for good', async (_, number, amount, code) => {
  const payout = { ...to(number), amount: { amount, currency: 'NGN' } }
  expect(await rail.submit(payout, options)).toMatchObject({ kind: 'rejected', code })
  expect(await rail.status(payout.key, options)).toMatchObject({ kind: 'rejected', code })
})

test('a transfer that the recipient’s bank fails may be tried again', async () => {
  standIn.banksDown.add('011')
  const payout = to()
  await rail.submit(payout, options)
  await expect.poll(() => rail.status(payout.key, options)).toMatchObject({ kind: 'failed', code: 'rail_unavailable' })
})

test('a limit on calls says how long to wait, and the default rate keeps under it', async () => {
  standIn.requestsPerMinuteMax = 1
  await rail.status(to().key, options)
  const answer = await rail.status(to().key, options)
  expect(answer).toMatchObject({ kind: 'try_later', code: 'rate_limited' })
  expect(answer.retryAfterMs).toBeGreaterThan(30_000)
  const rates = ['sk_live_a', 'sk_test_a'].map((secretKey) => paystack({ secretKey }).requestsPerSecondMax * 60)
  expect(rates).toEqual([600, 100])
})

test.each([9_999_99n, 10_000_00n])('the statement has all that %s kobo took from the balance', async (amount) => {
  const before = standIn.balanceKobo
  const payout = { ...to(paystackAccounts.pending), amount: { amount, currency: 'NGN' } }
  await rail.submit(payout, options)
  standIn.move(rowOf(payout), 'success')
  const lines = await statementOf(rail, options)
  expect(lines.reduce((sum, line) => sum + line.amount.amount, 0n)).toBe(BigInt(before - standIn.balanceKobo))
})

test('an account that asks for a code is refused, not pending for ever', async () => {
  standIn.asksForOtp = true
  const payout = to()
  expect(await rail.submit(payout, options)).toEqual({ kind: 'unauthorized', nativeCode: 'otp' })
  standIn.asksForOtp = false
  expect(await rail.status(payout.key, options)).toEqual({ kind: 'unknown', nativeCode: 'otp' })
})

test('a database that has forgotten a payout finds it by its reference', async () => {
  const payout = await submitted()
  standIn.move(rowOf(payout), 'success')
  expect(await rail.submit(payout, { store: memoryStore() })).toMatchObject({ kind: 'paid' })
  expect(standIn.transfers.size).toBe(2)
})

test('a transfer reversed after success is a return, and the statement has its fee and none of others’ rows', async () => {
  const payout = await submitted()
  const { key } = payout
  const receipt = rowOf(payout).transfer_code
  standIn.move(rowOf(payout), 'success')
  expect(await kinds()).toEqual(['paid', 'fee'])
  standIn.move(rowOf(payout), 'reversed')
  expect(await statementOf(rail, options)).toMatchObject([
    { kind: 'paid', key, receipt, amount: payout.amount },
    { kind: 'fee', key, amount: { amount: 25_00n } },
    { kind: 'returned', key, amount: payout.amount },
  ])
  expect(await rail.status(key, options)).toMatchObject({ kind: 'returned', receipt })
})

test('a late webhook does not undo a reversal, and only its raw bytes verify', async () => {
  const caught = catchCallbacks(standIn)
  const payout = await submitted()
  standIn.move(rowOf(payout), 'success')
  standIn.move(rowOf(payout), 'reversed')
  const [success, reversed] = caught
  const rejected = { results: [{ key: payout.key, answer: { kind: 'rejected' } }] }
  expect(await rail.callback(reversed, options)).toMatchObject(rejected)
  expect(await rail.callback(success, options)).toMatchObject(rejected)
  expect(await kinds()).toEqual([])
  const body = Buffer.from(JSON.stringify(JSON.parse(success.body)))
  await expect(rail.callback({ ...success, body }, options)).rejects.toThrow(/signature/)
})

test('a row that changes long after it was made still reaches the statement', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  const payout = await submitted()
  for (let day = 0; day < 3; day++) {
    vi.advanceTimersByTime(86_400_000)
    expect(await kinds()).toEqual([])
  }
  standIn.move(rowOf(payout), 'success')
  expect(await kinds()).toEqual(['paid', 'fee'])
  vi.advanceTimersByTime(86_400_000)
  expect(await kinds()).toEqual(['paid', 'fee'])
  standIn.move(rowOf(payout), 'reversed')
  expect(await kinds()).toEqual(['paid', 'fee', 'returned'])
})

test('processes that scan many pages together list each payment once', async () => {
  const payouts = await Promise.all(Array.from({ length: 130 }, submitted))
  for (const payout of payouts) standIn.move(rowOf(payout), 'success')
  await Promise.all([rail, adapter(), adapter()].map((each) => statementOf(each, options)))
  const paid = (await statementOf(rail, options)).filter(({ kind }) => kind === 'paid')
  expect(paid.map(({ key }) => key).sort()).toEqual(payouts.map(({ key }) => key).sort())
})

test('what Paystack says is never passed on, since it may quote the key', async () => {
  const body = { status: false, message: `Bad ${standIn.secretKey}`, code: `Bearer ${standIn.secretKey}` }
  rail = adapter({ baseUrl: await startHost(() => Response.json(body, { status: 401 })) })
  expect(await rail.submit(to(), options)).toEqual({ kind: 'unauthorized', nativeCode: 'HTTP_401' })
  await expect(rail.balance()).rejects.toThrow(/^Paystack’s balance could not be read: the answer was HTTP 401.$/)
})

test('a live key has no recipients to test with, and a public key is refused', () => {
  expect(adapter({ secretKey: 'sk_live_a' }).testRecipients).toBeUndefined()
  expect(() => adapter({ secretKey: 'pk_test_a' })).toThrow(/public key/)
})

test.each([
  ['Jörg Müller & Söhne', 'INV-42', 'INV-42 from Jorg Muller + Sohne'],
  ['Lena Vogt', null, 'From Lena Vogt'],
  ['Lena Vogt', 'r'.repeat(90), `${'r'.repeat(90)} from Lena`],
  ['Lena Vogt', 'r'.repeat(93), 'r'.repeat(93)],
  ['🙂', 'Rent', 'Rent'],
])('the narration names %s in the room that the reference leaves (%#)', async (name, reference, reason) => {
  const payout = to()
  await rail.submit({ ...payout, sender: { ...payout.sender, name }, reference }, options)
  expect(rowOf(payout).reason).toBe(reason)
})

test('a transfer that was made with another narration is no conflict', async () => {
  const payout = await submitted()
  rowOf(payout).reason = payout.reference
  const answers = [await rail.submit(payout, options), await rail.status(payout.key, { ...options, payout })]
  expect(answers).toEqual([{ kind: 'pending' }, { kind: 'pending' }])
})
