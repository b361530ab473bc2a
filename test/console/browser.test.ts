import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { axeFindings, findChromium, launchBrowser, openPage } from '../support/browser.ts'
import { startTestSandbox } from '../support/sandbox.ts'

const chromium = findChromium()
const slowMs = 240_000

describe.skipIf(!chromium)('in Chromium', { timeout: slowMs }, () => {
  let sandbox, browser

  beforeAll(async () => {
    sandbox = await startTestSandbox({ partnersRepay: false })
    browser = await launchBrowser(chromium)
  }, slowMs)

  afterAll(async () => {
    await browser?.close()
    await sandbox?.stop()
  })

  async function signedIn(path, options?) {
    const opened = await openPage(browser, options)
    await opened.page.goto(`${sandbox.url}/console/sign-in?key=${sandbox.keys.operator}&next=/console${path}`)
    return opened
  }

  async function send(page, outcome) {
    await page.getByRole('radio', { name: outcome }).check()
    await page.getByLabel('Amount').fill('100')
    await page.locator('[name="mpesa.phone"]').fill('0712 345 678')
    await page.getByRole('radio', { name: 'SEPA' }).first().check()
    await page.getByRole('radio', { name: 'M-Pesa' }).check()
    await page.getByRole('button', { name: 'Get a quote' }).click()
    await page.getByRole('button', { name: 'Send the transfer' }).click()
    await page.waitForURL(/transfers\/tr_/)
    return page.url().split('/').at(-1)
  }

  const statusIs = (page, status) => page.locator('h1 .badge', { hasText: status }).waitFor()
  const texts = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())

  test('a transfer is sent, seen to complete, and followed to a transaction that matches the ledger', async () => {
    const { page, errors } = await signedIn('/send')
    expect(page.url()).toBe(`${sandbox.url}/console/send`)
    expect(await page.evaluate('[document.referrer, document.cookie]')).toEqual(['', ''])
    const findings = await axeFindings(page)

    const id = await send(page, 'Test Pending')
    await statusIs(page, 'Processing')
    await page.evaluate('window.neverReloaded = true')
    await expect.poll(() => sandbox.railPayouts(id)).toHaveLength(1)
    await sandbox.advance(3_601)
    await statusIs(page, 'Completed')
    expect(await page.evaluate('window.neverReloaded')).toBe(true)
    const [payout] = await sandbox.railPayouts(id)
    expect(await page.innerText('main')).toContain(payout.receipt)
    findings.push(...(await axeFindings(page)))

    await page.locator('a[href^="/console/tx/"]').click()
    await page.getByText('The chain and the ledger agree on every figure.').waitFor()
    const [log] = await sandbox.settled(id)
    expect(page.url()).toBe(`${sandbox.url}/console/tx/${log.transactionHash}`)
    expect(await texts(page.locator('.comparisons .badge'))).toEqual(Array(7).fill('Match'))
    expect(await page.locator(`a[href="/console/transfers/${id}"]`).count()).toBe(1)
    expect([...findings, ...(await axeFindings(page)), ...errors]).toEqual([])
  })

  test('a rejected payout shows each step undone, and each reversal beside its journal', async () => {
    const { page, errors } = await signedIn('/send', { colorScheme: 'dark' })
    await send(page, 'Test Rejected')
    await statusIs(page, 'Compensated')

    expect(await page.innerText('.notice:not(#flash)')).toContain('account_closed')
    const undone = page.locator('.saga li', { hasText: 'Undone' }).locator('h3')
    expect(await texts(undone)).toEqual(['Hold', 'Reserve', 'Swap', 'Settle'])
    expect(await texts(page.locator('.reversed h3'))).toEqual(
      ['Reserve', 'Swap', 'Settle'].flatMap((kind) => [kind, `Reversal of ${kind.toLowerCase()}`]),
    )
    for (const pair of await page.locator('.reversed').all()) {
      const [journal, reversal] = await pair.locator('.journal').all()
      const side = (table, column) => texts(table.locator(`td:nth-child(${column})`))
      expect([await side(reversal, 2), await side(reversal, 3)]).toEqual([
        await side(journal, 3),
        await side(journal, 2),
      ])
      expect((await reversal.boundingBox()).y).toBe((await journal.boundingBox()).y)
    }
    expect([...(await axeFindings(page)), ...errors]).toEqual([])
  })

  test('going back from a transfer says that it was sent, and further back the form is as it was typed', async () => {
    const { page, errors } = await signedIn('/send')
    const id = await send(page, 'Test Reply Lost')
    await page.goBack()
    expect(await page.locator('.notice a').getAttribute('href')).toBe(`/console/transfers/${id}`)
    expect(await texts(page.locator('main button'))).toEqual(['Get a quote'])
    const findings = await axeFindings(page)
    await page.goBack()
    expect([await page.locator('.notice').count(), await page.getByLabel('Amount').inputValue()]).toEqual([0, '100'])
    expect([...findings, ...errors]).toEqual([])
  })

  test('a review is approved by keyboard, with a reason, and the transfer is paid', async () => {
    const { page, errors } = await signedIn('/send')
    const id = await send(page, 'Test Sanctioned')
    await statusIs(page, 'In review')
    await page.getByRole('link', { name: 'Cases' }).click()
    await page.getByRole('link', { name: /^case_/ }).press('Enter')
    await statusIs(page, 'Open')
    const findings = await axeFindings(page)

    await page.getByRole('radio', { name: 'Approve' }).press('Space')
    await page.keyboard.press('Tab')
    await page.keyboard.type('Another birth date')
    await page.keyboard.press('Tab')
    await page.keyboard.press('Enter')
    await statusIs(page, 'Resolved')
    await page.waitForLoadState()
    await page.keyboard.press('/')
    await page.keyboard.insertText(id)
    await page.keyboard.press('Enter')
    await statusIs(page, 'Completed')

    expect(await sandbox.railPayouts(id)).toMatchObject([{ status: 'paid' }])
    expect(await sandbox.all('/v1/audit-log')).toContainEqual(
      expect.objectContaining({ action: 'case.approve', reason: 'Another birth date', actor: 'sandbox operator' }),
    )
    expect([...findings, ...errors]).toEqual([])
  })

  test('a link followed from another site leads through signing in once, and then straight to its page', async () => {
    const { page, errors } = await openPage(browser)
    const target = `${sandbox.url}/console/transfers?status=completed`
    const follow = async () => {
      await page.goto(`data:text/html,<a href="${target}">Open</a>`)
      await page.getByRole('link').click()
      await page.locator('h1').waitFor()
      await page.waitForLoadState()
    }
    await follow()
    const findings = await axeFindings(page)
    await page.getByLabel('API key').fill(sandbox.keys.auditor)
    await page.getByRole('button', { name: 'Sign in' }).click()
    await page.waitForURL(target)
    await follow()
    expect(page.url()).toBe(target)
    expect([...findings, ...errors]).toEqual([])
  })

  test('an account is opened and funded by keyboard, and a double click on Reverse succeeds', async () => {
    const { page, errors } = await signedIn('/accounts')
    await page.getByRole('link', { name: 'Open an account' }).press('Enter')
    await page.getByLabel('Name').fill('Ngozi Eze')
    await page.keyboard.press('Tab')
    await page.keyboard.type('Ireland\n')
    await page.locator('[name=country][aria-invalid]:focus').fill('IE')
    await page.keyboard.press('Enter')
    await page.getByRole('link', { name: 'Deposits and prices' }).press('Enter')
    await page.getByLabel('Amount').fill('250')
    await page.keyboard.press('Enter')
    await page.getByText('250.00 EUR available').waitFor()

    const posts = []
    page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()))
    await page.getByLabel('Reason').fill('Booked twice')
    await page
      .getByRole('button', { name: 'Reverse it' })
      .evaluate(async (button) => {
        button.click()
        await new Promise((resolve) => setTimeout(resolve))
        button.click()
      })
      .catch(() => 'The page has gone.')
    await page.locator('.badge', { hasText: 'Reversed' }).waitFor()
    expect([posts.length, await page.locator('.notice').allInnerTexts()]).toEqual([
      1,
      [expect.stringMatching(/^The deposit of .* is reversed/)],
    ])
    expect(errors).toEqual([expect.stringContaining('422')])
  })

  // Last, because the day that it skips makes a partner's debt overdue, which opens a case.
  test('a completed page says when the gateway is out of reach, and turns to Returned by itself', async () => {
    const { id } = await sandbox.send(await sandbox.fundedAccount(), { name: 'Test Returned' })
    const { page } = await signedIn(`/transfers/${id}`)
    await statusIs(page, 'Completed')
    await page.route('**/transfers/*', (route) => route.abort())
    await page.getByText('The gateway is not answering').waitFor()
    await page.unrouteAll()
    await page.getByText('This page updates by itself').waitFor()
    await sandbox.advance(86_401)
    await statusIs(page, 'Returned')
    expect(await page.innerText('.lead')).toContain('The payment came back, and the sender has')
    await page.close()
  })

  test('the API reference loads nothing from elsewhere, and its commands run as they are shown', async () => {
    const { page, errors } = await openPage(browser)
    const requested = []
    page.on('request', (request) => requested.push(request.url()))
    await page.goto(`${sandbox.url}/docs`)
    await page.getByRole('heading', { name: 'Idempotency' }).waitFor()

    const env = { ...process.env, KEY: sandbox.keys.operator }
    async function run(route) {
      await page.goto(`${sandbox.url}/docs#tag/${route}`)
      const command = await page.locator(`section[id$="${route}"] pre`, { hasText: 'curl' }).innerText()
      return JSON.parse((await promisify(execFile)('bash', ['-ec', command], { env })).stdout)
    }
    env.ACCOUNT_ID = (await run('accounts/POST/v1/accounts')).id
    await run('accounts/POST/v1/accounts/{id}/deposits')
    expect(await run('transfers/POST/v1/transfers')).toMatchObject({ account_id: env.ACCOUNT_ID, reference: 'Rent' })

    expect(requested).toEqual(['', '/scalar.js', '/start.js'].map((path) => `${sandbox.url}/docs${path}`))
    // A request that the page's policy stops is logged as an error.
    expect(errors).toEqual([])
  })
})
