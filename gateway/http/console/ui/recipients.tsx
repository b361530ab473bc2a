/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { RailName, RailRegistry, RecipientAccount } from '../../../../rails/index.ts'
import type { Problem } from '../../../platform/problem.ts'
import type { SavedRecipient } from '../../../records/recipients.ts'
import { offeredRails, type Settings } from '../../../saga/settings.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { Badge, type Tone } from './blocks.tsx'
import { AddressFields, addressOf, PartyFields } from './details.tsx'
import { filledIn, Input } from './fields.tsx'
import type { Html } from './html.ts'
import { fieldsOf, formFieldFor, RailAccountFields, railOf } from './rails.tsx'

export const accountInWords = (rails: RailRegistry, rail: RailName, account: RecipientAccount): Html => (
  <>
    <span class="id whole">{Object.values(account).join(' ')}</span> <span class="muted">{rails.titleOf(rail)}</span>
  </>
)

const nameChecks: Record<SavedRecipient['nameCheck'], [Tone, string]> = {
  match: ['good', 'Matches'],
  mismatch: ['bad', 'Another name'],
  no_account: ['bad', 'No such account'],
  unchecked: ['neutral', 'Not checked'],
}

export const NameCheckBadge = ({ result }: { result: SavedRecipient['nameCheck'] }): Html => (
  <Badge tone={nameChecks[result][0]}>{nameChecks[result][1]}</Badge>
)

export function RecipientForm({
  context,
  form,
  problem,
}: {
  context: ConsoleContext
  form: Form
  problem?: Problem
}): Html {
  const { settings } = context.var.services
  const rules = railOf(form, settings)
  const filled = filledIn({ ...form, rail: rules.name }, problem, formFieldFor(rules))
  return (
    <>
      <RailAccountFields rails={offeredRails(settings)} filled={filled} />
      <div>
        <Input label="Name" name="name" filled={filled} required />
        <Input label="External id, such as an employee’s number (optional)" name="external_id" filled={filled} />
        <PartyFields filled={filled} />
      </div>
      <div>
        <AddressFields filled={filled} />
        <button type="submit" disabled={!mayChange(context.var.caller, rolesTo.saveRecipients)}>
          Save the recipient
        </button>
      </div>
    </>
  )
}

/** What `RecipientForm` sent, as the API takes a change. A field that was left empty clears what is stored. */
export function requestOf(form: Form, settings: Settings): object {
  const rules = railOf(form, settings)
  const { name, type = null, birth_date = null, external_id = null } = form
  const account = fieldsOf(rules).map((field) => [field, form[`${rules.name}.${field}`] ?? ''])
  return {
    rail: rules.name,
    name,
    type,
    birth_date,
    external_id,
    address: addressOf(form),
    ...Object.fromEntries(account),
  }
}
