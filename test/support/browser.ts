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

/** All that axe finds. It is evaluated over the debugging protocol, so the page's CSP stays on. */
export async function axeFindings(page) {
  const { default: axe } = await import('axe-core')
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
  return violations.map(({ id, nodes }) => `${id} at ${nodes[0].target} on ${page.url()}`)
}

/** Text and controls that reach past the window or past any box around them, and cells of a table that are hidden. */
export const cutOff = (page) =>
  page.evaluate(() => {
    const found = []
    for (const details of document.querySelectorAll('details')) details.open = true
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT)
    const range = document.createRange()
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const isText = node instanceof Text
      if (!(isText ? node.data.trim() : node.matches('input, select, textarea, button, svg'))) continue
      const shown = `“${(node.textContent || node.name || node.nodeName).slice(0, 30)}”`
      const parent = node.parentElement
      if (parent.closest('.unseen, .skip, select, svg')) continue
      range.selectNode(node)
      const { left, right, width } = range.getBoundingClientRect()
      if (width === 0 && isText && parent.closest('td')) found.push(`${shown} is hidden`)
      for (let box = parent; box && width > 0; box = box.parentElement) {
        const edges = box.getBoundingClientRect()
        if (left > edges.left - 1 && right < edges.right + 1) continue
        found.push(`${shown} leaves ${box.localName}.${box.className}`)
        break
      }
    }
    return found
  })

/** Tabs through the page, and gives the links and controls that never had the focus, or had it without showing it. */
export async function missedByKeyboard(page) {
  const count = await page.evaluate(() => {
    const all = [...document.querySelectorAll('a, input, select, textarea, button, summary, [tabindex="0"]')]
    const usable = all.filter((each) => each.checkVisibility() && !each.disabled)
    window.missed = new Set(usable)
    document.addEventListener('focusin', ({ target }) => {
      if (getComputedStyle(target).outlineStyle === 'none') return
      // The arrow keys reach the rest of a group of radio buttons.
      const group = target.type === 'radio' ? document.getElementsByName(target.name) : [target]
      for (const each of group) window.missed.delete(each)
    })
    // A field for a time has a stop for each of its parts.
    return usable.length + 8 * document.querySelectorAll('[type=datetime-local], [type=date]').length
  })
  await Promise.all(Array.from({ length: count + 2 }, () => page.keyboard.press('Tab')))
  return page.evaluate(() => [...window.missed].map((each) => each.outerHTML.slice(0, 80)))
}
