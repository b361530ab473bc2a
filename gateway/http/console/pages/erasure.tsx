/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { erase } from '../../../operations/erasures.ts'
import { Problem } from '../../../platform/problem.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { erasureBody } from '../../schemas/erasures.ts'
import type { ConsoleContext } from '../context.ts'
import { customerSuggestions, pickCustomer } from '../pick-account.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Heading } from '../ui/blocks.tsx'
import { filledIn, Input, lastName, NameInput, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, sentences, shortened } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { pathTo } from '../ui/values.tsx'

export async function submitErasure(context: ConsoleContext, services: Parameters<typeof erase>[0]): Promise<Response> {
  async function act({ account_id: sender, reason, ...fields }: Form): Promise<Flash> {
    const recipient = Object.keys(fields).length > 0 ? fields : undefined
    if (!recipient === !sender)
      throw new Problem('invalid_request', 'Give a recipient’s account or a sender, and not both.')
    const account = sender ? await pickCustomer(services.db, sender, { field: 'account_id' }) : undefined
    const request = validate(erasureBody, { account_id: account?.id, recipient, reason })
    const { transfersErased, recipientsErased, drafts } = await erase(services, request, context.var.caller)
    const { changed, discarded } = drafts
    const isEmpty = !account && transfersErased + recipientsErased + changed.length + discarded.length === 0
    return {
      to: '/console/erasures',
      title: sentences(account && 'The sender is erased.', `Transfers erased: ${grouped(transfersErased)}.`),
      detail: sentences(
        isEmpty && 'No transfer or open draft names this account.',
        recipientsErased > 0 && `Saved recipients erased: ${grouped(recipientsErased)}.`,
        changed.length > 0 && `Their rows were taken out of ${counted(changed.length, 'open draft')}.`,
        discarded.length > 0 &&
          `Discarded whole: ${counted(discarded.length, 'open draft')}. Upload again what is still to be paid.`,
      ),
      fellShort: isEmpty,
      links: [...changed, ...discarded]
        .slice(0, draftsLinkedMax)
        .map((id) => ({ path: pathTo('draft', id), text: shortened(id) })),
    }
  }
  return submit(context, act, (form, problem) => erasurePage(context, form, problem))
}

const draftsLinkedMax = 20

export async function erasurePage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const { accountFields } = context.var.services.settings.rails
  const typed = accountFields.find(({ name }) => form[name])?.name ?? ''
  const filled = filledIn(form, problem, (path) => (path === 'recipient' ? typed : lastName(path)))
  return page(
    context,
    { title: 'Erase personal data', section: 'Audit log', status: problem?.status },
    <>
      <Heading
        title="Erase personal data"
        note="Names, numbers and free text go for good. Amounts and journals stay. A recipient is taken out of open drafts too."
      />
      {refusalNotice('The erasure was refused.', problem)}
      <form class="card form columns two" method="post">
        <fieldset>
          <legend>A recipient, by their account</legend>
          {accountFields.map(({ name, label }) => (
            <Input label={label} name={name} filled={filled} />
          ))}
        </fieldset>
        <div>
          <NameInput
            label="Or a sender"
            name="account_id"
            filled={filled}
            suggestions={await customerSuggestions(context.var.services.db)}
          />
          <ReasonField filled={filled} />
          <button type="submit" disabled={!mayChange(context.var.caller, rolesTo.erase)}>
            Erase for good
          </button>
        </div>
      </form>
    </>,
  )
}
