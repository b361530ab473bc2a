/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { money } from '../../../../ledger/index.ts'
import { bookReturn } from '../../../operations/returns.ts'
import type { Problem } from '../../../platform/problem.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { returnBody } from '../../schemas/transfers.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Card, Facts, Heading } from '../ui/blocks.tsx'
import { filledIn, Input, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { shownMoney } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Amount, Link, Text } from '../ui/values.tsx'
import { transferOf } from './transfer.tsx'

export async function returnPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const { id, recipient, receive, progress } = await transferOf(context)
  const filled = filledIn(form, problem)
  const parts = Object.entries(progress.returned?.parts ?? {}).map(([receipt, amount]) => (
    <span class="line">
      <Amount of={money(BigInt(amount), receive.currency)} />, under <Text of={receipt} />
    </span>
  ))
  return page(context, { title: `Book a return: ${id}`, section: 'Transfers', status: problem?.status }, [
    <Heading
      title="Book a return"
      note="For money that has come back, and that the gateway has not booked by itself"
    />,
    refusalNotice('Nothing was booked.', problem),
    <Card title="Payment" aside={<Link to="transfer" id={id} />}>
      <Facts
        facts={{
          To: <Text of={recipient.name} />,
          Paid: <Amount of={receive} />,
          'Has come back': parts.length > 0 && parts,
        }}
      />
      <form class="form" method="post">
        <p>
          For a part, the sender gets its share back, without the fees. To correct one, give its receipt again. A whole
          return gives everything back, and the sender is told. To take one back, give its receipt and 0: the refund
          then stands, and the payment is booked as a loss for you to recover.
        </p>
        <section class="fields">
          <Input
            label={`What came back, in ${receive.currency}`}
            name="amount"
            filled={filled}
            inputmode="decimal"
            required
          />
          <Input label="The provider’s receipt for the return" name="receipt" filled={filled} required />
        </section>
        <ReasonField filled={filled} />
        <button type="submit" disabled={!mayChange(context.var.caller, rolesTo.bookReturn)}>
          {progress.status === 'returned' ? 'Take the return back' : 'Book the return'}
        </button>
      </form>
    </Card>,
  ])
}

export async function submitReturn(
  context: ConsoleContext,
  services: Parameters<typeof bookReturn>[0],
): Promise<Response> {
  const { id, sequence, receive } = await transferOf(context)
  async function book(form: Form): Promise<Flash> {
    const given = validate(returnBody, { ...form, amount: typedMoney(form.amount, receive.currency) })
    const to = `/console/transfers/${id}`
    if (!(await bookReturn(services, sequence, given, context.var.caller)))
      return { to, title: 'Nothing was booked.', detail: 'That receipt has this amount already.', fellShort: true }
    return {
      to,
      title:
        given.amount.amount > 0n ? `A return of ${shownMoney(given.amount)} is booked.` : 'The return is taken back.',
    }
  }
  return submit(context, book, (form, problem) => returnPage(context, form, problem))
}
