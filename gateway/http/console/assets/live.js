// The console works without this script. It adds a key for the search box, drops the second of a double click, keeps
// the send form for Back, counts a quote's time down, and keeps an open transfer's or batch's page current.

const pauseFirstMs = 250
const pauseMaxMs = 3_000
const answerWithinMs = 15_000
const doubleClickMs = 1_000
const main = document.querySelector('main')

document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.matches('input, textarea, select')) return
  event.preventDefault()
  document.querySelector('input[type=search]')?.select()
})

// A double click is sent once, because a browser shows only the second answer, which would be "This is already done".
const submittedAt = new WeakMap()
document.addEventListener('submit', (event) => {
  if (event.timeStamp - submittedAt.get(event.target) < doubleClickMs) event.preventDefault()
  else submittedAt.set(event.target, event.timeStamp)
})

// On Back, a browser empties fields that have no autocomplete, so their values are kept in the URL.
document.querySelector('form[data-kept]')?.addEventListener('submit', ({ target }) => {
  history.replaceState(null, '', `?${new URLSearchParams(new FormData(target))}`)
})

// The gateway's clock need not be the browser's, so the page says how long is left.
for (const clock of document.querySelectorAll('[data-left-ms]')) {
  const endsAt = Date.now() + Number(clock.dataset.leftMs)
  const tick = () => {
    const seconds = Math.floor((endsAt - Date.now()) / 1000)
    const [count, unit] = seconds < 120 ? [seconds, 'second'] : [Math.floor(seconds / 60), 'minute']
    clock.textContent = seconds > 0 ? `Held for ${count} ${unit}${count === 1 ? '' : 's'}` : clock.dataset.ended
  }
  tick()
  setInterval(tick, 250)
}

function show(page, fresh) {
  const focused = main.contains(document.activeElement) && document.activeElement.getAttribute('href')
  const wasOpen = main.querySelector('details')?.open
  main.replaceChildren(...main.querySelectorAll('#flash'), ...fresh.childNodes)
  main.dataset.revision = fresh.dataset.revision ?? ''
  main.querySelector('details')?.toggleAttribute('open', Boolean(wasOpen))
  if (focused) main.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus()
  document.querySelector('.masthead nav').replaceChildren(...page.querySelector('.masthead nav').childNodes)
  if (document.title !== page.title) document.querySelector('#announcer').textContent = page.title.split(':')[0]
  document.title = page.title
}

/** Says so when the gateway does not answer, so that nobody takes a stale page for a current one. */
function showContact(isInContact) {
  const note = main.querySelector('[data-live]')
  if (!note) return
  note.textContent = isInContact ? note.dataset.live : 'The gateway is not answering, so this may be out of date'
  note.classList.toggle('fault', !isInContact)
}

/** Fetches the page again, and gives whether it had changed. */
async function refresh() {
  const options = { headers: { 'causeway-refresh': '1' }, signal: AbortSignal.timeout(answerWithinMs) }
  const response = await fetch(location.href, options).catch(() => undefined)
  const html = response?.ok ? await response.text().catch(() => undefined) : undefined
  showContact(html !== undefined)
  // The session has ended, and reloading leads to signing in.
  if (response?.redirected) location.reload()
  if (response?.redirected || html === undefined) return false
  const page = new DOMParser().parseFromString(html, 'text/html')
  const fresh = page.querySelector('main')
  if (fresh.dataset.revision === main.dataset.revision) return false
  show(page, fresh)
  return true
}

for (let pauseMs = pauseFirstMs; main.dataset.revision; ) {
  await new Promise((resolve) => setTimeout(resolve, pauseMs))
  const changed = !document.hidden && (await refresh().catch(() => false))
  pauseMs = changed ? pauseFirstMs : Math.min(pauseMs * 1.5, pauseMaxMs)
}
