import type { z } from 'zod'

/** Everything that is wrong with the settings, a line for each, so that one run shows it all. */
class ConfigError extends Error {
  readonly faults: string[]

  constructor(faults: string[]) {
    super(faults.join('\n'))
    this.faults = faults
  }
}

export function refuseIfAny(faults: string[]): void {
  if (faults.length > 0) throw new ConfigError(faults)
}

export interface Checked<Value> {
  /** Undefined if there are faults. */
  value?: Value
  faults: string[]
}

/** Each fault begins with the name of its setting. */
export function check<Value>(schema: z.ZodType<Value>, input: unknown): Checked<Value> {
  const { data, error } = schema.safeParse(input, { error: plainMessage })
  return { value: data, faults: error?.issues.flatMap(faultsOf) ?? [] }
}

export function checked<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const { value, faults } = check(schema, input)
  refuseIfAny(faults)
  return value as Value
}

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'It is not set.'
  if (issue.code === 'invalid_value') return `Give one of: ${issue.values.join(', ')}.`
  if (issue.code !== 'invalid_type') return undefined
  const kinds: Record<string, string> = { record: 'an object', object: 'an object', array: 'an array' }
  return `Give ${kinds[issue.expected] ?? `a ${issue.expected}`}.`
}

function faultsOf(issue: z.core.$ZodIssue): string[] {
  const at = (...more: string[]): string => [...issue.path, ...more].join('.')
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${at(key)}: There is no such setting. See docs/reference/configuration.md.`)
  }
  return [`${at()}: ${issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message}`]
}
