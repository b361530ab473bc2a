import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { signIn } from './console/visitor.ts'
import { order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox({ partnersRepay: false })
})
afterEach(async () => {
  const { breaks } = await sandbox.get('/v1/reconciliation')
  // The simulated rail has sent nothing back, so its statement lacks what is booked here as a whole return.
  expect(breaks.filter(({ kind }) => kind !== 'return_missing')).toEqual([])
  await sandbox.expectBooksTrue()
})
afterAll(() => sandbox?.stop())

const owed = async () => minor((await sandbox.books())['assets:receivable:kenya USDC'])

/** KES 10,000 that was paid, from an account that held €100. */
async function paid(name?) {
  const account = await sandbox.fundedAccount('100.00')
  const quote = { rail: 'mpesa', send: { currency: 'EUR' }, receive: { amount: '10000', currency: 'KES' } }
  const [transfer, owedBefore] = [await sandbox.send(account, { quote, name }), await owed()]
  const left = async () => minor((await sandbox.balance(account)).posted.amount)
  const leftBefore = await left()
  return {
    ...transfer,
    comesBack: async (amount, receipt) =>
      (
        await sandbox.request('POST', `/v1/transfers/${transfer.id}/returns`, {
          amount: { amount, currency: 'KES' },
          receipt,
          reason: 'The provider says so.',
        })
      ).body,
    changes: async () => [(await left()) - leftBefore, (await owed()) - owedBefore],
    shares: (percent) =>
      [transfer.principal, transfer.settlement.amount].map(({ amount }) => (minor(amount) * percent) / 100n),
  }
}

test('a part gives the sender its share once, which the partner owes, and its receipt corrects it', async () => {
  const transfer = await paid()
  const answers = await Promise.all([1, 2].map(() => transfer.comesBack('2500', 'R1')))
  expect(answers[1]).toMatchObject({ status: 'completed', returned_part: { amount: '2500.00', currency: 'KES' } })
  expect(await transfer.changes()).toEqual(transfer.shares(25n))
  expect(await sandbox.get(`/v1/transfers/${transfer.id}/receipt`)).toMatch(/came back.*2,500.00 KES/is)

  expect((await transfer.comesBack('7501', 'R2')).code).toBe('amount_too_large')
  await transfer.comesBack('1000', 'r 1')
  expect(await transfer.changes()).toEqual(transfer.shares(10n))
  expect((await transfer.comesBack('0', 'R1')).returned_part).toBeNull()
  expect(await transfer.changes()).toEqual([0n, 0n])
})

test('parts that add up to the payment make the sender whole, fees included, and no more', async () => {
  const transfer = await paid()
  const operator = await signIn(sandbox.url, sandbox.keys.operator)
  const form = { amount: ' 3333', receipt: 'R1', reason: 'The wallet was full.' }
  expect((await operator.submit(`/transfers/${transfer.id}/return`, form)).text).toMatch(/3,333.00 KES\s+came back/)
  expect((await transfer.comesBack('6667', 'R2')).status).toBe('returned')
  expect((await transfer.comesBack('1', 'R3')).code).toBe('not_paid')
  expect(await transfer.changes()).toEqual([minor(transfer.send.amount), minor(transfer.settlement.amount.amount)])
})

describe('a whole return that was booked on the wrong transfer', () => {
  const breaksOf = async ({ id }) =>
    (await sandbox.get('/v1/reconciliation?full=true')).breaks.filter(({ transfer_id }) => transfer_id === id)
  const lost = async () => minor((await sandbox.books())['expenses:payout-loss USDC'] ?? '0')

  test('is taken back as a loss, which the partner does not owe, and its break ends', async () => {
    const [transfer, lostBefore] = [await paid(), await lost()]
    await transfer.comesBack('10000', 'R1')
    expect(await breaksOf(transfer)).toMatchObject([{ kind: 'return_missing' }])
    expect((await transfer.comesBack('1000', 'R1')).detail).toContain('Give zero')

    const operator = await signIn(sandbox.url, sandbox.keys.operator)
    expect((await operator.get(`/transfers/${transfer.id}`)).text).toContain('Take the return back')
    const form = { amount: '0', receipt: 'r1', reason: 'It was another transfer’s.' }
    const { text } = await operator.submit(`/transfers/${transfer.id}/return`, form)
    expect(text).toMatch(/was paid\s+10,000.00 KES\s*, and the sender’s refund stands/)
    expect(await transfer.comesBack('0', 'R1')).toMatchObject({ payout: { attempts: [{ status: 'paid' }] } })

    expect(await transfer.changes()).toEqual([minor(transfer.send.amount), 0n])
    expect((await lost()) - lostBefore).toBe(minor(transfer.settlement.amount.amount))
    expect(await breaksOf(transfer)).toEqual([])
    expect(await sandbox.openCases(`transfer_id=${transfer.id}`)).toMatchObject([{ kind: 'paid_after_refund' }])
  })

  test('is not offered for a retry once it is taken back', async () => {
    const transfers = [order({ amount: '20.00' })]
    const batch = await sandbox.post('/v1/batches', { account_id: await sandbox.fundedAccount(), transfers })
    const { id, receive } = await sandbox.ended(batch.transfer_ids[0])
    for (const amount of [receive.amount, '0'])
      await sandbox.post(`/v1/transfers/${id}/returns`, {
        amount: { ...receive, amount },
        receipt: 'R1',
        reason: 'No.',
      })
    expect(await sandbox.request('POST', `/v1/batches/${batch.id}/retry`, {})).toMatchObject({ status: 409 })
  })

  test.each([
    ['after it is taken back', 0, []],
    ['before, which is a break to mend', 4 * 86_400, ['return_unbooked']],
  ])('is no loss if the provider does send it back %s', async (_, seconds, kinds) => {
    const [transfer, lostBefore] = [await paid('Test Returned'), await lost()]
    await transfer.comesBack('10000', 'R1')
    await sandbox.advance(seconds)
    await transfer.comesBack('0', 'R1')
    await sandbox.advance(4 * 86_400)
    expect((await breaksOf(transfer)).map(({ kind }) => kind)).toEqual(kinds)
    for (const { id } of await sandbox.openCases(`kind=break&transfer_id=${transfer.id}`))
      await sandbox.post(`/v1/cases/${id}/resolve`, { decision: 'mend', reason: 'It did come back.' })
    expect(await breaksOf(transfer)).toEqual([])
    expect(await lost()).toBe(lostBefore)
    expect(await transfer.changes()).toEqual([minor(transfer.send.amount), minor(transfer.settlement.amount.amount)])
  })
})

test('a frozen sender gets no part, and the rest of a whole return waits in suspense', async () => {
  const transfer = await paid()
  await transfer.comesBack('4000', 'R1')
  await sandbox.post(`/v1/accounts/${transfer.account_id}/freeze`, { reason: 'A check.' })
  expect((await transfer.comesBack('1000', 'R2')).code).toBe('account_frozen')
  await transfer.comesBack('6000', 'R2')
  expect((await sandbox.get('/v1/reconciliation')).breaks.map(({ kind }) => kind)).not.toContain('transit_balance')

  await sandbox.post(`/v1/accounts/${transfer.account_id}/unfreeze`, { reason: 'It passed.' })
  const [{ id }] = await sandbox.openCases('kind=return_in_suspense')
  await sandbox.post(`/v1/cases/${id}/resolve`, { decision: 'retry', reason: 'Unfrozen.' })
  expect((await sandbox.balance(transfer.account_id)).posted.amount).toBe('100.00')
})

test('a provider’s line for a part that is booked under a mistyped receipt cannot be booked again by its case', async () => {
  const transfer = await paid()
  await transfer.comesBack('5000', 'RV8821')
  const { mpesa } = sandbox.simulator.rails
  const { statement } = mpesa
  const returned = { kind: 'returned', receipt: 'RV8812', amount: { amount: 5000_00n, currency: 'KES' } }
  vi.spyOn(mpesa, 'statement').mockImplementation(async (cursor, options) => {
    const page = await statement(cursor, options)
    const lines = page.lines.flatMap((line) =>
      line.key.startsWith(transfer.id) ? [line, { ...line, ...returned }] : line,
    )
    return { ...page, lines }
  })
  await sandbox.get('/v1/reconciliation')
  expect(await sandbox.openCases(`kind=break&transfer_id=${transfer.id}`)).toMatchObject([
    { allowed_decisions: ['explain', 'acknowledge'] },
  ])
  await transfer.comesBack('0', 'RV8821')
  await transfer.comesBack('5000', 'rv8812')
  expect(await transfer.changes()).toEqual(transfer.shares(50n))
})
