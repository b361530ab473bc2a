/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { erase } from '../../../operations/erasures.ts'
import { Problem } from '../../../platform/problem.ts'
import { mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { erasureBody, recipientAccountFields } from '../../shapes/erasures.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Heading, Notice } from '../ui/blocks.tsx'
import { filledIn, Input, lastName, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { grouped, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import type { Visit } from '../visit.ts'

export const erasurePage = (visit: Visit): Response => show(visit, {})

export async function submitErasure(visit: Visit): Promise<Response> {
  const { services, caller } = visit.var
  const form = await readForm(visit)
  const { account_id, reason, ...fields } = form
  const recipient = Object.keys(fields).length > 0 ? fields : undefined
  try {
    if (!recipient === !account_id)
      throw new Problem('invalid_request', 'Give a recipient’s account or a sender’s id, and not both.')
    const { transfersErased } = await erase(services, validate(erasureBody, { account_id, recipient, reason }), caller)
    const title = `${account_id ? 'The sender is erased. ' : ''}Transfers erased: ${grouped(transfersErased)}.`
    return show(visit, {}, <Notice tone="good" title={title} />)
  } catch (error) {
    const problem = refusal(error)
    return show(visit, form, refusalNotice('The erasure was refused.', problem), problem)
  }
}

function show(visit: Visit, form: Form, notice?: Child, problem?: Problem): Response {
  const typed = recipientAccountFields.find((name) => form[name]) ?? ''
  const filled = filledIn(form, problem, (path) => (path === 'recipient' ? typed : lastName(path)))
  const field = (name: string, label = inWords(name)): Child => <Input label={label} name={name} filled={filled} />
  return page(
    visit,
    { title: 'Erase personal data', section: 'Audit log', status: problem?.status },
    <>
      <Heading
        title="Erase personal data"
        note="Names, numbers and free text go for good. Amounts and journals stay."
      />
      {notice}
      <form class="card form columns two" method="post">
        <fieldset>
          <legend>A recipient, by their account</legend>
          {recipientAccountFields.map((name) => field(name))}
        </fieldset>
        <div>
          {field('account_id', 'Or a sender, by their account’s id')}
          <ReasonField filled={filled} />
          <button type="submit" disabled={!mayChange(visit.var.caller, 'compliance')}>
            Erase for good
          </button>
        </div>
      </form>
    </>,
  )
}
