/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { cancelTransfers } from '../../../operations/cancel.ts'
import { Problem } from '../../../platform/problem.ts'
import type { DriveServices } from '../../../saga/drive.ts'
import { mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../shapes/common.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Heading, ReasonField } from '../ui/blocks.tsx'
import { faultsOf, refusalNotice } from '../ui/fields.tsx'
import { page } from '../ui/page.tsx'
import { Link, Text } from '../ui/values.tsx'
import { Whereabouts } from '../ui/whereabouts.tsx'
import type { Visit } from '../visit.ts'
import { transferOf } from './transfer.tsx'

/** A page of its own, because the transfer's page redraws itself and would lose a reason as it is typed. */
export async function cancelPage(visit: Visit, form: Form = {}, problem?: Problem): Promise<Response> {
  const { settings, now } = visit.var.services
  const transfer = await transferOf(visit)
  return page(
    visit,
    { title: `Cancel ${transfer.id}`, section: 'Transfers', status: problem?.status },
    <>
      <Heading
        title={['Cancel the transfer to ', <Text of={transfer.recipient.name} />]}
        note={<Link to="transfer" id={transfer.id} whole />}
      />
      <Whereabouts transfer={transfer} settings={settings} now={now()} />
      {refusalNotice('It was not cancelled.', problem, { form, faults: faultsOf(problem, String) })}
      <form class="card form" method="post">
        <p>The sender gets everything back, fees included, unless the rail has paid or will not give it back.</p>
        <ReasonField value={form.reason} />
        <button type="submit" disabled={!mayChange(visit.var.caller, 'client')}>
          Cancel the transfer
        </button>
      </form>
    </>,
  )
}

export async function submitCancel(visit: Visit, services: DriveServices): Promise<Response> {
  const [{ id, sequence }, form] = [await transferOf(visit), await readForm(visit)]
  async function cancel(): Promise<Response> {
    const action = { actor: visit.var.caller, action: 'transfer.cancel', subject: id, ...validate(reasonBody, form) }
    const [answer] = await cancelTransfers(services, [sequence], action)
    if (answer === 'too_late') throw new Problem('too_late', 'The rail has paid this, or will not give it back.')
    return visit.redirect(`/console/transfers/${id}`, 303)
  }
  return cancel().catch((error) => cancelPage(visit, form, refusal(error)))
}
