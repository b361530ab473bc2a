import { type Field, fieldsWith, headingOf, type Mapping } from '../../../payroll/columns.ts'
import type { Layout } from '../../../payroll/read-payroll.ts'
import type { Problem } from '../../../platform/problem.ts'
import { offeredRails, type Settings } from '../../../saga/settings.ts'
import type { Form } from '../read-input.ts'
import { GroundsFields } from './details.tsx'
import { Choice, FileInput, filledIn, Hidden, Input, OnceKey } from './fields.tsx'
import type { Html } from './html.ts'
import { fieldInWords, RailChoice } from './rails.tsx'

const columnPrefix = 'column.'
/** The option for a heading begins with `=`, so that a column headed "ignored" is not taken for the option `ignored`. */
const [ignored, headed] = ['ignored', /^=/]

const usual: Field[] = [
  'name',
  'first_name',
  'middle_name',
  'last_name',
  'amount',
  'currency',
  'rail',
  'reference',
  'external_id',
  'birth_date',
  'recipient_id',
  'purpose',
  'city',
]

export const isColumnChoice = (name: string): boolean => name.startsWith(columnPrefix)

/** The columns that were chosen in the form, or undefined if it offered no such choice. */
export function columnsChosen(form: Form): Mapping | undefined {
  const chosen = Object.entries(form).flatMap(([name, choice]) => {
    const field = name.slice(columnPrefix.length)
    return isColumnChoice(name) && choice
      ? [[field, choice === ignored ? '' : headingOf(choice.replace(headed, ''))]]
      : []
  })
  return chosen.length > 0 || form.remember ? Object.fromEntries(chosen) : undefined
}

interface UploadFormProps {
  /** Each account's id and how it is shown. */
  accounts: string[][]
  settings: Settings
  form: Form
  problem?: Problem
  /** The layout of the last upload, whose columns the form offers. */
  layout?: Layout | null
  /** The fields that the last upload had errors in. */
  faults?: (string | null)[]
  needsColumns?: boolean
  /** Hidden fields, such as `replaces`, which is the id of the draft that this upload replaces. */
  carried?: Form
}

export function UploadForm({
  accounts,
  settings,
  form,
  problem,
  layout,
  faults = [],
  needsColumns,
  carried = {},
}: UploadFormProps): Html {
  const rails = offeredRails(settings)
  const ofRails = rails
    .flatMap(({ recipientFields, optionalFields }) => [...recipientFields, ...optionalFields])
    .map(({ name }) => name)
  const filled = filledIn({ rail: rails[0]?.name, ...form }, problem)
  const choose = (label: string, name: string, choices: string[][]): Html => (
    <Choice label={label} name={name} filled={filled} choices={choices} />
  )
  const type = (label: string, name: string): Html => <Input label={label} name={name} filled={filled} />
  const headings = layout?.headings.map((heading) => [`=${heading}`, heading]) ?? []

  return (
    <form class="form" method="post" action="/console/drafts" enctype="multipart/form-data">
      <OnceKey />
      <Hidden fields={carried} />
      <FileInput label="File, as CSV or a workbook" accept=".csv,.tsv,.txt,.xlsx,.xls,.ods" filled={filled} />
      <section class="fields">
        {choose('From', 'account_id', accounts)}
        <RailChoice rails={rails} filled={filled} others={[['', 'Each row names its own']]} />
        {choose('Amounts', 'amount_currency', [
          ['', 'As the file says, or as last time'],
          ['receive', 'Received, in the rail’s currency'],
          ['send', 'Sent, in the account’s currency'],
        ])}
        {choose('Decimal mark', 'decimal', [
          ['', 'As the amounts show'],
          ['point', 'Point, as in 1,250.50'],
          ['comma', 'Comma, as in 1.250,50'],
        ])}
        <GroundsFields filled={filled} none="As the file says" />
        {(form.sheet || faults.includes('sheet')) && type('Sheet', 'sheet')}
        {layout?.columns.multiplier && type('Amount that the multiplier multiplies', 'base_amount')}
      </section>
      {headings.length > 0 && (
        <details open={needsColumns}>
          <summary>Choose the columns. The account remembers them, and the amounts’ currency, for this header.</summary>
          <input type="hidden" name="remember" value="1" />
          <section class="fields">
            {fieldsWith(settings.rails.fields.map(({ name }) => name))
              .filter(
                (field) =>
                  usual.includes(field) ||
                  ofRails.includes(field) ||
                  layout?.columns[field] ||
                  faults.includes(field) ||
                  layout?.remembered.fields.includes(field),
              )
              .map((field) =>
                choose(`${fieldInWords(settings.rails, field)} column`, columnPrefix + field, [
                  ['', layout?.columns[field] ? `As now: ${layout.columns[field]}` : 'As now: none'],
                  ...(layout?.columns[field] || faults.includes(field) ? [[ignored, 'None: ignore it']] : []),
                  ...headings,
                ]),
              )}
          </section>
        </details>
      )}
      <button type="submit">Check the file</button>
    </form>
  )
}
