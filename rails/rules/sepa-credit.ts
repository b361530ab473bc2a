import { afterClearing, businessDaysLater, calendarClosedOn } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded } from './receipts.ts'
import { sepa } from './sepa.ts'

const target = calendarClosedOn(['01-01', 'easter -2', 'easter 1', '05-01', '12-25', '12-26'])

export const sepaCredit: RailRules = {
  ...sepa,
  name: 'sepa_credit',
  title: 'SEPA Credit Transfer',
  instant: false,
  recallable: true,
  returns: true,
  timing: 'The next TARGET business day, if sent before 15:00 UTC',
  arrivalAt: afterClearing({ calendar: target, cutOffHourUtc: 15, businessDays: 1, arrivalHourUtc: 8 }),
  simulation: {
    receipt: (serial, at) => `SCT${dateDigits(at)}${padded(serial, 12)}`,
    returnAt: businessDaysLater(target, 2),
    closedAccountReturns: true,
  },
}
