/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { causeOf, type RowResult } from '../../../operations/batch-results.ts'
import { stopKinds } from '../../../records/transfers/lineage.ts'
import { receiptOf } from '../../../records/transfers/payout.ts'
import { GroundsFields } from './details.tsx'
import { filledIn, Input, OnceKey, Tick } from './fields.tsx'
import type { Html } from './html.ts'
import { Table } from './table.tsx'
import { Amount, Link, StatusBadge, Text } from './values.tsx'

const stopLabels = { cancelled: 'Also those that were cancelled', rejected: 'Also those that compliance rejected' }

export const RetryForm = ({ path }: { path: string }): Html => (
  <form class="card form" method="post" action={`${path}/retry`}>
    <OnceKey />
    {stopKinds.map((kind) => (
      <Tick name={kind} label={stopLabels[kind]} />
    ))}
    <button type="submit">Retry what was not paid</button>
  </form>
)

export function RepeatForm({ path }: { path: string }): Html {
  const filled = filledIn({})
  return (
    <details class="card">
      <summary>Pay these again, as next month’s payroll</summary>
      <form class="form" method="post" action={`${path}/repeat`}>
        <OnceKey />
        <section class="fields">
          <Input label="Name of the draft (optional)" name="name" filled={filled} />
          <Input label="Reference for every row" name="reference" filled={filled} placeholder="As last time" />
          <GroundsFields filled={filled} none="As last time" />
        </section>
        <button type="submit">Make the draft</button>
      </form>
    </details>
  )
}

/** Each row shows its payment's latest try. */
export const Results = ({ results }: { results: RowResult[] }): Html => (
  <Table
    label="Table of payments"
    rows={results}
    empty="No payment has this status."
    columns={[
      ['Line', ({ line }) => line],
      [
        'Recipient',
        ({ latest }) => (
          <a href={`/console/transfers/${latest.id}`}>
            <Text of={latest.recipient.name} />
          </a>
        ),
      ],
      ['Amount', ({ latest }) => <Amount of={latest.receive} />, 'number'],
      ['Receipt or cause', (result) => <Outcome {...result} />],
      ['Status', ({ latest }) => <StatusBadge progress={latest.progress} />, 'number'],
    ]}
  />
)

function Outcome(result: RowResult): Html {
  const { transfer, latest, lineage, waitsIn } = result
  const { id, progress } = latest
  return (
    <span class="prose">
      {progress.status === 'completed' && (
        <a class="id whole" href={`/console/transfers/${id}/receipt`} title="Download the proof of payment">
          {receiptOf(progress.payout)}
        </a>
      )}{' '}
      {causeOf(result)}
      {progress.status === 'compensated' &&
        lineage.isPaid === null &&
        !lineage.isBlocked &&
        ' It was refunded, but may yet be paid, so it is never retried.'}
      {id !== transfer.id && [' This is another try, after ', <Link to="transfer" id={transfer.id} />]}
      {waitsIn && [' Its retry waits in ', <Link to="draft" id={waitsIn} />]}
    </span>
  )
}
