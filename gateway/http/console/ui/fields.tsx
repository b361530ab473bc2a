/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { FieldError, Problem, ProblemCode } from '../../../platform/problem.ts'
import { unfilled } from '../../read-request.ts'
import type { Form } from '../read-input.ts'
import { Notice } from './blocks.tsx'
import { type Html, inPlainWords } from './html.ts'

/** A form as it was typed, and what is wrong with it, by the name of each field. */
export interface Filled {
  form: Form
  faults: Map<string, string>
}

export const lastName = (path: string): string => path.split('.').at(-1) ?? ''

const faultsOfFile: ProblemCode[] = ['body_too_large', 'file_unreadable', 'statement_rejected']

const errorsOf = ({ code, message, errors }: Problem): FieldError[] =>
  faultsOfFile.includes(code) ? [{ field: 'file', message }] : errors

/** `fieldFor` gives the form's name for a path into the API's request. */
export const filledIn = (form: Form, problem?: Problem, fieldFor = lastName): Filled => ({
  form,
  faults: new Map(problem && errorsOf(problem).map((error) => [fieldFor(error.field), inPlainWords(error)])),
})

/** Says why a form was refused, without the API's names for its fields. */
export function refusalNotice(title: string, problem: Problem | undefined): Child {
  if (!problem) return null
  const messages = problem.errors.map((error) =>
    error.plain === unfilled ? 'Fill in what is marked.' : inPlainWords(error),
  )
  return (
    <Notice tone="bad" title={title}>
      {[...new Set(messages)].join(' ') || inPlainWords(problem)}
    </Notice>
  )
}

interface FieldProps {
  label: string
  name: string
  filled: Filled
}

/** A labelled control with its error beneath it. The browser focuses the first control that has an error. */
function field({ label, name, filled }: FieldProps, control: (attributes: object) => Html): Html {
  const fault = filled.faults.get(name)
  const marks = fault && { 'aria-invalid': 'true', 'aria-describedby': `${name}-fault`, autofocus: true }
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: `control` gives one. */}
      <label>
        {label}
        {control({ ...marks })}
      </label>
      {fault && (
        <p id={`${name}-fault`} class="fault">
          {fault}
        </p>
      )}
    </div>
  )
}

interface InputProps extends FieldProps {
  type?: 'date'
  placeholder?: string
  inputmode?: 'decimal' | 'numeric'
  required?: boolean
  list?: string
}

export const Input = ({ label, name, filled, ...input }: InputProps): Html =>
  field({ label, name, filled }, (marks) => (
    <input name={name} value={filled.form[name]} autocomplete="off" {...input} {...marks} />
  ))

/** Offers names as they are typed. `pick-account.ts` has the suggestions, and reads what was typed. */
export const NameInput = ({ suggestions, ...input }: InputProps & { suggestions: string[] }): Html => (
  <div>
    <Input placeholder="Type a name" list={`${input.name}-names`} {...input} />
    <datalist id={`${input.name}-names`}>
      {suggestions.map((value) => (
        <option value={value} />
      ))}
    </datalist>
  </div>
)

export const FileInput = ({ label, filled, accept }: Omit<FieldProps, 'name'> & { accept?: string }): Html =>
  field({ label, name: 'file', filled }, (marks) => (
    <input type="file" name="file" accept={accept} required {...marks} />
  ))

/** It pairs each value with its text, or gives a value that is also its text. */
type Choices = readonly (string | string[])[]

const options = (choices: Choices, chosen: string | undefined): Html[] =>
  choices
    .map((choice) => (typeof choice === 'string' ? [choice, choice] : choice))
    .map(([value, text]) => (
      <option value={value} selected={chosen === value}>
        {text}
      </option>
    ))

export const Choice = ({
  choices,
  groups = [],
  ...props
}: FieldProps & { choices: Choices; groups?: [string, Choices][] }): Html =>
  field(props, (marks) => (
    <select name={props.name} {...marks}>
      {options(choices, props.filled.form[props.name])}
      {groups.map(([label, some]) => (
        <optgroup label={label}>{options(some, props.filled.form[props.name])}</optgroup>
      ))}
    </select>
  ))

export const Hidden = ({ fields }: { fields: Form }): Html => (
  <>{Object.entries(fields).map(([name, value]) => value && <input type="hidden" name={name} value={value} />)}</>
)

export const Tick = ({ name, label }: Omit<FieldProps, 'filled'>): Html => (
  <label class="choice">
    <input type="checkbox" name={name} />
    {label}
  </label>
)

export const ReasonField = ({ filled }: { filled: Filled }): Html =>
  field({ label: 'Reason, for the audit log', name: 'reason', filled }, (marks) => (
    <textarea name="reason" rows={2} maxlength={1000} required {...marks}>
      {filled.form.reason}
    </textarea>
  ))

/** Makes a form safe to send twice. `idempotencyOf` reads it. */
export const OnceKey = (): Html => <input type="hidden" name="once" value={crypto.randomUUID()} />

/** A form that reverses one booking, chosen from a list. */
export const ReversalForm = ({
  action,
  ...choice
}: {
  action: string
  name: string
  filled: Filled
  choices: string[][]
}): Html => (
  <form class="form" method="post" action={action}>
    <section class="fields">
      <Choice label="Booked in error" {...choice} />
      <Input label="Reason" name="reason" filled={choice.filled} required />
    </section>
    <button type="submit" class="quiet">
      Reverse it
    </button>
  </form>
)
