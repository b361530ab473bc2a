import type { MiddlewareHandler } from 'hono'
import { csrf } from 'hono/csrf'
import { secureHeaders } from 'hono/secure-headers'
import type { Settings } from '../../saga/settings.ts'
import { readForm } from './read-input.ts'
import { readSession } from './session.ts'
import type { ConsoleEnv, Visit } from './visit.ts'

const [self, none] = [["'self'"], ["'none'"]]

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    styleSrc: self,
    scriptSrc: self,
    imgSrc: self,
    connectSrc: self,
    formAction: self,
    baseUri: none,
    frameAncestors: none,
  },
  // Under `no-referrer`, a browser sends `Origin: null` with our own forms.
  referrerPolicy: 'same-origin',
  xFrameOptions: 'DENY',
  // These bind the whole host, which may serve more than us.
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
})

/** `SameSite` is not enough: another port or subdomain is the same site. */
export const ownFormsOnly = ({ publicUrl }: Settings): MiddlewareHandler =>
  csrf({ origin: (origin, { req }) => [publicUrl, req.url].some((url) => new URL(url).origin === origin) })

/** Longer than this, an address may be refused on its way. */
const keptFormLengthMax = 2_000

/** Where signing in should lead. A form's address may not be a page, so that is the page which held the form. */
async function wayBack(visit: Visit): Promise<string> {
  const { method, path, url } = visit.req
  // Addresses end up in logs, so only the sandbox's form is carried in one.
  if (method === 'POST' && path === '/console/send' && visit.var.options.sendForm) {
    const typed = String(new URLSearchParams((await readForm(visit)) as Record<string, string>))
    if (typed.length <= keptFormLengthMax) return `${path}?${typed}`
  }
  const referer = visit.req.header('referer') ?? ''
  const { pathname, search } = new URL(method === 'POST' && URL.canParse(referer) ? referer : url)
  return pathname + search
}

/** Sends a stranger to sign in. */
export const signedInOnly: MiddlewareHandler<ConsoleEnv> = async (visit, next) => {
  const { caller, flash } = (await readSession(visit)) ?? {}
  if (!caller) {
    const unsent = visit.req.method === 'POST' && { unsent: '1' }
    const query = new URLSearchParams({ next: await wayBack(visit), ...unsent })
    return visit.redirect(`/console/sign-in?${query}`, 303)
  }
  visit.set('caller', caller)
  visit.set('flash', flash)
  return next()
}
