import { afterAll, beforeAll, expect, test } from 'vitest'
import { hiddenFields, signIn } from '../console/visitor.ts'
import { eur } from '../support/api.ts'
import { bankAt } from '../support/bank.ts'
import { startTestSandbox } from '../support/sandbox.ts'

let sandbox, bank, clerk

beforeAll(async () => {
  sandbox = await startTestSandbox()
  ;[bank, clerk] = [bankAt(sandbox), await signIn(sandbox.url, sandbox.keys.operator)]
})
afterAll(() => sandbox?.stop())

let customers = 0

/** A customer who pays in an amount that is nobody else's. */
async function customer() {
  const { id, deposit_reference } = await sandbox.post('/v1/accounts', {
    name: 'Lena Vogt',
    country: 'DE',
    currency: 'EUR',
  })
  const amount = `${300 + ++customers}.00`
  return {
    id,
    amount,
    shown: async (fields) => (await bank.arrive([{ amount, text: deposit_reference, ...fields }]))[0],
    report: async (fields?) =>
      (await sandbox.request('POST', `/v1/accounts/${id}/deposits`, { ...eur(amount), ...fields })).body,
    enter: async (fields?) =>
      clerk.submit(`/accounts/${id}/fundings`, {
        ...hiddenFields(await clerk.get(`/accounts/${id}/money`)),
        kind: 'deposit',
        amount,
        ...fields,
      }),
    timesCredited: async () => Number((await sandbox.balance(id)).posted.amount) / Number(amount),
  }
}
const book = ({ id }, body?) => sandbox.post(`/v1/bank-entries/${id}/book`, body)

test('a deposit is known by its entry’s reference, and by its own however that is cased or spaced', async () => {
  const [first, second] = [await customer(), await customer()]
  await first.enter()
  await first.shown({ reference: 'BK003' })
  expect((await first.enter({ bank_reference: 'BK003' })).text).toContain('already booked under this reference')
  expect(await first.report({ bank_reference: 'bk 003' })).toMatchObject({ source: 'console', reported_by: ['api'] })

  await second.report({ bank_reference: 'REF-9' })
  expect((await second.report({ bank_reference: 'ref-9' })).code).toBe('already_booked')
  expect([await first.timesCredited(), await second.timesCredited()]).toEqual([1, 1])
})

test('an order number for money that a statement has credited is asked about, and the answer is kept', async () => {
  const payer = await customer()
  const { matched_id: id } = await book(await payer.shown({ reference: 'BK004' }))
  expect((await payer.report({ bank_reference: 'ORDER-1' })).detail).toContain(`"same_as": "${id}"`)
  expect((await payer.report({ bank_reference: 'ORDER-1', same_as: id })).id).toBe(id)
  expect((await payer.report({ bank_reference: 'ORDER-1' })).code).toBe('already_booked')
  expect((await (await customer()).report({ same_as: id })).errors).toMatchObject([{ field: 'same_as' }])
  expect(await payer.timesCredited()).toBe(1)
})

test('an entry that is booked to an account takes its waiting deposit, unless it is said to be other money', async () => {
  const payer = await customer()
  const { id } = await payer.report({ bank_reference: 'ORDER-2' })
  const [other, own] = [await payer.shown({ reference: 'BK005' }), await payer.shown({ reference: 'BK006' })]
  await book(other, { account_id: payer.id, allow_duplicate: true })
  expect((await book(own, { account_id: payer.id })).matched_id).toBe(id)
  expect(await payer.timesCredited()).toBe(2)
})

test('money that is held as unidentified is credited once, by hand or by the API', async () => {
  const [byHand, byApi] = [await customer(), await customer()]
  const held = []
  for (const payer of [byHand, byApi])
    held.push(await book(await payer.shown({ text: 'Rent' }), { as: 'unidentified' }))
  expect((await byHand.enter()).text).toMatch(/held as unidentified.*Is this that money/)
  await byHand.enter({ same_as: held[0].id })
  const { id } = await byApi.report()
  expect((await book(held[1], { account_id: byApi.id })).matched_id).toBe(id)
  expect((await sandbox.books())['liabilities:unidentified EUR']).toBe('0.00')
  expect([await byHand.timesCredited(), await byApi.timesCredited()]).toEqual([1, 1])
})

test.each(['refund', 'charge'])('money that is booked as a %s is not credited under its reference', async (as) => {
  const payer = await customer()
  const [entry, back] = await bank.arrive([
    { amount: payer.amount, text: 'Rent', reference: `IN-${as}` },
    { amount: `-${payer.amount}`, reference: `OUT-${as}` },
  ])
  await (as === 'refund' ? book(back, { as, entry_id: entry.id }) : book(entry, { as }))
  const report = { bank_reference: `in-${as}` }
  expect(await payer.report(report)).toMatchObject({
    code: 'already_booked',
    detail: expect.stringContaining(entry.id),
  })
  expect(await payer.timesCredited()).toBe(0)
  await sandbox.post(`/v1/bank-entries/${entry.id}/unbook`, { reason: 'It was a deposit.' })
  await payer.report(report)
  expect(await payer.timesCredited()).toBe(1)
})

test('a match by amount alone shows as one until it is confirmed, and gives way to a reference', async () => {
  const [first, second, third] = [await customer(), await customer(), await customer()]
  const guesses = async () => (await sandbox.all('/v1/bank-entries?is_guess=true')).map(({ id }) => id)
  await first.report()
  const entry = await first.shown({ text: 'Rent' })
  expect(await guesses()).toContain(entry.id)
  expect((await clerk.get('/bank')).text).toContain('Deposit, by amount alone')
  await clerk.post('/bank/unbook', { booked: entry.id, confirm: '1' })
  expect(await guesses()).not.toContain(entry.id)

  await second.report()
  const { id } = await second.shown({ text: 'Rent', reference: 'BK008' })
  expect((await third.report({ amount: second.amount, bank_reference: 'bk008' })).bank_entry_id).toBe(id)
})

test('an entry that was unbooked is guessed at no more, whatever deposits wait', async () => {
  const [payer, ...others] = [await customer(), await customer(), await customer()]
  for (const other of others) await other.report({ amount: payer.amount })
  const entry = await payer.shown({ text: 'Rent' })
  expect((await sandbox.post(`/v1/bank-entries/${entry.id}/unbook`, { reason: 'A wrong guess.' })).status).toBe(
    'unmatched',
  )
  await book(entry, { account_id: payer.id })
  expect(await payer.timesCredited()).toBe(1)
})

test('the reference of an unidentified entry does not credit money that waits under an order number', async () => {
  const payer = await customer()
  const { id } = await payer.report({ bank_reference: 'ORDER-3' })
  await book(await payer.shown({ reference: 'BK007' }), { as: 'unidentified' })
  expect((await payer.enter({ bank_reference: 'BK007' })).text).toContain('Is this that money')
  await payer.enter({ bank_reference: 'BK007', same_as: id })
  expect(await payer.timesCredited()).toBe(1)
})

test('a hand deposit that is taken for a statement’s says so, and a second is asked about', async () => {
  const payer = await customer()
  await book(await payer.shown())
  expect((await payer.enter()).text).toMatch(/credited already, so it was not credited again.*A statement, Hand/)
  expect((await payer.enter()).text).toContain('Is this that money')
  expect(await payer.timesCredited()).toBe(1)
})

test('unbooking takes back only what the entry booked, and never overdraws or touches a frozen account', async () => {
  const [payer, reporter] = [await customer(), await customer()]
  const unbook = async ({ id }) =>
    (await sandbox.request('POST', `/v1/bank-entries/${id}/unbook`, { reason: 'A slip.' })).body
  const entry = await book(await payer.shown())
  const { id } = await sandbox.post(`/v1/accounts/${payer.id}/withdrawals`, eur('1.00'))
  expect((await unbook(entry)).code).toBe('insufficient_funds')
  await sandbox.post(`/v1/withdrawals/${id}/reverse`, { reason: 'A slip.' })
  await sandbox.post(`/v1/accounts/${payer.id}/freeze`, { reason: 'A check.' })
  expect((await unbook(entry)).code).toBe('account_frozen')
  await sandbox.post(`/v1/accounts/${payer.id}/unfreeze`, { reason: 'It passed.' })
  expect(await Promise.all([unbook(entry), unbook(entry)])).toMatchObject([{ kind: null }, { kind: null }])

  await reporter.report()
  expect(await unbook(await reporter.shown())).toMatchObject({ matched_id: null })
  expect([await payer.timesCredited(), await reporter.timesCredited()]).toEqual([0, 1])
})

test('a withdrawn statement takes all that it booked with it, after those that rest on it, and can be imported again', async () => {
  const payer = await customer()
  const charges = async () => (await sandbox.books())['expenses:bank-charges EUR']
  const first = { iban: 'WRONG', id: 'first' }
  const [credit] = await bank.arrive([{ amount: payer.amount }], first)
  const [charge] = await bank.arrive([{ amount: '-7.00' }], { iban: 'WRONG', opening: payer.amount })
  await book(credit, { account_id: payer.id })
  await book(charge, { as: 'charge' })
  const withdraw = async (more?) =>
    (await sandbox.request('POST', `/v1/bank-statements/${credit.statement_id}/withdraw`, { reason: 'Ours.', ...more }))
      .body

  expect((await withdraw()).detail).toContain('imported after it: 1')
  expect([await payer.timesCredited(), await charges()]).toEqual([1, '7.00'])
  expect(await withdraw({ with_later: true })).toEqual(await withdraw())
  expect([await payer.timesCredited(), await charges()]).toEqual([0, '0.00'])
  expect(JSON.stringify(await sandbox.all('/v1/periods'))).not.toContain('WRONG')

  await book((await bank.arrive([{ amount: payer.amount }], first))[0], { account_id: payer.id })
  expect(await payer.timesCredited()).toBe(1)
})

// Last, because it skips two weeks.
test('a deposit that a statement and a clerk have told of is asked about when the backend reports it weeks later', async () => {
  const payer = await customer()
  await book(await payer.shown())
  await payer.enter()
  await sandbox.advance(16 * 86_400)
  expect((await payer.report({ bank_reference: 'ORDER-4' })).code).toBe('already_booked')
})
