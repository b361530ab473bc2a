import { hash, randomBytes } from 'node:crypto'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { CookieOptions } from 'hono/utils/cookie'
import { type Caller, callerOf } from '../../operations/callers.ts'
import { deleteSession, type Flash, findSession, insertSession, saveFlash } from '../../records/sessions.ts'
import type { Settings } from '../../saga/settings.ts'
import type { ConsoleContext } from './context.ts'

const sessionSeconds = 12 * 3_600

/** Browsers share cookies among a host's ports, so each deployment names its own. */
const cookieName = ({ chain }: Settings): string =>
  `causeway_${hash('sha256', `${chain.id}:${chain.vault.toLowerCase()}`).slice(0, 12)}`

/** `Lax` lets a link from another site arrive signed in. */
const cookieOptions = ({ publicUrl }: Settings): CookieOptions => ({
  path: '/console',
  httpOnly: true,
  sameSite: 'Lax',
  secure: publicUrl.startsWith('https:'),
})

const presentedHash = (context: ConsoleContext): string =>
  hash('sha256', getCookie(context, cookieName(context.var.services.settings)) ?? '')

export async function openSession(context: ConsoleContext, keyId: string): Promise<void> {
  const { db, settings } = context.var.services
  const token = randomBytes(32).toString('base64url')
  await deleteSession(db, presentedHash(context))
  await insertSession(db, hash('sha256', token), keyId, sessionSeconds)
  setCookie(context, cookieName(settings), token, { ...cookieOptions(settings), maxAge: sessionSeconds })
}

/** The key is looked up on every request, so a session ends the moment that its key expires or is revoked. */
export async function readSession(context: ConsoleContext): Promise<{ caller: Caller; flash?: Flash } | undefined> {
  const { db, now } = context.var.services
  const session = await findSession(db, presentedHash(context), now())
  const caller = session && (await callerOf(db, session.key, now()))
  if (!caller) return undefined
  const { flash } = session
  // A flash message is shown once, on the page that its form leads to. Another tab's refresh must not use it up.
  const { method, path } = context.req
  if (method !== 'GET' || flash?.to.split('?')[0] !== path || context.req.header('causeway-refresh')) return { caller }
  await saveFlash(db, presentedHash(context), null)
  return { caller, flash }
}

export const keepFlash = (context: ConsoleContext, flash: Flash): Promise<void> =>
  saveFlash(context.var.services.db, presentedHash(context), flash)

export async function closeSession(context: ConsoleContext): Promise<void> {
  const { db, settings } = context.var.services
  await deleteSession(db, presentedHash(context))
  deleteCookie(context, cookieName(settings), cookieOptions(settings))
}
