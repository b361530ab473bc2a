import { type CountryCode, getCountryCallingCode, PhoneNumber, parsePhoneNumberFromString } from 'libphonenumber-js/max'
import type { Field, Reading } from './fields.ts'

interface Wallets {
  country: CountryCode
  /** "Kenyan". */
  adjective: string
  example: string
}

/** The mobile number of a wallet in one country. Its canonical spelling is E.164. */
export function phoneField({ country, adjective, example }: Wallets): Field {
  const callingCode = getCountryCallingCode(country)
  // The trunk zero is optional: people leave it in after the calling code, and spreadsheets drop it.
  const spelling = new RegExp(`^(?:TEL)?(?:(?:\\+|000?)?${callingCode})?0?([1-9]\\d{8})$`)
  const remedy = `Give the ${adjective} mobile number of the recipient's wallet, like ${example}.`

  function causeOfRefusal(compact: string): string {
    if (!/^\+?\d+$/.test(compact)) return 'Phone number may hold only digits, after an optional +.'
    const international = compact.replace(/^0{2,3}/, '+')
    const number = [international, `+${international}`]
      .map((text) => parsePhoneNumberFromString(text, country))
      .find((candidate) => candidate?.isValid())
    const foreignPrefix = international.startsWith('+') && !international.startsWith(`+${callingCode}`)
    if (foreignPrefix || (number && number.country !== country)) return 'Phone number belongs to another country.'
    if (number?.getType() === 'FIXED_LINE') return 'Phone number is a landline, which cannot hold a wallet.'
    if (spelling.test(compact)) return `Phone number does not start as any ${adjective} mobile number does.`
    return `Phone number has too few or too many digits: 9 must follow the 0 or +${callingCode}.`
  }

  return {
    name: 'phone',
    label: 'Phone number',
    example,
    read(compact): Reading {
      const national = spelling.exec(compact)?.[1]
      const phone = `+${callingCode}${national}`
      if (national && new PhoneNumber(phone).getType() === 'MOBILE') return phone
      return { problem: `${causeOfRefusal(compact)} ${remedy}` }
    },
  }
}
