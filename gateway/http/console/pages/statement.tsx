/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { isHash } from 'viem'
import { money, statementBalances } from '../../../../ledger/index.ts'
import type { Span } from '../../../platform/calendar.ts'
import { findAccount } from '../../../records/accounts.ts'
import { customerAccount } from '../../../records/chart.ts'
import { findLedgerAccount, readStatementLines, type StatementRow } from '../../../records/journals.ts'
import { exportStatement, type StatementOf } from '../../export/statement.ts'
import { currencyCode, spanOf, text } from '../../schemas/common.ts'
import { journalId } from '../../schemas/journals.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Card, Facts, Heading, TimeField } from '../ui/blocks.tsx'
import { Hidden } from '../ui/fields.tsx'
import { inWords, shortened } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Customer, Link, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'

async function ledgerAccountOf(context: ConsoleContext): Promise<StatementOf & { name: string }> {
  const { account: name, currency } = readQuery(context, { account: text(200), currency: currencyCode })
  const account = await findLedgerAccount(context.var.services.db, name, currency)
  if (!account) throw missing('account in the ledger')
  return { name, account, currency, normalSide: /^(assets|expenses):/.test(name) ? 'debit' : 'credit' }
}

const spanAsked = (context: ConsoleContext): Span => spanOf(readQuery(context, { from: timeField, until: timeField }))

export const downloadStatement = async (context: ConsoleContext): Promise<Response> =>
  exportStatement(context.var.services, context, await ledgerAccountOf(context), spanAsked(context))

export async function statementPage(context: ConsoleContext): Promise<Response> {
  const of = await ledgerAccountOf(context)
  const { name, currency } = of
  const customer = await findAccount(context.var.services.db, name.slice(customerAccount('').length))
  return page(
    context,
    { title: `${name} ${currency}`, section: 'Ledger' },
    <>
      <Heading
        title={name}
        note={[customer && [<Customer id={customer.id} name={customer.name} />, ' · '], `In ${currency}`]}
      />
      {await statementCard(context, of)}
    </>,
  )
}

export async function statementCard(
  context: ConsoleContext,
  { name, account, currency, normalSide }: StatementOf & { name: string },
): Promise<Child> {
  const { db } = context.var.services
  const span = spanAsked(context)
  const { rows, pager } = await paged(
    context,
    (range) => readStatementLines(db, account, { ...span, ...range }),
    (line) => line.journal,
  )
  const { opening, closing } = await statementBalances(db, account, span)
  const shown = (amount: bigint): Child => <Amount of={money(amount, currency)} />
  const balance = (amount: bigint): Child => shown(normalSide === 'debit' ? amount : -amount)
  const [from = '', until = ''] = [span.from?.toISOString(), span.until?.toISOString()]
  const file = `/console/ledger/statement.csv?${new URLSearchParams({ account: name, currency, from, until })}`

  function about({ transferId, memo }: StatementRow): Child {
    if (transferId) return <Link to="transfer" id={transferId} />
    return memo && (isHash(memo) ? <Link to="tx" id={memo} /> : <span class="id">{shortened(memo)}</span>)
  }

  return (
    <Card title="Statement" aside={`Newest first. A ${normalSide} balance is positive.`}>
      <form class="filters">
        <Hidden fields={{ account: context.req.query('account'), currency: context.req.query('currency') }} />
        <TimeField label="From (UTC)" name="from" value={span.from} />
        <TimeField label="Until" name="until" value={span.until} />
        <button type="submit" class="quiet">
          Show
        </button>
        <a class="button quiet" href={file}>
          Download as CSV
        </a>
      </form>
      <Facts facts={{ 'Opening balance': balance(opening), 'Closing balance': balance(closing) }} />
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
          ['Balance', ({ balanceAfter }) => balance(balanceAfter), 'number'],
        ]}
      />
      {pager}
    </Card>
  )
}
