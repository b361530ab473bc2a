import { findProgram } from './programs.ts'

export const findChromium = () => findProgram('chromium', 'chromium-browser', 'google-chrome')

export async function launchBrowser(executablePath) {
  const { chromium } = await import('playwright-core')
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
}

/** A page with cookies of its own. `errors` gathers what it logs as an error, CSP violations included. */
export async function openPage(browser, options = {}) {
  const page = await (await browser.newContext(options)).newPage()
  page.setDefaultTimeout(45_000)
  const errors = []
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  page.on('pageerror', (error) => errors.push(error.message))
  return { page, errors }
}

/** axe's serious and critical findings. It is evaluated over the debugging protocol, so the page's CSP stays on. */
export async function seriousFindings(page) {
  const { default: axe } = await import('axe-core')
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id} at ${nodes[0].target} on ${page.url()}`)
}
