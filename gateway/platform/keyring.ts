import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'

/** Encrypts what the database must hold and a copy of it must not give away. */
export interface Keyring {
  /** `place` names where the value is stored, so that it cannot be opened if moved to another row. */
  seal(text: string, place: string): string
  open(sealed: string, place: string): string
  canOpen(sealed: string): boolean
  /** Seals under the first key what any key has sealed, or what was stored in the clear. */
  reseal(stored: string, place: string): string
  /** How everything that the first key has sealed begins. */
  readonly prefix: string
  readonly hasOlderKeys: boolean
}

const algorithm = 'aes-256-gcm'
const [nonceBytes, tagBytes] = [12, 16]

export const newSecretsKey = (): string => randomBytes(32).toString('hex')

const isSealed = (text: string): boolean => text.startsWith('sealed:')

const derive = (hex: string, purpose: string): Buffer =>
  Buffer.from(hkdfSync('sha256', Buffer.from(hex, 'hex'), '', `causeway ${purpose}`, 32))

const prefixOf = (hex: string): string => `sealed:${derive(hex, 'key name').toString('hex', 0, 4)}:`

/** The first key seals, and any of them opens. */
export function createKeyring(hexKeys: string[]): Keyring {
  const prefix = prefixOf(hexKeys[0] as string)
  const keys = new Map(hexKeys.map((hex) => [prefixOf(hex), derive(hex, 'sealing')]))
  const keyring: Keyring = {
    prefix,
    hasOlderKeys: keys.size > 1,
    canOpen: (sealed) => keys.has(sealed.slice(0, prefix.length)),
    reseal: (stored, place) => keyring.seal(isSealed(stored) ? keyring.open(stored, place) : stored, place),
    seal(text, place) {
      const nonce = randomBytes(nonceBytes)
      const cipher = createCipheriv(algorithm, keys.get(prefix) as Buffer, nonce).setAAD(Buffer.from(place))
      const bytes = Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()])
      return prefix + bytes.toString('base64url')
    },
    open(sealed, place) {
      const key = keys.get(sealed.slice(0, prefix.length))
      if (!key) {
        throw new Error(
          'SECRETS_KEY lacks the key that this database’s secrets were encrypted with. Add that key after a comma. ' +
            'If it is lost for good, see `causeway restored --help`.',
        )
      }
      const bytes = Buffer.from(sealed.slice(prefix.length), 'base64url')
      const decipher = createDecipheriv(algorithm, key, bytes.subarray(0, nonceBytes), { authTagLength: tagBytes })
      decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(-tagBytes))
      return Buffer.concat([decipher.update(bytes.subarray(nonceBytes, -tagBytes)), decipher.final()]).toString()
    },
  }
  return keyring
}
