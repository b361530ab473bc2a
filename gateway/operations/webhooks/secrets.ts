import { randomBytes } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import type { Database } from '../../platform/database.ts'
import type { Keyring } from '../../platform/keyring.ts'
import { allEndpoints, changeEndpoint, type Endpoint, lockEndpoint, type OldSecret } from '../../records/webhooks.ts'

type Secrets = Pick<Endpoint, 'secret' | 'oldSecrets'>

const oldSecretsMax = 4

export const newSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`

const mapSealed = (
  { url, secret, oldSecrets }: Endpoint,
  change: (value: string) => string,
): Pick<Endpoint, 'url'> & Secrets => ({
  url: change(url),
  secret: change(secret),
  oldSecrets: oldSecrets.map((old) => ({ ...old, secret: change(old.secret) })),
})

export const unsealed = (keyring: Keyring, endpoint: Endpoint): Endpoint => ({
  ...endpoint,
  ...mapSealed(endpoint, (value) => keyring.open(value, endpoint.id)),
})

/** Brings under the first key what an older one sealed, or the first release stored in the clear. */
export async function resealEndpoints(db: Database, keyring: Keyring): Promise<void> {
  for (const { id, url, secret, oldSecrets } of await allEndpoints(db)) {
    const values = [url, secret, ...oldSecrets.map((old) => old.secret)]
    if (values.every((value) => value.startsWith(keyring.prefix))) continue
    await db.transaction(async (tx) => {
      const endpoint = await lockEndpoint(tx, id)
      const reseal = (value: string): string => keyring.reseal(value, id)
      if (endpoint) await changeEndpoint(tx, id, mapSealed(endpoint, reseal))
    })
  }
}

export const liveOldSecrets = ({ oldSecrets }: Secrets, now: Date): OldSecret[] =>
  oldSecrets.filter(({ expiresAt }) => new Date(expiresAt) > now)

/** No earlier secret outlives this overlap, so an overlap of zero ends them all. */
export function rotated(secrets: Secrets, next: string, overlapMs: number, now: Date): Secrets {
  const end = new Date(now.getTime() + overlapMs).toISOString()
  const earlier = liveOldSecrets(secrets, now).map((old) => (old.expiresAt < end ? old : { ...old, expiresAt: end }))
  const oldSecrets = [{ secret: secrets.secret, expiresAt: end }, ...earlier].slice(0, oldSecretsMax)
  return { secret: next, oldSecrets }
}

/** The three headers of Standard Webhooks. */
export function signedHeaders(secrets: Secrets, id: string, body: string, now: Date): Record<string, string> {
  // The receiver holds this against its own clock, so it is real time even when the sandbox's has been moved.
  const sentAt = new Date()
  const signers = [secrets, ...liveOldSecrets(secrets, now)].map(({ secret }) => new Webhook(secret))
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
    'webhook-signature': signers.map((signer) => signer.sign(id, sentAt, body)).join(' '),
  }
}
