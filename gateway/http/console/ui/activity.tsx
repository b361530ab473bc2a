/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatAmount } from '../../../../ledger/index.ts'
import { type Bucket, outcomes } from '../../../records/reports/activity.ts'
import { BarChart } from './bar-chart.tsx'
import { Card } from './blocks.tsx'
import { grouped, type Html, inWords } from './html.ts'
import { Amount, usdc } from './values.tsx'

export function Activity({ buckets, labelOf }: { buckets: Bucket[]; labelOf(from: Date): string }): Html {
  const volume = buckets.reduce((sum, bucket) => sum + bucket.usdc, 0n)
  const volumeBars = buckets.map((bucket) => ({
    label: labelOf(bucket.from),
    description: `${labelOf(bucket.from)}: ${grouped(formatAmount(usdc(bucket.usdc)))} USDC`,
    parts: [{ series: 'volume', value: Number(bucket.usdc) / 1e6 }],
  }))
  const outcomeBars = buckets.map(({ from, counts }) => ({
    label: labelOf(from),
    description: `${labelOf(from)}: ${outcomes.map((outcome) => `${grouped(counts[outcome])} ${outcome}`).join(', ')}`,
    parts: outcomes.map((outcome) => ({ series: outcome, value: counts[outcome] })),
  }))
  const legend = outcomes.map((outcome) => (
    <span class={`key ${outcome}`}>
      {inWords(outcome)} {grouped(buckets.reduce((sum, { counts }) => sum + counts[outcome], 0))}
    </span>
  ))
  return (
    <div class="columns two">
      <Card title="Volume completed" aside={<Amount of={usdc(volume)} />}>
        <BarChart label="USDC of completed transfers, by when they were accepted" bars={volumeBars} />
      </Card>
      <Card title="Outcomes" aside={legend}>
        <BarChart label="Transfers by outcome, and by when they were accepted" bars={outcomeBars} />
      </Card>
    </div>
  )
}
