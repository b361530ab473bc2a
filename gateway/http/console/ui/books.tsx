/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Problem } from '../../../platform/problem.ts'
import type { Form } from '../read-input.ts'
import type { Visit } from '../visit.ts'
import { Heading, Notice, Tabs } from './blocks.tsx'
import type { Html } from './html.ts'
import { page } from './page.tsx'

const tabs = {
  Profit: '/console/profit',
  'Balance sheet': '/console/balance-sheet',
  Safeguarding: '/console/safeguarding',
  Reconciliation: '/console/reconciliation',
  Bank: '/console/bank',
  Treasury: '/console/treasury',
  Adjustments: '/console/adjustments',
  Close: '/console/periods',
}

interface BooksOptions {
  title: keyof typeof tabs
  note: Child
  filters?: Child
  /** Why the form that was just sent was refused. */
  problem?: Problem
}

/** A page of the accountant's section. */
export const booksPage = (
  visit: Visit,
  { title, note, filters, problem }: BooksOptions,
  ...content: Child[]
): Response =>
  page(visit, { title, section: 'Books', status: problem?.status }, [
    <Tabs
      label="Books"
      tabs={Object.entries(tabs).map(([text, href]) => ({ text, href, isCurrent: text === title }))}
    />,
    <Heading title={title} note={note}>
      {filters}
    </Heading>,
    problem && (
      <Notice tone="bad" title="Nothing was booked.">
        {problem.message}
      </Notice>
    ),
    ...content,
  ])

interface FieldProps {
  label: string
  name: string
  form: Form
}

export const Field = ({ label, name, form, ...input }: FieldProps & { required?: boolean; list?: string }): Html => (
  <label>
    {label}
    <input name={name} value={form[name]} autocomplete="off" {...input} />
  </label>
)

/** `choices` pairs each value with its text, or gives a value that is its own. */
export const Choice = ({
  label,
  name,
  form,
  choices,
}: FieldProps & { choices: readonly (string | [string, string])[] }): Html => (
  <label>
    {label}
    <select name={name}>
      {choices
        .map((choice) => (typeof choice === 'string' ? [choice, choice] : choice))
        .map(([value, text]) => (
          <option value={value} selected={form[name] === value}>
            {text}
          </option>
        ))}
    </select>
  </label>
)

/** Makes a form safe to send twice. */
export const OnceKey = (): Html => <input type="hidden" name="once" value={crypto.randomUUID()} />
