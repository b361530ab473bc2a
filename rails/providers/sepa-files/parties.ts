// What a file says of who pays whom and why, and when a bank insists on it.
import { iso31661Alpha2ToAlpha3 } from 'iso-3166/1-a2-to-1-a3.js'
import { type PostalAddress, type Purpose, type Requirement, type SenderDetails, senderTypeOf } from '../../details.ts'
import {
  type CreditTransfer,
  type Debtor,
  lengthsMax,
  type Party,
  type PartyId,
  type StructuredAddress,
} from '../../iso20022/pain001.ts'
import type { Coverage, Payout } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { spellFor } from '../../transliterate.ts'

/** The adapter's options that shape a file. */
export interface FileSettings {
  debtor: Debtor
  senderAddress: 'always' | 'outside_eea'
}

/** SEPA's countries outside the EEA. Britain's Crown Dependencies have its IBANs. */
const outsideEea = ['CH', 'GB', 'GI', 'MC', 'SM', 'AD', 'VA', 'AL', 'MD', 'ME', 'MK', 'RS']

const isOutsideEea = (iban: string): boolean => outsideEea.includes(iban.slice(0, 2))
const needsAddresses = (debtor: Debtor, iban: string): boolean => isOutsideEea(debtor.iban) || isOutsideEea(iban)

export function requirementsOf(debtor: Debtor): Requirement[] {
  const details = ['sender.address', 'recipient.address'] as const
  return isOutsideEea(debtor.iban) ? [...details] : [{ details, countries: outsideEea }]
}

export const coverageOf = (debtor: Debtor): Coverage => ({
  refusalOf: ({ iban = '' }) =>
    !debtor.address && needsAddresses(debtor, iban)
      ? 'A payment to or from a bank outside the EEA needs the payer’s address, which this gateway has not been given. Its operator can set debtor.address in sepaFiles().'
      : undefined,
})

/** A purpose that no code matches is left out, since a code that is only near would be a false statement. */
const purposeCodes: Partial<Record<Purpose, string>> = {
  salary: 'SALA',
  medical_expenses: 'MDCS',
  tuition_fees: 'STDY',
  education_support: 'EDUC',
  gift_and_other_donations: 'GIFT',
  taxes: 'TAXS',
  savings: 'SAVG',
  goods: 'GDDS',
  services: 'SCVE',
  other: 'OTHR',
}

/** The schema refuses an empty element, and the bank would reject the whole file for it. */
const notProvided = 'NOTPROVIDED'

const fitted = (text: string | undefined, lengthMax: number): string =>
  spellFor(sepaCredit, text ?? '')
    .slice(0, lengthMax)
    .trimEnd()

/** No rule finds the building's number in every country's lines, so it stays with the street. */
const structured = ({ line, postalCode, city, country }: PostalAddress): StructuredAddress => ({
  street: fitted(line, lengthsMax.street),
  postalCode: fitted(postalCode, lengthsMax.postalCode),
  town: fitted(city, lengthsMax.town) || notProvided,
  country,
})

const partyOf = (name: string, address: PostalAddress | undefined): Party => ({
  name: spellFor(sepaCredit, name, 'name') || notProvided,
  address: address && structured(address),
})

function companyIdOf({ lei, registrationNumber }: SenderDetails): PartyId | undefined {
  if (lei) return { kind: 'lei', number: lei }
  const number = spellFor(sepaCredit, registrationNumber ?? '')
  // Part of a number might be another company's.
  return number && number.length <= lengthsMax.id ? { kind: 'registration', number } : undefined
}

/**
 * A document's number is never written, since copies of a file are beyond an erasure's reach. The schema takes a birth
 * only with its country, which is known only from a place such as `Erfurt, DE`.
 */
function personIdOf({ birthDate: date, birthPlace = '' }: SenderDetails): PartyId | undefined {
  const [, place, country = ''] = /^(.+),\s*([A-Z]{2})$/.exec(birthPlace) ?? []
  const town = fitted(place, lengthsMax.town)
  return date && town && country in iso31661Alpha2ToAlpha3 ? { kind: 'birth', date, town, country } : undefined
}

export function partiesOf(
  { sender, recipient, purpose }: Payout,
  { debtor, senderAddress }: FileSettings,
): Pick<CreditTransfer, 'ultimateDebtor' | 'creditor' | 'iban' | 'purpose'> {
  const { iban = '' } = recipient.account
  const showsAddress = senderAddress === 'always' || needsAddresses(debtor, iban)
  return {
    ultimateDebtor: {
      ...partyOf(sender.name, showsAddress ? sender.address : undefined),
      id: senderTypeOf(sender) === 'organization' ? companyIdOf(sender) : personIdOf(sender),
    },
    creditor: partyOf(recipient.name, recipient.address),
    iban,
    purpose: purpose && purposeCodes[purpose],
  }
}
