/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { HolderDetails } from '../../../../rails/index.ts'
import { createAccount } from '../../../operations/accounts.ts'
import type { Services } from '../../../operations/services.ts'
import { fieldProblem, type Problem } from '../../../platform/problem.ts'
import { sendCurrencies } from '../../../pricing/price.ts'
import { mayChange } from '../../access.ts'
import { changeOf } from '../../api/accounts.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { newAccountBody } from '../../schemas/accounts.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Heading } from '../ui/blocks.tsx'
import { HolderFields, holderOf, PartyFields } from '../ui/details.tsx'
import { Choice, type Filled, filledIn, Input, OnceKey, refusalNotice } from '../ui/fields.tsx'
import type { Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'

export const DetailFields = ({ filled }: { filled: Filled }): Html => (
  <>
    <Input label="Name" name="name" filled={filled} required />
    <Input label="Country" name="country" filled={filled} placeholder="Two letters, such as DE" required />
    <PartyFields filled={filled} />
    <HolderFields filled={filled} />
    <Input label="External id (optional)" name="external_id" filled={filled} />
    <Input label="Metadata (optional)" name="metadata" filled={filled} placeholder={'{"team": "Sales"}'} />
  </>
)

/** What `DetailFields` sent, as the API takes it. A field that was left empty clears what is stored. */
export function detailsOf(form: Form, shown?: HolderDetails['document']): object {
  const { name, country, type, birth_date, external_id, metadata } = form
  const details = {
    ...holderOf(form, shown),
    name: name?.trim() ?? '',
    country: country ?? '',
    type: type ?? null,
    birth_date: birth_date ?? null,
    external_id: external_id?.trim() || null,
  }
  try {
    return { ...details, metadata: JSON.parse(metadata?.trim() || 'null') }
  } catch {
    throw fieldProblem('invalid_request', 'metadata', 'Write it as JSON, such as {"team": "Sales"}.')
  }
}

/** The form's name for a path into the API's request. */
export const accountFieldFor = (path: string): string =>
  /^(address|document)\./.test(path) ? path : path.replace(/^limits\.|\..*/g, '')

export function openAccountPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Response {
  const filled = filledIn(form, problem, accountFieldFor)
  return page(context, { title: 'Open an account', section: 'Accounts', status: problem?.status }, [
    <Heading title="Open an account" note="For a sender. It can send once a deposit is booked." />,
    refusalNotice('No account was opened.', problem),
    <form class="card form" method="post">
      <OnceKey />
      <section class="fields">
        <DetailFields filled={filled} />
        <Choice label="Currency, which cannot be changed" name="currency" filled={filled} choices={sendCurrencies} />
      </section>
      <button type="submit" disabled={!mayChange(context.var.caller, rolesTo.openAccount)}>
        Open the account
      </button>
    </form>,
  ])
}

export async function submitAccount(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'now' | 'cursorKey' | 'keyring'>,
): Promise<Response> {
  const { caller } = context.var
  async function open(form: Form): Promise<Flash> {
    const body = validate(newAccountBody, { ...detailsOf(form), currency: form.currency })
    const { name, country, currency } = body
    const account = { ...changeOf(body, body, caller), name, country, currency }
    const { id } = await createAccount(services, account, caller, idempotencyOf(form))
    return {
      to: `/console/accounts/${id}`,
      title: 'The account is open.',
      detail: 'It can send once a deposit is booked.',
    }
  }
  return submit(context, open, (form, problem) => openAccountPage(context, form, problem))
}
