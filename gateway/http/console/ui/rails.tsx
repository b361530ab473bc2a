/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { RailRegistry, RailRules } from '../../../../rails/index.ts'
import { type Recipient, withExtras } from '../../../records/transfers/transfer.ts'
import { offeredRails, type Settings } from '../../../saga/settings.ts'
import type { Form } from '../read-input.ts'
import { Choice, type Filled, Input, lastName } from './fields.tsx'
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

export function railOf({ rail }: Form, settings: Settings): RailRules {
  const offered = offeredRails(settings)
  return offered.find(({ name }) => name === rail) ?? (offered[0] as RailRules)
}

export const fieldsOf = ({ recipientFields, optionalFields }: RailRules): string[] =>
  [...recipientFields, ...optionalFields].map(({ name }) => name)

/** The name that a form with `RailAccountFields` has for a path into the API's request. */
export const formFieldFor =
  (rules: RailRules) =>
  (path: string): string => {
    const name = /address\.\w+$/.exec(path)?.[0] ?? lastName(path)
    return fieldsOf(rules).includes(name) ? `${rules.name}.${name}` : name
  }

/** The choice of a rail, and the account on it. */
export const RailAccountFields = ({ rails, filled }: { rails: RailRules[]; filled: Filled }): Html => (
  <fieldset class="countries">
    <legend>Rail</legend>
    {byCountry(rails).map(([country, some]) => (
      <fieldset>
        <legend>{country}</legend>
        {some.map((rules) => (
          <RailFields rules={rules} filled={filled} />
        ))}
      </fieldset>
    ))}
  </fieldset>
)

/** Every rail's fields are in the form and the style shows the chosen one's, so changing the rail loses nothing. */
function RailFields({ rules, filled }: { rules: RailRules; filled: Filled }): Html {
  const { name: rail, title, currency, recipientFields, optionalFields } = rules
  return (
    <div class="reveals">
      <label class="choice">
        <input type="radio" name="rail" value={rail} checked={rail === filled.form.rail} />
        {title}, {currency}
      </label>
      {recipientFields.map(({ label, name, example }) => (
        <Input label={label} name={`${rail}.${name}`} filled={filled} placeholder={`Such as ${example}`} />
      ))}
      {optionalFields.map(({ label, name, choices }) => {
        const field = { label: `${label} (optional)`, name: `${rail}.${name}`, filled }
        const values = choices?.map(({ value, label }) => [value, label])
        return values ? <Choice {...field} choices={[['', 'Not named'], ...values]} /> : <Input {...field} />
      })}
    </div>
  )
}
