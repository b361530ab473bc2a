/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { isMoot } from '../../../operations/cases.ts'
import type { Database } from '../../../platform/database.ts'
import { accountsByNumber, findAccount, withBalances } from '../../../records/accounts.ts'
import { type Case, caseId, listCases } from '../../../records/cases.ts'
import { recordsBySequence } from '../../../records/transfers/read.ts'
import { sequencesOfIds } from '../../../records/transfers/store.ts'
import { casesHiddenFrom, mayRead } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { caseStatus } from '../../schemas/cases.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery } from '../read-input.ts'
import { Switch } from '../ui/blocks.tsx'
import { type CaseInContext, overruling } from '../ui/case-facts.tsx'
import { inWords } from '../ui/html.ts'
import { listPage } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, age, Link, Text } from '../ui/values.tsx'
import { reviewDeadline } from '../ui/whereabouts.tsx'

export async function inContext(db: Database, items: Case[]): Promise<CaseInContext[]> {
  const transferIds = items.flatMap(({ transferId }) => transferId ?? [])
  const transfers = transferIds.length > 0 ? await recordsBySequence(db, await sequencesOfIds(db, transferIds)) : []
  const senders = await accountsByNumber(
    db,
    transfers.map(({ account }) => account),
  )
  const holders = await Promise.all(items.map(({ subject }) => findAccount(db, subject)))
  const accounts = await withBalances(db, [...senders, ...holders.flatMap((holder) => holder ?? [])])
  return items.map((item) => {
    const transfer = transfers.find(({ id }) => id === item.transferId)
    return { item, transfer, account: accounts.find(({ id }) => id === (transfer?.accountId ?? item.subject)) }
  })
}

const parties = ({ account, transfer }: CaseInContext): Child =>
  account && (
    <p class="prose">
      <Text of={account.name} /> {transfer && ['to ', <Text of={transfer.recipient.name} />]}
    </p>
  )

const outcome = (row: CaseInContext): string =>
  inWords(row.item.decisions.at(-1)?.decision ?? '') + (overruling(row) ? ', overruled' : '')

export async function casesPage(context: ConsoleContext): Promise<Response> {
  const { db, now, settings } = context.var.services
  const { status } = readQuery(context, { status: caseStatus.default('open') })
  const { rows, pager } = await paged(
    context,
    (range) => listCases(db, { status, exceptKinds: casesHiddenFrom(context.var.caller) }, range),
    (item) => item.id,
  )
  function timeLeft(row: CaseInContext): Child {
    const deadline = row.transfer && reviewDeadline(row.transfer, settings)
    return isMoot(row.item, row.transfer) ? 'Transfer ended' : deadline && `In ${age(now(), deadline)}`
  }
  const filter = (
    <Switch name="status" value={status} choices={caseStatus.options.map((each) => [each, inWords(each)])} />
  )
  const reviews = mayRead(context.var.caller, rolesTo.seeMatches) && (
    <a class="button quiet" href="/console/reviews">
      Decide many reviews
    </a>
  )
  return listPage(
    context,
    {
      section: 'Cases',
      note: 'What the gateway will not decide by itself',
      tabs: (
        <div class="filters">
          {filter}
          {reviews}
        </div>
      ),
    },
    <Table
      label="Table of cases"
      rows={await inContext(db, rows)}
      empty={status === 'open' ? 'Nothing needs a decision.' : 'No case has been resolved yet.'}
      columns={[
        ['Case', ({ item }) => <Link to="case" id={caseId(item)} />],
        ['Kind', ({ item }) => inWords(item.kind)],
        ['Summary', ({ item }) => <p class="prose">{item.summary}</p>],
        ['Parties', parties],
        ['Amount', ({ transfer }) => transfer && <Amount of={transfer.send} />, 'number'],
        ['Opened', ({ item }) => `${age(item.createdAt, now())} ago`, 'number'],
        status === 'open' ? ['Deadline', timeLeft, 'number'] : ['Decision', outcome],
      ]}
    />,
    pager,
  )
}
