import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { reserve } from '../gateway/saga/steps/reserve.ts'
import { screen } from '../gateway/saga/steps/screen.ts'
import { swap } from '../gateway/saga/steps/swap.ts'
import { setFrozen } from '../ledger/index.ts'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { blacklist } from './support/usdc.ts'
import { minor } from './support/witness.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox({ partnersRepay: false })
})
afterAll(() => sandbox.stop())

/** Does something just after a step's next execution, inside its commit. */
function after(step, act) {
  const { execute } = step
  vi.spyOn(step, 'execute').mockImplementationOnce(async (cohort, commit, services) => {
    const outcomes = await execute(cohort, commit, services)
    await act(cohort, commit)
    return outcomes
  })
}

const flipped = (entry) => ({ ...entry, direction: entry.direction === 'debit' ? 'credit' : 'debit' })

/** The transfer's journals by kind, a reversal as `undo KIND`. Each reversal is checked against what it undoes. */
async function story(transfer) {
  const journals = await sandbox.journals(transfer.id)
  return journals.map(({ kind, reverses, entries }) => {
    if (kind !== 'reversal') return kind
    const original = journals.find(({ id }) => id === reverses)
    expect(entries).toEqual(original.entries.map(flipped))
    return `undo ${original.kind}`
  })
}

async function expectMadeWhole(account, amount = '1000.00') {
  expect(await sandbox.balance(account)).toEqual({ posted: eur(amount), held: eur('0.00'), available: eur(amount) })
  const leftOver = Object.entries(await sandbox.books()).filter(
    ([line, balance]) =>
      /^(liabilities:in-transit|revenue:|assets:partner|equity:fx)/.test(line) && minor(balance) !== 0n,
  )
  expect(leftOver).toEqual([])
  expect([...(await sandbox.services.db.execute(sql`select * from ledger.hold`))]).toEqual([])
  expect([...(await sandbox.services.db.execute(sql`select name from ledger.account where held <> 0`))]).toEqual([])
  await sandbox.expectBooksTrue()
}

describe('when a step is refused, the sender is made whole', () => {
  test('hold: nothing is stored', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    const answer = await sandbox.request('POST', '/v1/transfers', {
      account_id: account,
      ...order({ amount: '1000.01' }),
    })
    expect(answer).toMatchObject({ status: 422, body: { code: 'insufficient_funds' } })
    expect(await sandbox.all(`/v1/transfers?account_id=${account}`)).toEqual([])
    await expectMadeWhole(account)
  })

  test('screen: no journal is ever posted', async () => {
    const account = await sandbox.fundedAccount('1000.00', { country: 'kp' })
    const transfer = await sandbox.send(account)
    expect(transfer).toMatchObject({
      status: 'rejected',
      step: null,
      failure: { step: 'screen', code: 'country_blocked' },
    })
    expect(await story(transfer)).toEqual([])
    await expectMadeWhole(account)
  })

  test('reserve: the holds are released', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    after(screen, ([transfer], { tx }) => setFrozen(tx, transfer.account, true))
    const { id } = await sandbox.submit(account)
    await expect.poll(() => sandbox.openCases('kind=account_frozen')).toHaveLength(1)
    await sandbox.post(`/v1/transfers/${id}/cancel`, {})
    const transfer = await sandbox.ended(id)
    await sandbox.post(`/v1/accounts/${account}/unfreeze`, { reason: 'Cleared.' })
    expect(transfer).toMatchObject({ status: 'compensated', failure: { step: 'reserve', code: 'cancelled' } })
    expect(await story(transfer)).toEqual([])
    await expectMadeWhole(account)
  })

  test('swap: the reserve is reversed, fees included', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    after(reserve, () => vi.spyOn(sandbox.services, 'now').mockReturnValueOnce(new Date('2100-01-01')))
    const transfer = await sandbox.send(account)
    expect(transfer).toMatchObject({ status: 'compensated', failure: { step: 'swap', code: 'rate_lock_expired' } })
    expect(await story(transfer)).toEqual(['reserve', 'undo reserve'])
    await expectMadeWhole(account)
  })

  test('settle: swap and reserve are reversed, last first, and nothing reaches the chain', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    let unblock
    after(swap, async () => {
      unblock = await blacklist(sandbox.chain, sandbox.chain.partners.kenya.address)
    })
    const transfer = await sandbox.send(account)
    await unblock()
    expect(transfer).toMatchObject({
      status: 'compensated',
      settlement: null,
      failure: { step: 'settle', code: 'partner_blacklisted' },
    })
    expect(await story(transfer)).toEqual(['reserve', 'swap', 'undo swap', 'undo reserve'])
    expect(await sandbox.settled(transfer.id)).toEqual([])
    expect(await sandbox.railPayouts(transfer.id)).toEqual([])
    await expectMadeWhole(account)
  })

  test('payout: all three are reversed, the partner owes the USDC, and the gas stays booked', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    const transfer = await sandbox.send(account, { name: 'Test Rejected' })
    expect(transfer).toMatchObject({
      status: 'compensated',
      payout: null,
      failure: { step: 'payout', code: 'account_closed' },
    })
    expect(transfer.failure.native_code).toBeTruthy()
    expect(await story(transfer)).toEqual([
      ...['reserve', 'swap', 'settle', 'network_fee'],
      ...['undo settle', 'recovery_due', 'undo swap', 'undo reserve'],
    ])
    expect(transfer.timeline.map(({ step, event }) => `${step} ${event}`)).toEqual([
      ...[
        'hold done',
        'screen done',
        'reserve done',
        'swap done',
        'settle submitted',
        'settle done',
        'payout submitted',
      ],
      ...['payout refused', 'settle undone', 'swap undone', 'reserve undone', 'hold undone'],
    ])
    expect(await sandbox.books()).toMatchObject({
      'assets:receivable:kenya USDC': transfer.settlement.amount.amount,
      'expenses:network-fee ETH': transfer.settlement.gas_share.amount,
    })
    expect(await sandbox.settled(transfer.id)).toHaveLength(1)
    expect(await sandbox.railPayouts(transfer.id)).toMatchObject([{ status: 'rejected' }])
    await expectMadeWhole(account)
  })
})

test('a frozen sender’s refund ends compensation_failed, and compensated after unfreeze and retry', async () => {
  const account = await sandbox.fundedAccount('1000.00')
  const { rail } = sandbox.services.settings.corridors.mpesa
  const { submit } = rail
  vi.spyOn(rail, 'submit').mockImplementationOnce(async (...call) => {
    await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'Under investigation.' })
    return submit(...call)
  })
  const transfer = await sandbox.send(account, { name: 'Test Rejected' })
  expect(transfer).toMatchObject({
    status: 'compensation_failed',
    step: 'reserve',
    failure: { code: 'account_closed' },
  })
  expect((await sandbox.balance(account)).posted).toEqual(eur('900.00'))

  const [open] = await sandbox.openCases(`transfer_id=${transfer.id}`)
  expect(open).toMatchObject({ kind: 'compensation_refused', allowed_decisions: ['retry'] })
  const retry = () => sandbox.request('POST', `/v1/cases/${open.id}/resolve`, { decision: 'retry', reason: 'Thawed.' })
  expect(await retry()).toMatchObject({ status: 409, body: { code: 'decision_refused' } })
  await sandbox.post(`/v1/accounts/${account}/unfreeze`, { reason: 'The investigation is closed.' })
  expect(await retry()).toMatchObject({ status: 200, body: { status: 'resolved' } })

  expect(await sandbox.ended(transfer.id)).toMatchObject({ status: 'compensated' })
  expect((await story(transfer)).slice(-4)).toEqual(['undo settle', 'recovery_due', 'undo swap', 'undo reserve'])
  await expectMadeWhole(account)
})

test('one transfer that throws is parked with a case, and does not hold up the rest of its cohort', async () => {
  const account = await sandbox.fundedAccount('2000.00')
  const { execute } = swap
  const poison = vi.spyOn(swap, 'execute').mockImplementation((cohort, ...rest) => {
    if (cohort.some((transfer) => transfer.reference === 'poison')) throw new Error('A bug.')
    return execute(cohort, ...rest)
  })
  const transfers = Array.from({ length: 11 }, (_, row) => order({ reference: row === 4 ? 'poison' : null }))
  const { id, transfer_ids: ids } = await sandbox.post('/v1/batches', { account_id: account, transfers })
  await expect
    .poll(async () => (await sandbox.get(`/v1/batches/${id}`)).counts)
    .toMatchObject({ completed: 10, processing: 1 })
  expect(await sandbox.journals(ids[4])).toEqual([])
  expect(await sandbox.openCases('kind=transfer_error')).toMatchObject([
    { transfer_id: ids[4], evidence: { error: { message: 'A bug.' } } },
  ])

  poison.mockRestore()
  await sandbox.advance(60)
  expect(await sandbox.ended(ids[4])).toMatchObject({ status: 'completed' })
  expect(await sandbox.openCases('kind=transfer_error')).toEqual([])
  await sandbox.expectBooksTrue()
})
