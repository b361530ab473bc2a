/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { isId } from '../../../platform/ids.ts'
import { type Repayment, repaymentsFrom } from '../../../records/repayments.ts'
import type { ConsoleContext } from '../context.ts'
import { Card } from './blocks.tsx'
import { evidence } from './evidence.tsx'
import type { Html } from './html.ts'
import { paged, Table } from './table.tsx'
import { Amount, Link, usdc } from './values.tsx'

export const RepaymentLine = ({ of: { source, usdc: part } }: { of: Repayment }): Html => (
  <p>
    <Amount of={usdc(part)} />{' '}
    {isId('adj', source)
      ? ['cleared by ', <a href="/console/adjustments">an adjustment</a>]
      : ['repaid in ', evidence(source)]}
  </p>
)

/** The transfers whose debts a transaction or an adjustment was set against, if there are any. */
export async function repaidCard(context: ConsoleContext, source: string): Promise<Child> {
  const { rows, pager } = await paged(
    context,
    (range) => repaymentsFrom(context.var.services.db, source, range),
    ({ id }) => id,
  )
  if (rows.length === 0) return null
  return (
    <Card title="Refunded transfers that it covers" aside="A partner’s oldest debts are cleared first">
      <Table
        layout="stacked"
        label="Table of debts cleared"
        rows={rows}
        columns={[
          ['Transfer', ({ transferId }) => <Link to="transfer" id={transferId} />],
          ['Cleared', (row) => <Amount of={usdc(row.usdc)} />, 'number'],
        ]}
      />
      {pager}
    </Card>
  )
}
