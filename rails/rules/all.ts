// The rails that come with Causeway. A gateway is given a registry of these and its user's own.
import type { RailRules } from '../rules.ts'
import { ghipss, kepss } from './african-banks.ts'
import { eft } from './eft.ts'
import { fasterPayments } from './faster-payments.ts'
import { type MobileMoneyRules, mobileMoneyMarkets, mobileMoneyRules } from './mobile-money.ts'
import { mpesa } from './mpesa.ts'
import { mtnMomo } from './mtn-momo.ts'
import { nip } from './nip.ts'
import { sepaCredit, sepaInstant } from './sepa.ts'

type Markets = typeof mobileMoneyMarkets

const { mpesa: _kenya, mtn_momo: _uganda, ...otherMarkets } = mobileMoneyMarkets

const shipped = {
  mpesa,
  mtn_momo: mtnMomo,
  nip,
  sepa_instant: sepaInstant,
  sepa_credit: sepaCredit,
  faster_payments: fasterPayments,
  eft,
  ghipss,
  kepss,
  ...(Object.fromEntries(
    Object.entries(otherMarkets).map(([name, market]) => [name, mobileMoneyRules(name, market)]),
  ) as Record<keyof typeof otherMarkets, MobileMoneyRules>),
}

export type ShippedRailName = keyof typeof shipped

type BankRules = (typeof shipped)[Exclude<ShippedRailName, keyof Markets>]

export type ShippedCurrency = (BankRules | Markets[keyof Markets])['currency']
export type ShippedFieldName = BankRules['recipientFields'][number]['name'] | 'phone' | 'operator'

export const railRules: Record<ShippedRailName, RailRules> & Record<string, RailRules> = shipped

export const railNames = Object.keys(shipped) as readonly ShippedRailName[]
