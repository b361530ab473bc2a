/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type Check, closeMonth, listPeriods, type Period } from '../../../operations/books/close.ts'
import type { ReconcileServices } from '../../../operations/reconciliation/reconcile.ts'
import { spanOfMonth } from '../../../platform/calendar.ts'
import type { Problem } from '../../../platform/problem.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { monthField } from '../../schemas/reports.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Facts } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import type { Html } from '../ui/html.ts'
import { Text, Time } from '../ui/values.tsx'

const checkTitles: Record<Check['name'], string> = {
  ended: 'The month has ended',
  in_order: 'The month before is closed',
  reconciled: 'Reconciled',
  statements: 'Statements are in',
  explained: 'Nothing is unexplained',
}

const checkPages: Partial<Record<Check['name'], string>> = {
  reconciled: '/console/reconciliation',
  statements: '/console/bank',
}

export async function periodsPage(
  context: ConsoleContext,
  services: ReconcileServices,
  problem?: Problem,
): Promise<Response> {
  const mayClose = mayChange(context.var.caller, rolesTo.closePeriod)
  const periods = await listPeriods(services)
  return booksPage(
    context,
    { title: 'Close', note: 'Closing reconciles, books the month’s FX result, and locks the month for good', problem },
    ...periods.map((period) => (
      <Month period={period} mayClose={mayClose && spanOfMonth(period.month).until <= services.now()} />
    )),
  )
}

function Month({ period: { month, closing, checklist }, mayClose }: { period: Period; mayClose: boolean }): Html {
  const reports = [
    <a href={`/console/profit?month=${month}`}>Profit</a>,
    ', ',
    <a href={`/console/balance-sheet?month=${month}`}>balance sheet</a>,
  ]
  const checks = checklist.map(({ name, faults }) => [
    checkTitles[name],
    faults.length === 0 ? (
      <Badge tone="good">Yes</Badge>
    ) : (
      [
        <Badge tone="warn">No</Badge>,
        ` ${faults.join(' ')} `,
        checkPages[name] && <a href={checkPages[name]}>Mend it</a>,
      ]
    ),
  ])
  const closed = closing && [<Time at={closing.closedAt} />, ' by ', <Text of={closing.closedBy} />]
  return (
    <Card title={month} aside={<Badge tone={closing ? 'good' : 'neutral'}>{closing ? 'Closed' : 'Open'}</Badge>}>
      <Facts facts={{ Closed: closed, ...Object.fromEntries(checks), Reports: reports }} />
      {!closing && mayClose && (
        <form class="form" method="post">
          <label class="choice">
            <input type="checkbox" name="month" value={month} required />I know that {month} cannot be opened again
          </label>
          <button type="submit">Close {month}</button>
        </form>
      )}
    </Card>
  )
}

export async function submitClose(context: ConsoleContext, services: ReconcileServices): Promise<Response> {
  async function close(form: Form): Promise<Flash> {
    const { month } = await closeMonth(services, validate(monthField, form).month, context.var.caller)
    return { to: '/console/periods', title: `${month} is closed.` }
  }
  return submit(context, close, (_, problem) => periodsPage(context, services, problem))
}
