/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Services } from '../../../operations/services.ts'
import { mayRead } from '../../access.ts'
import { type Form, readForm } from '../read-input.ts'
import { closeSession, openSession } from '../session.ts'
import { Notice } from '../ui/blocks.tsx'
import { Brand, page } from '../ui/page.tsx'
import type { Visit } from '../visit.ts'

/** Only a page of the console, so that a crafted link cannot lead elsewhere. */
function destination(next = ''): string {
  const base = 'http://console'
  const url = URL.canParse(next, base) ? new URL(next, base) : undefined
  return url?.origin === base && /^\/console(\/|$)/.test(url.pathname) ? url.pathname + url.search : '/console'
}

export async function signInPage(visit: Visit, services: Pick<Services, 'callers'>): Promise<Response> {
  const { key, next, stale, unsent } = visit.req.query()
  const to = destination(next)
  if (unsent)
    return signInForm(visit, to, 'Your sign-in had ended, so nothing was sent or changed. Sign in and try again.')
  if (key === undefined) {
    return signInForm(visit, to, stale && 'That link cannot sign you in. Paste a key instead.')
  }
  // Every answer to a key in the address is a redirect, so it stays in neither the address bar nor a Referer.
  visit.header('cache-control', 'no-store')
  const isIn = visit.var.options.acceptsKeyInLink && !(await signIn(visit, services, { key }))
  return visit.redirect(isIn ? to : `/console/sign-in?${new URLSearchParams({ next: to, stale: '1' })}`, 303)
}

export async function submitSignIn(visit: Visit, services: Pick<Services, 'callers'>): Promise<Response> {
  const form = await readForm(visit)
  const objection = await signIn(visit, services, form)
  const to = destination(form.next)
  return objection ? signInForm(visit, to, objection) : visit.redirect(to, 303)
}

export async function signOut(visit: Visit): Promise<Response> {
  await closeSession(visit)
  return visit.redirect('/console/sign-in', 303)
}

/** Opens a session, or says why not. */
async function signIn(
  visit: Visit,
  { callers }: Pick<Services, 'callers'>,
  { key = '' }: Form,
): Promise<string | undefined> {
  const caller = await callers.identify(key.trim())
  if (!caller) return 'That key is unknown, expired or revoked. Check that you pasted all of it.'
  if (!mayRead(caller, 'staff')) return 'A client’s key cannot enter the console. Use a member of staff’s.'
  await openSession(visit, caller.keyId)
  return undefined
}

function signInForm(visit: Visit, next: string, objection: string | undefined): Response {
  const command = visit.var.options.acceptsKeyInLink ? 'causeway dev' : 'causeway keys create'
  return page(
    visit,
    { title: 'Sign in', status: objection ? 403 : 200 },
    <form class="card form gate" method="post" action="/console/sign-in">
      <Brand />
      <h1>Sign in to the console</h1>
      {objection && <Notice tone="bad" title={objection} />}
      <input type="hidden" name="next" value={next} />
      <label>
        API key
        <input type="password" name="key" autocomplete="current-password" required autofocus />
      </label>
      <button type="submit">Sign in</button>
      <p class="muted">
        The key’s roles decide what you can see and do. <code>{command}</code> prints one.
      </p>
    </form>,
  )
}
