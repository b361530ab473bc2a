import { expect, test } from 'vitest'
import { birthDatesIn, weakAliasesIn } from './remarks.ts'

test.each([
  ['DOB 08 Mar 1971; POB Elsewhere.', ['1971-03-08']],
  ['DOB 8 March 1971.', ['1971-03-08']],
  ['DOB Mar 1971; alt. DOB 1973.', ['1971-03', '1973']],
  ['DOB 01 Jan 1971 to 31 Dec 1973', ['1971-01-01/1973-12-31']],
  ['DOB circa 1971', ['1968/1974']],
  ['DOB circa 1971-1973', ['1968/1976']],
  ['Organization Established Date 08 Mar 1971.', []],
])('the birth dates in "%s" are read', (remarks, dates) => {
  expect(birthDatesIn(remarks)).toEqual({ dates, unreadable: [] })
})

test.each(['03/08/1971', '08 Mar 19', '08 Xyz 1971', '1971-03-08'])('the birth date %s is not guessed at', (date) => {
  expect(birthDatesIn(`DOB ${date}`)).toEqual({ dates: [], unreadable: [date] })
})

test('weak aliases keep their apostrophes and full stops, and one that is cut short is left out', () => {
  expect(weakAliasesIn("a.k.a. 'ZARQUNI, 'Abd'; f.k.a. 'B.R.X.'; n.k.a. 'WAFA''; a.k.a. 'HERON'.")).toEqual([
    "ZARQUNI, 'Abd",
    'B.R.X.',
    "WAFA'",
    'HERON',
  ])
  expect(weakAliasesIn("a.k.a. 'HERON'; a.k.a. 'THE EG")).toEqual(['HERON'])
})
