// pawaPay's signed callbacks: RFC 9421, except that a signature is DER and not the RFC's 64 raw bytes.
import { hash, verify } from 'node:crypto'
import { isInnerList, parseDictionary, serializeInnerList } from 'structured-headers'
import { z } from 'zod'
import type { RailCallback } from '../../rail.ts'
import { expectBody, type Send } from '../api.ts'

/** The PEM of one of pawaPay's keys. */
type KeyLookup = (keyId: string) => Promise<string | undefined>

const keysFreshMs = 60_000
const clockSkewMaxSeconds = 60
const publicKeys = z.array(z.object({ id: z.string(), key: z.string() }))

/** Asks at most once a minute, however many callbacks come and whatever keys they name. */
export function keyCache(): (send: Send) => KeyLookup {
  let cached: { at: number; keys: Promise<z.infer<typeof publicKeys>> } | undefined
  return (send) => async (keyId) => {
    if (!cached || Date.now() - cached.at > keysFreshMs) {
      const keys = send('GET', '/v2/public-key/http').then((reply) => expectBody(reply, publicKeys, 'pawaPay’s keys'))
      cached = { at: Date.now(), keys }
    }
    return (await cached.keys.catch(() => [])).find(({ id }) => id === keyId)?.key
  }
}

const bytesOf = (member: unknown): Buffer =>
  Buffer.from(Array.isArray(member) && member[0] instanceof ArrayBuffer ? member[0] : new ArrayBuffer(0))

function hasTrueDigest({ headers, body }: RailCallback): boolean {
  const digests = parseDictionary(headers['content-digest'] ?? '')
  const algorithm = ['sha-512', 'sha-256'].find((name) => digests.has(name))
  return !!algorithm && hash(algorithm.replace('-', ''), body, 'buffer').equals(bytesOf(digests.get(algorithm)))
}

/**
 * `unverified` is a callback with no signature, or one that is too old or whose key cannot be had.
 * `forged` is one whose signature or digest is wrong.
 */
export async function checkSignature(
  request: RailCallback,
  keyOf: KeyLookup,
): Promise<'verified' | 'unverified' | 'forged'> {
  const { method, headers } = request
  const input = parseDictionary(headers['signature-input'] ?? '').get('sig-pp')
  if (!input) return 'unverified'
  if (!isInnerList(input)) return 'forged'
  const [components, parameters] = input
  const names = components.map(([name]) => String(name))
  // The signature covers the body only through its digest.
  if (!names.includes('content-digest') || !hasTrueDigest(request)) return 'forged'

  const isExpired = Number(parameters.get('expires')) + clockSkewMaxSeconds < Date.now() / 1000
  const key = await keyOf(String(parameters.get('keyid')))
  if (!key || isExpired || parameters.get('alg') !== 'ecdsa-p256-sha256') return 'unverified'

  const { host, pathname } = new URL(request.url)
  const values: Record<string, string> = { ...headers, '@method': method, '@authority': host, '@path': pathname }
  const lines = names.map((name) => `"${name}": ${values[name]}`)
  const base = [...lines, `"@signature-params": ${serializeInnerList(input)}`].join('\n')
  const signature = bytesOf(parseDictionary(headers.signature ?? '').get('sig-pp'))
  return verify('sha256', Buffer.from(base), { key, dsaEncoding: 'der' }, signature) ? 'verified' : 'forged'
}
