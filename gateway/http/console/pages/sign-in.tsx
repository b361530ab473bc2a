/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Services } from '../../../operations/services.ts'
import { mayRead } from '../../access.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, readForm } from '../read-input.ts'
import { closeSession, openSession } from '../session.ts'
import { Notice } from '../ui/blocks.tsx'
import { Brand, page } from '../ui/page.tsx'

/** Signing in leads only to a page of the console, so that a crafted link cannot send the user to another site. */
function destination(next = ''): string {
  const base = 'http://console'
  const url = URL.canParse(next, base) ? new URL(next, base) : undefined
  return url?.origin === base && /^\/console(\/|$)/.test(url.pathname) ? url.pathname + url.search : '/console'
}

export async function signInPage(context: ConsoleContext, services: Pick<Services, 'callers'>): Promise<Response> {
  const { key, next, stale, unsent } = context.req.query()
  const to = destination(next)
  if (unsent)
    return signInForm(context, to, 'Your sign-in had ended, so nothing was sent or changed. Sign in and try again.')
  if (key === undefined) {
    return signInForm(context, to, stale && 'That link cannot sign you in. Paste a key instead.')
  }
  // A URL that holds a key is always answered with a redirect, so the key stays in neither the address bar nor a Referer.
  context.header('cache-control', 'no-store')
  const isIn = context.var.options.acceptsKeyInLink && !(await signIn(context, services, { key }))
  return context.redirect(isIn ? to : `/console/sign-in?${new URLSearchParams({ next: to, stale: '1' })}`, 303)
}

export async function submitSignIn(context: ConsoleContext, services: Pick<Services, 'callers'>): Promise<Response> {
  const form = await readForm(context)
  const objection = await signIn(context, services, form)
  const to = destination(form.next)
  return objection ? signInForm(context, to, objection) : context.redirect(to, 303)
}

export async function signOut(context: ConsoleContext): Promise<Response> {
  await closeSession(context)
  return context.redirect('/console/sign-in', 303)
}

/** Opens a session, or says why not. */
async function signIn(
  context: ConsoleContext,
  { callers }: Pick<Services, 'callers'>,
  { key = '' }: Form,
): Promise<string | undefined> {
  const caller = await callers.identify(key.trim())
  if (!caller) return 'That key is unknown, expired or revoked. Check that you pasted all of it.'
  if (!mayRead(caller, 'staff')) return 'A client’s key cannot enter the console. Use a member of staff’s.'
  await openSession(context, caller.keyId)
  return undefined
}

function signInForm(context: ConsoleContext, next: string, objection: string | undefined): Response {
  const command = context.var.options.acceptsKeyInLink ? 'causeway dev' : 'causeway keys create'
  return page(
    context,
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
