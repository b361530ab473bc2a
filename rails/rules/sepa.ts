import { accountRules } from '../accounts/fields.ts'
import { ibanField } from '../accounts/iban.ts'
import { afterClearing, businessDaysLater, calendarClosedOn, secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded, timeDigits } from './receipts.ts'

/** What SEPA's two schemes have in common. */
export const sepa = {
  currency: 'EUR',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 999_999_999_99n,
  nameLengthMax: 70,
  referenceLengthMax: 140,
  ...accountRules({
    fields: [ibanField],
    country: ({ iban = '' }) => iban.slice(0, 2),
    bankOf: ({ iban = '' }) => iban.slice(0, 2) + iban.slice(4, 8),
  }),
  // Faster Payments knows a British account by the last eight digits of its IBAN.
  sharedNumberOf: ({ iban = '' }) => (iban.startsWith('GB') ? iban.slice(-8) : iban),
  alphabet: 'sepa',
  codes: {
    AC01: 'invalid_account',
    AC04: 'account_closed',
    AC06: 'account_blocked',
    // This kind of account may not be credited.
    AG01: 'account_blocked',
    MD07: 'recipient_deceased',
    // The recipient's bank is not in the scheme; no reason given, by the recipient or by a bank; regulatory reasons.
    CNOR: 'other',
    MS02: 'other',
    MS03: 'other',
    RR01: 'other',
    RR02: 'other',
    RR03: 'other',
    RR04: 'other',
    AB08: 'rail_unavailable',
    AM04: 'float_low',
    AM05: 'unknown',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
    AM02: 'amount_out_of_range',
  },
} as const satisfies Partial<RailRules>

const sandbox = { sampleRate: '0.86', partner: 'europe' }

export const sepaInstant = {
  ...sepa,
  name: 'sepa_instant',
  title: 'SEPA Instant Credit Transfer',
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within 10 seconds, at any hour',
  arrivalAt: secondsLater(10),
  simulation: { ...sandbox, receipt: (serial, at) => `INST${dateDigits(at)}${timeDigits(at)}${padded(serial, 12)}` },
} as const satisfies RailRules

const target = calendarClosedOn(['01-01', 'easter -2', 'easter 1', '05-01', '12-25', '12-26'])

export const sepaCredit = {
  ...sepa,
  name: 'sepa_credit',
  title: 'SEPA Credit Transfer',
  instant: false,
  recallable: true,
  returns: true,
  timing: 'The next TARGET business day, if sent before 15:00 UTC',
  arrivalAt: afterClearing({ calendar: target, cutOffHourUtc: 15, businessDays: 1, arrivalHourUtc: 8 }),
  simulation: {
    ...sandbox,
    receipt: (serial, at) => `SCT${dateDigits(at)}${padded(serial, 12)}`,
    returnAt: businessDaysLater(target, 2),
    closedAccountReturns: true,
  },
} as const satisfies RailRules
