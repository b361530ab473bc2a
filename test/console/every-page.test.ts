import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { sandboxConsole } from '../../gateway/app/sandbox/console.ts'
import { consoleRoutes } from '../../gateway/http/console/index.ts'
import { axeFindings, cutOff, findChromium, launchBrowser, missedByKeyboard, openPage } from '../support/browser.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { longName, stagePages, stageSuspiciousActivity } from './stage.ts'

const chromium = findChromium()
const slowMs = 400_000
const [phone, desk] = [390, 1280].map((width) => ({ width, height: 800 }))
const isDownload = (path) => /(\.csv|\/export|\/receipt)$/.test(path)

let sandbox, pages

beforeAll(async () => {
  sandbox = await startTestSandbox({
    partnersRepay: false,
    config: { suspiciousActivity: { namesPerAccount: 2 } },
    // Names has a form only where a provider can look one up.
    rewire({ settings }) {
      settings.corridors.nip.rail.lookUpName = async () => ({ kind: 'found', name: longName })
    },
  })
  pages = await stagePages(sandbox)
  pages['/cases/:id'].push(await stageSuspiciousActivity(sandbox))
}, slowMs)
afterAll(() => sandbox?.stop())

test('every route that shows a page is staged', () => {
  const shown = consoleRoutes(sandboxConsole(sandbox.services))
    .filter(([method, path]) => method === 'get' && !isDownload(path))
    .map(([, path]) => path)
  expect(Object.keys(pages).sort()).toEqual(shown.sort())
})

describe.skipIf(!chromium)('in Chromium', { timeout: slowMs }, () => {
  let browser

  beforeAll(async () => {
    browser = await launchBrowser(chromium)
  }, slowMs)
  afterAll(() => browser?.close())

  async function faultsOf(page) {
    await page.setViewportSize(phone)
    await page.emulateMedia({ colorScheme: 'dark' })
    const onPhone = [...(await cutOff(page)), ...(await axeFindings(page))]
    await page.setViewportSize(desk)
    await page.emulateMedia({ colorScheme: 'light' })
    return [...onPhone, ...(await cutOff(page)), ...(await axeFindings(page)), ...(await missedByKeyboard(page))]
  }

  test('on every page nothing is cut off, axe finds nothing in light or dark, and Tab reaches everything', async () => {
    const { page, errors } = await openPage(browser)
    const check = async (path) => expect.soft(await faultsOf(page), path).toEqual([])
    await page.goto(`${sandbox.url}/console/sign-in`)
    await check('sign-in')
    await page.goto(`${sandbox.url}/console/sign-in?key=${sandbox.keys.operator}`)
    for (const visit of Object.values(pages).flat()) {
      const { path = visit, press } = visit
      expect((await page.goto(`${sandbox.url}/console${path}`)).status(), path).toBe(200)
      if (press) await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: press }).click()])
      expect(await page.locator('img[src=x]').count(), path).toBe(0)
      await check(path)
    }
    await page.goto(`${sandbox.url}/console/accounts`)
    expect(await page.innerText('main')).toContain(longName)
    expect(errors).toEqual([])
    await page.goto(`${sandbox.url}/console/nowhere`)
    await check('the error page')
  })

  test('the checks see a clipped figure, a hidden cell and a link that Tab skips', async () => {
    const { page } = await openPage(browser, { viewport: phone })
    await page.setContent(`
      <p style="width: 2em; overflow: hidden">1,000,000.00</p>
      <table><tr><td hidden>Profit</td></tr></table>
      <a href="#a">Reached</a> <a href="#b" tabindex="-1">Skipped</a>`)
    expect(await cutOff(page)).toEqual(['“1,000,000.00” leaves p.', '“Profit” is hidden'])
    expect(await missedByKeyboard(page)).toEqual([expect.stringContaining('Skipped')])
  })
})
