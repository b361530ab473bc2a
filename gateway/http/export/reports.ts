import { stringify } from 'csv-stringify/sync'
import type { Context } from 'hono'
import { formatAmount, type Money } from '../../../ledger/index.ts'
import type { BalanceSheet, Line, Profit, Safeguarding } from '../../operations/books/reports.ts'
import type { Services } from '../../operations/services.ts'
import { download } from './download.ts'

/** `amount` is in the account's own currency, and `value` in the report's. */
type Row = [section: string, name: string, amount: Money | undefined, value: Money | undefined]

const lineRows = (lines: Line[]): Row[] =>
  lines.map(({ account, amount, value }) => [account.split(':')[0] as string, account, amount, value])

const totalRows = <Name extends string>(report: Record<NoInfer<Name>, Money>, ...names: Name[]): Row[] =>
  names.map((name) => ['total', name, undefined, report[name]])

export const profitRows = (report: Profit): Row[] => [
  ...lineRows(report.lines),
  ...report.corridors.map(({ rail, profit }): Row => ['corridor', rail ?? 'none', undefined, profit]),
  ...totalRows(report, 'revenue', 'expenses', 'profit'),
]

export const balanceSheetRows = (report: BalanceSheet): Row[] => [
  ...lineRows(report.lines),
  ['equity', 'earnings', undefined, report.earnings],
  ...totalRows(report, 'assets', 'liabilities', 'equity'),
]

export const safeguardingRows = (report: Safeguarding): Row[] => [
  ...report.currencies.flatMap((cover) =>
    Object.entries(cover).map(([name, amount]): Row => [amount.currency, name, amount, undefined]),
  ),
  ...totalRows(report, 'owed', 'bank', 'surplus'),
  ['total', 'in_transit', undefined, report.inTransit],
]

export function downloadReport(
  services: Pick<Services, 'log' | 'now'>,
  context: Context,
  name: string,
  rows: Row[],
): Response {
  const cells = (figure: Money | undefined): string[] => (figure ? [formatAmount(figure), figure.currency] : ['', ''])
  async function* chunks(): AsyncGenerator<string> {
    yield 'section,name,amount,currency,value,value_currency\n'
    yield stringify(rows.map(([section, row, amount, value]) => [section, row, ...cells(amount), ...cells(value)]))
  }
  return download(services, context, { name, mediaType: 'text/csv', extension: 'csv' }, chunks())
}
