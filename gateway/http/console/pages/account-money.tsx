/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import { railPriceJson, setAccountPrices } from '../../../operations/account-prices.ts'
import type { BankServices } from '../../../operations/bank/bank-lock.ts'
import { depositReferenceOf } from '../../../operations/bank/deposit-reference.ts'
import { fund, kindOf, reverseFunding } from '../../../operations/bank/funding.ts'
import { MayBeBooked } from '../../../operations/bank/same-money.ts'
import type { Services } from '../../../operations/services.ts'
import { dayOf } from '../../../platform/calendar.ts'
import type { Problem } from '../../../platform/problem.ts'
import { readAccountPrices } from '../../../records/account-prices.ts'
import type { Account } from '../../../records/accounts.ts'
import { type FundingSource, listFundings, sourcesOf } from '../../../records/bank/fundings.ts'
import { offeredRails } from '../../../saga/settings.ts'
import { mayChange } from '../../access.ts'
import { pricesBody } from '../../api/account-prices.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { newFundingBody } from '../../schemas/accounts.ts'
import { reasonBody } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf, typedAmount, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Heading } from '../ui/blocks.tsx'
import { Choice, type Filled, filledIn, Input, lastName, OnceKey, ReversalForm, refusalNotice } from '../ui/fields.tsx'
import { grouped, type Html, inWords, shownMoney, sizeOf } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { RailChoice } from '../ui/rails.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Link, Text, Time } from '../ui/values.tsx'
import { accountOf } from './accounts.tsx'

const priceLabels = {
  fee_basis_points: 'Fee, in basis points',
  fixed_fee_eur_cents: 'Fixed fee, in euro cents',
  spread_basis_points: 'Spread, in basis points',
}
const sourceNames: Record<FundingSource, string> = { api: 'The API', console: 'Hand', statement: 'A statement' }
const priceFields = Object.keys(priceLabels) as (keyof typeof priceLabels)[]

/** An account's deposits and withdrawals, and its own prices. */
export async function accountMoneyPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const { caller, services } = context.var
  const { id, number, name, currency, balance } = await accountOf(context)
  const fieldFor = (path: string): string => (problem?.code === 'insufficient_funds' ? 'amount' : lastName(path))
  const filledFor = (sent: string | undefined): Filled => (sent ? filledIn(form, problem, fieldFor) : filledIn({}))
  const [reversal, prices] = [filledFor(form.funding), filledFor(form.rail)]
  const { rows, pager } = await paged(
    context,
    (range) => listFundings(services.db, { account: number }, range),
    ({ journal }) => journal,
    { first: 'Newest', next: 'Older', path: `/console/accounts/${id}/money` },
  )
  const reversible = rows
    .filter(({ reversal }) => !reversal)
    .map((each): [string, string] => [
      each.id,
      `${shownMoney(each)}, ${each.createdAt.toISOString().slice(0, 19).replace('T', ' ')}`,
    ])
  return page(context, { title: id, section: 'Accounts', status: problem?.status }, [
    <Heading
      title={<Text of={name} />}
      note={[
        <Link to="account" id={id} />,
        ` · Deposit reference ${depositReferenceOf(id)} · `,
        <Amount of={balance.available} />,
        ' available',
      ]}
    />,
    refusalNotice('Nothing was changed.', problem),
    mayChange(caller, rolesTo.fund) && (
      <FundingCard
        id={id}
        currency={currency}
        filled={filledFor(form.kind)}
        possibleDuplicate={problem instanceof MayBeBooked ? problem.doubted : undefined}
      />
    ),
    <Card title="Deposits and withdrawals">
      <Table
        label="Table of deposits and withdrawals"
        rows={rows}
        empty="There are none."
        columns={[
          ['Booked', ({ createdAt }) => <Time at={createdAt} />],
          ['Kind', (each) => [inWords(kindOf(each)), ' ', each.reversal && <Badge tone="warn">Reversed</Badge>]],
          ['Bank’s reference', ({ bankReference }) => bankReference && <Text of={bankReference} />],
          ['Reported by', (funding) => [...new Set(sourcesOf(funding))].map((each) => sourceNames[each]).join(', ')],
          ['On a statement', ({ entryId, isGuess }) => (isGuess ? 'By amount alone' : entryId ? 'Yes' : 'No')],
          ['Amount', (each) => <Amount of={each} />, 'number'],
        ]}
      />
      {pager}
      {mayChange(caller, rolesTo.reverseFunding) && reversible.length > 0 && (
        <ReversalForm
          action={`/console/accounts/${id}/reverse`}
          name="funding"
          filled={reversal}
          choices={reversible}
        />
      )}
    </Card>,
    <Card title="Its own prices" aside="Where one is blank, it pays the corridor’s.">
      <Table
        label="Table of prices"
        rows={(await readAccountPrices(services.db, id)).map(railPriceJson)}
        empty="It pays the corridors’ prices."
        columns={[
          ['Rail', ({ rail }) => services.settings.rails.titleOf(rail)],
          [priceLabels.fee_basis_points, (price) => price.fee_basis_points, 'number'],
          [priceLabels.fixed_fee_eur_cents, ({ fixed_fee_eur_cents: fee }) => fee !== null && grouped(fee), 'number'],
          [priceLabels.spread_basis_points, (price) => price.spread_basis_points, 'number'],
        ]}
      />
      {mayChange(caller, rolesTo.setPrices) && (
        <form class="form" method="post" action={`/console/accounts/${id}/prices`}>
          <section class="fields">
            <RailChoice rails={offeredRails(services.settings)} filled={prices} />
            {priceFields.map((field) => (
              <Input label={priceLabels[field]} name={field} filled={prices} inputmode="numeric" />
            ))}
          </section>
          <div class="filters">
            <button type="submit">Change the prices that are filled in</button>
            <button type="submit" class="quiet" name="reset" value="1">
              Use the corridor’s on this rail
            </button>
          </div>
        </form>
      )}
    </Card>,
  ])
}

const otherMoney = 'other'

interface FundingProps {
  id: string
  currency: string
  filled: Filled
  /** Set when a deposit or an unidentified entry has the same amount. Only a person can say if it is the same money. */
  possibleDuplicate: string | undefined
}

const FundingCard = ({ id, currency, filled, possibleDuplicate }: FundingProps): Html => (
  <Card title="Book a deposit or a withdrawal" aside="This books what happened at your bank, and moves no money">
    <form class="form" method="post" action={`/console/accounts/${id}/fundings`}>
      <OnceKey />
      <section class="fields">
        <Choice
          label="Kind"
          name="kind"
          filled={filled}
          choices={[
            ['deposit', 'Deposit, from the sender'],
            ['withdrawal', 'Withdrawal, to the sender'],
          ]}
        />
        <Input label={`Amount, in ${currency}`} name="amount" filled={filled} inputmode="decimal" required />
        <Input label="Bank’s reference (optional)" name="bank_reference" filled={filled} />
      </section>
      {possibleDuplicate && (
        <fieldset>
          <legend>Is this that money?</legend>
          <label class="choice">
            <input type="radio" name="same_as" value={possibleDuplicate} required />
            It is the same money. Credit it once.
          </label>
          <label class="choice">
            <input type="radio" name="same_as" value={otherMoney} required />
            This is other money. Credit it too.
          </label>
        </fieldset>
      )}
      <button type="submit">Book it</button>
    </form>
  </Card>
)

async function submitFor(
  context: ConsoleContext,
  act: (account: Account, form: Form) => Promise<Omit<Flash, 'to'>>,
): Promise<Response> {
  const account = await accountOf(context)
  return submit(
    context,
    async (form) => ({ to: `/console/accounts/${account.id}/money`, ...(await act(account, form)) }),
    (form, problem) => accountMoneyPage(context, form, problem),
  )
}

export const submitFunding = (context: ConsoleContext, services: BankServices): Promise<Response> =>
  submitFor(context, async (account, form) => {
    const { kind } = validate(z.object({ kind: z.enum(['deposit', 'withdrawal']) }), form)
    const funding = validate(newFundingBody, {
      ...typedMoney(form.amount, account.currency),
      bank_reference: form.bank_reference,
      ...(form.same_as === otherMoney ? { allow_duplicate: true } : { same_as: form.same_as }),
    })
    const request = { kind, account, ...funding, source: 'console' as const, actor: context.var.caller }
    const booked = await fund(services, { ...request, idempotency: idempotencyOf(form) })
    if (!booked.wasBooked) return { title: `The ${kind} of ${sizeOf(booked)} is booked.` }
    return {
      title: 'This money has been credited already, so it was not credited again.',
      detail: `It is the deposit of ${sizeOf(booked)} that was booked on ${dayOf(booked.createdAt)}. If yours was other money, book it again and say so.`,
    }
  })

export const submitReversal = (context: ConsoleContext, services: BankServices): Promise<Response> =>
  submitFor(context, async (_, { funding: id = '', reason }) => {
    const kind = id.startsWith('dep_') ? 'deposit' : 'withdrawal'
    const funding = await reverseFunding(services, {
      kind,
      id,
      ...validate(reasonBody, { reason }),
      actor: context.var.caller,
    })
    return { title: `The ${kind} of ${sizeOf(funding)} is reversed.` }
  })

export const submitPrices = (
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
): Promise<Response> =>
  submitFor(context, async ({ id }, form) => {
    const typed = priceFields
      .filter((field) => form[field]?.trim())
      .map((field) => [field, Number(typedAmount(form[field]))])
    const given = Object.fromEntries(form.reset ? priceFields.map((field) => [field, null]) : typed)
    const change = validate(pricesBody, { prices: [{ rail: form.rail, ...given }] })
    if (Object.keys(given).length === 0)
      return { title: 'Nothing was changed, since no price was filled in.', fellShort: true }
    await setAccountPrices(services, id, change, context.var.caller)
    const rail = services.settings.rails.titleOf(form.rail as string)
    return { title: form.reset ? `It pays the corridor’s prices on ${rail}.` : `Its prices on ${rail} are set.` }
  })
