/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { money } from '../../../../ledger/index.ts'
import {
  answerable,
  approveAdjustment,
  entriesOf,
  proposeAdjustment,
  rejectAdjustment,
} from '../../../operations/books/adjustments.ts'
import type { ReconcileServices } from '../../../operations/reconciliation/reconcile.ts'
import type { Database } from '../../../platform/database.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type Adjustment, listAdjustments } from '../../../records/books/adjustments.ts'
import { caseId, findCase, listCases } from '../../../records/cases.ts'
import { inBookOrder } from '../../../records/chart.ts'
import { mayApprove, mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { newAdjustmentBody } from '../../schemas/adjustments.ts'
import { journalId } from '../../schemas/journals.ts'
import type { ConsoleContext } from '../context.ts'
import { ledgerSuggestions, pickLedgerAccount } from '../pick-account.ts'
import { type Form, idempotencyOf, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Empty, Facts } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, type Filled, filledIn, Input, lastName, NameInput, OnceKey } from '../ui/fields.tsx'
import { type Html, inWords } from '../ui/html.ts'
import { customerNamesOf } from '../ui/journals.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, LedgerAccount, Link, Text, Time } from '../ui/values.tsx'

const tones = { proposed: 'warn', posted: 'good', rejected: 'neutral' } as const

const fieldFor = (path: string): string =>
  lastName(path.replace(/^entries\.0(\.account)?$/, 'debit').replace(/^entries\.1(\.account)?$/, 'credit'))

export async function adjustmentsPage(
  context: ConsoleContext,
  { db, chart }: ReconcileServices,
  form: Form = context.req.query(),
  problem?: Problem,
): Promise<Response> {
  const { rows, pager } = await paged(
    context,
    (page) => listAdjustments(db, undefined, page),
    ({ number }) => number,
  )
  const customerNames = await customerNamesOf(db, rows.flatMap(entriesOf))
  return booksPage(
    context,
    { title: 'Adjustments', note: 'One person proposes a journal, and another approves it', problem },
    mayChange(context.var.caller, rolesTo.proposeAdjustment) && (
      <Proposal
        filled={filledIn(form, problem, fieldFor)}
        accounts={await ledgerSuggestions(db)}
        currencies={inBookOrder(chart.currencies)}
        cases={await caseChoices(db, form.case_id)}
      />
    ),
    rows.length === 0 && <Empty>No adjustment has been proposed.</Empty>,
    ...rows.map((adjustment) => <Proposed context={context} adjustment={adjustment} customerNames={customerNames} />),
    pager,
  )
}

const casesOfferedMax = 100

/** The open cases that an adjustment can settle, and also `given`, the case whose page linked to this form. */
async function caseChoices(db: Database, given = ''): Promise<string[][]> {
  const open = await listCases(db, { status: 'open', kinds: answerable }, { limit: casesOfferedMax })
  const named = open.some((item) => caseId(item) === given) ? undefined : await findCase(db, given)
  const items = named && answerable.includes(named.kind) ? [named, ...open] : open
  return [
    ['', 'None'],
    ...items.map((item) => [caseId(item), `${inWords(item.kind)} ${item.id}: ${item.summary.slice(0, 80)}`]),
  ]
}

interface ProposalProps {
  filled: Filled
  accounts: string[]
  currencies: string[]
  cases: string[][]
}

const Proposal = ({ filled, accounts, currencies, cases }: ProposalProps): Html => (
  <Card title="Propose" aside="The API takes a journal of more than two entries">
    <form class="form" method="post" action="/console/adjustments">
      <OnceKey />
      <section class="fields">
        <NameInput label="Account to debit" name="debit" filled={filled} suggestions={accounts} required />
        <NameInput label="Account to credit" name="credit" filled={filled} suggestions={accounts} required />
        <Input label="Amount" name="amount" filled={filled} inputmode="decimal" required />
        <Choice label="Currency" name="currency" filled={filled} choices={currencies} />
        <Input label="Reason" name="reason" filled={filled} required />
        <Choice label="The case that it answers" name="case_id" filled={filled} choices={cases} />
        <Input label="Its day, if not today (optional)" name="posted_on" filled={filled} placeholder="YYYY-MM-DD" />
      </section>
      <button type="submit">Propose</button>
    </form>
  </Card>
)

interface ProposedProps {
  context: ConsoleContext
  adjustment: Adjustment
  customerNames: Map<string, string>
}

function Proposed({ context, adjustment, customerNames }: ProposedProps): Html {
  const {
    id,
    number,
    status,
    reason,
    caseId: answered,
    journal,
    createdAt,
    createdBy,
    decidedAt,
    decidedBy,
  } = adjustment
  const { caller } = context.var
  const facts = {
    Id: <code>{id}</code>,
    Reason: <Text of={reason} />,
    Case: answered && <Link to="case" id={answered} />,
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
            ({ account, currency }) => (
              <LedgerAccount name={account} currency={currency} customerNames={customerNames} />
            ),
          ],
          ['Debit', (entry) => entry.amount > 0n && <Amount of={entry} />, 'number'],
          ['Credit', ({ amount, currency }) => amount < 0n && <Amount of={money(-amount, currency)} />, 'number'],
        ]}
      />
      {status === 'proposed' && mayChange(caller, rolesTo.rejectAdjustment) && (
        <form class="filters" method="post" action={`/console/adjustments/${id}/approve`}>
          {mayApprove(caller, rolesTo.approveAdjustment, createdBy.keyId) && (
            <button type="submit">Approve and post</button>
          )}
          <button type="submit" class="quiet" formaction={`/console/adjustments/${id}/reject`}>
            Reject
          </button>
        </form>
      )}
    </Card>
  )
}

const to = '/console/adjustments'

export function submitProposal(context: ConsoleContext, services: ReconcileServices): Promise<Response> {
  async function propose(form: Form): Promise<Flash> {
    const entries: object[] = []
    for (const direction of ['debit', 'credit']) {
      const typed = form[direction]
      const account =
        typed && (await pickLedgerAccount(services.db, typed, { field: direction, currency: form.currency }))
      entries.push({ account, direction, ...typedMoney(form.amount, form.currency) })
    }
    const body = { entries, reason: form.reason, case_id: form.case_id?.trim(), posted_on: form.posted_on?.trim() }
    const { case_id: caseId, posted_on: postedOn, ...proposal } = validate(newAdjustmentBody, body)
    const proposer = { actor: context.var.caller, idempotency: idempotencyOf(form) }
    const { number } = await proposeAdjustment(services, { ...proposal, caseId, postedOn, ...proposer })
    return { to, title: `Adjustment ${number} is proposed.`, detail: 'It is posted once someone else approves it.' }
  }
  return submit(context, propose, (form, problem) => adjustmentsPage(context, services, form, problem))
}

export const submitDecision =
  (decision: 'approve' | 'reject') =>
  (context: ConsoleContext, services: ReconcileServices): Promise<Response> => {
    async function decide(): Promise<Flash> {
      const act = decision === 'approve' ? approveAdjustment : rejectAdjustment
      const { number, status } = await act(services, context.req.param('id') ?? '', context.var.caller)
      return { to, title: `Adjustment ${number} is ${status}.` }
    }
    return submit(context, decide, (_, problem) => adjustmentsPage(context, services, {}, problem))
  }
