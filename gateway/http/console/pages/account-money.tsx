/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatMoney } from '../../../../ledger/index.ts'
import { railPriceJson, setAccountPrices } from '../../../operations/account-prices.ts'
import type { BankServices } from '../../../operations/bank/book.ts'
import { depositReferenceOf } from '../../../operations/bank/deposit-reference.ts'
import { kindOf, reverseFunding } from '../../../operations/bank/funding.ts'
import type { Services } from '../../../operations/services.ts'
import type { Problem } from '../../../platform/problem.ts'
import { readAccountPrices } from '../../../records/account-prices.ts'
import { type Account, findAccount } from '../../../records/accounts.ts'
import { listFundings } from '../../../records/bank/fundings.ts'
import { mayChange } from '../../access.ts'
import { pricesBody } from '../../api/account-prices.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../shapes/common.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Badge, Card, Heading, Notice } from '../ui/blocks.tsx'
import { Choice, Field } from '../ui/books.tsx'
import { inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Link, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { bookers } from './bank.tsx'
import { missing } from './error.tsx'

const priceLabels = {
  fee_basis_points: 'Fee, in basis points',
  fixed_fee_eur_cents: 'Fixed fee, in euro cents',
  spread_basis_points: 'Spread, in basis points',
}
const priceFields = Object.keys(priceLabels) as (keyof typeof priceLabels)[]

async function accountOf(visit: Visit): Promise<Account> {
  const account = await findAccount(visit.var.services.db, visit.req.param('id') ?? '')
  if (!account) throw missing('account')
  return account
}

/** An account's deposits and withdrawals, and its own prices. */
export async function accountMoneyPage(visit: Visit, form: Form = {}, problem?: Problem): Promise<Response> {
  const { caller, services } = visit.var
  const { id, number, name } = await accountOf(visit)
  const { rows, pager } = await paged(
    visit,
    (range) => listFundings(services.db, { account: number }, range),
    ({ journal }) => journal,
    { first: 'Newest', next: 'Older', path: `/console/accounts/${id}/money` },
  )
  const reversible = rows
    .filter(({ reversal }) => !reversal)
    .map((each): [string, string] => [each.id, `${formatMoney(each)}, ${each.createdAt.toISOString().slice(0, 19)}`])
  return page(visit, { title: id, section: 'Accounts', status: problem?.status }, [
    <Heading
      title={<Text of={name} />}
      note={[<Link to="account" id={id} />, ` · Deposit reference ${depositReferenceOf(id)}`]}
    />,
    problem && (
      <Notice tone="bad" title="Nothing was changed.">
        {problem.message}
      </Notice>
    ),
    <Card title="Deposits and withdrawals">
      <Table
        label="Table of deposits and withdrawals"
        rows={rows}
        empty="There are none."
        columns={[
          ['Booked', ({ createdAt }) => <Time at={createdAt} />],
          ['Kind', (each) => [inWords(kindOf(each)), ' ', each.reversal && <Badge tone="warn">Reversed</Badge>]],
          ['Bank’s reference', ({ bankReference }) => bankReference && <Text of={bankReference} />, 'wide'],
          ['On a statement', ({ entryId }) => (entryId ? 'Yes' : 'No'), 'wide'],
          ['Amount', (each) => <Amount of={each} />, 'number'],
        ]}
      />
      {pager}
      {mayChange(caller, bookers) && reversible.length > 0 && (
        <form class="form" method="post" action={`/console/accounts/${id}/reverse`}>
          <Choice label="Booked in error" name="funding" form={form} choices={reversible} />
          <Field label="Reason" name="reason" form={form} required />
          <button type="submit">Reverse it</button>
        </form>
      )}
    </Card>,
    <Card title="Its own prices" aside="Where one is blank, it pays the corridor’s.">
      <Table
        label="Table of prices"
        rows={(await readAccountPrices(services.db, id)).map(railPriceJson)}
        empty="It pays the corridors’ prices."
        columns={[
          ['Rail', ({ rail }) => rail],
          [priceLabels.fee_basis_points, (price) => price.fee_basis_points, 'number'],
          [priceLabels.fixed_fee_eur_cents, (price) => price.fixed_fee_eur_cents, 'number'],
          [priceLabels.spread_basis_points, (price) => price.spread_basis_points, 'number'],
        ]}
      />
      {mayChange(caller, 'treasury') && (
        <form class="form" method="post" action={`/console/accounts/${id}/prices`}>
          <Choice label="Rail" name="rail" form={form} choices={Object.keys(services.settings.corridors)} />
          {priceFields.map((field) => (
            <Field label={priceLabels[field]} name={field} form={form} />
          ))}
          <button type="submit">Set this rail’s prices</button>
        </form>
      )}
    </Card>,
  ])
}

async function submit(visit: Visit, act: (account: Account, form: Form) => Promise<unknown>): Promise<Response> {
  const [account, form] = [await accountOf(visit), await readForm(visit)]
  return act(account, form).then(
    () => visit.redirect(`/console/accounts/${account.id}/money`, 303),
    (error) => accountMoneyPage(visit, form, refusal(error)),
  )
}

export const submitReversal = (visit: Visit, services: BankServices): Promise<Response> =>
  submit(visit, async (_, { funding: id = '', reason }) => {
    const kind = id.startsWith('dep_') ? 'deposit' : 'withdrawal'
    return reverseFunding(services, { kind, id, ...validate(reasonBody, { reason }), actor: visit.var.caller })
  })

export const submitPrices = (visit: Visit, services: Pick<Services, 'db' | 'market' | 'now'>): Promise<Response> =>
  submit(visit, async ({ id }, form) => {
    const given = Object.fromEntries(
      priceFields.map((field) => [field, form[field]?.trim() ? Number(form[field]) : null]),
    )
    const others = (await readAccountPrices(services.db, id)).filter(({ rail }) => rail !== form.rail)
    const prices = [{ rail: form.rail, ...given }, ...others.map(railPriceJson)]
    return setAccountPrices(services, id, validate(pricesBody, { prices }), visit.var.caller)
  })
