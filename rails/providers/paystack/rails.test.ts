import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { catchCallbacks, payoutTo, startHost, statementOf } from '../../../test/support/providers.ts'
import { checkRail, memoryStore } from '../../index.ts'
import { railRules } from '../../rules/all.ts'
import { startPaystackStandIn } from '../../stand-ins/paystack.ts'
import { fingerprint } from '../adapter.ts'
import { paystack } from './paystack.ts'

const railsOf = { NG: ['nip'], GH: ['ghipss', 'momo_gh'], KE: ['kepss', 'mpesa'], ZA: ['eft'] }
const countryOf = (rail) => Object.keys(railsOf).find((country) => railsOf[country].includes(rail))
const newRails = ['ghipss', 'momo_gh', 'kepss', 'mpesa', 'eft']

/** The stand-in reads an account's last seven digits. */
const endings = { paid: '1234567', unknown: '0000017', closed: '0000024', pending: '0000031' }
const accountsOn = {
  nip: (digits) => ({ bank_code: '011', account_number: `000${digits}` }),
  ghipss: (digits) => ({ bank_code: '040100', account_number: `101000${digits}` }),
  momo_gh: (digits) => ({ phone: `+23324${digits}` }),
  kepss: (digits) => ({ bank_code: '68', account_number: `017010${digits}` }),
  mpesa: (digits) => ({ phone: `+25471${digits}` }),
  eft: (digits) => ({ branch_code: '250655', account_number: `6200${digits}` }),
}
const accountOn = (rail, fate = 'paid') => accountsOn[rail](endings[fate])
const payoutOn = (rail, account = accountOn(rail, 'pending'), amount = 12_000_00n) =>
  payoutTo(rail, account, { amount: { amount, currency: railRules[rail].currency } })

async function start() {
  return Object.assign(await startPaystackStandIn({ settleMs: 0 }), { requestsPerMinuteMax: 60_000 })
}

const adapterAt = ({ url, accounts }, country, more = {}) =>
  paystack({ secretKey: accounts[country].secretKey, baseUrl: url, requestsPerSecondMax: 100_000, ...more })

test.concurrent.for(newRails)('%s passes the conformance suite', async (rail, { expect, onTestFinished }) => {
  const standIn = await start()
  onTestFinished(standIn.stop)
  const country = countryOf(rail)
  const adapter = (keyOf = country) => adapterAt(standIn, keyOf, { rails: railsOf[country] })
  const to = (account) => (payout) => ({ ...payout, recipient: { ...payout.recipient, account } })
  const { checks } = await checkRail({
    rail: adapter(),
    rules: railRules[rail],
    twin: adapter(),
    unauthorized: adapter('NG'),
    callbacks: { onListening: (url) => Object.assign(standIn.accounts[country], { callbackUrl: url }) },
    payouts: { paid: to(adapter().testRecipients(rail).paid), rejected: to(accountOn(rail, 'unknown')) },
  })
  expect(checks.filter(({ status }) => status === 'failed')).toEqual([])
  const skipped = checks.filter(({ status }) => status === 'skipped').map(({ name }) => name)
  expect(skipped.join()).not.toMatch(/callback|statement|rejected|credentials|process|balance/)
  expect(skipped.includes('an account that can be paid has a name')).toBe(country !== 'GH')
})

describe('against one stand-in', () => {
  let standIn
  let store
  const adapterOn = (rail, more) => adapterAt(standIn, countryOf(rail), more)
  const on = (rail) => ({ rail, store })
  const rowOf = (rail, { key }) => standIn.accounts[countryOf(rail)].transfers.get(key.replaceAll(':', '-'))
  const linesOn = async (rail) =>
    (await statementOf(adapterOn(rail), on(rail))).map(({ kind, key, amount }) => [kind, key, amount.amount])

  async function moved(rail, status) {
    const payout = payoutOn(rail)
    expect(await adapterOn(rail).submit(payout, on(rail))).toEqual({ kind: 'pending' })
    standIn.move(rowOf(rail, payout), status)
    return payout
  }

  beforeEach(async () => {
    standIn = await start()
    store = memoryStore()
  })
  afterEach(() => {
    vi.useRealTimers()
    return standIn.stop()
  })

  test.each([
    ['ghipss', accountOn('ghipss'), 'ghipss', '040100', '1010001234567'],
    ['kepss', accountOn('kepss'), 'kepss', '68', '0170101234567'],
    ['eft', accountOn('eft'), 'basa', '250655', '62001234567'],
    ['mpesa', { phone: '+254110123456' }, 'mobile_money', 'MPESA', '0110123456'],
    ['mpesa', { phone: '+254733123456', operator: 'MPESA_KEN' }, 'mobile_money', 'MPESA', '0733123456'],
    ['momo_gh', { phone: '+233591234567' }, 'mobile_money', 'MTN', '0591234567'],
    ['momo_gh', { phone: '+233501234567' }, 'mobile_money', 'VOD', '0501234567'],
    ['momo_gh', { phone: '+233261234567' }, 'mobile_money', 'ATL', '0261234567'],
    ['momo_gh', { phone: '+233249999999', operator: 'VODAFONE_GHA' }, 'mobile_money', 'VOD', '0249999999'],
  ])('on %s, %o is given to Paystack in its own terms', async (rail, account, type, bank_code, account_number) => {
    standIn.ported.set('0249999999', 'VOD')
    const payout = payoutOn(rail, account)
    expect((await adapterOn(rail).coverage(on(rail))).refusalOf(account)).toBeUndefined()
    expect(await adapterOn(rail).submit(payout, on(rail))).toEqual({ kind: 'pending' })
    expect(rowOf(rail, payout).recipient).toMatchObject({ type, details: { bank_code, account_number } })
  })

  test.each([
    ['momo_gh', { phone: '+233231234567' }, /Give its operator/],
    ['momo_gh', { phone: '+233241234567', operator: 'GLO_GHA' }, /another operator/],
    ['mpesa', { phone: '+254733123456' }, /M-Pesa/],
  ])('on %s, %o is refused beforehand, and rejected if it is submitted', async (rail, account, refusal) => {
    const [adapter, payout] = [adapterOn(rail), payoutOn(rail, account)]
    expect((await adapter.coverage(on(rail))).refusalOf(account)).toMatch(refusal)
    expect(await adapter.submit(payout, on(rail))).toMatchObject({ kind: 'rejected', code: 'invalid_account' })
    expect(await adapter.status(payout.key, on(rail))).toMatchObject({ kind: 'rejected' })
    expect(rowOf(rail, payout)).toBeUndefined()
  })

  test.each(newRails)('on %s, the limits that are offered are those that Paystack keeps', async (rail) => {
    const adapter = adapterOn(rail)
    const { amountMin, amountMax } = await adapter.coverage(on(rail))
    const amounts = [amountMin - 1n, amountMin, amountMax, amountMax + 1n]
    const answers = await Promise.all(amounts.map((each) => adapter.submit(payoutOn(rail, undefined, each), on(rail))))
    const outcomes = answers.map(({ kind, code }) => code ?? kind)
    expect(outcomes).toEqual(['amount_out_of_range', 'pending', 'pending', 'amount_out_of_range'])
  })

  test('failures are counted by operator or bank, and never by wallet', () => {
    const { operatorOf } = adapterOn('nip')
    const wallets = [{ phone: '+233241111111' }, { phone: '+233552222222' }, { phone: '+233201111111' }]
    const ported = { phone: '+233241111111', operator: 'AIRTELTIGO_GHA' }
    const others = ['mpesa', 'nip', 'ghipss', 'eft'].map((rail) => accountOn(rail))
    expect([...wallets, ported, ...others].map(operatorOf).join(' ')).toBe(
      'MTN_MOMO_GHA MTN_MOMO_GHA VODAFONE_GHA AIRTELTIGO_GHA MPESA_KEN 011 040100 250655',
    )
  })

  test('a name is looked up in Ghana, and no account is called missing where Paystack has no lookup', async () => {
    const kinds = (fate) =>
      Promise.all(
        newRails.map(async (rail) => (await adapterOn(rail).lookUpName(accountOn(rail, fate), on(rail))).kind),
      )
    expect(await kinds('paid')).toEqual(['found', 'found', 'unknown', 'unknown', 'unknown'])
    expect(await kinds('unknown')).toEqual(['not_found', 'not_found', 'unknown', 'unknown', 'unknown'])
  })

  test('the balance is the rail’s own, and may be zero', async () => {
    standIn.accounts.KE.balance = 0
    expect(await adapterOn('mpesa').balance(on('mpesa'))).toEqual({ amount: 0n, currency: 'KES' })
    expect(await adapterOn('mpesa').submit(payoutOn('mpesa'), on('mpesa'))).toMatchObject({ code: 'float_low' })
  })

  test.each([
    ['nip', 'ZA'],
    ['ghipss', 'ZA'],
    ['momo_gh', 'KE'],
    ['mpesa', 'NG'],
  ])('on %s, a key for %s refunds nobody and loses no line', async (rail, country) => {
    const wrong = adapterAt(standIn, country)
    const { currency } = railRules[rail]
    const refused = { kind: 'unauthorized', nativeCode: `no_${currency}_balance` }
    const [paid, fresh] = [await moved(rail, 'success'), payoutOn(rail)]
    await expect(wrong.balance(on(rail))).rejects.toThrow(`no balance in ${currency}`)
    expect(await wrong.submit(fresh, on(rail))).toEqual(refused)
    expect(await wrong.submit(paid, on(rail))).toEqual(refused)
    expect(await wrong.status(paid.key, on(rail))).toEqual(refused)
    expect(await wrong.lookUpName(accountOn(rail), on(rail))).toEqual({ kind: 'unknown' })
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000 })
    await expect(wrong.statement(null, on(rail))).rejects.toThrow(currency)
    expect(await linesOn(rail)).toContainEqual(['paid', paid.key, 12_000_00n])
    expect(await adapterOn(rail).submit(fresh, on(rail))).toEqual({ kind: 'pending' })
    expect(await adapterOn(rail).submit(paid, on(rail))).toMatchObject({ kind: 'paid' })
  })

  test.each([
    ['ghipss', 'momo_gh', 8_00n, 1_00n],
    ['kepss', 'mpesa', 120_00n, 40_00n],
  ])('%s and %s share a store, and each lists its own lines once', async (banks, wallets, bankFee, walletFee) => {
    const [toBank, toWallet] = [await moved(banks, 'success'), await moved(wallets, 'success')]
    await Promise.all([banks, wallets, banks, wallets].map(linesOn))
    standIn.move(rowOf(wallets, toWallet), 'reversed')
    expect(await linesOn(banks)).toEqual([
      ['paid', toBank.key, 12_000_00n],
      ['fee', toBank.key, bankFee],
    ])
    expect(await linesOn(wallets)).toEqual([
      ['paid', toWallet.key, 12_000_00n],
      ['fee', toWallet.key, walletFee],
      ['returned', toWallet.key, 12_000_00n],
    ])
  })

  test.each(['nip', ...newRails])('on %s, the statement has all that left the balance', async (rail) => {
    const account = standIn.accounts[countryOf(rail)]
    const before = account.balance
    for (const status of ['success', 'failed', 'reversed', 'abandoned']) await moved(rail, status)
    await linesOn(rail)
    expect((await linesOn(rail)).reduce((sum, [, , amount]) => sum + amount, 0n)).toBe(BigInt(before - account.balance))
  })

  test('a failure that was charged for, and is then paid after all, has one fee', async () => {
    const payout = await moved('eft', 'failed')
    expect(await linesOn('eft')).toEqual([['fee', payout.key, 3_00n]])
    standIn.move(rowOf('eft', payout), 'success')
    expect((await linesOn('eft')).map(([kind]) => kind)).toEqual(['fee', 'paid'])
  })

  test('a webhook is read whichever of the account’s rails it is sent to', async () => {
    const caught = catchCallbacks(standIn)
    const { key } = await moved('momo_gh', 'success')
    const notification = await adapterOn('ghipss').callback(caught[0], on('ghipss'))
    expect(notification).toMatchObject({ results: [{ key, answer: { kind: 'paid' } }] })
    await expect(adapterOn('nip').callback(caught[0], on('nip'))).rejects.toThrow(/signature/)
  })

  test('a wallet that Paystack shows with its calling code is the same wallet', async () => {
    const payout = await moved('mpesa', 'success')
    rowOf('mpesa', payout).recipient.details.account_number = '254710000031'
    expect(await adapterOn('mpesa').status(payout.key, { ...on('mpesa'), payout })).toMatchObject({ kind: 'paid' })
  })

  test('nothing is sent to an old record of the same number at another bank', async () => {
    const paths = []
    const details = { ...accountOn('ghipss', 'pending'), bank_code: '030100' }
    const baseUrl = await startHost(({ url }) => {
      paths.push(new URL(url).pathname)
      return Response.json({ status: true, data: { recipient_code: 'RCP_old', type: 'ghipss', details } })
    })
    const answer = await adapterOn('ghipss', { baseUrl }).submit(payoutOn('ghipss'), on('ghipss'))
    expect(answer).toMatchObject({ kind: 'try_later', nativeCode: 'recipient_differs' })
    expect(paths).toEqual(['/transferrecipient'])
  })

  test('a store and a cursor from when nip was the only rail are carried on', async () => {
    const old = await moved('nip', 'success')
    const { transfer_code: receipt, updatedAt: at, recipient } = rowOf('nip', old)
    const cursor = 'lines:0000000000070000000'
    const details = fingerprint(12_000_00, 'NGN', '011/0000000031')
    store = memoryStore()
    await store.set('scan', { position: 8, fresh: [], windows: [], resumeFrom: new Date(0).toISOString() })
    await store.set(cursor, [{ kind: 'paid', key: old.key, amount: '1200000', receipt, at }])
    await store.set(`payout:${old.key}`, {
      details,
      recipientCode: recipient.recipient_code,
      wasPaid: true,
      listed: 'paid',
    })

    expect(await adapterOn('nip').submit(old, on('nip'))).toEqual({ kind: 'paid', receipt })
    const { key } = await moved('nip', 'success')
    const page = await adapterOn('nip').statement(cursor, on('nip'))
    expect(page).toMatchObject({ cursor: 'lines:0000000000090000000', lines: [{ key }, { key }, { key }] })
    expect((await linesOn('nip')).filter(([, each]) => each === old.key)).toHaveLength(1)
  })
})
