import { expect, test } from 'vitest'
import { answerForCode, answerForFailure } from './index.ts'
import { railRules } from './rules/all.ts'

test.each([
  ['mpesa', '2040', { kind: 'rejected', code: 'account_closed' }],
  ['mpesa', '1', { kind: 'try_later', code: 'float_low' }],
  ['mtn_momo', 'PAYEE_LIMIT_REACHED', { kind: 'try_later', code: 'limit_reached' }],
  ['sepa_instant', 'AB08', { kind: 'try_later', code: 'rail_unavailable' }],
  ['mpesa', '2001', { kind: 'unauthorized' }],
  ['mpesa', '500.003.02', { kind: 'try_later', code: 'rate_limited' }],
  ['mtn_momo', 'PAYER_LIMIT_REACHED', { kind: 'try_later', code: 'float_low' }],
  ...['MS02', 'MS03', 'CNOR', 'RR01', 'RR02', 'RR03', 'RR04'].map((code) => [
    'sepa_credit',
    code,
    { kind: 'rejected', code: 'other' },
  ]),
  ['sepa_credit', 'AG01', { kind: 'rejected', code: 'account_blocked' }],
  ['sepa_credit', 'AM02', { kind: 'rejected', code: 'amount_out_of_range' }],
  ['nip', '05', { kind: 'rejected', code: 'other' }],
  ['nip', '13', { kind: 'rejected', code: 'amount_out_of_range' }],
  ['nip', '16', { kind: 'rejected', code: 'invalid_account' }],
  ['nip', '57', { kind: 'rejected', code: 'other' }],
  ['nip', '91', { kind: 'try_later', code: 'rail_unavailable' }],
  ['nip', '94', { kind: 'unknown' }],
  ['nip', 'never listed', { kind: 'unknown' }],
  ['nip', 'constructor', { kind: 'unknown' }],
])('on %s the code %s means %j', (rail, nativeCode, answer) => {
  expect(answerForCode(railRules[rail], nativeCode)).toEqual({ ...answer, nativeCode })
})

test.each([
  ['mpesa', '2040', { kind: 'rejected', code: 'account_closed' }],
  ['mpesa', '1', { kind: 'failed', code: 'float_low' }],
  ['mpesa', '2001', { kind: 'failed', code: 'other' }],
  ['mtn_momo', 'EXPIRED', { kind: 'failed', code: 'other' }],
  ['mtn_momo', 'INTERNAL_PROCESSING_ERROR', { kind: 'unknown' }],
  ['sepa_credit', 'AM05', { kind: 'unknown' }],
])('on %s a key closed with the code %s is %j', (rail, nativeCode, answer) => {
  expect(answerForFailure(railRules[rail], nativeCode)).toEqual({ ...answer, nativeCode })
})
