import { describe, expect, test } from 'vitest'
import { balanceOf } from '../../ledger/index.ts'
import { useSaga } from '../../test/support/saga.ts'
import { madeWhole } from '../../test/support/saga-controls.ts'
import { answers, transferAt } from '../../test/support/saga-fixtures.ts'
import { readStatement } from './read-statements.ts'
import { Halted } from './step.ts'

const saga = useSaga()

const paidAndReturned = ['reserve', 'swap', 'settle', 'payout', 'return']
const returnOf = ({ id, receive }, more?) => ({ ...answers.returned, key: `${id}:payout`, amount: receive, ...more })

function read(...lines) {
  saga.rail.lines.push(...lines)
  return readStatement(saga.services, saga.provider)
}

test('a return credits the sender in full and books the partner’s debt, once, however often it is listed', async () => {
  const [transfer] = await saga.send({})
  await read(returnOf(transfer))
  await read(returnOf(transfer))

  const message = 'The rail sent the payment back. The recipient’s account is closed.'
  const failure = { step: 'payout', code: 'account_closed', nativeCode: 'AC04', message }
  expect(await saga.progress(transfer)).toMatchObject({ status: 'returned', failure })
  expect((await saga.timeline(transfer)).slice(-2)).toEqual(['payout done', 'payout returned'])
  expect(await saga.story(transfer)).toEqual(paidAndReturned)
  expect(await saga.entries(transfer, 'return')).toEqual([
    'debit assets:receivable:kenya 1150.193260 USDC',
    'credit equity:fx-position 1150.193260 USDC',
    'debit equity:fx-position 989.17 EUR',
    'debit revenue:corridor-fee 4.85 EUR',
    'debit revenue:network-fee 0.01 EUR',
    'debit revenue:fx-spread 5.97 EUR',
    'credit liabilities:customer 1000.00 EUR',
  ])
  expect(await saga.funds(transfer)).toEqual(madeWhole)
  expect(await saga.debtors()).toEqual(['kenya 1150193260'])
  expect(await saga.cases()).toEqual([])
})

test('a frozen sender’s money waits in suspense, with a case', async () => {
  const [transfer] = await saga.send({})
  await saga.freeze(transfer)
  await read(returnOf(transfer, { code: 'an_adapter’s_own_code' }))
  expect((await saga.progress(transfer)).failure.message).toBe('The rail sent the payment back.')
  expect((await saga.entries(transfer, 'return')).at(-1)).toBe('credit liabilities:suspense 1000.00 EUR')
  expect(await saga.cases()).toMatchObject([
    {
      kind: 'return_in_suspense',
      transferId: transfer.id,
      summary: expect.stringContaining('Unfreeze it, then retry'),
      evidence: { account: 'liabilities:suspense' },
    },
  ])
})

describe('a return that is seen before the payment is booked as both', () => {
  test('when it is the rail’s answer, and the rest of the cohort stays paid', async () => {
    saga.rail.submit.mockResolvedValueOnce(answers.returned)
    const [returned, paid] = await saga.send({}, {})
    expect(await saga.statuses([returned, paid])).toEqual(['returned', 'completed'])
    expect([await saga.story(returned), await saga.story(paid)]).toEqual([
      paidAndReturned,
      paidAndReturned.slice(0, -1),
    ])
  })

  test('when it is on the statement, and no job is left for it', async () => {
    saga.rail.submit.mockResolvedValue(answers.unknown)
    const [transfer] = await saga.send({})
    await read(returnOf(transfer))
    expect(await saga.progress(transfer)).toMatchObject({ status: 'returned', dueAt: null })
    expect(await saga.story(transfer)).toEqual(paidAndReturned)
  })
})

test('a line that fits no payout of this rail, books nothing', async () => {
  saga.rail.submit.mockResolvedValueOnce(answers.unknown)
  const [unanswered, paid, onOtherRail] = await saga.send({}, {}, { rail: 'sepa_instant' })
  const [unsettled] = await saga.accept({})
  await read(
    returnOf(unanswered, { kind: 'paid', amount: { ...paid.receive, amount: 1n } }),
    returnOf(paid, { amount: { ...paid.receive, amount: (paid.receive.amount * 94n) / 100n } }),
    returnOf(onOtherRail),
    returnOf(unsettled),
    returnOf(paid, { key: 'someone else’s' }),
    returnOf(transferAt('payout')),
  )
  const statuses = await saga.statuses([unanswered, paid, onOtherRail, unsettled])
  expect(statuses).toEqual(['processing', 'completed', 'completed', 'processing'])
  expect(await saga.story(unsettled)).toEqual([])
  expect(await saga.debtors()).toEqual([])
})

test('a statement is read to its end, and next time from there', async () => {
  const strangers = returnOf(transferAt('payout'))
  await read(strangers, strangers, strangers)
  await read(strangers)
  const options = expect.objectContaining({
    signal: expect.any(AbortSignal),
    store: expect.anything(),
  })
  expect(saga.rail.statement.mock.calls).toEqual([null, '2', '3', '3', '4'].map((cursor) => [cursor, options]))
})

test('a halted gateway reads on as far as the first return, and books that when the halt ends', async () => {
  const [transfer] = await saga.send({})
  await saga.halt()
  await read(returnOf(transfer, { kind: 'paid' }))
  await expect(read(returnOf(transfer))).rejects.toThrow(Halted)
  expect(await saga.statuses([transfer])).toEqual(['completed'])

  await saga.reconcile()
  await read()
  expect(await saga.statuses([transfer])).toEqual(['returned'])
})

const shillings = (whole) => ({ amount: BigInt(whole) * 100n, currency: 'KES' })
const chargeOf = (amount) => [
  `debit expenses:provider-charges ${amount} KES`,
  `credit liabilities:partner-charges:kenya ${amount} KES`,
]

test.each([
  ['a small shortfall', { amount: shillings(148_589) }, '200.00'],
  ['any charge that the adapter names', { amount: shillings(100_000), charge: shillings(48_789) }, '48789.00'],
])('a return net of %s makes the sender whole, and the charge is ours', async (_name, line, charge) => {
  const [transfer] = await saga.send({})
  await read(returnOf(transfer, line))
  expect(await saga.funds(transfer)).toEqual(madeWhole)
  expect(await saga.entries(transfer, 'return_charge')).toEqual(chargeOf(charge))
})

test('a return without a key is matched by its receipt, and one that names no transfer gets a case', async () => {
  const [transfer] = await saga.send({})
  await read(returnOf(transfer, { key: null, receipt: 'STRAY' }), returnOf(transfer, { key: null }))
  expect(await saga.statuses([transfer])).toEqual(['returned'])
  expect(await saga.cases()).toMatchObject([{ kind: 'provider_alert', summary: expect.stringContaining('STRAY') }])
})

test('a fee is booked once however often it is listed, and someone else’s is not', async () => {
  const fee = { kind: 'fee', key: null, amount: shillings(25), receipt: 'F1' }
  await read(fee, fee, fee, { ...fee, receipt: 'F2' }, { ...fee, receipt: 'F3', key: 'someone else’s' })
  expect(await balanceOf(saga.db, saga.services.chart('expenses:provider-charges', 'KES'))).toBe(50_00n)
})
