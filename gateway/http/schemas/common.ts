import { z } from '@hono/zod-openapi'
import { type Currency, decimalsOf, isCurrency, type Money, parseMoney } from '../../../ledger/money.ts'
import type { ShippedCurrency, ShippedRailName } from '../../../rails/index.ts'
import type { Span } from '../../platform/calendar.ts'
import { type IdPrefix, isId } from '../../platform/ids.ts'
import { fieldProblem, problemCodes } from '../../platform/problem.ts'
import type { SendCurrency } from '../../pricing/price.ts'

/** Postgres can store neither a NUL nor half a surrogate pair, and U+FFFD is what is left of bytes that were not UTF-8. */
const isStorable = (value: string): boolean => !/[\0\p{Surrogate}\uFFFD]/u.test(value)

export const text = (lengthMax: number): z.ZodString =>
  z
    .string()
    .max(lengthMax)
    .refine(
      isStorable,
      'It holds a NUL, a lone surrogate or a character that was not UTF-8. Remove that, or send UTF-8.',
    )

export const words = (lengthMax: number): z.ZodString =>
  text(lengthMax).refine((value) => value.trim() !== '', 'It is blank. Give it some text.')

export const idOf = (prefix: IdPrefix): z.ZodString =>
  z.string().refine((value) => isId(prefix, value), {
    error: `Give an id that begins with ${prefix}_, as the API gave it.`,
    params: { plain: `Give an id that begins with ${prefix}_.` },
  })

const isInOurEra = (value: string): boolean => /^(19|2\d)\d\d-/.test(value)

const isoDate = z.iso.date()

/** A form or a spreadsheet gives a missing date as blank text. */
export const birthDate = z
  .string()
  .trim()
  .refine((value) => !value || isoDate.safeParse(value).success, { error: 'Give a date as YYYY-MM-DD.', abort: true })
  .refine((value) => !value || isInOurEra(value), 'Give a year from 1900.')
  .transform((value) => value || undefined)
  .openapi({ type: 'string', description: 'YYYY-MM-DD. Blank is no birth date.', example: '1990-01-31' })

/** In a query, an unescaped `+` before an offset arrives as a space. */
export const instant = z
  .string()
  .transform((value) => value.replace(/ (\d\d:\d\d)$/, '+$1'))
  .pipe(z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'Give a time such as 2027-01-31T12:00:00Z.'))
  .refine(isInOurEra, 'Give a year from 1900 to 2999.')
  .transform((value) => new Date(value))
  .openapi({ type: 'string', format: 'date-time' })

export const spanFields = {
  from: instant.optional(),
  until: instant
    .optional()
    .openapi({ description: 'Up to, but not including, this time. A date is its midnight, UTC.' }),
}

export function spanOf({ from, until }: Span): Span {
  if (from && until && from >= until) throw fieldProblem('invalid_request', 'until', 'Give a time that is after from.')
  return { from, until }
}

export const partyType = z.enum(['person', 'organization'])

export const metadata = z
  .record(
    text(40),
    z.union(
      [
        text(500),
        z
          .number()
          .min(-(2 ** 53))
          .max(2 ** 53),
        z.boolean(),
        z.null(),
      ],
      'Give text of up to 500 characters without a NUL or lone surrogate, a number, true, false or null.',
    ),
  )
  .refine((fields) => Object.keys(fields).length <= 20, 'Give at most 20 fields.')
  .openapi({ description: 'Up to 20 fields of your own.' })

/** Editors complete the names that Causeway ships, and any other is taken too. */
export type Open<Known extends string> = Known | (string & {})

/** Which rails there are depends on the configuration, so an operation checks that. */
export const railName: z.ZodType<Open<ShippedRailName>, Open<ShippedRailName>> = text(60).openapi({
  description: 'The `id` of a rail, as `GET /v1/rails` lists it.',
})

type CurrencyCode = Open<SendCurrency | ShippedCurrency | 'USDC' | 'ETH'>

export const currencyCode: z.ZodType<CurrencyCode, CurrencyCode> = z
  .string()
  .refine(isCurrency, { error: 'Give a currency’s code from ISO 4217, in capitals, such as EUR.', abort: true })
  .openapi({ description: 'A code of ISO 4217, or USDC or ETH.', example: 'EUR' })

export const amountText = z
  .string({
    error: ({ input }) =>
      input === undefined
        ? undefined
        : 'Give the amount as a string, such as "1000.00": a JSON number cannot hold money exactly.',
  })
  .max(40)
  .openapi({ example: '1000.00' })

/** Reads an amount in a transform, and reports a bad one against the field `amount`. */
export function readMoney(amount: string, currency: Currency, context: z.RefinementCtx): Money {
  const parsed = parseMoney(amount, currency)
  if (parsed) return parsed
  const decimals = decimalsOf(currency) === 0 ? 'no decimals' : `a point and at most ${decimalsOf(currency)} decimals`
  const message = `Write ${currency} as plain digits with ${decimals}: no sign, exponent, comma or space.`
  const example = decimalsOf(currency) === 0 ? '1,250' : '1,250.50'
  const plain = `Write an amount in ${currency} with ${decimals}, such as ${example}.`
  context.addIssue({ code: 'custom', path: ['amount'], message, params: { plain } })
  return z.NEVER
}

const moneyOf = <Code extends Currency>(
  currency: z.ZodType<Code, Code>,
): z.ZodType<Money, { amount: string; currency: Code }> =>
  z
    .strictObject({ amount: amountText, currency })
    .transform((given, context) => readMoney(given.amount, given.currency, context))

export const moneyIn = <const Code extends Currency>(
  codes: readonly Code[],
): z.ZodType<Money, { amount: string; currency: Code }> => moneyOf(z.enum(codes) as z.ZodType as z.ZodType<Code, Code>)

export const anyMoney = moneyOf(currencyCode)

export const moneySchema = z.object({ amount: z.string(), currency: currencyCode }).openapi('Money')

export const time = z.string().openapi({ format: 'date-time' })

export const reasonBody = z.strictObject({ reason: words(1_000) })

const wholeNumber = (min: number, max: number): z.ZodType<number, string> => {
  const message = `Give a whole number from ${min} to ${max}.`
  return z
    .string()
    .regex(/^\d{1,16}$/, message)
    .transform(Number)
    .pipe(z.number().min(min, message).max(max, message))
}

const limitParameter = wholeNumber(1, 1_000)
  .default(100)
  .openapi({ type: 'integer', minimum: 1, maximum: 1_000, default: 100 })

export const pageQuery = {
  limit: limitParameter,
  cursor: z
    .string()
    .regex(/^\d{0,15}$/, 'Give a next_cursor from an earlier page, unchanged.')
    .transform((cursor) => (cursor === '' ? undefined : Number(cursor)))
    .optional()
    .openapi({ type: 'string', description: 'The `next_cursor` of the page before.' }),
}

export const waitQuery = z.strictObject({
  wait: wholeNumber(0, 300)
    .default(0)
    .openapi({ type: 'integer', maximum: 300, description: 'Seconds to wait while it is processing or compensating.' }),
})

export interface Page<Item> {
  data: Item[]
  next_cursor: string | null
}

export const pageSchema = <Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> =>
  z.object({ data: z.array(item), next_cursor: z.string().nullable() })

/** Reads one row more than was asked for, which tells whether there is another page. */
export async function pageOf<Row, Item>(
  { cursor, limit }: { cursor?: number; limit: number },
  read: (page: { before?: number; limit: number }) => Promise<Row[]>,
  cursorOf: (row: Row) => number,
  show: (row: Row) => Item,
): Promise<Page<Item>> {
  const rows = await read({ before: cursor, limit: limit + 1 })
  const last = rows.length > limit ? rows[limit - 1] : undefined
  return { data: rows.slice(0, limit).map((row) => show(row)), next_cursor: last ? String(cursorOf(last)) : null }
}

/** For a list that is read whole: it comes in one page, unless the caller asks for less. */
export const wholeListQuery = { ...pageQuery, limit: wholeNumber(1, 1_000).optional().openapi({ type: 'integer' }) }

export function sliceOf<Item>({ cursor = 0, limit }: { cursor?: number; limit?: number }, items: Item[]): Page<Item> {
  const end = limit === undefined ? items.length : cursor + limit
  return { data: items.slice(cursor, end), next_cursor: end < items.length ? String(end) : null }
}

export const fieldErrorSchema = z.object({
  field: z.string(),
  message: z.string(),
  row: z.number().optional(),
  code: z.enum(problemCodes).optional(),
})

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    code: z.enum(problemCodes),
    detail: z.string(),
    errors: z.array(fieldErrorSchema),
  })
  .openapi('Problem')

export const creatorSchema = z
  .object({ id: z.string(), name: z.string() })
  .nullable()
  .openapi({ description: 'The API key that made it, where one is recorded.' })
