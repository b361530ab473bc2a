import { z } from '@hono/zod-openapi'
import { type Money, type MoneyJson, moneyJson } from '../../../ledger/index.ts'
import { checkNames, type Period } from '../../operations/books/close.ts'
import type { BalanceSheet, Basis, Line, Profit, Safeguarding } from '../../operations/books/reports.ts'
import { type Span, shifted, spanOfMonth } from '../../platform/calendar.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import { instant, moneySchema, railName, spanFields, spanOf, time } from './common.ts'

const month = z.string().regex(/^2\d{3}-(0[1-9]|1[0-2])$/, 'Give a month as YYYY-MM, such as 2026-12.')

export const monthField = z.strictObject({ month })

const reportFields = {
  month: month.optional().describe('Such as `2027-01`, in place of any other dates: all of that month, or its end.'),
  currency: z.enum(sendCurrencies).optional().openapi({ description: 'By default, `reportingCurrency`.' }),
  format: z.enum(['json', 'csv']).default('json'),
}

export const profitQuery = z.strictObject({ ...spanFields, ...reportFields })
export const asOfQuery = z.strictObject({ as_of: instant.optional(), ...reportFields })

function spanOfOnly(month: string, ...others: (Date | undefined)[]): Required<Span> {
  if (others.some(Boolean))
    throw fieldProblem('invalid_request', 'month', 'Give either a month or dates, and not both.')
  return spanOfMonth(month)
}

export const reportSpan = ({ month, from, until }: Span & { month?: string }): Span =>
  month ? spanOfOnly(month, from, until) : spanOf({ from, until })

/** A report includes what was posted exactly at its time, so a month's report is as of the month's last millisecond. */
export const reportTime = ({ month, as_of: asOf }: { month?: string; as_of?: Date }): Date | undefined =>
  month ? shifted(spanOfOnly(month, asOf).until, -1) : asOf

const basis = {
  currency: z.string(),
  closed: z.boolean().openapi({ description: 'Whether all its time lies in closed months.' }),
  rates: z
    .record(z.string(), z.string())
    .openapi({ description: 'Units for one US dollar, at the end of its last day.' }),
}

const lines = z.array(z.object({ account: z.string(), amount: moneySchema, value: moneySchema }))
const earnings = { revenue: moneySchema, expenses: moneySchema, profit: moneySchema }
const cover = { owed: moneySchema, bank: moneySchema, surplus: moneySchema }

export const profitSchema = z
  .object({
    from: time.nullable(),
    until: time.nullable(),
    ...earnings,
    fx_realised: moneySchema,
    fx_unrealised: moneySchema,
    corridors: z.array(z.object({ rail: railName.nullable(), ...earnings })),
    lines,
    ...basis,
  })
  .openapi('ProfitReport')

export const balanceSheetSchema = z
  .object({
    as_of: time,
    assets: moneySchema,
    liabilities: moneySchema,
    equity: moneySchema,
    earnings: moneySchema.openapi({ description: 'All revenue less all expenses so far, which is part of equity.' }),
    lines,
    ...basis,
  })
  .openapi('BalanceSheet')

export const safeguardingSchema = z
  .object({
    as_of: time,
    ...cover,
    in_transit: moneySchema.openapi({ description: 'What open transfers have in the vault or at partners.' }),
    currencies: z.array(z.object(cover)),
    ...basis,
  })
  .openapi('SafeguardingReport')

export const figures = <Name extends string>(
  of: Record<NoInfer<Name>, Money>,
  ...names: Name[]
): Record<Name, MoneyJson> =>
  Object.fromEntries(names.map((name) => [name, moneyJson(of[name])])) as Record<Name, MoneyJson>

const basisJson = ({ currency, isClosed, rates }: Basis): z.output<z.ZodObject<typeof basis>> => ({
  currency,
  closed: isClosed,
  rates,
})

const linesJson = (all: Line[]): z.output<typeof lines> =>
  all.map((line) => ({ account: line.account, ...figures(line, 'amount', 'value') }))

export const profitJson = (report: Profit): z.output<typeof profitSchema> => ({
  from: report.from?.toISOString() ?? null,
  until: report.until?.toISOString() ?? null,
  ...figures(report, 'revenue', 'expenses', 'profit'),
  fx_realised: moneyJson(report.fxRealised),
  fx_unrealised: moneyJson(report.fxUnrealised),
  corridors: report.corridors.map((each) => ({ rail: each.rail, ...figures(each, 'revenue', 'expenses', 'profit') })),
  lines: linesJson(report.lines),
  ...basisJson(report),
})

export const balanceSheetJson = (report: BalanceSheet): z.output<typeof balanceSheetSchema> => ({
  as_of: report.asOf.toISOString(),
  ...figures(report, 'assets', 'liabilities', 'equity', 'earnings'),
  lines: linesJson(report.lines),
  ...basisJson(report),
})

export const safeguardingJson = (report: Safeguarding): z.output<typeof safeguardingSchema> => ({
  as_of: report.asOf.toISOString(),
  ...figures(report, 'owed', 'bank', 'surplus'),
  in_transit: moneyJson(report.inTransit),
  currencies: report.currencies.map((each) => figures(each, 'owed', 'bank', 'surplus')),
  ...basisJson(report),
})

export const periodSchema = z
  .object({
    month: z.string(),
    status: z.enum(['open', 'closed']),
    closed_at: time.nullable(),
    closed_by: z.string().nullable(),
    checklist: z.array(z.object({ name: z.enum(checkNames), ok: z.boolean(), faults: z.array(z.string()) })),
  })
  .openapi('Period')

export const periodJson = ({ month, closing, checklist }: Period): z.output<typeof periodSchema> => ({
  month,
  status: closing ? 'closed' : 'open',
  closed_at: closing?.closedAt.toISOString() ?? null,
  closed_by: closing?.closedBy ?? null,
  checklist: checklist.map(({ name, faults }) => ({ name, ok: faults.length === 0, faults })),
})
