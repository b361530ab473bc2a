/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { RailRegistry } from '../../../../rails/index.ts'
import type { TransferRecord } from '../../../records/transfers/read.ts'
import type { Html } from './html.ts'
import { Table } from './table.tsx'
import { Amount, Link, StatusBadge, Text, Time } from './values.tsx'

export const TransferTable = ({
  rails,
  rows,
  empty,
  label = 'Table of transfers',
}: {
  rails: RailRegistry
  rows: TransferRecord[]
  empty: Child
  /** Each table on a page needs its own. */
  label?: string
}): Html => (
  <Table
    layout="stacked transfers"
    label={label}
    rows={rows}
    empty={empty}
    columns={[
      ['Transfer', ({ id }) => <Link to="transfer" id={id} />],
      ['Status', ({ progress }) => <StatusBadge progress={progress} />],
      ['Sent', ({ send }) => <Amount of={send} />, 'number'],
      ['To receive', ({ receive }) => <Amount of={receive} />, 'number'],
      ['Recipient', ({ recipient }) => <Text of={recipient.name} />],
      ['Rail', ({ rail }) => rails.titleOf(rail)],
      ['Reference', ({ reference }) => reference && <Text of={reference} />],
      ['Accepted', ({ createdAt }) => <Time at={createdAt} />, 'number'],
    ]}
  />
)
