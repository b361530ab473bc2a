/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { RailRegistry } from '../../../../rails/index.ts'
import { type ShownFinding, summaries } from '../../../operations/activity/cases.ts'
import { Card } from './blocks.tsx'
import { evidence } from './evidence.tsx'
import { counted, type Html, inWords } from './html.ts'
import { TransferTable } from './transfer-table.tsx'

/** One pattern of suspicious activity, with its figures and its transfers. */
export function FindingCard({ of, rails }: { of: ShownFinding; rails: RailRegistry }): Html {
  const { rule, transfer_ids: ids, ...figures } = of.finding
  return (
    <Card title={inWords(rule)} aside={`${summaries[rule]} ${counted(ids.length, 'transfer')} shown.`}>
      {evidence(figures)}
      <TransferTable
        rails={rails}
        rows={of.transfers}
        empty="None."
        label={`Table of transfers, up to ${ids[0]}: ${inWords(rule)}`}
      />
    </Card>
  )
}
