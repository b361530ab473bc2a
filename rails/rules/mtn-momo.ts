import { type MobileMoneyRules, mobileMoneyMarkets, mobileMoneyRules } from './mobile-money.ts'
import { padded } from './receipts.ts'

const market = mobileMoneyRules('mtn_momo', mobileMoneyMarkets.mtn_momo)

export const mtnMomo: MobileMoneyRules = {
  ...market,
  title: 'MTN MoMo',
  amountMin: 500n,
  dailyCap: { amountMax: 20_000_000n, utcOffsetHours: 3 },
  referenceLengthMax: 128,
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
  simulation: { ...market.simulation, receipt: (serial) => `2${padded(serial, 10)}`, partner: 'uganda' },
  payroll: { ...market.payroll, aliases: ['MTN'], currencySigns: ['USh', 'UShs'] },
}
