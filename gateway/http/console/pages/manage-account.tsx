/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { formatAmount, money } from '../../../../ledger/index.ts'
import { freezeAccount, updateAccount } from '../../../operations/accounts.ts'
import type { Services } from '../../../operations/services.ts'
import { fieldProblem, type Problem } from '../../../platform/problem.ts'
import { type AccountWithStanding, findAccount, withStandings } from '../../../records/accounts.ts'
import { type Access, mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { accountChangeBody } from '../../shapes/accounts.ts'
import { partyType, reasonBody } from '../../shapes/common.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Card, Empty, Heading, ReasonField } from '../ui/blocks.tsx'
import { Choice } from '../ui/books.tsx'
import { faultsOf, Input, refusalNotice } from '../ui/fields.tsx'
import type { Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { Link, Text } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'

type AccountServices = Pick<Services, 'db' | 'jobs' | 'now'>
type Change = (services: AccountServices, account: AccountWithStanding, form: Form, visit: Visit) => Promise<void>

async function accountOf(visit: Visit): Promise<AccountWithStanding> {
  const { db } = visit.var.services
  const found = await findAccount(db, visit.req.param('id') ?? '')
  const [account] = found ? await withStandings(db, [found]) : []
  if (!account) throw missing('account')
  return account
}

const setFrozen =
  (frozen: boolean): Change =>
  (services, account, form, visit) =>
    freezeAccount(services, account, { frozen, actor: visit.var.caller, ...validate(reasonBody, form) })

const changes = {
  freeze: setFrozen(true),
  unfreeze: setFrozen(false),
  limits(services, account, form, visit) {
    const given = (name: string): object | null =>
      form[name]?.trim() ? { amount: form[name].trim(), currency: account.currency } : null
    const { limits, reason } = validate(accountChangeBody, {
      limits: { per_transfer: given('per_transfer'), per_day: given('per_day') },
      reason: form.reason,
    })
    function limit(name: 'per_transfer' | 'per_day'): bigint | null {
      const amount = limits?.[name]?.amount ?? null
      if (amount === null || amount < 2n ** 63n) return amount
      throw fieldProblem('invalid_request', name, 'Give an amount of up to 16 digits.')
    }
    const change = { perTransferMax: limit('per_transfer'), perDayMax: limit('per_day') }
    return updateAccount(services, account, change, visit.var.caller, reason)
  },
  details(services, account, form, visit) {
    const cleared = { name: '', country: '', type: null, birth_date: null, external_id: null }
    const body = validate(accountChangeBody, { ...cleared, ...form })
    const { name, country, type, birth_date: birthDate, external_id: externalId } = body
    return updateAccount(
      services,
      account,
      { name, country, type, birthDate, externalId },
      visit.var.caller,
      body.reason,
    )
  },
} satisfies Record<string, Change>

type Action = keyof typeof changes

export const submitAccountChange =
  (action: Action) =>
  async (visit: Visit, services: AccountServices): Promise<Response> => {
    const [account, form] = [await accountOf(visit), await readForm(visit)]
    try {
      await changes[action](services, account, form, visit)
    } catch (error) {
      return manageAccountPage(visit, { action, form, problem: refusal(error) })
    }
    return visit.redirect(`/console/accounts/${account.id}`, 303)
  }

function storedForm(account: AccountWithStanding): Form {
  const limit = (amount: bigint | null): string =>
    amount === null ? '' : formatAmount(money(amount, account.currency))
  return {
    name: account.name,
    country: account.country,
    type: account.type ?? '',
    birth_date: account.birthDate ?? '',
    external_id: account.externalId ?? '',
    per_transfer: limit(account.perTransferMax),
    per_day: limit(account.perDayMax),
  }
}

export async function manageAccountPage(
  visit: Visit,
  refused?: { action: Action; form: Form; problem: Problem },
): Promise<Response> {
  const account = await accountOf(visit)
  const { id, currency, standing } = account
  const faults = faultsOf(refused?.problem, (path) => path.replace(/^limits\.|\.amount$/g, ''))
  const formOf = (action: Action): Form => (action === refused?.action ? refused.form : storedForm(account))
  const [limits, details] = [
    { form: formOf('limits'), faults },
    { form: formOf('details'), faults },
  ]
  const card = (title: string, action: Action, role: Access, ...fields: Child[]): Html => (
    <Card title={title}>
      {mayChange(visit.var.caller, role) ? (
        <form class="form" method="post" action={`/console/accounts/${id}/${action}`}>
          {fields}
          <ReasonField value={formOf(action).reason} />
          <button type="submit">{title}</button>
        </form>
      ) : (
        <Empty>This needs the role {role} or operator.</Empty>
      )}
    </Card>
  )
  return page(
    visit,
    { title: `Manage ${id}`, section: 'Accounts', status: refused?.problem.status },
    <>
      <Heading title={['Manage ', <Text of={account.name} />]} note={<Link to="account" id={id} whole />} />
      {refusalNotice('Nothing was changed.', refused?.problem, limits)}
      <div class="columns three">
        {standing.frozen
          ? card('Unfreeze', 'unfreeze', 'compliance', <p>It takes postings again, and its payouts go on.</p>)
          : card(
              'Freeze',
              'freeze',
              'compliance',
              <p>It takes no postings, not even refunds, and its payouts wait.</p>,
            )}
        {card(
          'Set the limits',
          'limits',
          'compliance',
          <p>A transfer past either goes to review. Leave one empty for no limit.</p>,
          <Input label={`For one transfer, in ${currency}`} name="per_transfer" filled={limits} inputmode="decimal" />,
          <Input label={`For a day, in ${currency}`} name="per_day" filled={limits} inputmode="decimal" />,
        )}
        {card(
          'Change the details',
          'details',
          'client',
          <Input label="Name" name="name" filled={details} />,
          <Input label="Country" name="country" filled={details} />,
          <Choice label="Type" name="type" form={details.form} choices={[['', 'Not given'], ...partyType.options]} />,
          <Input label="Date of birth" name="birth_date" filled={details} placeholder="YYYY-MM-DD" />,
          <Input label="External id" name="external_id" filled={details} />,
        )}
      </div>
    </>,
  )
}
