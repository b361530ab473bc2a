import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { order } from '../support/api.ts'
import { engines } from '../support/database.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { signIn } from './visitor.ts'

describe.each(engines)('on %s', (engine) => {
  let sandbox, operator, account, wallet, sepa, bank, rejected, review

  beforeAll(async () => {
    sandbox = await startTestSandbox({ engine, partnersRepay: false })
    operator = await signIn(sandbox.url, sandbox.keys.operator)
    account = await sandbox.fundedAccount()
    const recipient = { name: 'Wanjiru Kamau', phone: '+254712345678' }
    ;[wallet, sepa, bank, rejected, review] = await Promise.all([
      sandbox.send(account, { amount: '1000.00', recipient, reference: 'Rent 100% paid', external_id: 'a'.repeat(32) }),
      sandbox.send(account, { rail: 'sepa_instant' }),
      sandbox.send(account, { rail: 'faster_payments' }),
      sandbox.send(account, { name: 'Test Rejected' }),
      sandbox.send(account, { name: 'Test Sanctioned' }),
    ])
  }, 240_000)
  afterAll(() => sandbox?.stop())

  const textOf = async (path) => (await operator.get(path)).text
  const search = (text) => operator.get(`/search?${new URLSearchParams({ q: text })}`)
  const transfersIn = ({ html }) => [...html.matchAll(/href="\/console\/transfers\/(tr_\w+)"/g)].map(([, id]) => id)

  test('search finds a transfer by what people paste', async () => {
    const pasted = [
      [wallet, ['0712 345 678', '+254 (712) 345-678', '\u202a254712345678\u202c', ' rent 100% ', '%', 'KAMAU']],
      [wallet, [wallet.payout.receipt.toLowerCase(), wallet.external_id]],
      [sepa, ['de89 3704 0044 0532 0130 00']],
      [bank, ['1234 5678', '04-00-04 12345678']],
    ]
    for (const [transfer, texts] of pasted)
      for (const text of texts) expect(transfersIn(await search(text)), text).toEqual([transfer.id])
  })

  test('search goes straight to the page of an id, a hash, an address or a block', async () => {
    const { tx_hash: hash, partner_address: address, block_number: block } = wallet.settlement
    const pages = {
      [`transfers/${wallet.id}`]: [` ${wallet.id.toUpperCase()}\n`, `0x${wallet.id.slice(3).padEnd(64, '0')}`],
      [`tx/${hash}`]: [hash, hash.slice(2).toUpperCase(), wallet.settlement.explorer_url],
      [`address/${address.toLowerCase()}`]: [address, address.slice(2)],
      [`block/${block}`]: [`#${block}`, `Block ${block}`],
      [`accounts/${account}`]: [account],
    }
    for (const [path, texts] of Object.entries(pages)) {
      for (const text of texts) expect((await search(text)).location, text).toBe(`/console/${path}`)
      expect((await operator.get(`/${path}`)).status).toBe(200)
    }
  })

  test('garbage in a search or an address gets a page, never a 500', async () => {
    const garbage = [
      '%00',
      'a%00b',
      '%ff%fe',
      '%',
      '%5C',
      "';--",
      '9'.repeat(15),
      '9'.repeat(400),
      '-1',
      `0x${'0'.repeat(64)}`,
    ]
    const places = ['/search?q=', '/transfers/', '/tx/', '/address/', '/block/', '/cases/case_', '/accounts/']
      .concat(['/ledger?as_of=', '/profit?from=', '/ledger/statement?currency=EUR&account=', '/transfers?account='])
      .concat(['/settlements?cursor=', '/accounts?cursor=', '/search?q=a&cursor=', `/accounts/${account}?cursor=`])
    for (const path of places.flatMap((place) => garbage.map((text) => place + text))) {
      const { status, text } = await operator.follow(path)
      expect([200, 404, 422], path).toContain(status)
      expect(text, path).toContain('Sign out')
    }
  })

  test('the overview counts each outcome, and names the oldest open transfer and the last reconciliation', async () => {
    await operator.post('/reconciliation')
    const overview = await operator.get('')
    expect(overview.text).toContain('Completed 3 Open 1 Refunded 1 Rejected 0')
    expect(overview.text).toContain('In review, at screen')
    expect(transfersIn(overview)[0]).toBe(review.id)
    expect(overview.text).toContain('Reconciliation No breaks')
  })

  test('profit keeps no refunded fees, and adds up to the ledger’s revenue', async () => {
    const text = await textOf('/profit')
    expect(text).toMatch(/M-Pesa 10.83 EUR 0.0\d EUR 10.8\d EUR/)
    const books = await sandbox.books()
    for (const name of ['corridor-fee', 'fx-spread', 'network-fee'])
      expect(text).toContain(`revenue:${name} ${books[`revenue:${name} EUR`].slice(1)} EUR`)
    expect(text).toContain(`expenses:network-fee ${books['expenses:network-fee ETH']} ETH`)
    expect(await textOf('/profit?until=2020-01-01T00:00')).toContain('Profit 0.00 EUR')
    expect(text).toContain('Since the books began.')
    expect(await textOf('/profit?from=2020-01-01T00:00')).not.toContain('Since the books began.')
  })

  test('the trial balance can be read as of any time, and a statement runs down to the deposit', async () => {
    const { data } = await sandbox.get(`/v1/accounts/${account}/statement`)
    const atDeposit = await textOf(`/ledger?as_of=${data.at(-1).posted_at}`)
    expect(atDeposit).toContain('Total 10,000.00 EUR 10,000.00 EUR')
    expect(atDeposit).not.toContain('revenue')
    const { html } = await operator.get(`/ledger?as_of=${data.at(-1).posted_at}`)
    const then = await operator.get(/href="\/console([^"]+acct_[^"]+)"/.exec(html)[1].replaceAll('&amp;', '&'))
    expect([then.text.includes('Deposit'), transfersIn(then)]).toEqual([true, []])
    expect(await textOf('/ledger')).toContain('8,800.00 EUR')
    const statement = await operator.get(`/accounts/${account}`)
    expect(statement.text).toMatch(/Credit Balance (\S+ ){7}EUR 8,800.00 EUR.*Deposit \S+ 10,000.00 EUR 10,000.00 EUR/)
    expect(transfersIn(statement)).toContain(rejected.id)
  })

  test('a long list is paged, and loses and repeats nothing', async () => {
    const transfers = Array.from({ length: 60 }, () => order({ amount: '5.00', reference: 'Payroll' }))
    const batch = await sandbox.post('/v1/batches', { account_id: account, transfers })
    for (const path of [`/transfers?batch=${batch.id}`, '/search?q=payroll']) {
      const first = await operator.get(path)
      const [, older] = /rel="next" href="([^"]+)"/.exec(first.html)
      const second = await operator.get(path.split('?')[0] + older.replaceAll('&amp;', '&'))
      expect([...transfersIn(first), ...transfersIn(second)]).toEqual(batch.transfer_ids.toReversed())
    }
  })

  test('a formula or a line break in a name is shown as it was given', async () => {
    for (const name of ['=HYPERLINK(1)', 'Amina\nOtieno']) {
      const { id } = await sandbox.submit(account, { name })
      expect((await operator.get(`/transfers/${id}`)).html).toContain(`<bdi>${name}</bdi>`)
    }
  })
})
