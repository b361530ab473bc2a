import { choiceMeantBy } from '../../rails/index.ts'
import type { Reader, RowDefaults } from './cells.ts'
import type { Header } from './columns.ts'
import type { PayrollRail } from './glossary.ts'
import { folded } from './table.ts'

const regions = new Intl.DisplayNames('en', { type: 'region' })

const hasOperator = ({ optionalFields }: PayrollRail, name: string): boolean =>
  optionalFields.some(({ choices }) => choiceMeantBy(name, choices))

const isIn = ({ country, payroll }: PayrollRail, written: string): boolean =>
  country !== null &&
  [country, regions.of(country), ...(payroll?.countryNames ?? [])].map(folded).includes(folded(written))

/**
 * A row's rail column names a rail, or a mobile operator. MTN is one in ten countries, and a national number may be
 * valid in several of them, so a row that names its country is paid there or not at all.
 */
export function readRail(
  { text, fail }: Reader,
  { rail, header }: RowDefaults & { header: Header },
): PayrollRail | undefined {
  const { rails, railNamed, railKnownAs } = header.glossary
  const [name, country] = [text('rail'), text('country')]
  if (name === undefined || country === undefined) return undefined
  const usual = rails.find((each) => each.name === rail)
  if (name === '' && !usual)
    return fail('rail', { code: 'rail_missing', detail: 'No rail is named. Choose one, or give it in a rail column.' })

  const withOperator = name ? rails.filter((each) => hasOperator(each, name)) : []
  /** A country may have a rail for each of two currencies. */
  const oneOf = (some: PayrollRail[]): PayrollRail | undefined =>
    some.find((each) => each === usual) ??
    some.find(({ currency }) => currency === text('currency')?.toUpperCase()) ??
    some[0]
  const isInOneCountry = new Set(withOperator.map((each) => each.country)).size === 1
  const exact = name ? rails.find((each) => each.name === name) : usual
  const found =
    (country ? oneOf(withOperator.filter((each) => isIn(each, country))) : undefined) ??
    exact ??
    withOperator.find((each) => each === usual) ??
    railNamed(name) ??
    railKnownAs(name) ??
    (isInOneCountry ? oneOf(withOperator) : undefined)
  if (found && country && found.country && !isIn(found, country)) {
    const detail = `This row would be paid by ${found.title}, in ${regions.of(found.country)}, and names another country or one that we do not know. Give an operator of its country, and that country’s two letters.`
    return fail('country', { code: 'country_differs', detail })
  }
  if (found) return found

  const cause =
    withOperator.length > 0
      ? 'This operator is in several countries, and the row names none of them.'
      : 'There is no such rail.'
  const advice = (shown: 'name' | 'title'): string =>
    `${cause} Use one of: ${rails.flatMap((each) => (each.isOffered ? each[shown] : [])).join(', ')}.`
  return fail('rail', { code: 'rail_unknown', detail: advice('name'), plain: advice('title') })
}
