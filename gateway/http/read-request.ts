import type { Context } from 'hono'
import type { z } from 'zod'
import { type FieldError, fieldProblem, fieldsProblem, Problem } from '../platform/problem.ts'
import { checkJsonBounds, nameShownMax } from './json-bounds.ts'

const idempotencyKeyLengthMax = 255

/** How many JSON values a body may hold. It leaves room for a full batch whose every row has every field. */
export const valuesMaxIn = (bytesMax: number): number => bytesMax / 32

const utf8 = new TextDecoder()

/** No body at all reads as `{}`. */
export function parseJson(bytes: Buffer, valuesMax: number): unknown {
  checkJsonBounds(bytes, valuesMax)
  try {
    return JSON.parse(utf8.decode(bytes) || '{}')
  } catch (error) {
    throw new Problem('malformed_json', `The body is not valid JSON. Send JSON in UTF-8. ${(error as Error).message}.`)
  }
}

/** The body's media type, in lower case and without its parameters. */
export function readMediaType(context: Context, accepted: readonly string[]): string {
  const given = context.req.header('content-type')?.split(';')[0]?.trim().toLowerCase() ?? ''
  if (accepted.includes(given) || accepted.includes('*/*')) return given
  throw fieldProblem(
    'unsupported_media_type',
    'Content-Type',
    `Send the file itself as the body, as ${accepted.join(' or ')}.`,
  )
}

export function readIdempotencyKey(context: Context): string | undefined {
  const key = context.req.header('idempotency-key')
  if (!key || key.length <= idempotencyKeyLengthMax) return key || undefined
  throw fieldProblem('invalid_request', 'Idempotency-Key', `Give at most ${idempotencyKeyLengthMax} characters.`)
}

export const idempotencyKeyRequired = (): Problem =>
  fieldProblem(
    'idempotency_key_required',
    'Idempotency-Key',
    'Send this header with a value of your own, such as a UUID, and the same value whenever you repeat the request.',
  )

const errorsShownMax = 100

/** Gives the parsed value, or throws `invalid_request` naming each field at fault and its remedy. */
export function validate<Value>(schema: z.ZodType<Value>, input: unknown, errorsMax = errorsShownMax): Value {
  const result = schema.safeParse(input, { error: remedy, reportInput: true })
  if (result.success) return result.data
  const errors = result.error.issues.slice(0, errorsMax).flatMap((issue) => fieldErrors(issue, errorsMax))
  throw fieldsProblem('invalid_request', errors.slice(0, errorsMax))
}

function fieldErrors(issue: z.core.$ZodIssue, errorsMax: number): FieldError[] {
  const path = issue.path.map((name) => String(name).slice(0, nameShownMax))
  if (issue.code === 'invalid_key')
    return [{ field: path.join('.'), message: `As a name: ${issue.issues[0]?.message}` }]
  if (issue.code !== 'unrecognized_keys') {
    const plain = plainOf(issue)
    return [{ field: path.join('.'), message: issue.message, ...(plain && { plain }) }]
  }
  return issue.keys.slice(0, errorsMax).map((key) => ({
    field: [...path, key.slice(0, nameShownMax)].join('.'),
    message: 'There is no such field. Check its spelling, or remove it.',
  }))
}

export const unfilled = 'Fill this in.'

/** An issue's message for someone at a form. A custom check supplies that as `params.plain`. */
function plainOf(issue: z.core.$ZodIssue): string | undefined {
  if (issue.code === 'custom') return issue.params?.plain
  if (issue.input === undefined) return unfilled
  if (issue.code === 'invalid_value') return 'Choose one from the list.'
  return issue.code === 'invalid_type' && ['number', 'int'].includes(issue.expected)
    ? 'Give a whole number.'
    : undefined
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
