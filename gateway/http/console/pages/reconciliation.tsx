/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { MoneyJson } from '../../../../ledger/index.ts'
import { type ReconcileServices, reconcile } from '../../../operations/reconciliation/reconcile.ts'
import type { Services } from '../../../operations/services.ts'
import { caseId, listCases } from '../../../records/cases.ts'
import type { Break } from '../../../records/reconciliation/break.ts'
import { lastReconciliation } from '../../../records/reconciliation/runs.ts'
import { mayChange } from '../../access.ts'
import { Card, Heading, Notice } from '../ui/blocks.tsx'
import { counted, grouped, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Table } from '../ui/table.tsx'
import { Link, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { comparisonCards } from './bank.tsx'

const shown = (value: MoneyJson | null): Child => value && `${grouped(value.amount)} ${value.currency}`

const casesReadMax = 1_000

export async function reconciliationPage(visit: Visit, services: Pick<Services, 'db' | 'chart'>): Promise<Response> {
  const { db } = visit.var.services
  const last = await lastReconciliation(db)
  const cases = last?.breaks.length ? await listCases(db, { kind: 'break' }, { limit: casesReadMax }) : []
  function caseLink({ detail, transfer_id: transferId }: Break): Child {
    const item = cases.find((each) => each.transferId === transferId && each.evidence.detail === detail)
    return item && <Link to="case" id={caseId(item)} />
  }
  const run = mayChange(visit.var.caller, 'treasury') && (
    <form method="post">
      <button type="submit">Run it now</button>
    </form>
  )
  return page(
    visit,
    { title: 'Reconciliation', section: 'Reconciliation' },
    <>
      <Heading title="Reconciliation" note="The ledger against the chain, and the rails’ and the bank’s statements">
        {run}
      </Heading>
      {last &&
        (last.breaks.length > 0 ? (
          <Notice tone="bad" title={`It failed, with ${counted(last.breaks.length + last.breaks_omitted, 'break')}.`} />
        ) : (
          <Notice
            tone="good"
            title={last.unchecked.length > 0 ? 'What could be checked agrees.' : 'Everything agrees.'}
          />
        ))}
      {last ? (
        <Card title="Last run" aside={<Time at={new Date(last.checked_at)} />}>
          <Table
            label="Breaks"
            rows={last.breaks}
            empty="No breaks: the ledger, the chain and the rails agree."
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
      {await comparisonCards(services)}
    </>,
  )
}

export async function runReconciliation(visit: Visit, services: ReconcileServices): Promise<Response> {
  await reconcile(services)
  return visit.redirect('/console/reconciliation', 303)
}
