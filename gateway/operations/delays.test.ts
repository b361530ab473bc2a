import { expect, test } from 'vitest'
import { createRegistry } from '../../rails/index.ts'
import { railRules } from '../../rails/rules/all.ts'
import { noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { estimateArrival } from './delays.ts'

const settings = { chain: { confirmation: 'latest' }, rails: createRegistry(), closedDays: {}, corridors: {} }

test.each([
  ['mpesa', 'limit_reached', '2027-01-04T12:01Z', '2027-01-04T21:00Z'],
  ['mpesa', 'limit_reached', '2027-01-04T20:00Z', '2027-01-04T21:00Z'],
  ['mpesa', 'limit_reached', '2027-01-04T22:00Z', '2027-01-05T08:00Z'],
  ['mpesa', 'float_low', '2027-01-04T12:01Z', '2027-01-04T12:06Z'],
  ['nip', 'limit_reached', '2027-01-04T13:00Z', '2027-01-04T14:00Z'],
])('on %s, one that has waited since noon for %s is expected at %s to be taken at %s', (rail, cause, now, expected) => {
  const waiting = transferAt('payout', { retry: { tries: 1, since: noon.getTime(), cause } }, { rail, timeline: [] })
  expect(estimateArrival(waiting, settings, new Date(now)).arrivalAt).toEqual(
    railRules[rail].arrivalAt(new Date(expected)),
  )
})
