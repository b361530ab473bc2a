import { z } from '@hono/zod-openapi'
import { closeMonth, listPeriods } from '../../operations/books/close.ts'
import { balanceSheetAt, profitIn, safeguardingAt } from '../../operations/books/reports.ts'
import type { ReconcileServices } from '../../operations/reconciliation/reconcile.ts'
import type { Services } from '../../operations/services.ts'
import { balanceSheetRows, downloadReport, profitRows, safeguardingRows } from '../export/reports.ts'
import { rolesTo } from '../permissions.ts'
import { validate } from '../read-request.ts'
import { pageSchema, sliceOf, wholeListQuery } from '../schemas/common.ts'
import {
  asOfQuery,
  balanceSheetJson,
  balanceSheetSchema,
  monthField,
  periodJson,
  periodSchema,
  profitJson,
  profitQuery,
  profitSchema,
  reportSpan,
  reportTime,
  safeguardingJson,
  safeguardingSchema,
} from '../schemas/reports.ts'
import { route } from './route.ts'

const tag = 'Books'
const report = {
  method: 'get',
  tag,
  access: 'staff',
  description: 'With `format=csv`, the answer is a CSV file.',
} as const

export const reportRoutes = (services: ReconcileServices & Pick<Services, 'log'>) => [
  route({
    ...report,
    path: '/v1/reports/profit',
    name: 'getProfit',
    summary: 'Read the profit of a span of time, by account and by corridor',
    query: profitQuery,
    answer: profitSchema,
    async handle({ context, query: { currency = services.settings.reportingCurrency, format, ...span } }) {
      const found = await profitIn(services, reportSpan(span), currency)
      return format === 'csv' ? downloadReport(services, context, 'profit', profitRows(found)) : profitJson(found)
    },
  }),
  route({
    ...report,
    path: '/v1/reports/balance-sheet',
    name: 'getBalanceSheet',
    summary: 'Read the balance sheet',
    query: asOfQuery,
    answer: balanceSheetSchema,
    async handle({ context, query: { currency = services.settings.reportingCurrency, format, ...when } }) {
      const found = await balanceSheetAt(services, reportTime(when), currency)
      if (format === 'json') return balanceSheetJson(found)
      return downloadReport(services, context, 'balance-sheet', balanceSheetRows(found))
    },
  }),
  route({
    ...report,
    path: '/v1/reports/safeguarding',
    name: 'getSafeguarding',
    summary: 'Read what customers are owed, against the bank',
    query: asOfQuery,
    answer: safeguardingSchema,
    async handle({ context, query: { currency = services.settings.reportingCurrency, format, ...when } }) {
      const found = await safeguardingAt(services, reportTime(when), currency)
      if (format === 'json') return safeguardingJson(found)
      return downloadReport(services, context, 'safeguarding', safeguardingRows(found))
    },
  }),
  route({
    method: 'get',
    path: '/v1/periods',
    name: 'listPeriods',
    tag,
    summary: 'List the months, each open one with its checklist',
    access: 'staff',
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(periodSchema),
    handle: async ({ query }) => sliceOf(query, (await listPeriods(services)).map(periodJson)),
  }),
  route({
    method: 'post',
    path: '/v1/periods/:id/close',
    name: 'closePeriod',
    tag,
    summary: 'Close a month, such as 2026-12, for good',
    description: 'It reconciles, goes through the checklist, books the FX result and locks the month. Safe to repeat.',
    access: rolesTo.closePeriod,
    answer: periodSchema,
    handle: async ({ caller, id }) =>
      periodJson(await closeMonth(services, validate(monthField, { month: id }).month, caller)),
  }),
]
