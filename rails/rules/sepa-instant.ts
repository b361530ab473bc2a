import { secondsLater } from '../calendar.ts'
import type { RailRules } from '../rules.ts'
import { dateDigits, padded, timeDigits } from './receipts.ts'
import { sepa } from './sepa.ts'

export const sepaInstant: RailRules = {
  ...sepa,
  name: 'sepa_instant',
  title: 'SEPA Instant Credit Transfer',
  instant: true,
  recallable: false,
  returns: false,
  timing: 'Within 10 seconds, at any hour',
  arrivalAt: secondsLater(10),
  simulation: { receipt: (serial, at) => `INST${dateDigits(at)}${timeDigits(at)}${padded(serial, 12)}` },
}
