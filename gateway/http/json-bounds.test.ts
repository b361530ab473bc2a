import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Problem } from '../platform/problem.ts'
import { checkJsonBounds, depthMax, fieldsMax } from './json-bounds.ts'
import { parseJson } from './read-request.ts'

const runs = { seed: 14, numRuns: 300 }
const bytesOf = (value, indent?) => Buffer.from(JSON.stringify(value, null, indent))
const awkward = fc.jsonValue({ maxDepth: 4, stringUnit: fc.constantFrom(...'"\\,:[]{}aé😀') })
/** An empty array or object counts as holding one. */
const valuesIn = (value) =>
  typeof value === 'object' && value
    ? 1 + (Object.values(value).reduce((sum, each) => sum + valuesIn(each), 0) || 1)
    : 1

test('values are counted exactly, whatever the strings hold', () => {
  fc.assert(
    fc.property(fc.array(awkward), fc.nat(2), (value, indent) => {
      expect(() => checkJsonBounds(bytesOf(value, indent), valuesIn(value))).not.toThrow()
      expect(() => checkJsonBounds(bytesOf(value, indent), valuesIn(value) - 1)).toThrow(/JSON values/)
    }),
    runs,
  )
})

test('depth and fields pass at their limits, and are refused by name one past them', () => {
  const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)])
  const wide = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, 1]))
  const check = (metadata) => () => checkJsonBounds(bytesOf({ a: '}', transfers: [{}, { metadata }] }), 1e6)
  expect(check(nested(depthMax - 3))).not.toThrow()
  expect(check(nested(depthMax - 2))).toThrow(/^transfers\.1\.metadata: Nest at most 32/)
  expect(check(wide(fieldsMax))).not.toThrow()
  expect(check(wide(fieldsMax + 1))).toThrow(/^transfers\.1\.metadata: It has over 1000 fields/)
})

test('any bytes are read as JSON.parse reads them, or get a short refusal', () => {
  const damaged = fc
    .tuple(awkward, fc.nat(), fc.nat(3), fc.uint8Array({ maxLength: 3 }))
    .map(([value, at, cut, put]) => {
      const bytes = bytesOf(value)
      return Buffer.concat([bytes.subarray(0, at % bytes.length), put, bytes.subarray((at % bytes.length) + cut)])
    })
  const outcome = (read) => {
    try {
      return { value: read() }
    } catch (error) {
      return { error }
    }
  }
  fc.assert(
    fc.property(damaged, (bytes) => {
      const [ours, theirs] = [outcome(() => parseJson(bytes, 1e6)), outcome(() => JSON.parse(`${bytes}` || '{}'))]
      if (!theirs.error) return void expect(ours).toEqual(theirs)
      expect(ours.error).toBeInstanceOf(Problem)
      expect(ours.error.message.length).toBeLessThan(300)
    }),
    runs,
  )
})
