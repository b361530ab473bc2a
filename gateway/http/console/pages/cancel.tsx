/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type CancelAnswer, type CancelServices, cancelTransfers } from '../../../operations/cancel.ts'
import { Problem } from '../../../platform/problem.ts'
import { countBatch, countOpen, sequencesOfBatch } from '../../../records/batches.ts'
import { refundsInSuspense } from '../../../records/cases.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Heading } from '../ui/blocks.tsx'
import { type Filled, filledIn, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html, sentences } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Link, Text } from '../ui/values.tsx'
import { Whereabouts } from '../ui/whereabouts.tsx'
import { batchOf } from './batches.tsx'
import { transferOf } from './transfer.tsx'

const pendingNote = 'A payment that the provider may have is refunded only once it is certain that it was not paid.'

const CancelForm = ({ context, filled, button }: { context: ConsoleContext; filled: Filled; button: string }): Html => (
  <form class="card form" method="post">
    <p>The sender gets everything back, fees included, unless the rail has paid or will not give it back.</p>
    <ReasonField filled={filled} />
    <button type="submit" disabled={!mayChange(context.var.caller, rolesTo.cancel)}>
      {button}
    </button>
  </form>
)

/** Cancelling has its own page, because the transfer's page refreshes itself and would lose a half-typed reason. */
export async function cancelPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const { db, settings, now } = context.var.services
  const transfer = await transferOf(context)
  return page(
    context,
    { title: `Cancel ${transfer.id}`, section: 'Transfers', status: problem?.status },
    <>
      <Heading
        title={['Cancel the transfer to ', <Text of={transfer.recipient.name} />]}
        note={<Link to="transfer" id={transfer.id} whole />}
      />
      <Whereabouts
        transfer={transfer}
        settings={settings}
        now={now()}
        isInSuspense={(await refundsInSuspense(db)).has(transfer.sequence)}
      />
      {refusalNotice('It was not cancelled.', problem)}
      <CancelForm context={context} filled={filledIn(form, problem)} button="Cancel the transfer" />
    </>,
  )
}

export async function submitCancel(context: ConsoleContext, services: CancelServices): Promise<Response> {
  const { id, sequence } = await transferOf(context)
  async function cancel(form: Form): Promise<Flash> {
    const action = { actor: context.var.caller, action: 'transfer.cancel', subject: id, ...validate(reasonBody, form) }
    const [answer] = await cancelTransfers(services, [sequence], action)
    if (answer === 'too_late') throw new Problem('too_late', 'The rail has paid this, or will not give it back.')
    const to = `/console/transfers/${id}`
    if (answer === 'will_unwind') return { to, title: 'The transfer is stopped.' }
    return { to, title: 'The cancel was asked for.', detail: pendingNote, fellShort: true }
  }
  return submit(context, cancel, (form, problem) => cancelPage(context, form, problem))
}

export async function cancelBatchPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const batch = await batchOf(context)
  const open = countOpen(await countBatch(context.var.services.db, batch))
  return page(context, { title: `Cancel ${batch.id}`, section: 'Batches', status: problem?.status }, [
    <Heading
      title={['Cancel the rest of ', <Text of={batch.name || 'the batch'} />]}
      note={<Link to="batch" id={batch.id} whole />}
    />,
    <p class="lead">
      Of {counted(batch.size, 'payment')}, {grouped(open)} {open === 1 ? 'has' : 'have'} not ended.
    </p>,
    refusalNotice('Nothing was cancelled.', problem),
    <CancelForm context={context} filled={filledIn(form, problem)} button="Cancel the rest" />,
  ])
}

export async function submitBatchCancel(context: ConsoleContext, services: CancelServices): Promise<Response> {
  const batch = await batchOf(context)
  async function cancel(form: Form): Promise<Flash> {
    const action = {
      actor: context.var.caller,
      action: 'batch.cancel',
      subject: batch.id,
      ...validate(reasonBody, form),
    }
    const answers = await cancelTransfers(services, sequencesOfBatch(batch), action)
    if (answers.every((answer) => answer === 'too_late'))
      throw new Problem('too_late', 'The rail has paid all of these, or will not give them back.')
    const count = (wanted: CancelAnswer): number => answers.filter((answer) => answer === wanted).length
    const [late, pending] = [count('too_late'), count('pending')]
    return {
      to: `/console/batches/${batch.id}`,
      title: `Stopped, now or earlier: ${counted(count('will_unwind'), 'payment')}.`,
      detail: sentences(
        late > 0 && `Too late to stop: ${grouped(late)}.`,
        pending > 0 && `Asked for, and not yet stopped: ${grouped(pending)}. ${pendingNote}`,
      ),
      fellShort: late + pending > 0,
    }
  }
  return submit(context, cancel, (form, problem) => cancelBatchPage(context, form, problem))
}
