import { accountNumberField, digitsField } from '../accounts/digits.ts'
import { accountRules } from '../accounts/fields.ts'
import { afterClearing, businessDaysLater, nationalCalendar } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { datedReceipt } from './receipts.ts'

const calendar = nationalCalendar('ZA')

export const eft = {
  name: 'eft',
  title: 'South African EFT',
  currency: 'ZAR',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 5_000_000_00n,
  nameLengthMax: 30,
  referenceLengthMax: 30,
  ...accountRules({
    country: 'ZA',
    fields: [
      digitsField({ name: 'branch_code', label: 'Branch code', example: '250655' }, [6]),
      accountNumberField('62001234567', [7, 8, 9, 10, 11]),
    ],
  }),
  alphabet: 'sepa',
  codes: {
    ACCOUNT_CLOSED: 'account_closed',
    INVALID_ACCOUNT: 'invalid_account',
    INSUFFICIENT_FUNDS: 'float_low',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
    UNAVAILABLE: 'rail_unavailable',
  },
  instant: false,
  recallable: true,
  returns: true,
  timing: 'In two South African business days, if sent before 14:00 UTC',
  arrivalAt: afterClearing({ calendar, cutOffHourUtc: 14, businessDays: 2, arrivalHourUtc: 6 }),
  simulation: {
    receipt: datedReceipt('EFT'),
    returnAt: businessDaysLater(calendar, 2),
    sampleRate: '17.3',
    partner: 'south-africa',
  },
  payroll: { currencySigns: ['rand'] },
} as const satisfies RailRules
