import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeTimeline, encodeTimeline, stepCodes, timelineEvents } from './timeline.ts'

const acceptedAt = new Date('2027-01-04T12:00:00Z')

test('a timeline reads back as it was written, commit by commit, even by a clock that is behind', () => {
  const entry = fc.record({
    step: fc.constantFrom(...Object.keys(stepCodes)),
    event: fc.constantFrom(...timelineEvents),
  })
  const commit = fc
    .tuple(fc.integer({ min: -60_000, max: 2_000_000_000 }), fc.array(entry, { maxLength: 4 }))
    .map(([ms, entries]) => {
      const at = new Date(acceptedAt.getTime() + ms)
      return entries.map((each) => ({ ...each, at }))
    })
  fc.assert(
    fc.property(fc.array(commit), (commits) => {
      const stored = commits.map((entries) => encodeTimeline(entries, acceptedAt)).join('')
      expect(decodeTimeline(stored, acceptedAt)).toEqual(commits.flat())
    }),
    { seed: 1 },
  )
})
