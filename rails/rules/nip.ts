import { digitsField, isNuban } from '../accounts/digits.ts'
import { accountRules } from '../accounts/fields.ts'
import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded, timeDigits } from './receipts.ts'

const badCheckDigit = {
  field: 'account_number',
  message:
    'Account number fails its check digit for this bank, so it or the bank code is mistyped. Check both with the recipient.',
}

export const nip: RailRules = {
  name: 'nip',
  title: 'NIBSS Instant Payment',
  currency: 'NGN',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 50_000_000_00n,
  referenceLengthMax: 100,
  ...accountRules({
    country: 'NG',
    fields: [
      digitsField({ name: 'bank_code', label: 'Bank code', example: '011' }, [3, 5]),
      digitsField({ name: 'account_number', label: 'Account number', example: '0000014579' }, [10]),
    ],
    verify: ({ bank_code = '', account_number = '' }) =>
      isNuban(bank_code, account_number) ? undefined : badCheckDigit,
  }),
  asciiOnly: true,
  codes: {
    '06': 'account_closed',
    '07': 'invalid_account',
    '08': 'name_mismatch',
    '51': 'float_low',
    '61': 'limit_reached',
    '01': 'unknown',
    '09': 'unknown',
    '25': 'unknown',
    '26': 'unknown',
    '94': 'unknown',
    '96': 'unknown',
    '97': 'unknown',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
    UNAVAILABLE: 'rail_unavailable',
  },
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within a minute, at any hour',
  arrivalAt: secondsLater(60),
  // A session id: the sending institution, the time, and a serial number.
  simulation: { receipt: (serial, at) => `999999${dateDigits(at).slice(2)}${timeDigits(at)}${padded(serial, 12)}` },
}
