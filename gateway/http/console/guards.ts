import type { MiddlewareHandler } from 'hono'
import { csrf } from 'hono/csrf'
import { secureHeaders } from 'hono/secure-headers'
import type { Settings } from '../../saga/settings.ts'
import type { ConsoleContext, ConsoleEnv } from './context.ts'
import { readForm } from './read-input.ts'
import { readSession } from './session.ts'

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
  // These headers would apply to the whole host, which may serve other applications too.
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
})

/**
 * Refuses forms from other origins. A `SameSite` cookie is not enough, because another port or subdomain is the same
 * site.
 */
export const ownFormsOnly = ({ publicUrl }: Settings): MiddlewareHandler =>
  csrf({ origin: (origin, { req }) => [publicUrl, req.url].some((url) => new URL(url).origin === origin) })

/** A proxy may refuse a URL that is longer than this. */
const keptFormLengthMax = 2_000

/** Where signing in should lead. After a POST, that is the page which held the form. */
async function wayBack(context: ConsoleContext): Promise<string> {
  const { method, path, url } = context.req
  // URLs end up in logs, so only the sandbox's send form has its fields carried through the sign-in.
  if (method === 'POST' && path === '/console/send' && context.var.options.sendForm) {
    const typed = String(new URLSearchParams((await readForm(context)) as Record<string, string>))
    if (typed.length <= keptFormLengthMax) return `${path}?${typed}`
  }
  const referer = context.req.header('referer') ?? ''
  const { pathname, search } = new URL(method === 'POST' && URL.canParse(referer) ? referer : url)
  return pathname + search
}

/** Sends a stranger to sign in. */
export const signedInOnly: MiddlewareHandler<ConsoleEnv> = async (context, next) => {
  const { caller, flash } = (await readSession(context)) ?? {}
  if (!caller) {
    const unsent = context.req.method === 'POST' && { unsent: '1' }
    const query = new URLSearchParams({ next: await wayBack(context), ...unsent })
    return context.redirect(`/console/sign-in?${query}`, 303)
  }
  context.set('caller', caller)
  context.set('flash', flash)
  return next()
}
