import { expect, test } from 'vitest'
import { createKeyring, newSecretsKey } from './keyring.ts'

const [oldKey, newKey] = [newSecretsKey(), newSecretsKey()]

test('a value opens only in its own place, unaltered, and under a key that sealed it', () => {
  const sealed = createKeyring([oldKey]).seal('whsec_é', 'here')
  const rotated = createKeyring([newKey, oldKey])
  expect(rotated.open(sealed, 'here')).toBe('whsec_é')
  expect(() => rotated.open(sealed, 'there')).toThrow('authenticate')
  expect(() => rotated.open(`${sealed}AAAA`, 'here')).toThrow('authenticate')
  expect(() => createKeyring([newKey]).open(sealed, 'here')).toThrow('SECRETS_KEY lacks the key')
  expect(createKeyring([newKey]).open(rotated.seal('', 'here'), 'here')).toBe('')
})

test('equal values are sealed differently', () => {
  const keyring = createKeyring([newKey])
  expect(keyring.seal('a', 'here')).not.toBe(keyring.seal('a', 'here'))
})
