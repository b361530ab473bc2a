import { accountRules } from '../accounts/fields.ts'
import { phoneField } from '../accounts/phone.ts'
import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { padded } from './receipts.ts'

export const mtnMomo: RailRules = {
  name: 'mtn_momo',
  title: 'MTN MoMo',
  currency: 'UGX',
  payableUnit: 1n,
  amountMin: 500n,
  amountMax: 5_000_000n,
  dailyCap: { amountMax: 20_000_000n, utcOffsetHours: 3 },
  nameLengthMax: 100,
  referenceLengthMax: 128,
  ...accountRules({
    country: 'UG',
    fields: [phoneField({ country: 'UG', adjective: 'Ugandan', example: '+256772123456' })],
  }),
  alphabet: 'unicode',
  codes: {
    PAYEE_NOT_FOUND: 'account_closed',
    PAYEE_NOT_ALLOWED_TO_RECEIVE: 'account_blocked',
    NOT_ENOUGH_FUNDS: 'float_low',
    // The payer is our own account, so this is no cap of the recipient's.
    PAYER_LIMIT_REACHED: 'float_low',
    NOT_ALLOWED: 'unauthorized',
    NOT_ALLOWED_TARGET_ENVIRONMENT: 'unauthorized',
    SERVICE_UNAVAILABLE: 'unknown',
    PAYEE_LIMIT_REACHED: 'limit_reached',
    INTERNAL_PROCESSING_ERROR: 'unknown',
    '409': 'unknown',
    INVALID_ACCOUNT: 'invalid_account',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
    UNAVAILABLE: 'rail_unavailable',
  },
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within seconds, at any hour',
  arrivalAt: secondsLater(10),
  simulation: { receipt: (serial) => `2${padded(serial, 10)}` },
}
