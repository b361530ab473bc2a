import { choiceMeantBy } from '../../rails/index.ts'
import type { Reader, RowDefaults } from './cells.ts'
import type { Header } from './columns.ts'
import type { PayrollRail } from './glossary.ts'
import { folded } from './table.ts'

const regions = new Intl.DisplayNames('en', { type: 'region' })

const hasOperator = ({ optionalFields }: PayrollRail, name: string): boolean =>
  optionalFields.some(({ choices }) => choiceMeantBy(name, choices))

/** By its two letters, its name, or the three letters with which its operators' codes end. */
function isIn({ country, optionalFields }: PayrollRail, written: string): boolean {
  const endings = optionalFields.flatMap(({ choices = [] }) => choices.map(({ value }) => value.slice(-3)))
  return country !== null && [country, regions.of(country), ...endings].map(folded).includes(folded(written))
}

/** A row's rail column names a rail, or a mobile operator. MTN is one in ten countries, so the row or the request must say which. */
export function readRail(
  { text, fail }: Reader,
  { rail, header }: RowDefaults & { header: Header },
): PayrollRail | undefined {
  const { rails, railNamed, railKnownAs } = header.glossary
  const name = text('rail')
  if (name === undefined) return undefined
  const usual = rails.find((each) => each.name === rail)
  if (name === '') {
    return (
      usual ??
      fail('rail', { code: 'rail_missing', detail: 'No rail is named. Choose one, or give it in a rail column.' })
    )
  }
  const exact = rails.find((each) => each.name === name)
  if (exact) return exact

  const withOperator = rails.filter((each) => hasOperator(each, name))
  const ofRequest = withOperator.find((each) => each === usual)
  // Beside a column of rails, a country may be the recipient's nationality.
  const isOfTelcos = folded(header.line.cells[header.columns.rail ?? -1]) === 'telco'
  const country = (isOfTelcos && text('country')) || ''
  const inCountry = withOperator.filter((each) => isIn(each, country))
  if (ofRequest && inCountry.length > 0 && !inCountry.includes(ofRequest)) {
    const detail = `This row is for another country than ${ofRequest.title}. Let each row name its own rail.`
    return fail('rail', { code: 'rail_unknown', detail })
  }
  const inCurrency = (some: PayrollRail[]): PayrollRail | undefined =>
    some.find(({ currency }) => currency === text('currency')?.toUpperCase()) ??
    (some.includes(usual as PayrollRail) ? usual : some[0])
  const isInOneCountry = new Set(withOperator.map((each) => each.country)).size === 1
  const found =
    inCurrency(inCountry) ??
    ofRequest ??
    railNamed(name) ??
    railKnownAs(name) ??
    (isInOneCountry ? inCurrency(withOperator) : undefined)
  if (found) return found

  const cause = withOperator.length > 0 ? 'This operator is in several countries.' : 'There is no such rail.'
  const advice = (shown: 'name' | 'title'): string =>
    `${cause} Use one of: ${rails.flatMap((each) => (each.isOffered ? each[shown] : [])).join(', ')}.`
  return fail('rail', { code: 'rail_unknown', detail: advice('name'), plain: advice('title') })
}
