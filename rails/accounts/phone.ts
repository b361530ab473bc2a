import { type CountryCode, getCountryCallingCode, PhoneNumber, parsePhoneNumberFromString } from 'libphonenumber-js/max'
import type { Field, Reading } from './fields.ts'

export interface Wallets {
  country: CountryCode
  /** "Kenyan". */
  adjective: string
  /** In E.164. Every mobile number of the country is as long. */
  example: string
  /** What every mobile number begins with after the calling code, and people or spreadsheets leave out. */
  lead?: '0' | '01'
}

const headings = [
  'phone no',
  'mobile',
  'mobile number',
  'mobile no',
  'mobile phone',
  'msisdn',
  'mpesa number',
  'credit identity string',
]

/** The mobile number of a wallet in one country. Its canonical spelling is E.164. */
export function phoneField({ country, adjective, example, lead }: Wallets): Field<'phone'> {
  const callingCode = getCountryCallingCode(country)
  const length = example.length - `+${callingCode}${lead ?? ''}`.length
  // The trunk zero is optional: people leave it in after the calling code, and spreadsheets drop it.
  const spelling = new RegExp(
    `^(?:TEL)?(?:(?:\\+|000?)?${callingCode})?${lead === '01' ? '(?:0?1)?' : '0?'}(\\d{${length}})$`,
  )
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
    if (/^[1-9]/.test(spelling.exec(compact)?.[1] ?? ''))
      return `Phone number does not start as any ${adjective} mobile number does.`
    return `Phone number has too few or too many digits: ${length} must follow the ${lead ? `${lead}, after any` : '0 or'} +${callingCode}.`
  }

  return {
    name: 'phone',
    label: 'Phone number',
    example,
    headings,
    read(compact): Reading {
      const national = spelling.exec(compact)?.[1]
      const phone = `+${callingCode}${lead ?? ''}${national}`
      if (national && new PhoneNumber(phone).getType() === 'MOBILE') return phone
      return { problem: `${causeOfRefusal(compact)} ${remedy}` }
    },
  }
}
