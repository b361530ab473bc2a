// Who sends a payment and why, and where people live.
import { z } from '@hono/zod-openapi'
import {
  type CountryCode,
  getCountries,
  getCountryCallingCode,
  parsePhoneNumberFromString,
} from 'libphonenumber-js/max'
import {
  documentTypes,
  type HolderDetails,
  type PostalAddress,
  purposes,
  type SenderDetails,
  sourcesOfFunds,
} from '../../../rails/index.ts'
import type { DetailsChange } from '../../operations/accounts.ts'
import type { GivenAddress } from '../../operations/recipients.ts'
import { mod97 } from '../../platform/mod97.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { partyType, text, words } from './common.ts'

const countries = new Set<string>(getCountries())

export const country = z
  .string()
  .trim()
  .toUpperCase()
  .refine((code) => countries.has(code), 'Give a two-letter ISO 3166 code, such as DE or GB.')

const oneLine = (value: string): string => value.replace(/\s*[\r\n]\s*/g, ', ').replace(/\s+/g, ' ')

/** A form gives a missing value as blank text. */
const optionalText = (lengthMax: number): z.ZodOptional<z.ZodNullable<z.ZodType<string | null, string>>> =>
  text(lengthMax)
    .trim()
    .transform((value) => oneLine(value) || null)
    .nullish()

export const addressBody = z
  .strictObject({
    line: optionalText(140).openapi({ description: 'The street and the number.' }),
    city: words(70).trim().transform(oneLine),
    postal_code: optionalText(16),
    country: country.nullish().openapi({ description: 'The default is the country of the account.' }),
  })
  .transform(
    ({ line, city, postal_code: postalCode, country }): GivenAddress => ({
      ...(line && { line }),
      city,
      ...(postalCode && { postalCode }),
      ...(country && { country }),
    }),
  )

export const addressSchema = z
  .object({ line: z.string().nullable(), city: z.string(), postal_code: z.string().nullable(), country: z.string() })
  .openapi('Address')

export const addressJson = ({ line, city, postalCode, country }: PostalAddress): z.output<typeof addressSchema> => ({
  line: line ?? null,
  city,
  postal_code: postalCode ?? null,
  country,
})

const mask = '••••'

/** Enough to tell two documents apart, and too little of a short number to guess the rest. */
export const masked = (number: string): string => mask + (number.length >= 8 ? number.slice(-3) : '')

const documentBody = z.strictObject({
  type: z.enum(documentTypes),
  number: words(50)
    .trim()
    .refine(
      (number) => !/[•*]/.test(number),
      'This is a masked number. Give the whole one, or leave the document out.',
    ),
})

const lei = z
  .string()
  .transform((value) => value.replace(/[\s-]/g, '').toUpperCase() || null)
  .refine(
    (value) => value === null || (/^[A-Z\d]{18}\d\d$/.test(value) && mod97(value) === 1),
    'This is not an LEI: it needs 20 letters and digits, and the last two must check the rest. Copy it again.',
  )
  .openapi({ type: 'string' })

export const holderFields = {
  address: addressBody.nullish(),
  document: documentBody.nullish().openapi({ description: 'Its number is stored encrypted.' }),
  nationality: country.nullish(),
  birth_place: optionalText(70),
  phone: optionalText(40),
  registration_number: optionalText(35),
  lei: lei.nullish(),
}

/** `home` is the account's country, in which a number without a country code is read. */
export function detailsChangeOf(given: z.output<z.ZodObject<typeof holderFields>>, home: string): DetailsChange {
  const {
    address,
    document,
    nationality,
    birth_place: birthPlace,
    registration_number: registrationNumber,
    lei,
  } = given
  // Digits that begin with the country's own code may be a national number too, which is the less likely.
  const hasHomeCode = given.phone?.startsWith(getCountryCallingCode(home as CountryCode))
  const phone = [hasHomeCode ? `+${given.phone}` : '', given.phone?.replace(/^00/, '+') ?? '']
    .map((text) => parsePhoneNumberFromString(text, home as CountryCode))
    .find((number) => number?.isValid())
  if (given.phone && !phone)
    throw fieldProblem('invalid_request', 'phone', 'Give a phone number with its country code, such as +4915112345678.')
  return {
    address: address && { country: home, ...address },
    document,
    nationality,
    birthPlace,
    phone: phone ? phone.number : given.phone,
    registrationNumber,
    lei,
  }
}

const shown = z.string().nullable()

export const holderShape = {
  address: z.union([addressSchema, z.null()]),
  document: z
    .object({
      type: z.enum(documentTypes),
      number: z.string().describe('Masked, except for compliance and operators.'),
    })
    .nullable(),
  nationality: shown,
  birth_place: shown,
  phone: shown,
  registration_number: shown,
  lei: shown,
}

/** Give it details from `detailsFor`, which has masked the document's number or not. */
export const holderJson = (details: HolderDetails): z.output<z.ZodObject<typeof holderShape>> => ({
  address: details.address ? addressJson(details.address) : null,
  document: details.document ?? null,
  nationality: details.nationality ?? null,
  birth_place: details.birthPlace ?? null,
  phone: details.phone ?? null,
  registration_number: details.registrationNumber ?? null,
  lei: details.lei ?? null,
})

export const senderSchema = z
  .object({ name: z.string(), type: partyType.nullable(), country: z.string(), birth_date: shown, ...holderShape })
  .openapi('Sender')

export const senderJson = (sender: SenderDetails): z.output<typeof senderSchema> => ({
  name: sender.name,
  type: sender.type,
  country: sender.country,
  birth_date: sender.birthDate ?? null,
  ...holderJson(sender),
})

export const purpose = z.enum(purposes)
export const sourceOfFunds = z.enum(sourcesOfFunds)

export const groundsFields = { purpose: purpose.nullish(), source_of_funds: sourceOfFunds.nullish() }

export const groundsShape = { purpose: purpose.nullable(), source_of_funds: sourceOfFunds.nullable() }
