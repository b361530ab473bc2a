import { expect, test } from 'vitest'
import { spellingsOf } from './loose-text.ts'

test.each([
  ['Jürgen Müller', 'MUELLER, Juergen', true],
  ['Jürgen Müller', 'jurgen muller', true],
  ['Mu\u0308ller', 'Mueller', true],
  ['Håkon Sørli', 'Haakon Soerli', true],
  ['Mueller', 'Muller', false],
  ['Joe', 'Jo', false],
])('%s and %s share a spelling: %s', (name, typed, isShared) => {
  expect(spellingsOf(name).some((spelling) => spellingsOf(typed).includes(spelling))).toBe(isShared)
})
