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
  /** The key is a form's own, which nobody could give again after a restore. */
  isForms?: true
}

export interface Created {
  id: string
  replayed: boolean
}

/** Bodies that differ only in spacing or the order of fields are equal. */
export const fingerprintOf = (body: unknown): string => hash('sha256', canonical(body, new Map())).slice(0, 32)

/** The rows of a batch have the same fields, so each list of names is sorted and quoted once. */
type Layouts = Map<string | undefined, { names: string[]; fields: { name: string; label: string }[] }>

function canonical(value: unknown, layouts: Layouts): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map((each) => canonical(each, layouts))}]`
  const names = Object.keys(value)
  let layout = layouts.get(names.at(-1))
  if (layout?.names.length !== names.length || layout.names.some((name, index) => name !== names[index])) {
    layout = { names, fields: names.toSorted().map((name) => ({ name, label: `${JSON.stringify(name)}:` })) }
    layouts.set(names.at(-1), layout)
  }
  let text = '{'
  for (const { name, label } of layout.fields) text += `${label}${canonical(value[name as keyof object], layouts)},`
  return `${text}}`
}

export const sameFingerprint = (storedUuid: string, fingerprint: string): boolean =>
  storedUuid.replaceAll('-', '') === fingerprint

export const keyReused = (): Problem =>
  fieldProblem(
    'idempotency_key_reused',
    'Idempotency-Key',
    'This key was used with another body. Repeat that body to get its result, or use a new key for a new request.',
  )

/** Runs `create` in a transaction, unless this key has already done so in this scope. */
export function createOnce(
  db: Database,
  { prefix, scope = '', idempotency }: { prefix: IdPrefix; scope?: string; idempotency: Idempotency | undefined },
  create: (tx: Database, id: string) => Promise<void>,
): Promise<Created> {
  const id = idempotency ? derivedId(prefix, prefix, scope, idempotency.key) : randomId(prefix)
  return db.transaction(async (tx) => {
    if (idempotency) {
      // A concurrent twin waits here for the first to commit or roll back.
      const row = { id: idDigits(id), fingerprint: idempotency.fingerprint }
      const { count } = await tx.insert(requests).values(row).onConflictDoNothing()
      if (count === 0) {
        const [first] = await tx.select().from(requests).where(eq(requests.id, row.id))
        if (!first || !sameFingerprint(first.fingerprint, row.fingerprint)) throw keyReused()
        return { id, replayed: true }
      }
    }
    await create(tx, id)
    return { id, replayed: false }
  })
}
