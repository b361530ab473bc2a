/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Money } from '../../../../ledger/index.ts'
import { listMonths } from '../../../operations/books/close.ts'
import { type Basis, balanceSheetAt, type Line, profitIn, safeguardingAt } from '../../../operations/books/reports.ts'
import type { Services } from '../../../operations/services.ts'
import { type SendCurrency, sendCurrencies } from '../../../pricing/price.ts'
import { allCustomers } from '../../../records/chart.ts'
import { balanceSheetRows, downloadReport, profitRows, safeguardingRows } from '../../export/reports.ts'
import { asOfQuery, reportSpan, reportTime } from '../../schemas/reports.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Card, Notice, Tile, TimeField } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, filledIn } from '../ui/fields.tsx'
import type { Html } from '../ui/html.ts'
import { Table } from '../ui/table.tsx'
import { Amount, LedgerAccount, Time } from '../ui/values.tsx'

type ReportServices = Pick<Services, 'db' | 'log' | 'now' | 'settings'>

interface Options {
  currency: SendCurrency
  wantsCsv: boolean
  month: string | undefined
  /** Every month since the books began, newest first. */
  months: string[]
}

async function readOptions(context: ConsoleContext, services: ReportServices): Promise<Options> {
  const { currency, format, month } = readQuery(context, asOfQuery.omit({ as_of: true }).shape)
  const months = await listMonths(services)
  return { currency: currency ?? services.settings.reportingCurrency, wantsCsv: format === 'csv', month, months }
}

/** A chosen month overrides the date fields, which may still hold an earlier choice. */
const Filters = ({ options: { currency, month, months }, children }: { options: Options; children: Child }): Html => (
  <form class="filters">
    <Choice label="Month" name="month" filled={filledIn({ month })} choices={[['', 'By the dates'], ...months]} />
    {children}
    <Choice label="In" name="currency" filled={filledIn({ currency })} choices={sendCurrencies} />
    <button type="submit">Show</button>
    <button type="submit" class="quiet" name="format" value="csv">
      Export CSV
    </button>
  </form>
)

const noteOn = ({ isClosed }: Basis): string =>
  `Valued at the rates that stood at the end of its last day. ${isClosed ? 'Closed.' : 'Not closed yet.'}`

const Tiles = ({ figures }: { figures: Record<string, Money> }): Html => (
  <div class="columns three">
    {Object.entries(figures).map(([label, figure]) => (
      <Tile label={label}>
        <Amount of={figure} />
      </Tile>
    ))}
  </div>
)

const Lines = ({ title, lines, total, aside }: { title: string; lines: Line[]; total: Money; aside?: Child }): Html => (
  <Card title={title} aside={aside}>
    <Table
      label={title}
      rows={lines.filter(({ account }) => account.startsWith(title.toLowerCase()))}
      empty="None."
      columns={[
        [
          'Account',
          ({ account, amount }) =>
            account === allCustomers ? (
              <a class="account" href="/console/accounts">
                {account}
              </a>
            ) : (
              <LedgerAccount name={account} currency={amount.currency} />
            ),
        ],
        ['Amount', ({ amount }) => <Amount of={amount} />, 'number'],
        ['Value', ({ value }) => <Amount of={value} />, 'number'],
      ]}
      totals={['Total', '', <Amount of={total} />]}
    />
  </Card>
)

export async function profitPage(context: ConsoleContext, services: ReportServices): Promise<Response> {
  const options = await readOptions(context, services)
  const { currency, wantsCsv, month } = options
  const span = reportSpan(month ? { month } : readQuery(context, { from: timeField, until: timeField }))
  const report = await profitIn(services, span, currency)
  if (wantsCsv) return downloadReport(services, context, 'profit', profitRows(report))
  const filters = (
    <Filters options={options}>
      <TimeField label="From (UTC)" name="from" value={report.from} />
      <TimeField label="Up to, and not including" name="until" value={report.until} />
    </Filters>
  )
  return booksPage(
    context,
    { title: 'Profit', note: `${report.from ? '' : 'Since the books began. '}${noteOn(report)}`, filters },
    <Tiles
      figures={{
        Profit: report.profit,
        'Of which realised FX': report.fxRealised,
        'Of which unrealised FX': report.fxUnrealised,
      }}
    />,
    <Card title="By corridor">
      <Table
        label="Profit by corridor"
        rows={report.corridors}
        columns={[
          ['Corridor', ({ rail }) => (rail ? context.var.services.settings.rails.titleOf(rail) : 'No corridor')],
          ['Revenue', ({ revenue }) => <Amount of={revenue} />, 'number'],
          ['Expenses', ({ expenses }) => <Amount of={expenses} />, 'number'],
          ['Profit', ({ profit }) => <Amount of={profit} />, 'number'],
        ]}
        totals={['Total', ...[report.revenue, report.expenses, report.profit].map((total) => <Amount of={total} />)]}
      />
    </Card>,
    <Lines title="Revenue" lines={report.lines} total={report.revenue} />,
    <Lines title="Expenses" lines={report.lines} total={report.expenses} />,
  )
}

async function asOfOptions(
  context: ConsoleContext,
  services: ReportServices,
): Promise<Options & { asOf?: Date; filters: Html }> {
  const options = await readOptions(context, services)
  const asOf = reportTime(options.month ? options : readQuery(context, { as_of: timeField }))
  const filters = (
    <Filters options={options}>
      <TimeField label="As of (UTC)" name="as_of" value={asOf} />
    </Filters>
  )
  return { ...options, asOf, filters }
}

export async function balanceSheetPage(context: ConsoleContext, services: ReportServices): Promise<Response> {
  const { currency, wantsCsv, asOf, filters } = await asOfOptions(context, services)
  const report = await balanceSheetAt(services, asOf, currency)
  if (wantsCsv) return downloadReport(services, context, 'balance-sheet', balanceSheetRows(report))
  const { lines, assets, liabilities, equity, earnings } = report
  return booksPage(
    context,
    { title: 'Balance sheet', note: ['As of ', <Time at={report.asOf} />, `. ${noteOn(report)}`], filters },
    <Tiles figures={{ Assets: assets, Liabilities: liabilities, Equity: equity }} />,
    <Lines title="Assets" lines={lines} total={assets} />,
    <Lines title="Liabilities" lines={lines} total={liabilities} />,
    <Lines
      title="Equity"
      lines={lines}
      total={equity}
      aside={['The total includes earnings of ', <Amount of={earnings} />]}
    />,
  )
}

export async function safeguardingPage(context: ConsoleContext, services: ReportServices): Promise<Response> {
  const { currency, wantsCsv, asOf, filters } = await asOfOptions(context, services)
  const report = await safeguardingAt(services, asOf, currency)
  if (wantsCsv) return downloadReport(services, context, 'safeguarding', safeguardingRows(report))
  const short = report.currencies.filter(({ surplus }) => surplus.amount < 0n).map(({ surplus }) => surplus.currency)
  return booksPage(
    context,
    {
      title: 'Safeguarding',
      note: ['What customers are owed, against the bank, as of ', <Time at={report.asOf} />],
      filters,
    },
    short.length > 0 && (
      <Notice tone="bad" title={`The bank holds less than customers are owed, in ${short.join(' and ')}.`} />
    ),
    <Tiles figures={{ Surplus: report.surplus, 'In transit, in the vault or at partners': report.inTransit }} />,
    <Card title="By currency">
      <Table
        label="Safeguarding by currency"
        rows={report.currencies}
        columns={[
          ['Currency', ({ owed }) => owed.currency],
          ['Owed', ({ owed }) => <Amount of={owed} />, 'number'],
          ['At the bank', ({ bank }) => <Amount of={bank} />, 'number'],
          ['Surplus', ({ surplus }) => <Amount of={surplus} />, 'number'],
        ]}
      />
    </Card>,
  )
}
