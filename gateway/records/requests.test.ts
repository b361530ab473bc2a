import { hash } from 'node:crypto'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fingerprintOf } from './requests.ts'

/** Fingerprints are stored, so this text is a format: fields in order of name, each followed by a comma. */
function spelledOut(value) {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map(spelledOut).join()}]`
  const names = Object.keys(value).sort()
  return `{${names.map((name) => `${JSON.stringify(name)}:${spelledOut(value[name])},`).join('')}}`
}

test('a fingerprint is that of the body with its fields in order, however alike its objects are', () => {
  const { body } = fc.letrec((tie) => ({
    body: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, 'a"'),
      fc.array(tie('body'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('b', 'a', '10', '9', '"'), tie('body')),
    ),
  }))
  fc.assert(
    fc.property(body, (given) => {
      expect(fingerprintOf(given)).toBe(hash('sha256', spelledOut(given)).slice(0, 32))
    }),
    { seed: 1, numRuns: 500 },
  )
})
