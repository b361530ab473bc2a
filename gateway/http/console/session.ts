import { hash, randomBytes } from 'node:crypto'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { CookieOptions } from 'hono/utils/cookie'
import { type Caller, callerOf } from '../../operations/callers.ts'
import { deleteSession, type Flash, findSession, insertSession, saveFlash } from '../../records/sessions.ts'
import type { Settings } from '../../saga/settings.ts'
import type { Visit } from './visit.ts'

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

const presentedHash = (visit: Visit): string =>
  hash('sha256', getCookie(visit, cookieName(visit.var.services.settings)) ?? '')

export async function openSession(visit: Visit, keyId: string): Promise<void> {
  const { db, settings } = visit.var.services
  const token = randomBytes(32).toString('base64url')
  await deleteSession(db, presentedHash(visit))
  await insertSession(db, hash('sha256', token), keyId, sessionSeconds)
  setCookie(visit, cookieName(settings), token, { ...cookieOptions(settings), maxAge: sessionSeconds })
}

/** The key is looked up on every request, so a session ends the moment that its key expires or is revoked. */
export async function readSession(visit: Visit): Promise<{ caller: Caller; flash?: Flash } | undefined> {
  const { db, now } = visit.var.services
  const session = await findSession(db, presentedHash(visit), now())
  const caller = session && (await callerOf(db, session.key, now()))
  if (!caller) return undefined
  const { flash } = session
  // A flash is said once, by the page that its form leads to, and not by another tab that keeps itself current.
  const { method, path } = visit.req
  if (method !== 'GET' || flash?.to.split('?')[0] !== path || visit.req.header('causeway-refresh')) return { caller }
  await saveFlash(db, presentedHash(visit), null)
  return { caller, flash }
}

export const keepFlash = (visit: Visit, flash: Flash): Promise<void> =>
  saveFlash(visit.var.services.db, presentedHash(visit), flash)

export async function closeSession(visit: Visit): Promise<void> {
  const { db, settings } = visit.var.services
  await deleteSession(db, presentedHash(visit))
  deleteCookie(visit, cookieName(settings), cookieOptions(settings))
}
