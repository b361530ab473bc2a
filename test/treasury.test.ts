import { randomBytes } from 'node:crypto'
import { asc, sql } from 'drizzle-orm'
import { concat, parseEther, toHex } from 'viem'
import { describe, expect, test } from 'vitest'
import { createChain, networks } from '../chain/index.ts'
import { repayTask } from '../gateway/app/sandbox/tasks.ts'
import { createMarket } from '../gateway/operations/market.ts'
import { readinessOf } from '../gateway/operations/readiness.ts'
import { listUntiedMovements } from '../gateway/records/books/trades.ts'
import { openHouseAccounts } from '../gateway/records/chart.ts'
import { recordPartnerAddresses } from '../gateway/records/partner-addresses.ts'
import { receivables } from '../gateway/records/receivables.ts'
import { haltOnDivergence } from '../gateway/saga/chain/book-foreign.ts'
import { bookMovements } from '../gateway/saga/chain/book-movements.ts'
import { rehearse } from '../gateway/saga/commit.ts'
import { formatMoney, journalsAfter, money, moneyJson } from '../ledger/index.ts'
import { useFaultRig } from './faults/rig.ts'
import { minor } from './support/witness.ts'

const rig = useFaultRig()

const day = 86_400
const booked = async (line) => minor((await rig.books())[line])
const owedBy = (partner) => booked(`assets:receivable:${partner} USDC`)
const repay = (partner, amount) =>
  rig.callUsdc(rig.chain.partners[partner].address, 'transfer', rig.chain.vault, amount)
const overdueCases = () => rig.openCases('kind=receivable_overdue')

/** Has a payout rejected, and gives what its partner then owes for it. */
async function debtOn(rail, amount = '100.00') {
  const transfer = await rig.begin({ rail, amount, name: 'Test Rejected' })
  await rig.expectRefunded(transfer, 'account_closed', { settlements: 1 })
  return (await rig.settled(transfer.id))[0].args.amount
}

test('the owner’s withdrawals, top-ups and strangers’ dust are booked as funding, and what left opens a case', async () => {
  const { owner, vault, operator } = rig.chain
  const stranger = await rig.stranger()
  const [usdc, eth] = [await booked('equity:funding USDC'), await booked('equity:funding ETH')]
  await rig.asOwner('withdraw', owner.address, 9_000_000n)
  await rig.callUsdc(owner.address, 'transfer', vault, 4_000_000n)
  await rig.callUsdc(owner.address, 'transfer', stranger, 1n)
  await rig.callUsdc(stranger, 'transfer', vault, 1n)
  await rig.callUsdc(stranger, 'transfer', vault, 0n)
  await rig.transact(owner.address, { to: operator.address, value: parseEther('1') })
  await rig.transact(stranger, { to: operator.address, value: 1n })

  await rig.expectBooksTrue()
  const cases = await rig.openCases()
  const amount = { amount: '9.000000', currency: 'USDC' }
  expect(cases).toMatchObject([{ kind: 'unexplained_outflow', evidence: { amount, to: owner.address } }])
  await rig.resolve(cases[0], 'acknowledge')
  await rig.expectAllInOrder()
  expect(await booked('equity:funding USDC')).toBe(usdc + 9_000_000n - 4_000_000n - 1n)
  expect(await booked('equity:funding ETH')).toBe(eth - parseEther('1') - 1n)
})

test('ETH that leaves the wallet with no transaction opens a case', async () => {
  await rig.setGas((await rig.node.getBalance({ address: rig.chain.operator.address })) - parseEther('0.5'))
  await rig.mine()
  const amount = { amount: '0.500000000000000000', currency: 'ETH' }
  await rig.until(() => rig.openCases()).toMatchObject([{ kind: 'unexplained_outflow', evidence: { amount } }])
  await rig.resolve((await rig.openCases())[0], 'acknowledge')
  await rig.expectAllInOrder()
})

test('after a rejected payout, the vault’s books equal the chain both before and after the partner repays', async () => {
  const before = await rig.usdcOf(rig.chain.vault)
  const debt = await debtOn('mpesa')
  expect([await booked('assets:vault USDC'), await owedBy('kenya')]).toEqual([before - debt, debt])
  await rig.expectAllInOrder()

  await repay('kenya', debt)
  await rig.expectAllInOrder()
  expect([await booked('assets:vault USDC'), await owedBy('kenya')]).toEqual([before, 0n])
})

test('a repayment clears the oldest debts first, and an excess is kept apart until the partner owes again', async () => {
  await rig.expectPaidOnce(await rig.begin({ rail: 'nip' }))
  const [first, second, third] = [
    await debtOn('nip', '10.00'),
    await debtOn('nip', '20.00'),
    await debtOn('nip', '30.00'),
  ]
  await repay('nigeria', first + 5n)
  await rig.expectAllInOrder()
  const debts = await rig.services.db.select().from(receivables).orderBy(asc(receivables.id))
  expect(debts.slice(-3).map(({ outstanding }) => outstanding)).toEqual([0n, second - 5n, third])

  await repay('nigeria', second + third + 2n)
  await rig.expectAllInOrder()
  expect([await owedBy('nigeria'), await booked('liabilities:overpayment:nigeria USDC')]).toEqual([0n, -7n])

  const fourth = await debtOn('nip')
  await rig.advance(1)
  expect([await owedBy('nigeria'), await booked('liabilities:overpayment:nigeria USDC')]).toEqual([fourth - 7n, 0n])
  await repay('nigeria', fourth - 7n)
  await rig.expectAllInOrder()
})

test('a repayment of a debt that was written off takes the write-off back, and only the rest is owed to the partner', async () => {
  const debt = await debtOn('eft')
  const entry = (account, direction) => ({ account, direction, amount: '60', currency: 'USDC' })
  const entries = [entry('expenses:write-off', 'debit'), entry('assets:receivable:south-africa', 'credit')]
  const { id } = await rig.post('/v1/adjustments', { entries, reason: 'It has stopped answering.' })
  await rig.as('approver').post(`/v1/adjustments/${id}/approve`)
  async function afterRepaying(amount) {
    await repay('south-africa', amount)
    await rig.expectAllInOrder()
    const accounts = ['assets:receivable:south-africa', 'expenses:write-off', 'liabilities:overpayment:south-africa']
    return Promise.all(accounts.map((account) => booked(`${account} USDC`)))
  }

  await rig.callUsdc(rig.chain.owner.address, 'transfer', rig.chain.partners['south-africa'].address, 3n)
  expect(await afterRepaying(debt - 50_000_000n)).toEqual([0n, 50_000_000n, 0n])
  expect(await afterRepaying(50_000_003n)).toEqual([0n, 0n, -3n])
})

test('what a partner has paid ahead is not written off with its next debt', async () => {
  const paidAhead = -(await booked('liabilities:overpayment:south-africa USDC'))
  const debt = await debtOn('eft')
  const entry = (account, direction) => ({ account, direction, ...moneyJson(money(debt, 'USDC')) })
  const entries = [entry('expenses:write-off', 'debit'), entry('assets:receivable:south-africa', 'credit')]
  const { id } = await rig.post('/v1/adjustments', { entries, reason: 'It has stopped answering.' })

  const { body } = await rig.as('approver').request('POST', `/v1/adjustments/${id}/approve`)
  expect(body.detail).toContain(`owes only ${formatMoney(money(debt - paidAhead, 'USDC'))}`)
  await repay('south-africa', debt - paidAhead)
})

test('an overdue debt opens a case, which lifts when that debt is repaid although a newer one is open', async () => {
  const old = await debtOn('mpesa')
  await rig.advance(day - 600)
  expect(await overdueCases()).toEqual([])
  await rig.advance(600)
  const fresh = await debtOn('mpesa')
  await repay('kenya', old - 1n)
  await rig.expectBooksTrue()
  expect(await overdueCases()).toMatchObject([{ evidence: { partner: 'kenya', transfers: 1 } }])

  await repay('kenya', 1n)
  await rig.expectAllInOrder()
  expect(await owedBy('kenya')).toBe(fresh)
  await repay('kenya', fresh)
})

test('an overdue debt that was acknowledged is raised again only after another day', async () => {
  const debt = await debtOn('mpesa')
  await rig.advance(day)
  await rig.resolve((await overdueCases())[0], 'acknowledge')
  await rig.advance(60)
  expect(await overdueCases()).toEqual([])
  await rig.advance(day)
  expect(await overdueCases()).toHaveLength(1)
  await repay('kenya', debt)
  await rig.expectAllInOrder()
})

test('in the sandbox, partners that USDC has blacklisted cannot repay, and the others still do', async () => {
  const [europe, uk] = [await debtOn('sepa_instant'), await debtOn('faster_payments'), await debtOn('mtn_momo')]
  for (const name of ['europe', 'uk']) await rig.asOfficer('blacklister', 'blacklist', rig.chain.partners[name].address)
  await rig.advance(5)
  await repayTask(rig.services, rig.chain).run()

  await rig.expectAllInOrder()
  expect([await owedBy('europe'), await owedBy('uk'), await owedBy('uganda')]).toEqual([europe, uk, 0n])
})

test('a node that lags halts nothing, however long, and a repayment that it lacks is booked once', async () => {
  const debt = await debtOn('eft')
  await debtOn('eft')
  const [behind, owed] = [await rig.head(), await owedBy('south-africa')]
  await repay('south-africa', debt)
  await rig.until(() => owedBy('south-africa')).toBe(owed - debt)

  const catchUp = rig.proxy.lagAt(behind)
  for (const _ of [1, 2]) {
    await expect(haltOnDivergence(rig.services)).rejects.toThrow('the node is behind')
    rig.pass(3_600_000)
  }
  catchUp()
  await rig.expectPaidOnce(await rig.begin())
  expect(await rig.openCases('kind=chain_diverged')).toEqual([])
  expect(await owedBy('south-africa')).toBe(owed - debt)
})

describe('what the chain shows', () => {
  const usdcFrom = (counterparty, amount, txHash = toHex(randomBytes(32))) => ({
    asset: 'USDC',
    amount,
    counterparty,
    txHash,
    blockNumber: 1,
  })
  /** Books movements, gives the journals that they made, and rolls it all back. */
  async function journalsFor(book) {
    let journals
    const error = await rehearse(rig.services, async (commit) => {
      const [{ last }] = await commit.tx.execute(sql`select max(id) as last from ledger.journal`)
      await book((movements) => bookMovements(movements, [], commit), commit)
      journals = await journalsAfter(commit.tx, Number(last), 100)
    })
    expect(error).toBeUndefined()
    return journals.map(({ kind, entries }) => `${kind} ${entries[1].account} ${entries[1].amount.amount}`)
  }

  test('is one journal for any number of grains of dust, which the treasury does not list', async () => {
    const dust = Array.from({ length: 10_000 }, () => usdcFrom(rig.chain.owner.address, 1n))
    const journals = await journalsFor(async (book, { tx }) => {
      const listed = await listUntiedMovements(tx, { limit: 100 })
      await book([...dust, usdcFrom(rig.chain.owner.address, 5_000_000n)])
      expect(await listUntiedMovements(tx, { limit: 101 })).toMatchObject([
        { amount: { amount: 5_000_000n } },
        ...listed,
      ])
    })
    expect(journals).toEqual(['inflow equity:funding 10000', 'inflow equity:funding 5000000'])
  })

  test('is a repayment once, although its block was lost and its transaction mined again', async () => {
    const repayment = usdcFrom(rig.chain.partners['south-africa'].address, 7n)
    const journals = await journalsFor(async (book) => {
      for (const movement of [repayment, usdcFrom(null, -7n, null), repayment]) await book([movement])
    })
    expect(journals).toEqual([
      'recovery assets:receivable:south-africa 7',
      'outflow equity:funding 7',
      'inflow equity:funding 7',
    ])
  })

  test('is a partner’s money in a process whose configuration lacks that partner', async () => {
    const address = toHex(randomBytes(20))
    const journals = await journalsFor(async (book, { tx }) => {
      await openHouseAccounts(tx, ['ghana'], [])
      await recordPartnerAddresses(tx, { ghana: address })
      await book([usdcFrom(address, 9_000_000n)])
    })
    expect(journals).toEqual(['recovery liabilities:overpayment:ghana 9000000'])
  })
})

test('quotes stop, and the gateway is not ready, while the chain’s price feed has USDC off its peg', async () => {
  const feed = networks[8453].usdcPriceFeed
  let cents = 88n
  rig.proxy.on('eth_call', ({ params: [{ to }], forward }) =>
    to === feed ? concat([1n, cents * 10n ** 6n, 0n, 0n, 1n].map((word) => toHex(word, { size: 32 }))) : forward(),
  )
  const chain = createChain({ ...rig.wiring.chain, usdcPriceFeed: feed, db: rig.services.db })
  const market = createMarket({ ...rig.services, chain })
  const quote = async () =>
    (await market.pricer(null))({ rail: 'mpesa', sendCurrency: 'EUR', send: money(100_00n, 'EUR') })
  const isReady = async () => (await readinessOf({ ...rig.services, market })()).rates
  await expect(quote()).rejects.toThrow('USDC is at 0.8800 US dollars')
  expect(await isReady()).toBe(false)

  cents = 100n
  await rig.clock.advance(120_000)
  market.refresh()
  expect((await quote()).price.receive.currency).toBe('KES')
  expect(await isReady()).toBe(true)
})
