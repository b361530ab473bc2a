import { hash, randomBytes } from 'node:crypto'
import { and, eq, gt, isNull, lte, or, type SQL, sql } from 'drizzle-orm'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { CookieOptions } from 'hono/utils/cookie'
import type { Caller } from '../access/callers.ts'
import { apiKeys } from '../access/schema.ts'
import type { Settings } from '../settings.ts'
import { sessions } from './schema.ts'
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
  hash('sha256', getCookie(visit, cookieName(visit.var.gateway.settings)) ?? '')

export async function openSession(visit: Visit, keyId: string): Promise<void> {
  const { db, settings } = visit.var.gateway
  const token = randomBytes(32).toString('base64url')
  const expiresAt = sql`now() + make_interval(secs => ${sessionSeconds})`
  await db.delete(sessions).where(or(lte(sessions.expiresAt, sql`now()`), isPresented(visit)))
  await db.insert(sessions).values({ hash: hash('sha256', token), keyId, expiresAt })
  setCookie(visit, cookieName(settings), token, { ...cookieOptions(settings), maxAge: sessionSeconds })
}

/** The key is looked up on every request, so a session ends the moment that its key is revoked. */
export async function findCaller(visit: Visit): Promise<Caller | undefined> {
  const { id: keyId, name, role, requestsPerSecond } = apiKeys
  const [key] = await visit.var.gateway.db
    .select({ keyId, name, role, requestsPerSecond })
    .from(sessions)
    .innerJoin(apiKeys, eq(apiKeys.id, sessions.keyId))
    .where(and(isPresented(visit), gt(sessions.expiresAt, sql`now()`), isNull(apiKeys.revokedAt)))
  return key && { ...key, boundTo: null }
}

export async function closeSession(visit: Visit): Promise<void> {
  const { db, settings } = visit.var.gateway
  await db.delete(sessions).where(isPresented(visit))
  deleteCookie(visit, cookieName(settings), cookieOptions(settings))
}

const isPresented = (visit: Visit): SQL => eq(sessions.hash, presentedHash(visit))
