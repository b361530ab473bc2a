import type { Database } from '../platform/database.ts'
import { Problem } from '../platform/problem.ts'
import type { Actor } from '../records/audit.ts'
import { haveOneOrigin } from '../records/keys.ts'

interface Work {
  /** What is to be approved, as the refusal names it: `draft`. */
  thing: string
  /** The key that made it, if one is recorded. */
  madeBy: string | null
}

/**
 * Refuses an approval that is not a second person's. Whoever makes a key through the API sees its secret, so that key
 * counts as its maker's, and so does every other that the maker made.
 */
export async function requireSecondPerson(db: Database, { thing, madeBy }: Work, { keyId }: Actor): Promise<void> {
  if (madeBy === null || keyId === null) return
  if (madeBy === keyId) {
    throw new Problem('own_work', `This key made the ${thing}, so it cannot approve it. Ask a second person.`)
  }
  if (await haveOneOrigin(db, madeBy, keyId)) {
    throw new Problem(
      'own_work',
      `This key and the one that made the ${thing} count as one person, because a key made through the API is its ` +
        'maker’s. Ask someone whose key came from `causeway keys create`.',
    )
  }
}
