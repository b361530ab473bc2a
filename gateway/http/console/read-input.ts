import { hash } from 'node:crypto'
import type { Context } from 'hono'
import { z } from 'zod'
import { decimalsOf, isCurrency } from '../../../ledger/index.ts'
import type { RailRules } from '../../../rails/index.ts'
import { currencyOfSign, readAmount } from '../../payroll/amounts.ts'
import { isSignOf } from '../../payroll/glossary.ts'
import { Problem } from '../../platform/problem.ts'
import { fingerprintOf, type Idempotency } from '../../records/requests.ts'
import { readBody } from '../read-body.ts'
import { validate } from '../read-request.ts'
import { instant } from '../schemas/common.ts'

export type Form = Record<string, string | undefined>

/** A browser sends a field that was left empty, and means nothing by it. It also sends a line break as two characters. */
const filled = (fields: URLSearchParams): Form =>
  Object.fromEntries([...fields].flatMap(([name, value]) => (value ? [[name, value.replaceAll('\r\n', '\n')]] : [])))

export async function readForm(context: Context): Promise<Form> {
  const reading: Promise<Buffer> = context.var.body ?? readBody(context)
  const body = await reading.catch((problem: Problem) => {
    if (problem.code === 'rate_limited') throw problem
    throw new Problem('body_too_large', 'The form was too large or was cut off. Go back and send it again.')
  })
  return filled(new URLSearchParams(body.toString()))
}

export const readQuery = <Fields extends z.ZodRawShape>(
  context: Context,
  fields: Fields,
): z.output<z.ZodObject<Fields>> => validate(z.object(fields), filled(new URL(context.req.url).searchParams))

/** A `datetime-local` field gives no zone, and no seconds when they are zero. The console's times are UTC. */
export const timeField = z
  .string()
  .transform((text) => text.replace(/T\d\d:\d\d$/, '$&:00').replace(/T[\d:.]+$/, '$&Z'))
  .pipe(instant)
  .optional()

/**
 * Turns an amount, as the console prints it or people type it, into plain digits. An unclear one is left for validation
 * to refuse.
 */
export function typedAmount(typed: string | undefined, currency?: string, rail?: RailRules): string | undefined {
  const text = typed?.trim()
  if (!text || /^[\d.]+$/.test(text)) return text
  const { sign, point, comma } = readAmount(text)
  if (sign && currencyOfSign(sign) !== currency && !(rail && isSignOf(rail, sign))) return text
  // Only some currencies have room for the three decimals that 1,500 would otherwise be.
  const isUnclear = point && comma && point !== comma && currency && isCurrency(currency) && decimalsOf(currency) >= 3
  return isUnclear ? text : (point ?? comma ?? text)
}

export const typedMoney = (typed: string | undefined, currency: string | undefined): object => ({
  amount: typedAmount(typed, currency),
  currency,
})

/** For `.catch`, where a refusal is shown beside the form that caused it. */
export function refusal(error: unknown): Problem {
  if (error instanceof Problem) return error
  throw error
}

/**
 * A form that holds a `OnceKey` has its effect once however often it is sent. One that was changed after going back is
 * a new request, so all that was sent, `file` included, is in the key.
 */
export function idempotencyOf(form: Form, file?: Buffer): Idempotency | undefined {
  if (!form.once) return undefined
  const fingerprint = fingerprintOf([form, file ? hash('sha256', file) : null])
  return { key: `console:${fingerprint}`, fingerprint, isFromForm: true }
}
