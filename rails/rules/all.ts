import type { RailName } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { eft } from './eft.ts'
import { fasterPayments } from './faster-payments.ts'
import { mpesa } from './mpesa.ts'
import { mtnMomo } from './mtn-momo.ts'
import { nip } from './nip.ts'
import { sepaCredit, sepaInstant } from './sepa.ts'

export const railRules: Record<RailName, RailRules> = {
  mpesa,
  mtn_momo: mtnMomo,
  nip,
  sepa_instant: sepaInstant,
  sepa_credit: sepaCredit,
  faster_payments: fasterPayments,
  eft,
}
