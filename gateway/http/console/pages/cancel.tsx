/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type CancelServices, cancelTransfers } from '../../../operations/cancel.ts'
import { Problem } from '../../../platform/problem.ts'
import { countBatch, countOpen, sequencesOfBatch } from '../../../records/batches.ts'
import { mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../shapes/common.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Heading } from '../ui/blocks.tsx'
import { type Filled, filledIn, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Link, Text } from '../ui/values.tsx'
import { Whereabouts } from '../ui/whereabouts.tsx'
import type { Visit } from '../visit.ts'
import { batchOf } from './batches.tsx'
import { transferOf } from './transfer.tsx'

const CancelForm = ({ visit, filled, button }: { visit: Visit; filled: Filled; button: string }): Html => (
  <form class="card form" method="post">
    <p>The sender gets everything back, fees included, unless the rail has paid or will not give it back.</p>
    <ReasonField filled={filled} />
    <button type="submit" disabled={!mayChange(visit.var.caller, 'client')}>
      {button}
    </button>
  </form>
)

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
      {refusalNotice('It was not cancelled.', problem)}
      <CancelForm visit={visit} filled={filledIn(form, problem)} button="Cancel the transfer" />
    </>,
  )
}

export async function submitCancel(visit: Visit, services: CancelServices): Promise<Response> {
  const [{ id, sequence }, form] = [await transferOf(visit), await readForm(visit)]
  async function cancel(): Promise<Response> {
    const action = { actor: visit.var.caller, action: 'transfer.cancel', subject: id, ...validate(reasonBody, form) }
    const [answer] = await cancelTransfers(services, [sequence], action)
    if (answer === 'too_late') throw new Problem('too_late', 'The rail has paid this, or will not give it back.')
    return visit.redirect(`/console/transfers/${id}`, 303)
  }
  return cancel().catch((error) => cancelPage(visit, form, refusal(error)))
}

export async function cancelBatchPage(visit: Visit, form: Form = {}, problem?: Problem): Promise<Response> {
  const batch = await batchOf(visit)
  const open = countOpen(await countBatch(visit.var.services.db, batch))
  return page(visit, { title: `Cancel ${batch.id}`, section: 'Batches', status: problem?.status }, [
    <Heading
      title={['Cancel the rest of ', <Text of={batch.name || 'the batch'} />]}
      note={<Link to="batch" id={batch.id} whole />}
    />,
    <p class="lead">
      Of {counted(batch.size, 'payment')}, {grouped(open)} {open === 1 ? 'has' : 'have'} not ended.
    </p>,
    refusalNotice('Nothing was cancelled.', problem),
    <CancelForm visit={visit} filled={filledIn(form, problem)} button="Cancel the rest" />,
  ])
}

export async function submitBatchCancel(visit: Visit, services: CancelServices): Promise<Response> {
  const [batch, form] = [await batchOf(visit), await readForm(visit)]
  async function cancel(): Promise<Response> {
    const action = { actor: visit.var.caller, action: 'batch.cancel', subject: batch.id, ...validate(reasonBody, form) }
    const answers = await cancelTransfers(services, sequencesOfBatch(batch), action)
    if (answers.every((answer) => answer === 'too_late'))
      throw new Problem('too_late', 'The rail has paid all of these, or will not give them back.')
    return visit.redirect(`/console/batches/${batch.id}`, 303)
  }
  return cancel().catch((error) => cancelBatchPage(visit, form, refusal(error)))
}
