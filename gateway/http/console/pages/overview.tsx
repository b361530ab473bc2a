import { dayMs } from '../../../platform/calendar.ts'
/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import { readBalances } from '../../../../ledger/index.ts'
import { readTreasury } from '../../../operations/explorer/ask-node.ts'
import type { Services } from '../../../operations/services.ts'
import { caseId, listCases } from '../../../records/cases.ts'
import { vault } from '../../../records/chart.ts'
import { lastReconciliation } from '../../../records/reconciliation/runs.ts'
import { oldestOpenTransfer, readActivity } from '../../../records/reports/activity.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery } from '../read-input.ts'
import { Activity } from '../ui/activity.tsx'
import { Card, Heading, Notice, Switch, Tile } from '../ui/blocks.tsx'
import { counted, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { TreasuryCard } from '../ui/treasury.tsx'
import { Amount, age, Link, usdc } from '../ui/values.tsx'

const clockTime = (from: Date): string => from.toISOString().slice(11, 16)
const date = (from: Date): string => from.toISOString().slice(0, 10)

const periods = {
  hour: { title: 'Last hour', buckets: 30, bucketMs: 120_000, labelOf: clockTime },
  day: { title: '24 hours', buckets: 24, bucketMs: 3_600_000, labelOf: clockTime },
  month: { title: '30 days', buckets: 30, bucketMs: dayMs, labelOf: date },
}

export async function overviewPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'chain' | 'chart' | 'now'>,
): Promise<Response> {
  const { openCaseCount } = context.var
  const { db, chart } = services
  const now = services.now()
  const { period } = readQuery(context, { period: z.enum(['hour', 'day', 'month']).default('day') })
  const [buckets, treasury, balances, oldest, reconciliation, latest, [halt]] = await Promise.all([
    readActivity(db, periods[period], now),
    readTreasury(services),
    readBalances(db, [chart(vault, 'USDC')]),
    oldestOpenTransfer(db),
    lastReconciliation(db),
    listTransfers(db, {}, { limit: 8 }),
    listCases(db, { status: 'open', kind: 'chain_diverged' }, { limit: 1 }),
  ])
  const { available = usdc(0n), held = usdc(0n) } = balances.get(chart(vault, 'USDC')) ?? {}
  const breaks = reconciliation && reconciliation.breaks.length + reconciliation.breaks_omitted
  const choices = Object.entries(periods).map(([name, { title }]) => [name, title])

  return page(
    context,
    { title: 'Overview', section: 'Overview' },
    <>
      <Heading title="Overview" note="All times are UTC">
        <Switch name="period" value={period} choices={choices} />
      </Heading>
      {halt && (
        <Notice tone="bad" title="The gateway has halted.">
          {halt.summary} <Link to="case" id={caseId(halt)} />
        </Notice>
      )}
      <div class="columns four">
        <Tile label="Free for new transfers" note={[<Amount of={held} />, ' is held']}>
          <Amount of={available} />
        </Tile>
        <Tile
          label="Oldest open transfer"
          note={oldest ? `${inWords(oldest.progress.status)}, at ${oldest.progress.step}` : 'Nothing is under way'}
        >
          {oldest ? <a href={`/console/transfers/${oldest.id}`}>{age(oldest.createdAt, now)}</a> : 'None'}
        </Tile>
        <Tile label="Open cases" note={openCaseCount > 0 ? 'Waiting for an operator' : 'Nothing needs a decision'}>
          <a href="/console/cases">{counted(openCaseCount, 'case')}</a>
        </Tile>
        <Tile
          label="Reconciliation"
          note={reconciliation && `Checked ${age(new Date(reconciliation.checked_at), now)} ago`}
        >
          <a class={breaks ? 'alarm' : undefined} href="/console/reconciliation">
            {breaks === undefined ? 'Not run yet' : breaks === 0 ? 'No breaks' : counted(breaks, 'break')}
          </a>
        </Tile>
      </div>
      <Activity buckets={buckets} labelOf={periods[period].labelOf} />
      <TreasuryCard treasury={treasury} />
      <Card title="Latest transfers" aside={<a href="/console/transfers">See all</a>}>
        <TransferTable
          rails={context.var.services.settings.rails}
          rows={latest}
          empty="No transfers yet. POST /v1/transfers sends one."
        />
      </Card>
    </>,
  )
}
