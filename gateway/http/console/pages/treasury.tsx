/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatMoney, money } from '../../../../ledger/index.ts'
import { recordTrade, reverseTrade, sweepFees } from '../../../operations/books/trades.ts'
import { type Runway, readTreasury, type TreasuryServices } from '../../../operations/books/treasury.ts'
import { dayOf } from '../../../platform/calendar.ts'
import type { Problem } from '../../../platform/problem.ts'
import { sendCurrencies } from '../../../pricing/price.ts'
import { type FundingMovement, listTrades, listUntiedMovements, tradeKinds } from '../../../records/books/trades.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../schemas/common.ts'
import { journalId } from '../../schemas/journals.ts'
import { sweepBody, tradeBody, tradeOf } from '../../schemas/treasury.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Tile } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, type Filled, filledIn, Input, lastName, OnceKey, ReversalForm } from '../ui/fields.tsx'
import { counted, grouped, type Html, inWords, shownMoney, sizeOf } from '../ui/html.ts'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Text, Time } from '../ui/values.tsx'

const movementsOffered = 50

export async function treasuryPage(
  context: ConsoleContext,
  services: TreasuryServices,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db } = services
  const [treasury, movements, trades] = await Promise.all([
    readTreasury(services),
    listUntiedMovements(db, { limit: movementsOffered }),
    paged(
      context,
      (page) => listTrades(db, page),
      ({ journal }) => journal,
    ),
  ])
  const sent = filledIn(form, problem, (path) => (path === 'price' ? 'amount' : lastName(path)))
  const filledFor = (isSent: unknown): Filled => (isSent ? sent : filledIn({}))
  const [trade, sweep, reversal] = [
    filledFor(form.movement),
    filledFor(!form.movement && !form.trade),
    filledFor(form.trade),
  ]
  const reversible = trades.rows
    .filter((each) => !each.reversal)
    .map((each) => [
      `${each.kind} ${each.id}`,
      `${inWords(each.kind)} of ${dayOf(each.createdAt)}: ${shownMoney(each)}`,
    ])
  return booksPage(
    context,
    { title: 'Treasury', note: 'What was bought, sold and swept. These forms book money, and move none.', problem },
    <div class="columns two">
      <Lasts label="The vault lasts" runway={treasury.vault} />
      <Lasts label="The gas lasts" runway={treasury.gas} />
    </div>,
    <Card title="Positions" aside="What is open has not been realised by a close">
      <Table
        label="Positions"
        rows={treasury.positions}
        empty="Nothing has been posted."
        columns={[
          ['Currency', ({ currency }) => currency],
          ['Open', ({ open }) => <Amount of={open} />, 'number'],
          ['Assets less liabilities', ({ net }) => <Amount of={net} />, 'number'],
        ]}
      />
    </Card>,
    mayChange(context.var.caller, rolesTo.trade) && (
      <div class="columns two">
        <Card title="Book a purchase or a sale" aside="Until then, a movement counts as the owner’s funding">
          <form class="form" method="post" action="/console/treasury">
            <OnceKey />
            <Choice label="Movement on the chain" name="movement" filled={trade} choices={movements.map(choiceOf)} />
            <BankFields label="Paid or received at the bank" filled={trade} />
            <button type="submit" disabled={movements.length === 0}>
              Book the trade
            </button>
          </form>
        </Card>
        <Card
          title="Sweep earned fees"
          aside={`Up to ${treasury.sweepable.map(formatMoney).map(grouped).join(' or ')}`}
        >
          <form class="form" method="post" action="/console/treasury">
            <OnceKey />
            <BankFields label="Moved to your own account" filled={sweep} />
            <button type="submit">Book the sweep</button>
          </form>
        </Card>
      </div>
    ),
    <Card title="Booked">
      <Table
        label="Purchases, sales and sweeps"
        rows={trades.rows}
        empty="Nothing has been bought, sold or swept."
        columns={[
          ['When', ({ createdAt }) => <Time at={createdAt} />],
          [
            'What',
            ({ kind, asset, quantity, reversedAt }) => [
              `${inWords(kind)} `,
              asset && <Amount of={money(quantity ?? 0n, asset)} />,
              reversedAt && [' ', <Badge tone="warn">Reversed</Badge>],
            ],
          ],
          ['Bank’s reference', ({ bankReference }) => bankReference && <Text of={bankReference} />],
          ['At the bank', (trade) => <Amount of={trade} />, 'number'],
        ]}
      />
      {trades.pager}
      {mayChange(context.var.caller, rolesTo.trade) && reversible.length > 0 && (
        <ReversalForm action="/console/treasury/reverse" name="trade" filled={reversal} choices={reversible} />
      )}
    </Card>,
  )
}

const Lasts = ({ label, runway: { days, available, usedPerDay } }: { label: string; runway: Runway }): Html => (
  <Tile label={label} note={[<Amount of={available} />, ', at ', <Amount of={usedPerDay} />, ' a day']}>
    {days === null ? 'None is being used' : counted(Math.floor(days), 'day')}
  </Tile>
)

const choiceOf = ({ journal, amount, postedAt }: FundingMovement): [string, string] => [
  `${amount.amount > 0n ? 'purchase' : 'sale'} ${journalId(journal)}`,
  `${dayOf(postedAt)}: ${shownMoney(amount)}`,
]

const BankFields = ({ label, filled }: { label: string; filled: Filled }): Html => (
  <>
    <Input label={label} name="amount" filled={filled} inputmode="decimal" required />
    <Choice label="Currency" name="currency" filled={filled} choices={sendCurrencies} />
    <Input label="Bank’s reference (optional)" name="bank_reference" filled={filled} />
  </>
)

export function submitTrade(context: ConsoleContext, services: TreasuryServices): Promise<Response> {
  async function book(form: Form): Promise<Flash> {
    const request = { actor: context.var.caller, idempotency: idempotencyOf(form) }
    const { movement, bank_reference } = form
    const sum = typedMoney(form.amount, form.currency)
    const [kind, journal_id] = movement?.split(' ') ?? []
    const trade = movement
      ? await recordTrade(services, {
          kind: kind === 'sale' ? kind : 'purchase',
          ...tradeOf(validate(tradeBody, { journal_id, price: sum, bank_reference })),
          ...request,
        })
      : await sweepFees(services, { ...validate(sweepBody, { ...sum, bank_reference }), ...request })
    const title = `The ${trade.kind} of ${sizeOf(trade)} ${trade.replayed ? 'had been booked already' : 'is booked'}.`
    return { to: '/console/treasury', title, fellShort: trade.replayed }
  }
  return submit(context, book, (form, problem) => treasuryPage(context, services, form, problem))
}

export function submitTradeReversal(context: ConsoleContext, services: TreasuryServices): Promise<Response> {
  async function reverse({ trade: chosen, reason }: Form): Promise<Flash> {
    const [named, id = ''] = chosen?.split(' ') ?? []
    const kind = tradeKinds.find((each) => each === named) ?? 'purchase'
    const trade = await reverseTrade(services, {
      kind,
      id,
      ...validate(reasonBody, { reason }),
      actor: context.var.caller,
    })
    return { to: '/console/treasury', title: `The ${kind} of ${sizeOf(trade)} is reversed.` }
  }
  return submit(context, reverse, (form, problem) => treasuryPage(context, services, form, problem))
}
