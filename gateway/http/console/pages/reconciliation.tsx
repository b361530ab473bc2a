/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { MoneyJson } from '../../../../ledger/index.ts'
import { type Comparison, compareBank } from '../../../operations/bank/compare.ts'
import { type ReconcileServices, reconcile } from '../../../operations/reconciliation/reconcile.ts'
import type { Services } from '../../../operations/services.ts'
import { caseId, findCase, listCases } from '../../../records/cases.ts'
import type { Break, Reconciliation } from '../../../records/reconciliation/break.ts'
import { lastReconciliation } from '../../../records/reconciliation/runs.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { comparedCards } from '../ui/bank-cards.tsx'
import { Card, Heading, Notice } from '../ui/blocks.tsx'
import { counted, grouped, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Table } from '../ui/table.tsx'
import { Link, Time } from '../ui/values.tsx'
import { errorPage } from './error.tsx'

const shown = (value: MoneyJson | null): Child => value && `${grouped(value.amount)} ${value.currency}`

const casesReadMax = 1_000

export async function reconciliationPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'chart'>,
): Promise<Response> {
  const { db } = context.var.services
  const last = await lastReconciliation(db)
  const cases =
    last?.breaks.length || last?.ended.length ? await listCases(db, { kind: 'break' }, { limit: casesReadMax }) : []
  function caseLink({ detail, transfer_id: transferId }: Break): Child {
    const item = cases.find((each) => each.transferId === transferId && each.evidence.detail === detail)
    return item && <Link to="case" id={caseId(item)} />
  }
  const comparisons = await compareBank(services)
  const table = (label: string, rows: Break[]): Html => (
    <Table
      label={label}
      rows={rows}
      empty="There are no breaks."
      columns={[
        ['Break', ({ kind }) => inWords(kind)],
        ['Transfer', ({ transfer_id: id }) => id && <Link to="transfer" id={id} />],
        ['Detail', ({ detail }) => <p class="prose">{detail}</p>],
        ['Expected', ({ expected }) => shown(expected), 'number'],
        ['Found', ({ actual }) => shown(actual), 'number'],
        ['Difference', ({ difference }) => shown(difference), 'number'],
        ['Case', caseLink],
      ]}
    />
  )
  const run = mayChange(context.var.caller, rolesTo.storeReconciliation) && (
    <form class="filters" method="post">
      <button type="submit">Run it now</button>
      <button type="submit" class="quiet" name="full" value="1">
        Read all history
      </button>
    </form>
  )
  return page(
    context,
    { title: 'Reconciliation', section: 'Reconciliation' },
    <>
      <Heading title="Reconciliation" note="The ledger against the chain, and the rails’ and the bank’s statements">
        {run}
      </Heading>
      {last && <Summary last={last} comparisons={comparisons} />}
      {last ? (
        <Card title="Last run" aside={<Time at={new Date(last.checked_at)} />}>
          {table('Breaks', last.breaks)}
        </Card>
      ) : (
        <Notice tone="neutral" title="It has not run yet.">
          The gateway runs it by itself from time to time.
        </Notice>
      )}
      {last?.unchecked.map(({ source, detail }) => (
        <Notice tone="neutral" title={`Part of ${source} was not checked.`}>
          {detail}
        </Notice>
      ))}
      {last && last.breaks_omitted > 0 && (
        <Notice tone="bad" title={`${grouped(last.breaks_omitted)} more are not shown.`} />
      )}
      {last && last.ended.length > 0 && (
        <Card title="Ended" aside="Explained by a person, or booked by an adjustment">
          {table('Breaks that have ended', last.ended)}
        </Card>
      )}
      {await comparedCards(db, comparisons)}
    </>,
  )
}

/** The page says that everything agrees only if the bank's statements agree too. */
function Summary({ last, comparisons }: { last: Reconciliation; comparisons: Comparison[] }): Html {
  const { breaks, breaks_omitted: omitted, unchecked, ended } = last
  if (breaks.length > 0)
    return <Notice tone="bad" title={`It failed, with ${counted(breaks.length + omitted, 'break')}.`} />
  const differing = comparisons.filter(({ items }) => items.length > 0).map(({ currency }) => currency)
  if (differing.length > 0) {
    return (
      <Notice
        tone="warn"
        title={`There is no break, but the bank differs from the books in ${differing.join(' and ')}.`}
      >
        The items are listed below.
      </Notice>
    )
  }
  const title =
    unchecked.length > 0
      ? 'What could be checked agrees.'
      : ended.length > 0
        ? 'Every difference is explained.'
        : 'Everything agrees.'
  return (
    <Notice tone="good" title={title}>
      {comparisons.length === 0 && 'No bank statement has been imported, so the bank was not compared.'}
    </Notice>
  )
}

export async function runReconciliation(context: ConsoleContext, services: ReconcileServices): Promise<Response> {
  async function run({ case_id: id = '', full }: Form): Promise<Flash> {
    const { breaks, breaks_omitted: omitted } = await reconcile(services, { full: Boolean(full) })
    return {
      to: (await findCase(services.db, id)) ? `/console/cases/${id}` : '/console/reconciliation',
      title: `Reconciliation has run, and found ${counted(breaks.length + omitted, 'break')}.`,
      fellShort: breaks.length > 0,
    }
  }
  return submit(context, run, (_, problem) => errorPage(problem, context))
}
