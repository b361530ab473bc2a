import type { z } from 'zod'
import { type FieldError, fieldsProblem } from '../problem.ts'

const errorsShownMax = 100

/** Gives the parsed value, or throws `invalid_request` naming each field at fault and its remedy. */
export function validate<Value>(shape: z.ZodType<Value>, input: unknown): Value {
  const result = shape.safeParse(input, { error: remedy })
  if (result.success) return result.data
  throw fieldsProblem('invalid_request', result.error.issues.flatMap(fieldErrors).slice(0, errorsShownMax))
}

function fieldErrors(issue: z.core.$ZodIssue): FieldError[] {
  const path = issue.path.map(String)
  if (issue.code === 'invalid_key')
    return [{ field: path.join('.'), message: `As a name: ${issue.issues[0]?.message}` }]
  if (issue.code !== 'unrecognized_keys') return [{ field: path.join('.'), message: issue.message }]
  return issue.keys.map((key) => ({
    field: [...path, key.slice(0, 100)].join('.'),
    message: 'There is no such field. Check its spelling, or remove it.',
  }))
}

const typeNames: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a JSON array',
}

function remedy(issue: z.core.$ZodRawIssue): string | undefined {
  const required = issue.input === undefined ? 'It is required. ' : ''
  switch (issue.code) {
    case 'invalid_type':
      return `${required}Give ${typeNames[issue.expected] ?? 'a JSON object'}.`
    case 'invalid_value':
      return `${required}Use one of: ${issue.values.join(', ')}.`
    case 'too_big':
      return `Give at most ${issue.maximum}${units[issue.origin] ?? ''}.`
    case 'too_small':
      return `Give at least ${issue.minimum}${units[issue.origin] ?? ''}.`
    default:
      return undefined
  }
}

const units: Record<string, string> = { string: ' characters', array: ' items' }
