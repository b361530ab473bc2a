/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { RailRegistry, RailRules } from '../../../../rails/index.ts'
import { type Recipient, withExtras } from '../../../records/transfers/transfer.ts'
import { Choice, type Filled } from './fields.tsx'
import { type Html, inWords } from './html.ts'

const several = 'Several countries'
const regions = new Intl.DisplayNames('en', { type: 'region' })

export const countryOf = ({ country }: RailRules): string => (country && regions.of(country)) ?? several

/** In the order of the countries' names, and then those that reach several. */
export const byCountry = (rails: readonly RailRules[]): [country: string, rails: RailRules[]][] =>
  [...new Set(rails.map(countryOf))]
    .sort((a, b) => Number(a === several) - Number(b === several) || a.localeCompare(b, 'en'))
    .map((country) => [country, rails.filter((rules) => countryOf(rules) === country)])

interface RailChoiceProps {
  name?: string
  rails: readonly RailRules[]
  filled: Filled
  /** Options that are no rail, which come first. */
  others?: string[][]
}

export const RailChoice = ({ name = 'rail', rails, filled, others = [] }: RailChoiceProps): Html => (
  <Choice
    label="Rail"
    name={name}
    filled={filled}
    choices={others}
    groups={byCountry(rails).map(([country, some]) => [country, some.map(({ name, title }) => [name, title])])}
  />
)

/** A recipient's account, by the labels of its fields. */
export function recipientFacts(
  { recipientFields, optionalFields }: RailRules,
  recipient: Recipient,
): Record<string, string | undefined> {
  const values = withExtras(recipient)
  return Object.fromEntries(
    [...recipientFields, ...optionalFields].map(({ name, label, choices }) => [
      label,
      choices?.find(({ value }) => value === values[name])?.label ?? values[name],
    ]),
  )
}

/** A payroll's or a recipient's field. One whose label is an abbreviation keeps its capitals. */
export const fieldInWords = ({ fields }: RailRegistry, field: string): string =>
  fields.find(({ name, label }) => name === field && /^[A-Z]+$/.test(label))?.label ?? inWords(field)
