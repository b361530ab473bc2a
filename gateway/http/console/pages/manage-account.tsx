/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { formatAmount, money } from '../../../../ledger/index.ts'
import type { HolderDetails } from '../../../../rails/index.ts'
import { freezeAccount, updateAccount } from '../../../operations/accounts.ts'
import type { Services } from '../../../operations/services.ts'
import type { Problem } from '../../../platform/problem.ts'
import type { AccountWithBalance } from '../../../records/accounts.ts'
import type { Role } from '../../../records/roles.ts'
import { mayChange } from '../../access.ts'
import { changeOf } from '../../api/accounts.ts'
import { detailsFor } from '../../documents.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { accountChangeBody } from '../../schemas/accounts.ts'
import { reasonBody } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Card, Empty, Heading } from '../ui/blocks.tsx'
import { holderForm } from '../ui/details.tsx'
import { type Filled, filledIn, Input, ReasonField, refusalNotice } from '../ui/fields.tsx'
import type { Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Link, Text } from '../ui/values.tsx'
import { accountOf } from './accounts.tsx'
import { accountFieldFor, DetailFields, detailsOf } from './open-account.tsx'

type AccountServices = Pick<Services, 'db' | 'jobs' | 'keyring' | 'now'>
type Change = (
  services: AccountServices,
  account: AccountWithBalance,
  form: Form,
  context: ConsoleContext,
) => Promise<void>

const setFrozen =
  (frozen: boolean): Change =>
  (services, account, form, context) =>
    freezeAccount(services, account, { frozen, actor: context.var.caller, ...validate(reasonBody, form) })

const update = (
  services: AccountServices,
  account: AccountWithBalance,
  fields: object,
  { var: { caller } }: ConsoleContext,
): Promise<void> => {
  const body = validate(accountChangeBody, fields)
  return updateAccount(services, account, changeOf(body, account, caller), caller, body.reason)
}

const changes = {
  freeze: setFrozen(true),
  unfreeze: setFrozen(false),
  limits(services, account, form, context) {
    const given = (name: string): object | null =>
      form[name]?.trim() ? typedMoney(form[name], account.currency) : null
    const limits = { per_transfer: given('per_transfer'), per_day: given('per_day') }
    return update(services, account, { limits, reason: form.reason }, context)
  },
  details: (services, account, form, context) =>
    update(
      services,
      account,
      { ...detailsOf(form, detailsFor(services, context.var.caller, account).document), reason: form.reason },
      context,
    ),
} satisfies Record<string, Change>

type Action = keyof typeof changes

const outcomes: Record<Action, string> = {
  freeze: 'The account is frozen.',
  unfreeze: 'The account is unfrozen.',
  limits: 'The limits are set.',
  details: 'The details are saved.',
}

export const submitAccountChange =
  (action: Action) =>
  async (context: ConsoleContext, services: AccountServices): Promise<Response> => {
    const account = await accountOf(context)
    async function change(form: Form): Promise<Flash> {
      await changes[action](services, account, form, context)
      const to = `/console/accounts/${account.id}`
      const { frozen } = account.balance
      if (action !== (frozen ? 'freeze' : 'unfreeze')) return { to, title: outcomes[action] }
      return { to, title: frozen ? 'The account was frozen already.' : 'The account was not frozen.', fellShort: true }
    }
    return submit(context, change, (form, problem) => manageAccountPage(context, services, { action, form, problem }))
  }

function storedForm(account: AccountWithBalance, details: HolderDetails): Form {
  const limit = (amount: bigint | null): string =>
    amount === null ? '' : formatAmount(money(amount, account.currency))
  return {
    name: account.name,
    country: account.country,
    type: account.type ?? '',
    birth_date: account.birthDate ?? '',
    ...holderForm(details, account.country),
    external_id: account.externalId ?? '',
    metadata: account.metadata ? JSON.stringify(account.metadata) : '',
    per_transfer: limit(account.perTransferMax),
    per_day: limit(account.perDayMax),
  }
}

export async function manageAccountPage(
  context: ConsoleContext,
  services: AccountServices,
  refused?: { action: Action; form: Form; problem: Problem },
): Promise<Response> {
  const account = await accountOf(context)
  const { id, currency, balance } = account
  const stored = storedForm(account, detailsFor(services, context.var.caller, account))
  const filledFor = (action: Action): Filled =>
    action === refused?.action ? filledIn(refused.form, refused.problem, accountFieldFor) : filledIn(stored)
  const limits = filledFor('limits')
  const card = (title: string, action: Action, role: Role, ...fields: Child[]): Html => (
    <Card title={title}>
      {mayChange(context.var.caller, role) ? (
        <form class="form" method="post" action={`/console/accounts/${id}/${action}`}>
          {fields}
          <ReasonField filled={filledFor(action)} />
          <button type="submit">{title}</button>
        </form>
      ) : (
        <Empty>This needs the role {role} or operator.</Empty>
      )}
    </Card>
  )
  return page(
    context,
    { title: `Manage ${id}`, section: 'Accounts', status: refused?.problem.status },
    <>
      <Heading title={['Manage ', <Text of={account.name} />]} note={<Link to="account" id={id} whole />} />
      {refusalNotice('Nothing was changed.', refused?.problem)}
      <div class="columns three">
        {balance.frozen
          ? card('Unfreeze', 'unfreeze', rolesTo.freeze, <p>It takes postings again, and its payouts go on.</p>)
          : card(
              'Freeze',
              'freeze',
              rolesTo.freeze,
              <p>It takes no postings, not even refunds, and its payouts wait.</p>,
            )}
        {card(
          'Set the limits',
          'limits',
          rolesTo.setLimits,
          <p>A transfer past either goes to review. Leave one empty for no limit.</p>,
          <Input label={`For one transfer, in ${currency}`} name="per_transfer" filled={limits} inputmode="decimal" />,
          <Input label={`For a day, in ${currency}`} name="per_day" filled={limits} inputmode="decimal" />,
        )}
        {card('Change the details', 'details', rolesTo.changeDetails, <DetailFields filled={filledFor('details')} />)}
      </div>
    </>,
  )
}
