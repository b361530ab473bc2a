// What the console's pages say, as a browser shows it.
import { readFile } from 'node:fs/promises'
import { parse } from 'csv-parse/sync'
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { eur, order } from '../support/api.ts'
import { camt053 } from '../support/bank.ts'
import { findChromium, launchBrowser, openPage } from '../support/browser.ts'
import { startTestSandbox } from '../support/sandbox.ts'

const chromium = findChromium()
const slowMs = 240_000
const day = 86_400

describe.skipIf(!chromium)('in Chromium', { timeout: slowMs }, () => {
  let sandbox, browser, page

  beforeAll(async () => {
    sandbox = await startTestSandbox({ policy: { legalRetentionMs: 0 } })
    browser = await launchBrowser(chromium)
    ;({ page } = await openPage(browser))
    await page.goto(`${sandbox.url}/console/sign-in?key=${sandbox.keys.operator}`)
  }, slowMs)
  afterEach(() => page.goto('about:blank'))
  afterAll(async () => {
    await browser?.close()
    await sandbox?.stop()
  })

  const text = async (selector = 'main') => (await page.innerText(selector)).replace(/\s+/g, ' ')
  async function open(path) {
    await page.goto(`${sandbox.url}/console${path}`)
    return text()
  }
  const follow = (locator) => Promise.all([page.waitForEvent('load'), locator.click()])
  const press = (name) => follow(page.getByRole('button', { name, exact: true }))
  /** Presses a button, and gives what the next page says that it did. */
  async function outcomeOf(name) {
    await press(name)
    return text('#flash')
  }
  const chooseFile = (content) =>
    page.locator('[type=file]').setInputFiles({ name: 'file', mimeType: 'text/plain', buffer: Buffer.from(content) })
  const rowsOf = (table) => page.getByLabel(`Table of ${table}`).locator('tbody tr')
  const today = () => sandbox.clock.now().toISOString().slice(0, 10)
  const asClient = (path, body?, options?) => sandbox.as('client').post(path, body, options)
  const draftOf = (account, raw) => asClient(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw })
  async function batchOf(account, ...orders) {
    const { id } = await asClient('/v1/batches', { account_id: account, transfers: orders.map((each) => order(each)) })
    return sandbox.get(`/v1/batches/${id}`)
  }

  describe('payrolls', () => {
    test('a wrong mapping is shown and can be changed, with names joined, a column ignored and the currency kept', async () => {
      const account = await sandbox.fundedAccount('100.00', { name: 'Mapping Ltd' })
      const file = (net) =>
        `Staff,Given,Family,Mobile,Gross,Net,Description\nE1,Amina,Otieno,0712345678,2000,${net},Grade 4\n`
      const query = `account_id=${account}&rail=mpesa&amount_currency=KES&columns=name:Staff,amount:Gross`
      await asClient(`/v1/batch-drafts?${query}`, undefined, { raw: file(1400) })
      async function upload(content) {
        await open(`/drafts/new?account_id=${account}`)
        await chooseFile(content)
        await press('Check the file')
      }

      await upload(file(1500))
      expect(await text()).toContain(
        'last chose for this header: Name from “Staff” · Amount from “Gross” · Amounts in KES',
      )
      const wrong = page.url().match(/draft_\w+/)[0]
      await page.getByText('Choose the columns').click()
      const choices = { 'First name': 'Given', 'Last name': 'Family', Amount: 'Net', Reference: 'None: ignore it' }
      for (const [field, label] of Object.entries(choices))
        await page.getByLabel(new RegExp(`^${field} column`)).selectOption({ label })
      await chooseFile(file(1500))
      expect(await outcomeOf('Check the file')).toContain('The draft that it replaces is discarded.')
      expect((await sandbox.get(`/v1/batch-drafts/${wrong}`)).status).toBe('discarded')

      await upload(file(1600))
      expect(await rowsOf('rows').innerText()).toMatch(/Amina Otieno\s+1,600\.00 KES/)
      expect(await rowsOf('rows').innerText()).not.toContain('Grade 4')
    })

    test('an error names its person, a draft warns of the account’s limits, and 3,000.00 is an amount', async () => {
      const account = await sandbox.fundedAccount('1000.00', {
        limits: { per_transfer: eur('50.00'), per_day: eur('150.00') },
      })
      await sandbox.send(account, { amount: '40.00' })
      const rows = 'name,phone,amount (EUR)\nAmina Otieno,0712345678,45\nBaraka Mwangi,0722345678,70\n'
      await open(`/drafts/${(await draftOf(account, `${rows}Chege Kamau,07333,10\n`)).id}`)
      expect(await rowsOf('errors').innerText()).toMatch(/Line 4[\s\S]*Chege Kamau:/)

      const shown = await open(`/drafts/${(await draftOf(account, rows)).id}`)
      expect(shown).toContain('limit of 50.00 EUR will wait for a review: line 3.')
      expect(shown).toContain(
        'may send 150.00 EUR in a day, and has sent 40.00 EUR today. These payments take it to 155.00 EUR',
      )
      await page.getByLabel('pay at most').fill('3,000.00')
      await page.getByLabel('I accept').check()
      expect(await outcomeOf('Approve and send 2 payments')).toBe('The draft is approved, with 2 payments.')
      const [{ detail }] = await sandbox.all('/v1/audit-log?action=draft.approve')
      expect(detail.max_send).toEqual(eur('3000.00'))
      expect(await outcomeAfterReload()).toBe(0)
      const batch = page.url().split('/').at(-1)
      await sandbox.get(`/v1/batches/${batch}?wait=60`)
      const ids = (await sandbox.all('/v1/reviews?status=open')).map(({ id }) => id)
      await sandbox.post('/v1/review-decisions', { ids, decision: 'reject', reason: 'Over the limit.' })
    })

    const outcomeAfterReload = async () => (await page.reload()) && page.locator('#flash').count()

    test('an erasure takes one person out of a draft, and says what became of each draft', async () => {
      const account = await sandbox.fundedAccount()
      const [head, erased, other] = [
        'name,phone,amount (KES)\n',
        'Dalia Wafula,0744000111,500\n',
        'Esther Njeri,0744000222,600\n',
      ]
      const shared = await draftOf(account, head + erased + other)
      const alone = await draftOf(account, head + erased)
      const faulty = await draftOf(account, `${head + other}Dalia Wafula,0744000111,five\n`)
      await open('/erasures')
      await page.getByLabel('Phone').fill('+254744000111')
      await page.getByLabel('Reason').fill('She asked.')
      expect(await outcomeOf('Erase for good')).toMatch(/taken out of 1 open draft\. Discarded whole: 1 open draft/)

      await follow(page.locator(`#flash a[href$="${shared.id}"]`))
      expect(await text()).toContain('This row is left out. Its recipient has been erased.')
      expect(await rowsOf('rows').allInnerTexts()).toEqual([expect.stringContaining('Esther Njeri')])
      expect(await sandbox.get(`/v1/batch-drafts/${shared.id}`)).toMatchObject({
        status: 'ready',
        revision: 2,
        total_receive: [{ amount: '600.00' }],
      })
      expect(await open(`/drafts/${alone.id}`)).toContain('because it named someone who was erased')
      expect(await open(`/drafts/${faulty.id}`)).not.toContain('Dalia')
    })

    test('erasures at once leave the others in a draft, which loses a name that may be theirs', async () => {
      const phones = ['744000333', '744000444', '744000555']
      const raw = `name,phone,amount (KES)\n${phones.map((phone) => `Faraji Kamau,0${phone},500\n`).join('')}`
      const query = `account_id=${await sandbox.fundedAccount()}&rail=mpesa&name=Faraji`
      const { id } = await asClient(`/v1/batch-drafts?${query}`, undefined, { raw })
      const erase = (phone) => sandbox.post('/v1/erasures', { recipient: { phone: `+254${phone}` }, reason: 'Asked.' })
      await Promise.all(phones.slice(1).map(erase))
      expect(await sandbox.get(`/v1/batch-drafts/${id}`)).toMatchObject({
        status: 'ready',
        name: null,
        transfer_count: 1,
      })
    })

    test('a file that is refused keeps the columns that were chosen, and the draft that it is to replace', async () => {
      const file = 'name,phone,Gross (KES),Net (KES)\nAmina Otieno,0712345678,900,700'
      const { id } = await draftOf(await sandbox.fundedAccount(), file)
      await open(`/drafts/${id}?rail=mpesa`)
      await page.getByLabel('Amount column').selectOption('=Net (KES)')
      await chooseFile('%PDF-1.7')
      await press('Check the file')
      expect(await text()).toContain('No draft was made.')
      await chooseFile(file)
      expect(await outcomeOf('Check the file')).toContain('The draft that it replaces is discarded.')
      expect(await rowsOf('rows').innerText()).toContain('700.00 KES')
    })
  })

  test('61 reviews of a limit are chosen at once, each with its amount and the limit', async () => {
    const account = await sandbox.fundedAccount('10000.00', { limits: { per_transfer: eur('10.00') } })
    const batch = await batchOf(account, ...Array(61).fill({ amount: '12.34' }), {
      amount: '5.00',
      name: 'Test Sanctioned',
    })
    await sandbox.get(`/v1/batches/${batch.id}?wait=60`)
    await open('/reviews')
    await follow(page.getByRole('link', { name: 'Choose all that are only over a limit' }))
    expect(await page.locator('[type=checkbox]:checked').count()).toBe(61)
    expect(await rowsOf('reviews').first().innerText()).toMatch(/The limit is now 10\.00 EUR\s+12\.34 EUR/)
    await page.getByRole('radio', { name: 'Reject' }).check()
    await page.getByLabel('Reason').fill('Too much.')
    expect(await outcomeOf('Record the decisions')).toBe('61 reviews rejected.')
    expect(await rowsOf('reviews').allInnerTexts()).toEqual([expect.stringContaining('Test Sanctioned')])
  })

  test('resuming a rail that another pause holds says so, as does every other pause and resume', async () => {
    async function act(rail, action) {
      await open('/rails')
      await page.getByLabel('Rail').selectOption({ label: rail })
      await page.getByRole('radio', { name: action }).check()
      await page.getByLabel('Reason').fill('A test.')
      return outcomeOf('Pause or resume it')
    }
    expect(await act('Every rail', 'Pause')).toBe('Every rail is now paused.')
    expect(await act('M-Pesa', 'Resume')).toBe(
      'Nothing was changed: there was no pause on M-Pesa itself. M-Pesa stays paused until you resume Every rail.',
    )
    expect(await act('Every rail', 'Pause')).toBe('Every rail was paused already.')
    expect(await act('Every rail', 'Resume')).toBe('The pause on Every rail is lifted.')
  })

  test('the bank’s page says what it did, shows names and references, and takes a customer by name', async () => {
    const [acme, brandt] = [
      await sandbox.fundedAccount('70.00', { name: 'Acme Söhne GmbH' }),
      await sandbox.fundedAccount('1.00', { name: 'Ute Brandt' }),
    ]
    await sandbox.post(`/v1/accounts/${acme}/deposits`, {
      amount: '55.55',
      currency: 'EUR',
      bank_reference: 'ORDER-55',
    })
    const { deposit_reference: reference } = await sandbox.get(`/v1/accounts/${brandt}`)
    const entries = [
      { amount: '123.45', name: 'A Payer', reference: 'BANK-1' },
      { amount: '20.00', text: reference },
    ]
    const file = camt053({ day: today(), opening: '7.00', entries })
    async function importIt() {
      await open('/bank')
      await chooseFile(file)
      await press('Show the file')
      return outcomeOf('Import it')
    }
    expect(await importIt()).toContain('Imported: 1 statement. New entries: 2.')
    expect(await importIt()).toContain('the file had been imported already')
    expect(await rowsOf('statements').innerText()).toMatch(/7\.00 EUR\s+150\.45 EUR/)
    const awaited = page.getByLabel('What explains the difference in EUR').locator('tr', { hasText: 'ORDER-55' })
    expect(await awaited.getByRole('link', { name: 'Acme Söhne GmbH' }).getAttribute('href')).toContain(acme)
    expect(await awaited.locator('a[href*="/journals/"]').count()).toBe(1)
    expect(await outcomeOf('Book all proposals')).toBe('Booked: 1 deposit.')

    await page.getByLabel('the customer').fill('Acme')
    await press('Book it')
    expect(await text('#account_id-fault')).toContain('Acme Söhne GmbH · EUR · RF')
    await page.getByLabel('the customer').fill('acme soehne gmbh')
    expect(await outcomeOf('Book it')).toMatch(/of 123\.45 EUR, is booked as a deposit/)
    expect(await rowsOf('bank entries').filter({ hasText: 'BANK-1' }).innerText()).toContain('Acme Söhne GmbH')
    expect((await sandbox.balance(acme)).posted).toEqual(eur('249.00'))
  })

  test('an adjustment’s accounts are picked by name, and namesakes by what is suggested', async () => {
    const [, meant] = [
      await sandbox.fundedAccount('1.00', { name: 'Jo Twin' }),
      await sandbox.fundedAccount('1.00', { name: 'Jo Twin' }),
    ]
    await open('/adjustments')
    const fields = {
      'Account to debit': 'write off',
      'Account to credit': 'Jo Twin',
      Amount: '1,250.50',
      Reason: 'Goodwill',
    }
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value)
    await page.getByLabel('Currency').selectOption('EUR')
    await press('Propose')
    expect(await text('#credit-fault')).toContain('Several accounts have such a name.')
    await sandbox.fundedAccount('1.00', { name: 'Joe Smith' })
    await page.getByLabel('Account to credit').fill('Jo Smith')
    await press('Propose')
    expect(await text('#credit-fault')).toContain('No account has this name')
    await page
      .getByLabel('Account to credit')
      .fill(await page.locator('#credit-names [value^="Jo Twin"]').first().getAttribute('value'))
    expect(await outcomeOf('Propose')).toContain('is proposed')
    expect((await sandbox.all('/v1/adjustments'))[0].entries).toMatchObject([
      { account: 'expenses:write-off', amount: '1250.50' },
      { account: `liabilities:customer:${meant}` },
    ])
  })

  test('a transaction’s fee and its logs’ total can be worked out from its page', async () => {
    const batch = await batchOf(await sandbox.fundedAccount(), {}, { rail: 'nip' })
    const { settlement } = await sandbox.ended(batch.transfer_ids[0])
    const shown = await open(`/tx/${settlement.tx_hash}`)
    const digits = (pattern) => BigInt(pattern.exec(shown)[1].replace(/\D/g, ''))
    const { effectiveGasPrice } = await sandbox.node.getTransactionReceipt({ hash: settlement.tx_hash })
    expect(digits(/Gas price ([\d,]+) wei/)).toBe(effectiveGasPrice)
    expect(digits(/Gas used ([\d,]+)/) * effectiveGasPrice).toBe(digits(/Execution ([\d.]+) ETH/))
    const amounts = await page.getByLabel('Decoded USDC transfers').locator('.amount').allInnerTexts()
    const [total, ...logs] = amounts.map((each) => BigInt(each.replace(/\D/g, ''))).reverse()
    expect(logs.reduce((sum, each) => sum + each)).toBe(total)
  })

  test('a quote counts down, and none is given for an account that is short or frozen', async () => {
    const account = await sandbox.fundedAccount('2000.00')
    async function quote(amount, more = {}) {
      const form = { account_id: account, amount, name: 'Amina Otieno', 'mpesa.phone': '0712345678', ...more }
      await open(`/send?${new URLSearchParams(form)}`)
      await press('Get a quote')
      return text()
    }
    await quote('1,000.00')
    const secondsLeft = async () => Number(/Held for (\d+) second/.exec(await text('[role=timer]'))[1])
    await expect.poll(secondsLeft).toBeLessThan(await secondsLeft())
    await page.evaluate('Date.now = () => Infinity')
    await page.getByText('Expired. Sending gives a new quote.').waitFor()

    const british = {
      rail: 'faster_payments',
      'faster_payments.sort_code': '040004',
      'faster_payments.account_number': '12345678',
    }
    expect(await quote('10', { ...british, reference: 'x'.repeat(40) })).toContain('Faster Payments shows at most')
    expect(await quote('2,500', british)).toContain('has 2000.00 EUR available and needs 2500.00 EUR')
    await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'A check.' })
    expect(await quote('10')).toContain('The account is frozen.')
    expect(await page.getByRole('button', { name: 'Send the transfer' }).count()).toBe(0)
  })

  // These move the clock.

  test('transfers are found by day, rail and spelling, and a statement has both balances and an export', async () => {
    const account = await sandbox.fundedAccount('1000.00', { name: 'Filter Ltd' })
    const first = await sandbox.send(account, { rail: 'sepa_instant', name: 'Chloé Cœur', external_id: 'Inv-77a' })
    await sandbox.advance(day)
    const [second, third] = [
      await sandbox.send(account, { rail: 'sepa_instant', name: 'Юлия Жукова' }),
      await sandbox.send(account),
    ]
    const listed = async () =>
      await rowsOf('transfers')
        .locator('a')
        .evaluateAll((all) => all.map((each) => each.title))

    await open('/transfers')
    await page.getByLabel('Sender').fill('Nobody Ltd')
    await page.getByLabel('First day').fill(today())
    await press('Show')
    expect(await text('#account-fault')).toContain('No account has this name')
    await page.getByLabel('Sender').fill('Filter Ltd')
    await press('Show')
    expect(await listed()).toEqual([third.id, second.id])
    await page.getByLabel('Rail').selectOption('sepa_instant')
    await page.getByLabel('First day').fill('')
    await press('Show')
    expect(await listed()).toEqual([second.id, first.id])
    await open(`/transfers?rail=sepa_instant&to=${first.created_at.slice(0, 10)}`)
    expect(await listed()).toEqual([first.id])
    expect((await sandbox.all('/v1/transfers?rail=sepa_instant')).map(({ id }) => id)).toEqual([second.id, first.id])
    for (const [words, { id }] of [
      ['Chloe Coeur', first],
      ['INV-77A', first],
      ['Yuliya Zhukova', second],
    ]) {
      await open(`/search?q=${words}`)
      expect(await listed(), words).toEqual([id])
    }

    expect(await open(`/accounts/${account}?from=${today()}T00:00`)).toContain(
      'Opening balance 900.00 EUR Closing balance 700.00 EUR',
    )
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'Download as CSV' }).click(),
    ])
    const csv = await readFile(await download.path(), 'utf8')
    expect(
      parse(csv, { columns: true }).map(({ kind, transfer_id, debit, balance }) => [kind, transfer_id, debit, balance]),
    ).toEqual([
      ['closing_balance', '', '', '700.00'],
      ['reserve', third.id, '100.00', '700.00'],
      ['reserve', second.id, '100.00', '800.00'],
      ['opening_balance', '', '', '900.00'],
    ])
    expect(await sandbox.get(`/v1/accounts/${account}/statement.csv?from=${today()}`)).toBe(csv)
    expect(await sandbox.get(`/v1/accounts/${account}/statement?until=${today()}`)).toMatchObject({
      opening_balance: eur('0.00'),
      closing_balance: eur('900.00'),
    })
  })

  test('a batch says that a refund is in suspense, and not that the account has it', async () => {
    const account = await sandbox.fundedAccount()
    const { id, transfer_ids: ids } = await batchOf(account, { name: 'Test Returned' })
    await sandbox.ended(ids[0])
    await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'A check.' })
    await sandbox.advance(day)
    const shown = await open(`/batches/${id}`)
    expect(shown).toContain('The account does not have 1 refund yet.')
    expect(shown).not.toContain('has the money back')
    expect(await sandbox.get(`/v1/batches/${id}/results.csv`)).toContain('held in suspense')

    await sandbox.post(`/v1/accounts/${account}/unfreeze`, { reason: 'It passed.' })
    const [item] = await sandbox.openCases('kind=return_in_suspense')
    await sandbox.post(`/v1/cases/${item.id}/resolve`, { decision: 'retry', reason: 'Unfrozen.' })
    expect(await open(`/batches/${id}`)).toContain('The account has the money back')
  })

  test('a batch stops saying that it updates by itself while the gateway is down, and a late payment shows as paid', async () => {
    const { mpesa } = sandbox.simulator.rails
    vi.spyOn(mpesa, 'recall').mockResolvedValue({ kind: 'unknown' })
    const { id, transfer_ids: ids } = await batchOf(await sandbox.fundedAccount(), { name: 'Test No Answer' })
    expect(await open(`/batches/${id}`)).toContain('This page updates by itself')
    await page.route('**/batches/*', (route) => route.abort())
    await page.getByText('The gateway is not answering').waitFor()
    expect(await text()).not.toContain('updates by itself')
    await page.unrouteAll()

    await expect.poll(() => sandbox.railPayouts(ids[0])).toHaveLength(1)
    await sandbox.advance(2 * day)
    const [stuck] = await sandbox.openCases(`transfer_id=${ids[0]}`)
    await sandbox.post(`/v1/cases/${stuck.id}/resolve`, { decision: 'refund', reason: 'They say that it failed.' })
    expect((await sandbox.ended(ids[0])).status).toBe('compensated')
    await sandbox.advance(6 * day)
    await expect.poll(() => sandbox.openCases('kind=paid_after_refund')).toHaveLength(1)

    const batch = await open(`/batches/${id}`)
    expect(batch).toMatch(/All paid.*Paid 1 of 1 payment.*Not paid 0 .*was paid after all/)
    const transfer = await open(`/transfers/${ids[0]}`)
    expect(transfer).toMatch(/Paid and refunded.*Test No Answer was paid/)
    expect(transfer + batch.replace('Not paid 0', '')).not.toMatch(/not (been )?(paid|made)|did not pay/i)
  })

  test('a review that nobody decided says so, and does not ask for the transfer again', async () => {
    const { id } = await sandbox.send(await sandbox.fundedAccount(), { name: 'Test Sanctioned' })
    await sandbox.advance(3 * day)
    const shown = await open(`/transfers/${id}`)
    expect(shown).toContain('held for a check by a person, and nobody had decided')
    expect(shown).not.toContain('Send it again')
  })
})
