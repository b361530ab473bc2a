import { accountNumberField, digitsField } from '../accounts/digits.ts'
import { accountRules } from '../accounts/fields.ts'
import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded } from './receipts.ts'

export const fasterPayments = {
  name: 'faster_payments',
  title: 'Faster Payments',
  currency: 'GBP',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 1_000_000_00n,
  nameLengthMax: 40,
  referenceLengthMax: 18,
  ...accountRules({
    country: 'GB',
    bankOf: ({ sort_code = '' }) => sort_code.slice(0, 2),
    fields: [
      digitsField({ name: 'sort_code', label: 'Sort code', example: '20-00-00' }, [6]),
      accountNumberField('55779911', [6, 7, 8], { paddedTo: 8 }),
    ],
  }),
  alphabet: 'faster_payments',
  codes: {
    '1114': 'invalid_account',
    '1160': 'account_closed',
    '1162': 'name_mismatch',
    '9909': 'rail_unavailable',
    '9910': 'rail_unavailable',
    '9911': 'unknown',
    '9913': 'unknown',
    INSUFFICIENT_FUNDS: 'float_low',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
  },
  instant: true,
  recallable: false,
  returns: true,
  timing: 'Within seconds, at any hour',
  arrivalAt: secondsLater(15),
  // A payment id: a reference, the payment type, the date, the currency's number and the sender's sort code.
  simulation: {
    receipt: (serial, at) => `${padded(serial, 18)}10${dateDigits(at)}826999999`,
    sampleRate: '0.75',
    partner: 'uk',
  },
} as const satisfies RailRules
