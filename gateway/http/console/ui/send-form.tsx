/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { RailRules } from '../../../../rails/index.ts'
import type { AccountWithBalance } from '../../../records/accounts.ts'
import type { SendForm } from '../context.ts'
import { AddressFields, GroundsFields } from './details.tsx'
import { Choice, type Filled, Hidden, Input } from './fields.tsx'
import { type Html, shownMoney } from './html.ts'
import { RailAccountFields } from './rails.tsx'

interface OrderFormProps extends Pick<SendForm, 'outcomes'> {
  filled: Filled
  accounts: AccountWithBalance[]
  rails: RailRules[]
  maySend: boolean
}

export function OrderForm({ filled, accounts, rails, outcomes, maySend }: OrderFormProps): Html {
  const { form } = filled
  const senders = accounts.map(({ id, name, balance }): [string, string] => [
    id,
    `${name} · ${balance.frozen ? 'frozen' : shownMoney(balance.available)}`,
  ])
  const choices = [{ name: '', description: 'The rail pays the recipient that you name.' }, ...outcomes]
  return (
    <form class="card form columns two" method="post" action="/console/send" data-kept>
      <Hidden fields={{ order: form.order }} />
      <RailAccountFields rails={rails} filled={filled} />
      <div>
        <Choice
          label="From"
          name="account_id"
          filled={filled}
          choices={senders.length > 0 ? senders : [['', 'A new sample account, in euros']]}
        />
        <Input label="Or from an account that is not listed" name="other" filled={filled} placeholder="Name or id" />
        <Input label="Amount" name="amount" filled={filled} inputmode="decimal" />
        <Choice
          label="That is what"
          name="side"
          filled={filled}
          choices={[
            ['send', 'the sender pays, in the account’s currency'],
            ['receive', 'the recipient gets, in the rail’s currency'],
          ]}
        />
        <Input label="Recipient’s name" name="name" filled={filled} />
        <Input label="Reference (optional)" name="reference" filled={filled} />
        <details open={[...filled.faults.keys()].some((name) => /^(address|purpose|source)/.test(name))}>
          <summary>The purpose, and the recipient’s address</summary>
          <GroundsFields filled={filled} />
          <AddressFields filled={filled} />
        </details>
      </div>
      <div>
        <fieldset>
          <legend>Outcome. Any but Paid becomes the recipient’s name.</legend>
          {choices.map(({ name, description }) => (
            <label class="choice">
              <input type="radio" name="outcome" value={name} checked={name === (form.outcome ?? '')} />
              {name || 'Paid'} <span class="muted">{description}</span>
            </label>
          ))}
        </fieldset>
        <button type="submit" disabled={!maySend}>
          Get a quote
        </button>
      </div>
    </form>
  )
}
