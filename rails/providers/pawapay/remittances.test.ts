import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { catchCallbacks, expectConformant, payoutTo, startHost } from '../../../test/support/providers.ts'
import { documentTypes, memoryStore, purposes, sourcesOfFunds } from '../../index.ts'
import { railRules } from '../../rules/all.ts'
import { startPawapayStandIn } from '../../stand-ins/pawapay.ts'
import { pawapay } from './pawapay.ts'
import { payoutIdOf } from './payouts.ts'

let standIn
let rail
let options
const adapter = (api, more = {}) => pawapay({ token: standIn.token, baseUrl: standIn.url, api, ...more })
const to = (more = {}, phone = '+254703456789') => payoutTo('mpesa', { phone }, more)
const from = (details, more = {}) => to({ sender: { ...to().sender, ...details }, ...more })
const bare = () => to({ sender: { name: 'Lena Vogt', type: null, country: 'DE' }, purpose: undefined })
const restored = () => ({
  store: memoryStore(),
  lastRestore: async () => ({ noticedAt: new Date(), intactUntil: null }),
})
const timesAccepted = () => standIn.payouts.size + standIn.remittances.size
const paid = { kind: 'paid', receipt: expect.any(String) }

async function outcomeOf(payout, through = rail) {
  await through.submit(payout, options)
  await expect.poll(() => through.status(payout.key, options), { interval: 5 }).not.toEqual({ kind: 'pending' })
  return through.status(payout.key, options)
}

/** What pawaPay holds of each. */
async function received(...payouts) {
  expect(await rail.submitMany(payouts, options)).toEqual(payouts.map(() => ({ kind: 'pending' })))
  return payouts.map(({ key }) => standIn.remittances.get(payoutIdOf(key)))
}

/** A pawaPay that refuses even to be asked about one API. */
const shutOutOf = (api) =>
  startHost(async (request) => {
    const { pathname } = new URL(request.url)
    if (pathname.startsWith(`/v2/${api}`))
      return Response.json({ failureReason: { failureCode: `${api.toUpperCase()}_NOT_ALLOWED` } }, { status: 403 })
    const headers = { authorization: `Bearer ${standIn.token}` }
    const body = (await request.text()) || undefined
    return Response.json(await (await fetch(standIn.url + pathname, { method: request.method, headers, body })).json())
  })

beforeEach(async () => {
  standIn = await startPawapayStandIn({ settleMs: 0 })
  rail = adapter('remittances')
  options = { store: memoryStore() }
})
afterEach(() => standIn.stop())

test('remittances pass the conformance suite', async () => {
  const endings = { paid: '789', rejected: '089', failed: '119', pending: '139' }
  const skipped = await expectConformant({
    rail,
    rules: railRules.mpesa,
    twin: adapter('remittances'),
    unauthorized: adapter('remittances', { token: 'wrong' }),
    callbacks: { onListening: (url) => Object.assign(standIn, { callbackUrl: url }) },
    recipients: Object.fromEntries(Object.entries(endings).map(([kind, end]) => [kind, { phone: `+254703456${end}` }])),
  })
  expect(skipped.join()).not.toMatch(/callback|recalled|failed|credentials|process|many/)
  expect(standIn.payouts.size).toBe(0)
})

test('a remittance says who pays whom, why, and at what price', async () => {
  const price = { send: { amount: 10_50n, currency: 'EUR' }, fees: { amount: 0n, currency: 'EUR' }, rate: '140.25' }
  const payout = to({ price })
  const [{ sender, recipient }] = await received(payout)
  expect(recipient.recipientDetails).toEqual({ firstName: 'Amina', lastName: 'Otieno' })
  expect(sender).toEqual({
    transactionDetails: {
      transactionReference: payout.transferId,
      originalAmount: '10.5',
      originalCurrency: 'EUR',
      buyFxRate: '140.25',
      senderFees: '0',
      purposeOfFunds: 'FAMILY_SUPPORT',
      sourceOfFunds: 'SALARY',
    },
    senderDetails: {
      firstName: 'Lena',
      lastName: 'Vogt',
      nationality: 'DEU',
      phoneNumber: '4915112345678',
      address: { addressLine: 'Lindenweg 12', postalCode: '04109', city: 'Leipzig', country: 'DEU' },
      identification: { type: 'PASSPORT', number: 'C01X00T47' },
      dateOfBirth: '1988-04-12',
      placeOfBirth: 'Erfurt, DE',
    },
  })
})

test('every purpose, source and document is taken, and a purpose that pawaPay lacks goes as OTHER', async () => {
  const all = await received(...purposes.map((purpose) => to({ purpose })))
  const asOther = purposes.filter((_, index) => all[index].sender.transactionDetails.purposeOfFunds === 'OTHER')
  expect(asOther).toEqual(['goods', 'services', 'other'])
  await received(
    ...sourcesOfFunds.map((sourceOfFunds) => to({ sourceOfFunds })),
    ...documentTypes.map((type) => from({ document: { type, number: '1' }, nationality: 'XK' })),
  )
})

test.each([
  ['Sukarno', 'Sukarno', 'Sukarno'],
  ['Anna Maria Roth', 'Anna Maria', 'Roth'],
  [`${'a'.repeat(60)} Maria Roth`, 'a'.repeat(60), 'Maria Roth'],
  ['a'.repeat(140), 'a'.repeat(64), 'a'.repeat(64)],
  [`a${'𠮷'.repeat(33)}`, `a${'𠮷'.repeat(31)}`, '𠮷𠮷'],
])('a name of any length goes in two parts (%#)', async (name, firstName, lastName) => {
  const address = { line: name, postalCode: name, city: name, country: 'ID' }
  const recipient = { ...to().recipient, name }
  const [held] = await received(from({ name, address, birthPlace: name }, { recipient }))
  expect(held.sender.senderDetails).toMatchObject({ firstName, lastName })
  expect(held.recipient.recipientDetails).toEqual({ firstName, lastName })
})

test('a company goes with its country and its registration number, unless it has a nationality and a document', async () => {
  const company = { name: 'Acme Trading Ltd', type: 'organization', country: 'GB' }
  const all = await received(from({ ...company, nationality: undefined, document: undefined }), from(company))
  expect(all.map(({ sender }) => sender.senderDetails)).toMatchObject([
    { lastName: 'Ltd', nationality: 'GBR', identification: { type: 'NATIONAL_ID', number: 'HRB 12345' } },
    { firstName: 'Acme Trading', nationality: 'DEU', identification: { type: 'PASSPORT' } },
  ])
})

test.each(['person', 'organization'])('a %s needs what the adapter requires, and no more', async (type) => {
  const required = rail.requires.flatMap((each) =>
    each.details ? (each.senderType === type ? each.details : []) : each,
  )
  const { name, country, ...details } = to().sender
  const kept = Object.entries(details).filter(([field]) => required.includes(`sender.${field}`))
  const least = {
    name,
    country,
    ...Object.fromEntries(kept),
    type,
    address: { city: 'Ulm', postalCode: '89073', country },
  }
  expect(await outcomeOf(to({ sender: least }))).toEqual(paid)
  for (const path of required) {
    const payout = structuredClone(to({ sender: least }))
    const steps = path.split('.')
    delete steps.slice(0, -1).reduce((holder, step) => holder[step], payout)[steps.at(-1)]
    expect(await rail.submit(payout, options), path).toMatchObject({ kind: 'rejected', nativeCode: 'DETAILS_MISSING' })
  }
  expect(adapter('payouts').requires).toBeUndefined()
})

test('what pawaPay repeats of the sender is in no answer, notification, error or stored value', async () => {
  const caught = catchCallbacks(standIn)
  const payout = to()
  const answer = await outcomeOf(payout)
  const [callback] = caught
  expect(callback.body.toString()).toContain('C01X00T47')
  expect(await rail.callback(callback, options)).toEqual({ results: [{ key: payout.key, answer }] })
  const error = await rail.callback({ ...callback, body: callback.body.subarray(1) }, options).catch((thrown) => thrown)
  const kept = JSON.stringify([answer, error.stack, await options.store.list('')])
  expect(kept).not.toMatch(/Lena|Vogt|Lindenweg|Leipzig|Erfurt|1988-04|C01X00T47|4915112345678/)
})

test('where remittances are not enabled, payouts wait, new ones are refused, and the check says why', async () => {
  await expect(rail.verify(options)).resolves.toBeUndefined()
  await expect(adapter('remittances', { token: 'wrong' }).verify(options)).rejects.toThrow(/refuses the credentials/)
  standIn.apisNotEnabled.add('REMITTANCE')
  expect(await rail.submit(to(), options)).toMatchObject({ kind: 'try_later', nativeCode: 'REMITTANCES_NOT_ALLOWED' })
  const refusalAt = async (api) => (await adapter(api).coverage({ rail: 'mpesa' })).refusalOf(to().recipient.account)
  expect([await refusalAt('remittances'), await refusalAt('payouts')]).toEqual([
    expect.stringMatching(/enabled/),
    undefined,
  ])
  for (const each of [rail, adapter('remittances', { baseUrl: await shutOutOf('remittances') })])
    await expect(each.verify(options)).rejects.toThrow(/REMITTANCES_NOT_ALLOWED/)
})

describe.each([
  ['payouts', 'remittances', 'PAYOUT'],
  ['remittances', 'payouts', 'REMITTANCE'],
])('after a switch from %s to %s', (before, after, operationBefore) => {
  beforeEach(() => {
    rail = adapter(after)
  })

  test('a key that was paid is not paid again or recalled, and a new one uses the new API', async () => {
    const payout = to()
    const answer = await outcomeOf(payout, adapter(before))
    expect([await rail.submit(payout, options), await rail.recall(payout, options)]).toEqual([answer, answer])
    expect(await outcomeOf(to())).toEqual(paid)
    expect([standIn[before].size, standIn[after].size]).toEqual([1, 1])
  })

  test('a key whose request may still arrive is sent to the same API again', async () => {
    const payout = to()
    standIn.habits.outage = 1
    expect(await adapter(before).submit(payout, options)).toMatchObject({ kind: 'unknown' })
    standIn.habits.outage = 0
    await rail.submitMany([payout, to()], options)
    expect([[...standIn[before].keys()], standIn[after].size]).toEqual([[payoutIdOf(payout.key)], 1])
  })

  test('a payout in the old API’s queue can be cancelled', async () => {
    const payout = to({}, '+254703456139')
    await adapter(before).submit(payout, options)
    expect(await rail.recall(payout, options)).toEqual({ kind: 'recalled' })
  })

  test('a process with each setting, both sending one key, pay it once', async () => {
    const payout = to()
    await Promise.all([adapter(before), rail].map((each) => each.submit(payout, options)))
    expect([await outcomeOf(payout), timesAccepted()]).toEqual([paid, 1])
  })

  test('a restored database finds what it has forgotten, whatever it asks first', async () => {
    const payout = to()
    const answer = await outcomeOf(payout, adapter(before))
    expect(await rail.status(payout.key, restored())).toEqual(answer)
    expect(await rail.recall(payout, restored())).toEqual(answer)
    expect(await rail.submit(payout, restored())).toEqual(answer)
    expect(await rail.submit({ ...payout, purpose: undefined }, restored())).toEqual(answer)
    expect(timesAccepted()).toBe(1)
  })

  test('a restored database sends nothing while the other API cannot be asked', async () => {
    standIn.habits.outage = 1
    expect(await rail.submit(to(), restored())).toMatchObject({ kind: 'unknown' })
    expect(standIn.requests).toEqual([expect.stringContaining(`GET /v2/${before}/`)])
  })

  test('once the old API is disabled, its unpaid keys are rejected, and its paid ones stay paid', async () => {
    const [unpaid, done] = [to(), to()]
    const answer = await outcomeOf(done, adapter(before))
    standIn.apisNotEnabled.add(operationBefore)
    expect(await adapter(before).submit(unpaid, options)).toMatchObject({ kind: 'try_later' })
    expect(await rail.submitMany([unpaid, done], options)).toMatchObject([{ kind: 'rejected' }, answer])
    standIn.apisNotEnabled.clear()
    expect([await outcomeOf(unpaid, adapter(before)), timesAccepted()]).toMatchObject([{ kind: 'rejected' }, 1])
  })

  test('an old API that refuses every question leaves its own keys unknown, and holds up no other', async () => {
    const payout = to()
    await outcomeOf(payout, adapter(before))
    rail = adapter(after, { baseUrl: await shutOutOf(before) })
    for (const answer of [await rail.status(payout.key, options), await rail.submit(payout, options)])
      expect(answer).toMatchObject({ kind: 'unknown' })
    expect(await rail.submit(to(), restored())).toEqual({ kind: 'pending' })
  })
})

test('a key that an earlier release recorded belongs to the payouts API, and needs no details', async () => {
  const payout = bare()
  standIn.closed.add('MPESA_KEN')
  await adapter('payouts').submit(payout, options)
  standIn.closed.clear()
  await options.store.update(`payout:${payoutIdOf(payout.key)}`, ({ key, details }) => ({ key, details }))
  expect([await outcomeOf(payout), standIn.payouts.size]).toEqual([paid, 1])
})

test('an unsent payout that lacks the details is rejected for every process, and spoils no bulk', async () => {
  const payout = bare()
  const rejected = { kind: 'rejected', code: 'other', nativeCode: 'DETAILS_MISSING' }
  expect(await rail.submitMany([payout, to(), to()], options)).toEqual([
    rejected,
    { kind: 'pending' },
    { kind: 'pending' },
  ])
  expect([await outcomeOf(payout, adapter('payouts')), timesAccepted()]).toEqual([rejected, 2])
})

test('a payout that one process sends while another finds its details missing is not both paid and rejected', async () => {
  const payout = bare()
  const answers = await Promise.all([rail, adapter('payouts')].map((each) => each.submit(payout, options)))
  expect(answers.map(({ kind }) => kind)).not.toContain('rejected')
  expect([await outcomeOf(payout), timesAccepted()]).toEqual([paid, 1])
})
