// A line's purpose and source of funds, and its recipient's address.

import { type PostalAddress, type Purpose, purposes, type SourceOfFunds, sourcesOfFunds } from '../../rails/index.ts'
import { countriesIn } from '../platform/written-countries.ts'
import { type Reader, type RowContext, readerOf } from './cells.ts'
import { folded, type Line } from './table.ts'

export interface RowDetails {
  purpose?: Purpose
  sourceOfFunds?: SourceOfFunds
  address?: Omit<PostalAddress, 'country'> & { country?: string }
}

function byWords<Value extends string>(
  values: readonly Value[],
  others: Partial<Record<Value, string>>,
): Map<string, Value> {
  return new Map(
    values.flatMap((value) =>
      [value, ...(others[value]?.split(' ') ?? [])].map((word) => [folded(word), value] as const),
    ),
  )
}

const purposesByWord = byWords(purposes, {
  salary: 'sala salaries wage wages payroll salarypayment',
  family_support: 'family familymaintenance',
  medical_expenses: 'medical',
  tuition_fees: 'tuition schoolfees',
  education_support: 'education',
  gift_and_other_donations: 'gift donation',
  taxes: 'tax',
})

const sourcesByWord = byWords(sourcesOfFunds, { salary: 'wages', business_income: 'business revenue' })

/** For cells that a payment can do without. The first fault in each column is a warning, and the rest are not told. */
export function lenientReaderOf(line: Line, { header, warnings, passedOver }: RowContext): Reader {
  return readerOf(line, header, ({ field, detail, ...finding }) => {
    if (passedOver.has(field)) return
    passedOver.add(field)
    warnings.push({ ...finding, field, detail: `${detail} It is left out, here and on any other such line.` })
  })
}

function readChoice<Value extends string>(
  { text, fail }: Reader,
  field: string,
  known: Map<string, Value>,
): Value | undefined {
  const written = text(field)
  const value = known.get(folded(written))
  if (value || !written) return value
  return fail(field, {
    code: `${field}_unknown`,
    detail: `This is none of: ${[...new Set(known.values())].join(', ')}.`,
  })
}

/** An address needs a town, and one in an unknown country is no use. */
function readAddress({ text, fail }: Reader): RowDetails['address'] {
  const city = text('city')
  if (!city) return undefined
  const [line, postalCode, written] = [text('address'), text('postal_code'), text('address_country')]
  const [country, another] = written ? countriesIn(written) : []
  if (written === '' || (country && !another))
    return { ...(line && { line }), city, ...(postalCode && { postalCode }), ...(country && { country }) }
  const detail = 'This address needs a country that we know, such as KE or Kenya.'
  return fail('address_country', { code: 'address_country_unknown', detail })
}

export const readDetails = (reader: Reader, { isOfPeople, purpose, sourceOfFunds }: RowContext): RowDetails => ({
  address: readAddress(reader),
  ...(!isOfPeople && {
    purpose: readChoice(reader, 'purpose', purposesByWord) ?? purpose,
    sourceOfFunds: readChoice(reader, 'source_of_funds', sourcesByWord) ?? sourceOfFunds,
  }),
})
