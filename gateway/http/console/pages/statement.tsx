/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { isHash } from 'viem'
import { z } from 'zod'
import {
  type AccountId,
  type Currency,
  currencies,
  money,
  type StatementLine,
  statement,
} from '../../../../ledger/index.ts'
import { findAccount } from '../../../records/accounts.ts'
import { customerAccount } from '../../../records/chart.ts'
import { findLedgerAccount } from '../../../records/journals.ts'
import { idsOfSequences } from '../../../records/transfers/store.ts'
import { spanOf, text } from '../../shapes/common.ts'
import { journalId } from '../../shapes/journals.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Card, Heading, TimeField } from '../ui/blocks.tsx'
import { inWords, shortened } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Link, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'

export async function statementPage(visit: Visit): Promise<Response> {
  const { account: name, currency } = readQuery(visit, { account: text(200), currency: z.enum(currencies) })
  const account = await findLedgerAccount(visit.var.services.db, name, currency)
  if (!account) throw missing('account in the ledger')
  const holder = await findAccount(visit.var.services.db, name.slice(customerAccount('').length))
  const normalSide = /^(assets|expenses):/.test(name) ? 'debit' : 'credit'
  return page(
    visit,
    { title: `${name} ${currency}`, section: 'Ledger' },
    <>
      <Heading title={name} note={[holder && [<Text of={holder.name} />, ' · '], `In ${currency}`]} />
      {await statementCard(visit, account, currency, normalSide)}
    </>,
  )
}

export async function statementCard(
  visit: Visit,
  account: AccountId,
  currency: Currency,
  normalSide: 'debit' | 'credit',
): Promise<Child> {
  const { db } = visit.var.services
  const span = spanOf(readQuery(visit, { from: timeField, until: timeField }))
  const { rows, pager } = await paged(
    visit,
    (range) => statement(db, account, { ...span, ...range }),
    (line) => line.journal,
  )
  const transferIds = await idsOfSequences(
    db,
    rows.flatMap((line) => line.subject ?? []),
  )
  const shown = (amount: bigint): Child => <Amount of={money(amount, currency)} />

  function about({ subject, memo }: StatementLine): Child {
    const id = subject !== null && transferIds.get(subject)
    if (id) return <Link to="transfer" id={id} />
    return memo && (isHash(memo) ? <Link to="tx" id={memo} /> : <span class="id">{shortened(memo)}</span>)
  }

  return (
    <Card title="Statement" aside={`Newest first. A ${normalSide} balance is positive.`}>
      <form class="filters">
        {['account', 'currency'].map(
          (name) => visit.req.query(name) && <input type="hidden" name={name} value={visit.req.query(name)} />,
        )}
        <TimeField label="From (UTC)" name="from" value={span.from} />
        <TimeField label="Until" name="until" value={span.until} />
        <button type="submit" class="quiet">
          Show
        </button>
      </form>
      <Table
        layout="stacked statement"
        label="Lines of the statement"
        rows={rows}
        empty={`Nothing has been posted to this account${span.from || span.until ? ' in that time' : ''}.`}
        columns={[
          ['Posted', ({ postedAt }) => <Time at={postedAt} />],
          ['Journal', ({ journal }) => <Link to="journal" id={journalId(journal)} />],
          ['Kind', ({ kind }) => inWords(kind)],
          ['About', about],
          ['Debit', ({ amount }) => amount > 0n && shown(amount), 'number'],
          ['Credit', ({ amount }) => amount < 0n && shown(-amount), 'number'],
          ['Balance', ({ balanceAfter }) => shown(normalSide === 'debit' ? balanceAfter : -balanceAfter), 'number'],
        ]}
      />
      {pager}
    </Card>
  )
}
