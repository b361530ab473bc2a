/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { money } from '../../../../ledger/index.ts'
import { railRules } from '../../../../rails/index.ts'
import type { Services } from '../../../operations/services.ts'
import { type SendCurrency, sendCurrencies } from '../../../pricing/price.ts'
import { gasCostRoundedUp, type RateTable } from '../../../pricing/rates.ts'
import { gasSpent } from '../../../records/chart.ts'
import { readRates } from '../../../records/rates.ts'
import { type CorridorProfit, gasBookedWei, profitByCorridor } from '../../../records/reports/profit.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Card, Empty, Heading, Tile, TimeField } from '../ui/blocks.tsx'
import { grouped, type Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { type Column, Table } from '../ui/table.tsx'
import { Amount, eth, LedgerAccount } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

export async function profitPage(visit: Visit, services: Pick<Services, 'db' | 'chart'>): Promise<Response> {
  const span = readQuery(visit, { from: timeField, to: timeField })
  const [corridors, bookedWei, rates] = await Promise.all([
    profitByCorridor(services.db, span),
    gasBookedWei(services.db, services.chart, span),
    readRates(services.db),
  ])
  return page(
    visit,
    { title: 'Profit by corridor', section: 'Profit' },
    <>
      <Heading title="Profit by corridor" note="Fees of completed transfers, less all transfers’ gas at today’s rates">
        <form class="filters">
          <TimeField label="Accepted from (UTC)" name="from" value={span.from} />
          <TimeField label="Until" name="to" value={span.to} />
          <button type="submit">Show</button>
        </form>
      </Heading>
      {corridors.length === 0 && <Empty>No transfer was accepted in this period.</Empty>}
      {sendCurrencies.map((currency) => {
        const rows = corridors.filter((corridor) => corridor.currency === currency)
        return rows.length > 0 && <CurrencyCard currency={currency} rows={rows} rates={rates} />
      })}
      <div class="columns two">
        <Tile label="Gas shared among these transfers" note="Reverted transactions belong to no corridor">
          <Amount of={eth(corridors.reduce((sum, corridor) => sum + corridor.gasWei, 0n))} />
        </Tile>
        <Tile label="All gas booked in this period" note={<LedgerAccount name={gasSpent} currency="ETH" />}>
          <Amount of={eth(bookedWei)} />
        </Tile>
      </div>
    </>,
  )
}

interface CardProps {
  currency: SendCurrency
  rows: CorridorProfit[]
  rates: RateTable
}

function CurrencyCard({ currency, rows, rates }: CardProps): Html {
  const gasOf = (row: CorridorProfit): bigint | undefined => gasCostRoundedUp(row.gasWei, currency, rates)?.amount
  const isPriced = rows.every((row) => gasOf(row) !== undefined)
  const figures: [heading: string, of: (row: CorridorProfit) => bigint][] = [
    ['Sent', (row) => row.sent],
    ['Corridor fee', (row) => row.corridorFees],
    ['FX spread', (row) => row.fxSpread],
    ['Network fees', (row) => row.networkFees],
    ['Gas', (row) => -(gasOf(row) ?? 0n)],
    ['Profit', (row) => row.corridorFees + row.fxSpread + row.networkFees - (gasOf(row) ?? 0n)],
  ]
  const shown = (amount: bigint): Child => <Amount of={money(amount, currency)} />
  return (
    <Card title={`Sent in ${currency}`} aside={!isPriced && 'A rate is missing, so gas is left out'}>
      <Table
        label={`Profit in ${currency}`}
        rows={rows}
        columns={[
          ['Corridor', ({ rail }) => <span class="amount">{railRules[rail].title}</span>],
          ['Completed', ({ completed }) => grouped(completed), 'number wide'],
          ...figures.map(([heading, of]): Column<CorridorProfit> => [heading, (row) => shown(of(row)), 'number']),
        ]}
        totals={[
          'Total',
          grouped(rows.reduce((sum, row) => sum + row.completed, 0)),
          ...figures.map(([, of]) => shown(rows.reduce((sum, row) => sum + of(row), 0n))),
        ]}
      />
    </Card>
  )
}
