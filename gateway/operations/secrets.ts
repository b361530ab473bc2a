import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { type Actor, audit } from '../records/audit.ts'
import { resealValues } from '../records/provider-store.ts'
import { resealCallbackSecrets } from '../records/providers.ts'
import { deleteSealed, sealedSamples } from '../records/secrets.ts'
import { deleteDocuments, resealDocuments } from '../records/sender-details.ts'
import { resealEndpoints } from './webhooks/secrets.ts'

/** Brings all that is sealed under the first key. */
export async function reseal(db: Database, keyring: Keyring): Promise<void> {
  await resealEndpoints(db, keyring)
  // These read all that adapters have stored, and every account, so they are done only during a rotation.
  if (keyring.hasOlderKeys) {
    await resealValues(db, keyring)
    await resealDocuments(db, keyring)
  }
  // Callback secrets are resealed last. Every start must open them, so an old key cannot be dropped while a rotation is
  // unfinished.
  await resealCallbackSecrets(db, keyring)
}

/** The way out when SECRETS_KEY is lost. The caller halts the gateway first, since adapters lose what they knew. */
export async function forgetSecrets(tx: Database, keyring: Keyring, actor: Actor, now: Date): Promise<string> {
  if ((await sealedSamples(tx)).every(keyring.canOpen)) {
    throw new Error('SECRETS_KEY opens this database’s secrets, so none is lost. Nothing was changed.')
  }
  const [webhooks, documents] = [await deleteSealed(tx), await deleteDocuments(tx)]
  await audit(tx, [{ actor, action: 'secrets.forget', subject: 'database', detail: { webhooks, documents } }], now)
  return `The webhooks (${webhooks.length}), the callback URLs, the accounts’ documents (${documents}) and what adapters stored are gone. Create the webhooks again, give the accounts their documents, and give each provider its new URL from GET /v1/providers.`
}
