// A rail of the user's own, as the configuration gives it.

import { isSupportedCountry } from 'libphonenumber-js/max'
import { z } from 'zod'
import { decimalsOf, isFiat, parseMoney } from '../ledger/money.ts'
import { accountRules } from './accounts/fields.ts'
import { type PatternField, patternField } from './accounts/pattern.ts'
import { dayMs, secondsLater } from './calendar.ts'
import { commonCodes } from './codes.ts'
import { asDate, asText, orUsual, thenAcrossFields } from './own-functions.ts'
import { datedReceipt } from './rules/receipts.ts'
import type { NativeCodes, RailRules, Simulation } from './rules.ts'

const aFunction = <Shape>(): z.ZodOptional<z.ZodCustom<Shape, Shape>> =>
  z.custom<Shape>((value) => typeof value === 'function', 'Give a function.').optional()

const words = z.string().trim().min(1, 'It is blank.').max(100, 'Give at most 100 characters.')
const amount = z.string({
  error: ({ input }) => (input === undefined ? undefined : "Give the amount in quotes, such as '500.00'."),
})
const length = z.int('Give a whole number.').positive('Give a whole number above zero.').optional()

const isPattern = (value: unknown): boolean => {
  try {
    return value instanceof RegExp || (typeof value === 'string' && Boolean(new RegExp(value)))
  } catch {
    return false
  }
}

/** A recipient, a payroll file or a batch's results give these another meaning. */
const takenNames =
  /^((first_|middle_|last_|business_)?name|type|birth_date|country|address|city|postal_code|purpose|source_of_funds|(send_|receive_)?(amount|currency)|multiplier|rail|reference|(external|transfer|account|recipient)_id|recipient_code|line|status|paid|receipt|cause|cost(_currency)?|failure_code|retried_in|latest_transfer_id|reason|constructor)$/

const field = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,39}$/, 'Name a field with up to 40 small letters, digits and _, beginning with a letter.')
    .refine(
      (name) => !takenNames.test(name),
      'This name has another meaning in a transfer or a payroll file. Choose another.',
    ),
  label: words,
  example: words,
  pattern: z.custom<RegExp | string>(isPattern, 'Give a regular expression, such as /^\\d{18}$/.').optional(),
  check: aFunction<PatternField['check']>(),
  optional: z.boolean().optional(),
  headings: z.array(words).optional(),
})

const meanings = [
  ...['account_closed', 'account_blocked', 'invalid_account', 'name_mismatch', 'amount_out_of_range'],
  ...['recipient_deceased', 'other', 'rail_unavailable', 'float_low', 'limit_reached', 'rate_limited'],
  ...['unauthorized', 'unknown'],
] as NativeCodes[string][]

const code = z.string().trim().toUpperCase()

const shape = z.strictObject({
  title: words,
  country: code.refine(isSupportedCountry, 'Give a two-letter ISO 3166 code, such as MX.'),
  currency: code.refine(isFiat, { error: 'Give a currency of ISO 4217, such as MXN.', abort: true }),
  amountMin: amount,
  amountMax: amount,
  payableUnit: amount.optional(),
  dailyCap: z.strictObject({ amountMax: amount, utcOffsetHours: z.number().min(-12).max(14) }).optional(),
  fields: z.array(field).max(10, 'Give at most 10 fields.'),
  numberField: z.string().optional(),
  checkAccount: aFunction<RailRules['checkAccount']>(),
  bankOf: aFunction<RailRules['bankOf']>(),
  nameLengthMax: length,
  referenceLengthMax: length,
  alphabet: z.enum(['unicode', 'sepa', 'faster_payments']).optional(),
  codes: z.record(z.string(), z.enum(meanings)).optional(),
  instant: z.boolean().optional(),
  recallable: z.boolean().optional(),
  returns: z.boolean().optional(),
  timing: words.optional(),
  arrivalAt: aFunction<RailRules['arrivalAt']>(),
  simulation: z
    .strictObject({
      receipt: aFunction<Simulation['receipt']>(),
      returnAt: aFunction<Simulation['returnAt']>(),
      closedAccountReturns: z.boolean().optional(),
      sampleRate: z
        .string("Give the rate in quotes, such as '18.5'.")
        .regex(/^(?=.*[1-9])\d{1,12}(\.\d{1,12})?$/, "Give the units for one US dollar, such as '18.5'.")
        .optional(),
    })
    .optional(),
  payroll: z.strictObject({ aliases: z.array(words).optional(), currencySigns: z.array(words).optional() }).optional(),
})

export type RailDefinition = z.input<typeof shape>

type Definition = z.output<typeof shape>
type Fault = [path: (string | number)[], message: string]

/** Amounts are stored in 64 bits, and a day's are added up. */
const minorUnitsMax = 10n ** 15n

function amountFaults({ currency, amountMin, amountMax, payableUnit, dailyCap }: Definition): Fault[] {
  const given: [string[], string | undefined][] = [
    [['amountMin'], amountMin],
    [['amountMax'], amountMax],
    [['payableUnit'], payableUnit],
    [['dailyCap', 'amountMax'], dailyCap?.amountMax],
  ]
  const [min = 0n, max = 0n, unit = 1n, cap = min] = given.map(([, text]) => parseMoney(text ?? '', currency)?.amount)
  const unread = given.filter(([, text]) => {
    const read = parseMoney(text ?? '1', currency)?.amount
    return !read || read > minorUnitsMax
  })
  const decimals = decimalsOf(currency) === 0 ? 'no decimals' : `at most ${decimalsOf(currency)} decimals`
  if (unread.length > 0)
    return unread.map(([path]) => [path, `Give ${currency} above zero, as up to 15 plain digits with ${decimals}.`])
  if (min > max) return [[['amountMax'], 'It is less than amountMin.']]
  if (min > cap) return [[['dailyCap', 'amountMax'], 'It is less than amountMin.']]
  return min % unit || max % unit ? [[['payableUnit'], 'amountMin and amountMax must be multiples of it.']] : []
}

function fieldFaults({ fields, numberField }: Definition): Fault[] {
  const required = fields.filter(({ optional }) => !optional)
  if (required.length === 0) return [[['fields'], 'Give at least one field that is not optional.']]
  if (numberField !== undefined && !required.some(({ name }) => name === numberField))
    return [[['numberField'], `Give one of: ${required.map(({ name }) => name).join(', ')}.`]]
  return fields.flatMap((each, index): Fault[] => {
    if (fields.findIndex(({ name }) => name === each.name) < index)
      return [[['fields', index, 'name'], 'Another field has this name.']]
    const check = accountRules({ country: '', fields: [patternField(each)] }).checkAccount({
      [each.name]: each.example,
    })
    if (check.ok) return []
    const cause = `It fails the field’s own pattern or check, which must give nothing for a good value: ${check.problems[0]?.message}`
    return [[['fields', index, 'example'], cause]]
  })
}

/** Tries the rail's own functions on its example, so that a mistake in one stops the start. */
function functionFaults(definition: Definition): Fault[] {
  const { arrivalAt, checkAccount, fields } = definition
  if (arrivalAt && !orUsual(arrivalAt, asDate, () => undefined)(new Date(), []))
    return [[['arrivalAt'], 'It must give a Date.']]
  const example = Object.fromEntries(fields.map(({ name, example }) => [name, example]))
  const check = checkAccount && rulesFrom('', definition).checkAccount(example)
  return check?.ok === false
    ? [[['checkAccount'], `It refuses the fields’ examples: ${check.problems[0]?.message}`]]
    : []
}

export const railDefinition = shape.superRefine((definition, context) => {
  const faults = [...amountFaults(definition), ...fieldFaults(definition)]
  for (const [path, message] of faults.length > 0 ? faults : functionFaults(definition))
    context.addIssue({ code: 'custom', path, message })
})

/** The rules of a definition that `railDefinition` has checked. */
export function rulesFrom(name: string, definition: Definition): RailRules {
  const { title, country, currency, fields, dailyCap, codes = {}, simulation, instant = true } = definition
  const minorUnits = (text: string): bigint => parseMoney(text, currency)?.amount as bigint
  const required = fields.filter(({ optional }) => !optional)
  const fieldOf = ({ optional: _, ...each }: Definition['fields'][number]): ReturnType<typeof patternField> =>
    patternField(each)
  const longest = required.reduce((a, b) => (b.example.length >= a.example.length ? b : a))
  const accounts = accountRules({
    country,
    fields: required.map(fieldOf),
    optionalFields: fields.filter(({ optional }) => optional).map(fieldOf),
    numberField: definition.numberField ?? (required.find((each) => each.name === 'account_number') ?? longest).name,
  })
  const unlisted = Object.entries(commonCodes).filter(([, meaning]) => !Object.values(codes).includes(meaning))
  return {
    ...accounts,
    name,
    title,
    currency,
    payableUnit: definition.payableUnit ? minorUnits(definition.payableUnit) : 1n,
    amountMin: minorUnits(definition.amountMin),
    amountMax: minorUnits(definition.amountMax),
    dailyCap: dailyCap && { ...dailyCap, amountMax: minorUnits(dailyCap.amountMax) },
    checkAccount: definition.checkAccount ? thenAcrossFields(accounts, definition.checkAccount) : accounts.checkAccount,
    bankOf: orUsual(definition.bankOf, asText, accounts.bankOf),
    nameLengthMax: definition.nameLengthMax ?? 100,
    referenceLengthMax: definition.referenceLengthMax ?? 140,
    alphabet: definition.alphabet ?? 'unicode',
    codes: { ...Object.fromEntries(unlisted), ...codes },
    instant,
    recallable: definition.recallable ?? false,
    returns: definition.returns ?? false,
    timing: definition.timing ?? (instant ? 'Within a minute, at any hour' : 'Within a day'),
    arrivalAt: orUsual(definition.arrivalAt, asDate, secondsLater(instant ? 60 : dayMs / 1000)),
    simulation: {
      ...simulation,
      receipt: orUsual(simulation?.receipt, asText, datedReceipt(country)),
      returnAt: orUsual(simulation?.returnAt, asDate, secondsLater(dayMs / 1000)),
    },
    payroll: definition.payroll,
  }
}

/** The rules of one of the configuration's `rails`, for `checkRail` and for adapters. It throws if the definition is wrong. */
export function defineRail(name: string, definition: RailDefinition): RailRules {
  const { data, error } = railDefinition.safeParse(definition)
  if (data) return rulesFrom(name, data)
  throw new TypeError(error.issues.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`).join('\n'))
}
