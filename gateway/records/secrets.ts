import type { Database } from '../platform/database.ts'
import { providerValues } from './provider-store.ts'
import { providerAccounts } from './providers.ts'
import { origin } from './restores.ts'
import { endpoints } from './webhooks.ts'

/** Every gateway that has run has these, and they are the last that a rotation reseals. */
export const sealedSamples = async (db: Database): Promise<string[]> =>
  (await db.select().from(providerAccounts)).map(({ callbackSecret }) => callbackSecret)

/** Gives the ids of the webhooks that went. Adapters are told that nothing which they stored can be counted on. */
export async function deleteSealed(tx: Database): Promise<string[]> {
  await tx.delete(providerValues)
  await tx.delete(providerAccounts)
  await tx.update(origin).set({ intactUntil: null })
  return (await tx.delete(endpoints).returning({ id: endpoints.id })).map(({ id }) => id)
}
