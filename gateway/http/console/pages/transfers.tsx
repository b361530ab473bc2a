/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import type { Services } from '../../../operations/services.ts'
import { countBatch, findBatch } from '../../../records/batches.ts'
import { countByStatus } from '../../../records/events.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { statuses } from '../../../records/transfers/transfer.ts'
import { idOf } from '../../shapes/common.ts'
import { readQuery } from '../read-input.ts'
import { Tabs } from '../ui/blocks.tsx'
import { grouped, inWords } from '../ui/html.ts'
import { listPage } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'

const filters = {
  status: z.enum(statuses).optional(),
  batch: idOf('batch').optional(),
  account: idOf('acct').optional(),
}

export async function transfersPage(visit: Visit, services: Pick<Services, 'db' | 'senders'>): Promise<Response> {
  const { db, senders } = services
  const { status, batch, account } = readQuery(visit, filters)
  const sender = account ? await senders(account) : undefined
  if (account && !sender) throw missing('account')
  const scope = batch ?? account
  const found = batch ? await findBatch(db, batch) : undefined
  if (batch && !found) throw missing('batch')
  // No counts are kept for an account.
  const counts = account ? undefined : await (found ? countBatch(db, found) : countByStatus(db))
  const linkTo = (only?: string): string =>
    `?${new URLSearchParams({ ...(batch && { batch }), ...(account && { account }), ...(only && { status: only }) })}`
  const { rows, pager } = await paged(
    visit,
    (range) => listTransfers(db, { status, batchId: batch, account: sender?.number }, range),
    (transfer) => transfer.sequence,
  )
  const tabs = statuses
    .filter((each) => !counts || counts[each] || each === status)
    .map((each) => ({
      text: counts ? `${inWords(each)} · ${grouped(counts[each] ?? 0)}` : inWords(each),
      href: linkTo(each),
      isCurrent: each === status,
    }))
  const filter = <Tabs label="Status" tabs={[{ text: 'All', href: linkTo(), isCurrent: !status }, ...tabs]} />
  return listPage(
    visit,
    { section: 'Transfers', note: scope ? `Of ${scope}, newest first` : 'Newest first', tabs: filter },
    <TransferTable
      rows={rows}
      empty={status || scope ? 'No transfer fits this filter.' : 'No transfers yet. POST /v1/transfers sends one.'}
    />,
    pager,
  )
}
