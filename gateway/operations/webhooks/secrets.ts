import { randomBytes } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import type { Endpoint, OldSecret } from '../../records/webhooks.ts'

type Secrets = Pick<Endpoint, 'secret' | 'oldSecrets'>

const oldSecretsMax = 4

export const newSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`

export const liveOldSecrets = ({ oldSecrets }: Secrets, now: Date): OldSecret[] =>
  oldSecrets.filter(({ expiresAt }) => new Date(expiresAt) > now)

/** No earlier secret outlives this overlap, so an overlap of zero ends them all. */
export function rotated(secrets: Secrets, overlapMs: number, now: Date): Secrets {
  const end = new Date(now.getTime() + overlapMs).toISOString()
  const earlier = liveOldSecrets(secrets, now).map((old) => (old.expiresAt < end ? old : { ...old, expiresAt: end }))
  const oldSecrets = [{ secret: secrets.secret, expiresAt: end }, ...earlier].slice(0, oldSecretsMax)
  return { secret: newSecret(), oldSecrets }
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
