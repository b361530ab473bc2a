/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { askNode } from '../../../operations/explorer/ask-node.ts'
import type { Services } from '../../../operations/services.ts'
import { listSettlements } from '../../../records/settlements.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Facts, Heading, Notice } from '../ui/blocks.tsx'
import { basescanLink, NodeDown, SettlementTable } from '../ui/explorer.tsx'
import { counted, grouped } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Table } from '../ui/table.tsx'
import { Link, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'

const settlementsPerBlockMax = 1_000

export async function blockPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'chain' | 'settings'>,
): Promise<Response> {
  const { db, chain, settings } = services
  const given = context.req.param('id') ?? ''
  if (!/^\d{1,15}$/.test(given)) throw missing('block')
  const number = Number(given)
  const answer = await askNode(chain.viewBlock(number))
  const block = answer.kind === 'answered' ? answer.value : undefined
  const booked = await listSettlements(db, { blockNumber: number }, { limit: settlementsPerBlockMax })
  if (block === null && booked.length === 0) throw missing('block')
  const lost = booked.filter(({ txHash }) => txHash && !block?.transactions.includes(txHash))

  const title = `Block ${grouped(number)}`
  return page(
    context,
    { title, section: 'Explorer' },
    <>
      <Heading title={title}>{basescanLink(settings, 'block', number)}</Heading>
      {answer.kind === 'silent' && <NodeDown reason={answer.reason} />}
      {answer.kind === 'answered' && lost.length > 0 && (
        <Notice tone="bad" title="Mismatch.">
          The ledger has {counted(lost.length, 'settlement')} in this block that the chain does not.
        </Notice>
      )}
      {block && (
        <Card title="On the chain">
          <Facts facts={{ Hash: <span class="id whole">{block.hash}</span>, Mined: <Time at={block.time} /> }} />
          <Table
            layout="stacked"
            label="Transactions"
            rows={block.transactions}
            empty="It holds no transactions."
            columns={[['Transaction', (hash) => <Link to="tx" id={hash} whole />]]}
          />
        </Card>
      )}
      {booked.length > 0 && (
        <Card title="Settlements in the ledger">
          <SettlementTable rows={booked} />
        </Card>
      )}
    </>,
  )
}
