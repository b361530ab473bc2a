import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The path of the first of `names` on PATH. Without one, its tests are skipped and say so, but CI may not skip them. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((each) => existsSync(each))
  if (path) return path
  if (process.env.CI) throw new Error(`${names[0]} is not on PATH, and CI may not skip the tests that need it.`)
  console.warn(`${names[0]} is not on PATH: the tests that need it are skipped.`)
  return undefined
}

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
