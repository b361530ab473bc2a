import { accountRules } from '../accounts/fields.ts'
import { phoneField } from '../accounts/phone.ts'
import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'

/** Ten letters and digits, of which the first three give the year, the month and the day. */
function receipt(serial: number, paidAt: Date): string {
  const date = [(paidAt.getUTCFullYear() - 1996) % 36, paidAt.getUTCMonth() + 10, paidAt.getUTCDate()]
  return (date.map((part) => part.toString(36)).join('') + (36 ** 6 + serial).toString(36)).toUpperCase()
}

export const mpesa: RailRules = {
  name: 'mpesa',
  title: 'M-Pesa',
  currency: 'KES',
  payableUnit: 1_00n,
  amountMin: 10_00n,
  amountMax: 250_000_00n,
  dailyCap: { amountMax: 500_000_00n, utcOffsetHours: 3 },
  nameLengthMax: 100,
  referenceLengthMax: 100,
  ...accountRules({
    country: 'KE',
    fields: [phoneField({ country: 'KE', adjective: 'Kenyan', example: '+254712345678' })],
  }),
  alphabet: 'unicode',
  codes: {
    '1': 'float_low',
    '2': 'amount_out_of_range',
    '3': 'amount_out_of_range',
    '4': 'limit_reached',
    '8': 'limit_reached',
    '2040': 'account_closed',
    // Our account is inactive or not permitted, or our initiator's password is wrong or locked.
    '11': 'unauthorized',
    '21': 'unauthorized',
    '2001': 'unauthorized',
    '2006': 'unauthorized',
    '2028': 'unauthorized',
    '8006': 'unauthorized',
    '500.003.02': 'rate_limited',
    '500.003.03': 'rate_limited',
    '15': 'unknown',
    '17': 'unknown',
    '26': 'unknown',
    '500.002.1001': 'unknown',
    '500.003.1001': 'unknown',
    SFC_IC0003: 'invalid_account',
    INVALID_ACCOUNT: 'invalid_account',
    UNAVAILABLE: 'rail_unavailable',
  },
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within seconds, at any hour',
  arrivalAt: secondsLater(10),
  simulation: { receipt },
}
