/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import type { RailRegistry } from '../../../../rails/index.ts'
import { knownRail } from '../../../operations/known-rails.ts'
import type { Services } from '../../../operations/services.ts'
import { dayMs, shifted } from '../../../platform/calendar.ts'
import type { Database } from '../../../platform/database.ts'
import { isId } from '../../../platform/ids.ts'
import { fieldProblem } from '../../../platform/problem.ts'
import { findAccount } from '../../../records/accounts.ts'
import { countBatch, findBatch } from '../../../records/batches.ts'
import { countByStatus } from '../../../records/events.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { statuses } from '../../../records/transfers/transfer.ts'
import { idOf, railName, text } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { customerSuggestions, pickCustomer } from '../pick-account.ts'
import { readQuery, refusal } from '../read-input.ts'
import { Tabs } from '../ui/blocks.tsx'
import { type Filled, filledIn, Hidden, Input, NameInput, refusalNotice } from '../ui/fields.tsx'
import { grouped, type Html, inWords } from '../ui/html.ts'
import { listPage } from '../ui/page.tsx'
import { RailChoice } from '../ui/rails.tsx'
import { paged } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Customer, Link } from '../ui/values.tsx'
import { missing } from './error.tsx'

const day = z.iso.date('Give a day as YYYY-MM-DD.').regex(/^(19|2\d)/, 'Give a year from 1900 to 2999.')

const filters = {
  status: z.enum(statuses).optional(),
  batch: idOf('batch').optional(),
  account: text(400).optional(),
  rail: railName.optional(),
  from: day.optional(),
  to: day.optional(),
}

const typed = ['account', 'from', 'to']

export function transfersPage(context: ConsoleContext, { db }: Pick<Services, 'db'>): Promise<Response> {
  return show(context, db).catch(async (error) => {
    const problem = refusal(error)
    if (!problem.errors.some(({ field }) => typed.includes(field))) throw problem
    const form = (
      <FilterForm
        rails={context.var.services.settings.rails}
        filled={filledIn(context.req.query(), problem)}
        suggestions={await customerSuggestions(db)}
      />
    )
    const notice = refusalNotice('This filter cannot be used.', problem)
    return listPage(context, { section: 'Transfers', note: 'Newest first', status: problem.status }, notice, form)
  })
}

const FilterForm = ({
  rails,
  filled,
  suggestions,
}: {
  rails: RailRegistry
  filled: Filled
  suggestions: string[]
}): Html => (
  <form class="filters">
    <Hidden fields={{ status: filled.form.status, batch: filled.form.batch }} />
    <NameInput label="Sender" name="account" filled={filled} suggestions={suggestions} />
    <RailChoice rails={rails.all} filled={filled} others={[['', 'Any']]} />
    <Input label="First day (UTC)" name="from" type="date" filled={filled} />
    <Input label="Last day" name="to" type="date" filled={filled} />
    <button type="submit" class="quiet">
      Show
    </button>
  </form>
)

async function show(context: ConsoleContext, db: Database): Promise<Response> {
  const { status, ...scope } = readQuery(context, filters)
  const { batch, account, rail, from, to } = scope
  if (rail !== undefined) knownRail(rail, context.var.services.settings)
  if (isId('acct', account ?? '') && !(await findAccount(db, account ?? ''))) throw missing('account')
  const sender = account ? await pickCustomer(db, account, { field: 'account', mayBePart: true }) : undefined
  const found = batch ? await findBatch(db, batch) : undefined
  if (batch && !found) throw missing('batch')
  if (from && to && from > to) throw fieldProblem('invalid_request', 'to', 'Give a day that is not before the first.')
  // Counts by status are stored only for all transfers and for each batch, so any other filter shows none.
  const isNarrowed = Boolean(account || rail || from || to)
  const counts = isNarrowed ? undefined : await (found ? countBatch(db, found) : countByStatus(db))
  const linkTo = (only?: string): string => `?${new URLSearchParams({ ...scope, ...(only && { status: only }) })}`
  const filter = {
    status,
    rail,
    batchId: batch,
    account: sender?.number,
    createdAfter: from ? shifted(new Date(from), -1) : undefined,
    createdBefore: to ? shifted(new Date(to), dayMs) : undefined,
  }
  const { rows, pager } = await paged(
    context,
    (range) => listTransfers(db, filter, range),
    (transfer) => transfer.sequence,
  )
  const tabs = statuses
    .filter((each) => !counts || counts[each] || each === status)
    .map((each) => ({
      text: counts ? `${inWords(each)} · ${grouped(counts[each] ?? 0)}` : inWords(each),
      href: linkTo(each),
      isCurrent: each === status,
    }))
  const whose = [
    sender && ['Of ', <Customer id={sender.id} name={sender.name} />],
    batch && ['Of ', <Link to="batch" id={batch} />],
  ].find(Boolean)
  return listPage(
    context,
    {
      section: 'Transfers',
      note: whose ? [whose, ', newest first'] : 'Newest first',
      tabs: <Tabs label="Status" tabs={[{ text: 'All', href: linkTo(), isCurrent: !status }, ...tabs]} />,
    },
    <FilterForm
      rails={context.var.services.settings.rails}
      filled={filledIn({ ...scope, status })}
      suggestions={await customerSuggestions(db)}
    />,
    <TransferTable
      rails={context.var.services.settings.rails}
      rows={rows}
      empty={status || batch || isNarrowed ? 'No transfer fits this filter.' : 'No transfer has been sent yet.'}
    />,
    pager,
  )
}
