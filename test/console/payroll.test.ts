import { readFile } from 'node:fs/promises'
import { parse } from 'csv-parse/sync'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { axeFindings, findChromium, launchBrowser, openPage } from '../support/browser.ts'
import { startTestSandbox } from '../support/sandbox.ts'

const chromium = findChromium()
const slowMs = 240_000

const withMistakes = `Acme Ltd, March;;;
Employee;Mobile;Gross;Net
Wanjirũ O'Brien;0712 345 678;2.000,00;1.500,00
Baraka Mwangi;2.54708E+11;3.000,00;2.400,00
Test Rejected;0733345678;900,00;7OO
Wanjirũ O'Brien;+254712345678;400,00;300,00
Total;;6.300,00;4.900,00
`
const corrected = withMistakes.replace('2.54708E+11', '254708123456').replace('7OO', '700')

describe.skipIf(!chromium)('in Chromium', { timeout: slowMs }, () => {
  let sandbox, browser

  beforeAll(async () => {
    sandbox = await startTestSandbox()
    browser = await launchBrowser(chromium)
  }, slowMs)

  afterAll(async () => {
    await browser?.close()
    await sandbox?.stop()
  })

  async function signedIn(key, options?) {
    const opened = await openPage(browser, options)
    await opened.page.goto(`${sandbox.url}/console/sign-in?key=${key}&next=/console/batches`)
    return opened
  }

  async function upload(page, content) {
    await page
      .getByLabel('File,')
      .setInputFiles({ name: 'March.csv', mimeType: 'text/csv', buffer: Buffer.from(content) })
    const before = page.url()
    await page.getByRole('button', { name: 'Check the file' }).click()
    await page.waitForURL((url) => url.href !== before)
  }

  async function download(page, link) {
    const [file] = await Promise.all([page.waitForEvent('download'), link.click()])
    return readFile(await file.path(), 'utf8')
  }

  const rowsOf = async (page, table) =>
    (await page.getByLabel(`Table of ${table}`).locator('tbody tr').allInnerTexts()).map((text) =>
      text.replace(/\s+/g, ' '),
    )

  test('a clerk mends a payroll, a second person approves it on a phone, and what failed is retried', async () => {
    const account = await sandbox.fundedAccount('500.00', { name: 'Acme Ltd' })
    const { secret } = await sandbox.post('/sandbox/keys', { name: 'Clerk', roles: ['client', 'approver'] })
    const { page: clerk, errors } = await signedIn(secret)
    const findings = []
    async function look(page) {
      findings.push(...(await axeFindings(page)))
      expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true)
    }

    await clerk.getByRole('link', { name: 'Upload a payroll' }).click()
    expect(await download(clerk, clerk.getByRole('link', { name: 'M-Pesa' }))).toContain('name,phone,amount (KES)')
    await look(clerk)
    await clerk.getByLabel('Amounts').first().selectOption('receive')
    await upload(clerk, withMistakes)
    expect((await rowsOf(clerk, 'errors'))[0]).toMatch(/^Line 2 Name No column has/)

    await look(clerk)
    await clerk.getByLabel(/^Name column/).selectOption('Employee')
    await clerk.getByLabel('Amount column').selectOption('Net')
    await upload(clerk, withMistakes)
    expect(await rowsOf(clerk, 'errors')).toEqual([
      expect.stringMatching(/^Line 4 Phone .*scientific notation/),
      expect.stringMatching(/^Line 5 Amount Test Rejected: This is not an amount/),
    ])

    await upload(clerk, corrected)
    expect(await rowsOf(clerk, 'warnings')).toEqual([expect.stringContaining('line 3 and line 6')])
    expect(await clerk.innerText('main')).toMatch(/4,900.00 KES.*Line 7 \(total\)/s)
    expect(await clerk.getByRole('button', { name: 'Approve' }).count()).toBe(0)
    expect(await sandbox.railPayouts()).toEqual([])

    const { page: approver, errors: others } = await signedIn(sandbox.keys.approver, {
      viewport: { width: 390, height: 800 },
    })
    await look(approver)
    expect(await rowsOf(approver, 'drafts')).toEqual([expect.stringMatching(/^March.csv To approve/)])
    await approver.getByRole('row', { name: 'To approve' }).getByRole('link').click()
    await approver.getByLabel('I accept the 1 warning').check()
    await look(approver)
    await approver.getByRole('button', { name: 'Approve and send 4 payments' }).click()
    await approver.locator('h1 .badge', { hasText: '1 not paid' }).waitFor()
    await look(approver)

    const payouts = (await sandbox.railPayouts()).filter(({ status }) => status === 'paid')
    expect(payouts.map(({ amount }) => amount.amount).sort()).toEqual(['1500.00', '2400.00', '300.00'])
    await sandbox.send(account)
    await clerk.goto(approver.url())
    const results = await download(clerk, clerk.getByRole('link', { name: 'Download the results' }))
    const rows = parse(results, { columns: true, bom: true })
    expect(rows.map(({ line, paid }) => `${line} ${paid}`)).toEqual(['3 yes', '4 yes', '5 no', '6 yes'])
    expect(await download(clerk, clerk.getByRole('link', { name: rows[0].receipt }))).toContain('1,500.00 KES')

    expect(await clerk.locator('.tabs a').allInnerTexts()).toEqual(['All · 4', 'Completed · 3', 'Compensated · 1'])
    await clerk.getByRole('link', { name: 'Compensated · 1' }).click()
    await clerk.waitForURL(/status=compensated/)
    expect(await rowsOf(clerk, 'payments')).toEqual([expect.stringMatching(/^5 Test Rejected 700.00 KES/)])
    await clerk.getByRole('button', { name: 'Retry what was not paid' }).click()
    await clerk.waitForURL(/drafts/)
    expect(await rowsOf(clerk, 'rows')).toEqual([expect.stringMatching(/^5 Test Rejected/)])
    expect([...findings, ...errors, ...others]).toEqual([])
  })
})
