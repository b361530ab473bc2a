import { accountNumberField, digitsField, lengthsBetween } from '../accounts/digits.ts'
import { accountRules, type Field } from '../accounts/fields.ts'
import { afterClearing, businessDaysLater, nationalCalendar, secondsLater } from '../calendar.ts'
import { commonCodes } from '../codes.ts'
import type { RailRules } from '../rules.ts'
import { mobileMoneyMarkets } from './mobile-money.ts'
import { paystackLayout } from './nip.ts'
import { datedReceipt } from './receipts.ts'

const bankCode = (example: string, lengths: number[]): Field<'bank_code'> =>
  digitsField({ name: 'bank_code', label: 'Bank code', example, headings: ['bank code or slug'] }, lengths)

/** Neither scheme publishes its limits on text, or its codes. */
const unpublished = {
  payableUnit: 1n,
  amountMin: 1_00n,
  nameLengthMax: 70,
  referenceLengthMax: 35,
  alphabet: 'sepa',
  codes: commonCodes,
} as const satisfies Partial<RailRules>

export const ghipss = {
  ...unpublished,
  name: 'ghipss',
  title: 'GhIPSS Instant Pay',
  currency: 'GHS',
  amountMax: 50_000_00n,
  ...accountRules({
    country: 'GH',
    fields: [bankCode('040100', [6]), accountNumberField('1011130012345', lengthsBetween(7, 17))],
  }),
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within a minute, at any hour',
  arrivalAt: secondsLater(60),
  simulation: {
    receipt: datedReceipt('GIP'),
    sampleRate: mobileMoneyMarkets.momo_gh.sampleRate,
  },
  payroll: { currencySigns: ['cedi', 'cedis', 'GH¢'], layouts: [paystackLayout] },
} as const satisfies RailRules

const kenya = nationalCalendar('KE')

export const kepss = {
  ...unpublished,
  name: 'kepss',
  title: 'Kenyan bank transfer',
  currency: 'KES',
  amountMax: 50_000_000_00n,
  ...accountRules({
    country: 'KE',
    fields: [bankCode('68', [2, 3, 5]), accountNumberField('1100123456789', lengthsBetween(6, 17))],
  }),
  instant: false,
  recallable: false,
  returns: true,
  timing: 'The same Kenyan business day, if sent before 11:00 UTC',
  arrivalAt: afterClearing({ calendar: kenya, cutOffHourUtc: 11, businessDays: 0, arrivalHourUtc: 13 }),
  simulation: {
    receipt: datedReceipt('KEP'),
    returnAt: businessDaysLater(kenya, 2),
    sampleRate: mobileMoneyMarkets.mpesa.sampleRate,
  },
  payroll: { currencySigns: ['KSh', 'KShs'], layouts: [paystackLayout] },
} as const satisfies RailRules
