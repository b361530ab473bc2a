/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Problem } from '../../../platform/problem.ts'
import type { Form } from '../read-input.ts'
import { Notice } from './blocks.tsx'
import type { Html } from './html.ts'

/** A form as it was typed, and what is wrong with it, by the name of each field. */
export interface Filled {
  form: Form
  faults: Map<string, string>
}

/** `fieldFor` gives the form's name for a path into the API's request. */
export function faultsOf(problem: Problem | undefined, fieldFor: (path: string) => string): Map<string, string> {
  const inPlainWords = (message: string): string =>
    message.replace(/^It is required\..*/, 'Fill this in.').replace(/\bsend\.amount\b/, 'the amount')
  return new Map(problem?.errors.map(({ field, message }) => [fieldFor(field), inPlainWords(message)]))
}

interface InputProps {
  label: string
  name: string
  filled: Filled
  placeholder?: string
  inputmode?: 'decimal'
}

/** A field that shows its own fault. A browser focuses the first that has one. */
export function Input({ label, name, filled: { form, faults }, ...input }: InputProps): Html {
  const fault = faults.get(name)
  const marks = fault ? { 'aria-invalid': 'true', 'aria-describedby': `${name}-fault`, autofocus: true } : {}
  return (
    <div class="field">
      <label>
        {label}
        <input name={name} value={form[name]} {...input} {...marks} />
      </label>
      {fault && (
        <p id={`${name}-fault`} class="fault">
          {fault}
        </p>
      )}
    </div>
  )
}

/** Says why a form was refused, in the words of the first fault and without the API's name for its field. */
export const refusalNotice = (title: string, problem: Problem | undefined, { faults }: Filled): Child =>
  problem && (
    <Notice tone="bad" title={title}>
      {faults.size > 1 ? 'Correct the marked fields.' : ([...faults.values()][0] ?? problem.message)}
    </Notice>
  )
