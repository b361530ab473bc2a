import type { IncomingMessage } from 'node:http'
import type { Context } from 'hono'
import getRawBody from 'raw-body'
import type { z } from 'zod'
import { type FieldError, fieldProblem, fieldsProblem, Problem } from '../platform/problem.ts'

export const bodyBytesMaxDefault = 64 * 1024
const idempotencyKeyLengthMax = 255

/** The body as JSON. No body at all reads as `{}`. */
export async function readJson(context: Context, bytesMax = bodyBytesMaxDefault): Promise<unknown> {
  const incoming: IncomingMessage = context.env.incoming
  const options = { limit: bytesMax, length: context.req.header('content-length'), encoding: 'utf-8' }
  const text = await getRawBody(incoming, options).catch((error: { type?: string }) => {
    if (error.type !== 'entity.too.large') throw new Problem('malformed_json', 'The body was cut off. Send it again.')
    throw new Problem('body_too_large', `The body is over this route’s limit of ${bytesMax} bytes. Send less.`)
  })
  try {
    return JSON.parse(text || '{}')
  } catch (error) {
    throw new Problem('malformed_json', `The body is not valid JSON. Send JSON in UTF-8. ${(error as Error).message}.`)
  }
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
