/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { currencies, money } from '../../../../ledger/index.ts'
import {
  approveAdjustment,
  entriesOf,
  proposeAdjustment,
  rejectAdjustment,
} from '../../../operations/books/adjustments.ts'
import type { ReconcileServices } from '../../../operations/reconciliation/reconcile.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type Adjustment, listAdjustments } from '../../../records/books/adjustments.ts'
import { houseAccountNames } from '../../../records/journals.ts'
import { mayApprove, mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { newAdjustmentBody } from '../../shapes/adjustments.ts'
import { journalId } from '../../shapes/journals.ts'
import { type Form, idempotencyOf, readForm, refusal } from '../read-input.ts'
import { Badge, Card, Empty, Facts } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, type Filled, filledIn, Input, lastName, OnceKey } from '../ui/fields.tsx'
import { type Html, inWords } from '../ui/html.ts'
import { holdersOf } from '../ui/journals.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, LedgerAccount, Link, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

const tones = { proposed: 'warn', posted: 'good', rejected: 'neutral' } as const

const fieldFor = (path: string): string =>
  lastName(path.replace(/^entries\.0(\.account)?$/, 'debit').replace(/^entries\.1(\.account)?$/, 'credit'))

export async function adjustmentsPage(
  visit: Visit,
  { db }: ReconcileServices,
  form: Form = visit.req.query(),
  problem?: Problem,
): Promise<Response> {
  const { rows, pager } = await paged(
    visit,
    (page) => listAdjustments(db, undefined, page),
    ({ number }) => number,
  )
  const holders = await holdersOf(db, rows.flatMap(entriesOf))
  return booksPage(
    visit,
    { title: 'Adjustments', note: 'One person proposes a journal, and another approves it', problem },
    mayChange(visit.var.caller, 'treasury') && (
      <Proposal filled={filledIn(form, problem, fieldFor)} accounts={await houseAccountNames(db)} />
    ),
    rows.length === 0 && <Empty>No adjustment has been proposed.</Empty>,
    ...rows.map((adjustment) => <Proposed visit={visit} adjustment={adjustment} holders={holders} />),
    pager,
  )
}

const Proposal = ({ filled, accounts }: { filled: Filled; accounts: string[] }): Html => (
  <Card title="Propose" aside="The API takes a journal of more than two entries">
    <form class="form" method="post" action="/console/adjustments">
      <OnceKey />
      <datalist id="accounts">
        {accounts.map((name) => (
          <option value={name} />
        ))}
      </datalist>
      <section class="fields">
        <Input label="Account to debit" name="debit" filled={filled} list="accounts" required />
        <Input label="Account to credit" name="credit" filled={filled} list="accounts" required />
        <Input label="Amount" name="amount" filled={filled} inputmode="decimal" required />
        <Choice label="Currency" name="currency" filled={filled} choices={currencies} />
        <Input label="Reason" name="reason" filled={filled} required />
        <Input label="The case that it answers (optional)" name="case_id" filled={filled} />
        <Input label="Its day, if not today (optional)" name="posted_on" filled={filled} placeholder="YYYY-MM-DD" />
      </section>
      <button type="submit">Propose</button>
    </form>
  </Card>
)

interface ProposedProps {
  visit: Visit
  adjustment: Adjustment
  holders: Map<string, string>
}

function Proposed({ visit, adjustment, holders }: ProposedProps): Html {
  const { id, number, status, reason, caseId, journal, createdAt, createdBy, decidedAt, decidedBy } = adjustment
  const { caller } = visit.var
  const facts = {
    Id: <code>{id}</code>,
    Reason: <Text of={reason} />,
    Case: caseId && <Link to="case" id={caseId} />,
    Dated: adjustment.postedOn,
    Journal: journal !== null && <Link to="journal" id={journalId(journal)} />,
    Proposed: [<Time at={createdAt} />, ' by ', <Text of={createdBy.name} />],
    Decided: decidedAt && decidedBy && [<Time at={decidedAt} />, ' by ', <Text of={decidedBy.name} />],
  }
  return (
    <Card title={`Adjustment ${number}`} aside={<Badge tone={tones[status]}>{inWords(status)}</Badge>}>
      <Facts facts={facts} />
      <Table
        label={`Entries of adjustment ${number}`}
        layout="stacked entries"
        rows={entriesOf(adjustment)}
        columns={[
          [
            'Account',
            ({ account, currency }) => <LedgerAccount name={account} currency={currency} holders={holders} />,
          ],
          ['Debit', (entry) => entry.amount > 0n && <Amount of={entry} />, 'number'],
          ['Credit', ({ amount, currency }) => amount < 0n && <Amount of={money(-amount, currency)} />, 'number'],
        ]}
      />
      {status === 'proposed' && mayChange(caller, ['approver', 'treasury']) && (
        <form class="filters" method="post" action={`/console/adjustments/${id}/approve`}>
          {mayApprove(caller, createdBy.keyId) && <button type="submit">Approve and post</button>}
          <button type="submit" class="quiet" formaction={`/console/adjustments/${id}/reject`}>
            Reject
          </button>
        </form>
      )}
    </Card>
  )
}

const thenList = (
  visit: Visit,
  services: ReconcileServices,
  work: Promise<unknown>,
  form: Form = {},
): Promise<Response> =>
  work.then(
    () => visit.redirect('/console/adjustments', 303),
    (error) => adjustmentsPage(visit, services, form, refusal(error)),
  )

export async function submitProposal(visit: Visit, services: ReconcileServices): Promise<Response> {
  const form = await readForm(visit)
  async function propose(): Promise<unknown> {
    const sum = { amount: form.amount?.trim(), currency: form.currency }
    const lines = ['debit', 'credit'].map((direction) => ({ account: form[direction], direction, ...sum }))
    const body = {
      entries: lines,
      reason: form.reason,
      case_id: form.case_id?.trim(),
      posted_on: form.posted_on?.trim(),
    }
    const { case_id: caseId, posted_on: postedOn, ...proposal } = validate(newAdjustmentBody, body)
    return proposeAdjustment(services, {
      ...proposal,
      caseId,
      postedOn,
      actor: visit.var.caller,
      idempotency: idempotencyOf(form),
    })
  }
  return thenList(visit, services, propose(), form)
}

export const submitDecision =
  (decision: 'approve' | 'reject') =>
  (visit: Visit, services: ReconcileServices): Promise<Response> => {
    const decide = decision === 'approve' ? approveAdjustment : rejectAdjustment
    return thenList(visit, services, decide(services, visit.req.param('id') ?? '', visit.var.caller))
  }
