/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { listSettlements } from '../../../records/settlements.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Heading, Tabs } from '../ui/blocks.tsx'
import { knownAddresses, SettlementTable } from '../ui/explorer.tsx'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'

export async function settlementsPage(context: ConsoleContext): Promise<Response> {
  const { db, settings } = context.var.services
  const { rows, pager } = await paged(
    context,
    (range) => listSettlements(db, {}, range),
    (settlement) => settlement.id,
  )
  const addresses = knownAddresses(settings).map(([text, address]) => ({
    text,
    href: `/console/address/${address}`,
    isCurrent: false,
  }))
  const { id, confirmation } = settings.chain
  return page(
    context,
    { title: 'Explorer', section: 'Explorer' },
    <>
      <Heading title="Explorer" note={`Chain ${id}. A transaction is booked once its block is “${confirmation}”.`} />
      <Tabs label="Addresses" tabs={addresses} />
      <Card title="Settlements">
        <SettlementTable rows={rows} />
        {pager}
      </Card>
    </>,
  )
}
