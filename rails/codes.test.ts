import { expect, test } from 'vitest'
import { answerForCode, railRules } from './index.ts'

test.each([
  ['mpesa', '2040', { kind: 'rejected', code: 'account_closed' }],
  ['mpesa', '1', { kind: 'try_later', code: 'float_low' }],
  ['mtn_momo', 'PAYEE_LIMIT_REACHED', { kind: 'try_later', code: 'limit_reached' }],
  ['sepa_instant', 'AB08', { kind: 'try_later', code: 'rail_unavailable' }],
  ['nip', '94', { kind: 'unknown' }],
  ['nip', 'never listed', { kind: 'unknown' }],
  ['nip', 'constructor', { kind: 'unknown' }],
])('on %s the code %s means %j', (rail, nativeCode, answer) => {
  expect(answerForCode(railRules[rail], nativeCode)).toEqual({ ...answer, nativeCode })
})
