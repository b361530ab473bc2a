import { type MobileMoneyRules, mobileMoneyMarkets, mobileMoneyRules } from './mobile-money.ts'

/** Ten letters and digits, of which the first three give the year, the month and the day. */
function receipt(serial: number, paidAt: Date): string {
  const date = [(paidAt.getUTCFullYear() - 1996) % 36, paidAt.getUTCMonth() + 10, paidAt.getUTCDate()]
  return (date.map((part) => part.toString(36)).join('') + (36 ** 6 + serial).toString(36)).toUpperCase()
}

const market = mobileMoneyRules('mpesa', mobileMoneyMarkets.mpesa)

export const mpesa: MobileMoneyRules = {
  ...market,
  title: 'M-Pesa',
  payableUnit: 1_00n,
  amountMin: 10_00n,
  dailyCap: { amountMax: 500_000_00n, utcOffsetHours: 3 },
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
  simulation: { ...market.simulation, receipt, partner: 'kenya', habits: { callbacks: 'only' } },
  payroll: {
    ...market.payroll,
    aliases: ['Safaricom'],
    currencySigns: ['KSh', 'KShs'],
    layouts: [['mobile number', 'purpose of payment'], ['credit identity string']],
  },
}
