import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest'
import { signIn } from './console/visitor.ts'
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
async function paid() {
  const account = await sandbox.fundedAccount('100.00')
  const quote = { rail: 'mpesa', send: { currency: 'EUR' }, receive: { amount: '10000', currency: 'KES' } }
  const [transfer, owedBefore] = [await sandbox.send(account, { quote }), await owed()]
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
