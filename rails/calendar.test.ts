import fc from 'fast-check'
import { expect, test } from 'vitest'
import { railNames, railRules } from './rules/all.ts'

test.each([
  ['before the cut-off', '2027-02-01T14:59:59.999Z', '2027-02-02'],
  ['at the cut-off', '2027-02-01T15:00Z', '2027-02-03'],
  ['on a Saturday', '2027-02-06T09:00Z', '2027-02-09'],
  ['before the cut-off on the Thursday before Easter', '2027-03-25T14:00Z', '2027-03-30'],
  ['after the cut-off on the Thursday before Easter', '2027-03-25T15:01Z', '2027-03-31'],
  ['after the cut-off on the Thursday before another Easter', '2028-04-13T16:00Z', '2028-04-19'],
  ['before 1 May', '2026-04-30T09:00Z', '2026-05-04'],
  ['on Christmas Eve', '2025-12-24T09:00Z', '2025-12-29'],
  ["on New Year's Eve", '2026-12-31T09:00Z', '2027-01-04'],
  ['before Ascension Day, when TARGET is open', '2027-05-05T09:00Z', '2027-05-06'],
])('a sepa_credit payout sent %s arrives on the right day', (_, sentAt, day) => {
  expect(railRules.sepa_credit.arrivalAt(new Date(sentAt))).toEqual(new Date(`${day}T08:00Z`))
})

test.each([
  ['before the cut-off', '2027-02-01T13:59Z', '2027-02-03'],
  ['at the cut-off', '2027-02-01T14:00Z', '2027-02-04'],
  ['before a holiday that moves from Sunday to Monday', '2027-03-19T09:00Z', '2027-03-24'],
  ['before Youth Day', '2027-06-15T09:00Z', '2027-06-18'],
  ['before Mandela Day, when banks are open', '2028-07-17T09:00Z', '2028-07-19'],
])('an eft payout sent %s arrives on the right day', (_, sentAt, day) => {
  expect(railRules.eft.arrivalAt(new Date(sentAt))).toEqual(new Date(`${day}T06:00Z`))
})

test.each([
  ['the day before', '2027-11-02T09:00Z', '2027-11-05'],
  ['on the day', '2027-11-03T09:00Z', '2027-11-08'],
  ['the day after', '2027-11-04T09:00Z', '2027-11-08'],
])('an eft payout sent %s skips a day that the operator has closed', (_, sentAt, day) => {
  expect(railRules.eft.arrivalAt(new Date(sentAt), ['2027-11-03'])).toEqual(new Date(`${day}T06:00Z`))
})

test.each(railNames)('on %s a payout arrives after it is sent, and never overtakes an earlier one', (name) => {
  const { arrivalAt, instant } = railRules[name]
  const sentAtMs = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2030, 0) })
  fc.assert(
    fc.property(sentAtMs, fc.nat(3 * 86_400_000), (sentMs, gapMs) => {
      const arrival = arrivalAt(new Date(sentMs))
      expect(arrival - sentMs).toBeGreaterThan(0)
      expect(arrivalAt(new Date(sentMs + gapMs)) - arrival).toBeGreaterThanOrEqual(0)
      if (instant) expect(arrival - sentMs).toBeLessThanOrEqual(60_000)
      else expect([1, 2, 3, 4, 5]).toContain(arrival.getUTCDay())
    }),
    { seed: 1, numRuns: 200 },
  )
})
