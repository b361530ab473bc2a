// A line's purpose and source of funds, and its recipient's address.

import { type PostalAddress, type Purpose, purposes, type SourceOfFunds, sourcesOfFunds } from '../../rails/index.ts'
import { countriesIn } from '../platform/written-countries.ts'
import type { Reader, RowContext } from './cells.ts'
import { folded } from './table.ts'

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
  salary: 'salaries wage wages payroll salarypayment',
  family_support: 'family familymaintenance',
  medical_expenses: 'medical',
  tuition_fees: 'tuition schoolfees',
  education_support: 'education',
  gift_and_other_donations: 'gift donation',
  taxes: 'tax',
})

const sourcesByWord = byWords(sourcesOfFunds, { salary: 'wages', business_income: 'business revenue' })

/** A file may have had such a column for words of its own, so an unknown value is passed over with one warning. */
function passOver(field: string, line: number, advice: string, { warnings, unknownIn }: RowContext): undefined {
  if (unknownIn.has(field)) return
  unknownIn.add(field)
  const detail = `This is not one that we know, so it and any more like it are left out. ${advice}`
  warnings.push({ line, field, code: `${field}_unknown`, detail })
}

function readChoice<Value extends string>(
  { text }: Reader,
  field: string,
  known: Map<string, Value>,
  line: number,
  context: RowContext,
): Value | undefined {
  const written = text(field)
  if (!written) return undefined
  return (
    known.get(folded(written)) ??
    passOver(field, line, `Use one of: ${[...new Set(known.values())].join(', ')}.`, context)
  )
}

/** An address needs a town. Its other columns are not read without one. */
function readAddress({ text }: Reader, at: number, context: RowContext): RowDetails['address'] {
  const city = text('city')
  if (!city) return undefined
  const [line, postalCode, written] = [text('address'), text('postal_code'), text('address_country')]
  const [country, another] = written ? countriesIn(written) : []
  if (written && (!country || another))
    return passOver('address_country', at, 'So are their addresses. Give a country’s two letters, such as KE.', context)
  return { ...(line && { line }), city, ...(postalCode && { postalCode }), ...(country && { country }) }
}

export const readDetails = (reader: Reader, line: number, context: RowContext): RowDetails => ({
  address: readAddress(reader, line, context),
  ...(!context.isOfPeople && {
    purpose: readChoice(reader, 'purpose', purposesByWord, line, context) ?? context.purpose,
    sourceOfFunds: readChoice(reader, 'source_of_funds', sourcesByWord, line, context) ?? context.sourceOfFunds,
  }),
})
