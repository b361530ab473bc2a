import type { MiddlewareHandler } from 'hono'
import { csrf } from 'hono/csrf'
import { secureHeaders } from 'hono/secure-headers'
import { countOpenCases } from '../../records/cases.ts'
import type { Settings } from '../../saga/settings.ts'
import { casesHiddenFrom } from '../access.ts'
import { findCaller } from './session.ts'
import type { ConsoleEnv } from './visit.ts'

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

/** Sends a stranger to sign in. */
export const signedInOnly: MiddlewareHandler<ConsoleEnv> = async (visit, next) => {
  const caller = await findCaller(visit)
  if (!caller) {
    // A form's address may not be a page, so signing in leads back to the page that held it.
    const isForm = visit.req.method === 'POST'
    const referer = visit.req.header('referer') ?? ''
    const { pathname, search } = new URL(isForm && URL.canParse(referer) ? referer : visit.req.url)
    const query = new URLSearchParams({ next: pathname + search, ...(isForm && { unsent: '1' }) })
    return visit.redirect(`/console/sign-in?${query}`, 303)
  }
  visit.set('caller', caller)
  visit.set('openCaseCount', await countOpenCases(visit.var.services.db, casesHiddenFrom(caller)))
  return next()
}
