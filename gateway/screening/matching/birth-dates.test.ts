import { expect, test } from 'vitest'
import { compareBirthDate } from './birth-dates.ts'

test.each([
  ['the same day', '1971-03-08', ['1950', '1971-03-08'], 'same'],
  ['day and month swapped', '1971-08-03', ['1971-03-08'], 'possible'],
  ['two years out', '1973-12-31', ['1971-03-08'], 'possible'],
  ['one digit of the year mistyped', '1991-03-08', ['1971-03-08'], 'possible'],
  ['two digits of the year swapped', '1968-03-08', ['1986-03-08'], 'possible'],
  ['in a listed month', '1971-03-08', ['1971-03'], 'possible'],
  ['inside a range', '1965-01-01', ['1960-02-01/1970'], 'possible'],
  ['near one of several', '1981-01-01', ['1950', '1980'], 'possible'],
  ['not given', undefined, ['1971-03-08'], 'possible'],
  ['unreadable', '08/03/1999', ['1971-03-08'], 'possible'],
  ['not listed', '1999-01-01', [], 'possible'],
  ['three years out', '1974-06-01', ['1971-03-08'], 'different'],
  ['well outside a range', '1956-01-01', ['1960/1970'], 'different'],
  ['between two distant dates', '1965-01-01', ['1950', '1980'], 'different'],
])('a birth date that is %s', (_, given, listed, verdict) => {
  expect(compareBirthDate(given, listed)).toBe(verdict)
})
