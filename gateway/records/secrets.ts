import type { Database } from '../platform/database.ts'
import { providerValues } from './provider-store.ts'
import { providerAccounts } from './providers.ts'
import { origin } from './restores.ts'
import { endpoints } from './webhooks.ts'

/**
 * Sealed values by which to test a key: the callback secrets, which every gateway has, and which a rotation reseals
 * last.
 */
export const sealedSamples = async (db: Database): Promise<string[]> =>
  (await db.select().from(providerAccounts)).map(({ callbackSecret }) => callbackSecret)

/**
 * Deletes all that is sealed, and gives the webhooks' ids. Clearing `intactUntil` tells adapters that all they stored
 * may be lost.
 */
export async function deleteSealed(tx: Database): Promise<string[]> {
  await tx.delete(providerValues)
  await tx.delete(providerAccounts)
  await tx.update(origin).set({ intactUntil: null })
  return (await tx.delete(endpoints).returning({ id: endpoints.id })).map(({ id }) => id)
}
