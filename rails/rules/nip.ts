import { nigerianAccounts } from '../accounts/nigeria.ts'
import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded, timeDigits } from './receipts.ts'

/** The headings of Paystack's file for bulk transfers. */
export const paystackLayout = ['transfer amount', 'bank code or slug']

export const nip = {
  name: 'nip',
  title: 'NIBSS Instant Payment',
  currency: 'NGN',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 50_000_000_00n,
  nameLengthMax: 100,
  referenceLengthMax: 100,
  ...nigerianAccounts,
  alphabet: 'sepa',
  codes: {
    '06': 'account_closed',
    '07': 'invalid_account',
    '08': 'name_mismatch',
    '13': 'amount_out_of_range',
    // The bank code is unknown.
    '16': 'invalid_account',
    // "Do not honour", and "not permitted to the sender".
    '05': 'other',
    '57': 'other',
    '91': 'rail_unavailable',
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
  simulation: {
    receipt: (serial, at) => `999999${dateDigits(at).slice(2)}${timeDigits(at)}${padded(serial, 12)}`,
    sampleRate: '1450',
    partner: 'nigeria',
    habits: { submitManyMax: 20 },
  },
  payroll: { currencySigns: ['N', 'naira'], layouts: [paystackLayout] },
} as const satisfies RailRules
