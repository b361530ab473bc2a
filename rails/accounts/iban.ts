import { countrySpecs, isSEPACountry, isValidIBAN } from 'ibantools'
import type { Field, Reading } from './fields.ts'

/** Admitted to SEPA since 2024, and not yet marked so by ibantools. */
const recentMembers = ['AL', 'MD', 'ME', 'MK', 'RS']

const example = 'DE89 3704 0044 0532 0130 00'
const copyAgain = "Copy it again from the recipient's bank details."

export const ibanField: Field<'iban'> = {
  name: 'iban',
  label: 'IBAN',
  example,
  read(compact): Reading {
    const iban = compact.replace(/^IBAN/, '')
    const country = iban.slice(0, 2)
    const length = countrySpecs[country]?.chars
    if (!length) {
      return { problem: `IBAN must start with the two letters of a country that has IBANs. Give one like ${example}.` }
    }
    if (!isSEPACountry(country) && !recentMembers.includes(country)) {
      return { problem: 'IBAN is of a country outside SEPA. Ask the recipient for an account in a SEPA country.' }
    }
    if (iban.length !== length) {
      return { problem: `IBAN must have ${length} characters in its country, and has ${iban.length}. ${copyAgain}` }
    }
    if (isValidIBAN(iban)) return iban
    return { problem: `IBAN fails its check digits, so a character is mistyped or two are swapped. ${copyAgain}` }
  },
}
