// How a request is made idempotent. Its key derives the id of what it creates, and a fingerprint of its body is stored
// under that id in the same commit. A repeat with that fingerprint is a replay, and one with another is refused.
// Transfers and batches keep the fingerprint in their own rows, which spares each of them a second insert.
import { hash } from 'node:crypto'
import { eq } from 'drizzle-orm'
import { uuid } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { derivedId, type IdPrefix, idDigits, randomId } from '../platform/ids.ts'
import { fieldProblem, type Problem } from '../platform/problem.ts'
import { gateway } from './schema.ts'

/** The body that each idempotency key was first used with, by the id that the key derives. */
export const requests = gateway.table('request', { id: uuid().primaryKey(), fingerprint: uuid().notNull() })

/** A request's `Idempotency-Key`, with a hash of its body. */
export interface Idempotency {
  key: string
  fingerprint: string
  /** The key was made up for a console form, so nobody could give it again after a restore. */
  isFromForm?: true
}

export interface Created {
  id: string
  replayed: boolean
}

/** Bodies that differ only in spacing or in the order of their fields have the same fingerprint. */
export const fingerprintOf = (body: unknown): string => hash('sha256', canonical(body)).slice(0, 32)

function canonical(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map(canonical)}]`
  let text = '{'
  for (const name of Object.keys(value).sort())
    text += `${JSON.stringify(name)}:${canonical(value[name as keyof object])},`
  return `${text}}`
}

export const keyReused = (): Problem =>
  fieldProblem(
    'idempotency_key_reused',
    'Idempotency-Key',
    'This key was used with another body. Repeat that body to get its result, or use a new key for a new request.',
  )

/** What a request creates, and its key. The same key in another `scope` is another request. */
interface Creation {
  prefix: IdPrefix
  scope?: string
  idempotency: Idempotency | undefined
}

const idFor = ({ prefix, scope = '', idempotency }: Creation): string =>
  idempotency ? derivedId(prefix, prefix, scope, idempotency.key) : randomId(prefix)

/** What an earlier request with this key created, if there was one. It throws if that request had another body. */
export async function findReplay(db: Database, creation: Creation): Promise<Created | undefined> {
  if (!creation.idempotency) return undefined
  const id = idFor(creation)
  const [first] = await db
    .select()
    .from(requests)
    .where(eq(requests.id, idDigits(id)))
  if (first && first.fingerprint.replaceAll('-', '') !== creation.idempotency.fingerprint) throw keyReused()
  return first && { id, replayed: true }
}

/** Runs `create` in a transaction, unless this key has already done so in this scope. */
export function createOnce(
  db: Database,
  creation: Creation,
  create: (tx: Database, id: string) => Promise<void>,
): Promise<Created> {
  const id = idFor(creation)
  return db.transaction(async (tx) => {
    if (creation.idempotency) {
      // If a duplicate of this request is under way, the insert waits for it to commit or roll back.
      const row = { id: idDigits(id), fingerprint: creation.idempotency.fingerprint }
      const { count } = await tx.insert(requests).values(row).onConflictDoNothing()
      if (count === 0) {
        const replay = await findReplay(tx, creation)
        if (!replay) throw keyReused()
        return replay
      }
    }
    await create(tx, id)
    return { id, replayed: false }
  })
}
