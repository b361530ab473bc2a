/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { z } from 'zod'
import type { RailRegistry } from '../../../../rails/index.ts'
import { fundsProblem, type PricedTransfer } from '../../../operations/admit.ts'
import { delayMessages, estimateForRail } from '../../../operations/delays.ts'
import { createQuote } from '../../../operations/quotes.ts'
import { checkRecipient, checkReference, type GivenRecipient } from '../../../operations/recipients.ts'
import type { Services } from '../../../operations/services.ts'
import { type SendContext, sendTransfer, type TransferDetails, transferIdFor } from '../../../operations/transfers.ts'
import { fieldProblem, Problem } from '../../../platform/problem.ts'
import type { AccountWithBalance } from '../../../records/accounts.ts'
import { type Account, findAccount, listAccounts, withBalances } from '../../../records/accounts.ts'
import { findQuote, type Quote } from '../../../records/quotes.ts'
import { fingerprintOf } from '../../../records/requests.ts'
import { findTransfer } from '../../../records/transfers/read.ts'
import { offeredRails, type Settings } from '../../../saga/settings.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { batchRowBody } from '../../schemas/transfers.ts'
import type { ConsoleContext, SendForm } from '../context.ts'
import { pickCustomer } from '../pick-account.ts'
import { type Form, refusal, typedAmount } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Card, Facts, Heading, Notice } from '../ui/blocks.tsx'
import { Address, addressOf } from '../ui/details.tsx'
import { filledIn, Hidden, refusalNotice } from '../ui/fields.tsx'
import { inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { PriceSum } from '../ui/price-sum.tsx'
import { fieldsOf, formFieldFor, railOf, recipientFacts } from '../ui/rails.tsx'
import { OrderForm } from '../ui/send-form.tsx'
import { Link, Text, Time } from '../ui/values.tsx'

type SendServices = Pick<Services, 'db' | 'intake' | 'market' | 'now' | 'settings'>
type Order = z.output<typeof batchRowBody> & TransferDetails

const accountsListedMax = 100
const expired = 'Expired. Sending gives a new quote.'

const sendPath = (form: Form): string => `/console/send?${new URLSearchParams(form as Record<string, string>)}`

/**
 * The idempotency key is the order's first quote, so an order sends one transfer however often it is requoted or
 * edited.
 */
const sendingOf = (
  context: ConsoleContext,
  sender: Account,
  quoteId: string,
  { order, ...form }: Form,
): SendContext => ({
  sender,
  scope: 'console',
  actor: context.var.caller,
  idempotency: { key: `console:${order ?? quoteId}`, fingerprint: fingerprintOf(form) },
})

/** Submitting the form makes a quote, and only the quote's button sends. Each step has its own URL, so that Back works. */
export async function submitSend(
  context: ConsoleContext,
  services: SendServices,
  sendForm: SendForm,
): Promise<Response> {
  async function proceed({ quote_id: quoteId, change, ...given }: Form): Promise<Flash | Response> {
    const form: Form = { ...given, ...(quoteId && { order: given.order ?? quoteId }) }
    if (change) return context.redirect(sendPath(form), 303)
    const { other, ...typed } = form
    const named = other ?? form.account_id ?? (await sendForm.openSampleAccount(context.var.caller))
    const sender = await pickCustomer(services.db, named, { field: 'other', mayBePart: true })
    const order = orderOf(form, sender, services.settings)
    if (quoteId) {
      const request = { ...order, quote: undefined, quote_id: quoteId }
      const sent = await sendTransfer(services, request, sendingOf(context, sender, quoteId, form)).catch(refusal)
      if (!(sent instanceof Problem))
        return { to: `/console/transfers/${sent.record.id}`, title: 'The transfer was accepted.' }
      if (sent.code === 'idempotency_key_reused') return context.redirect(sendPath({ ...form, quote_id: quoteId }), 303)
      if (sent.code !== 'quote_expired') throw sent
    }
    const { rail } = order.quote
    const offer = await services.market.offer([rail])
    offer.checkPayable(rail, payeeOf(order, services.settings.rails).recipient, undefined)
    const { id } = await createQuote(services, order.quote, sender.id)
    return context.redirect(
      sendPath({ ...typed, account_id: sender.id, quote_id: id, ...(quoteId && { renewed: '1' }) }),
      303,
    )
  }
  return submit(context, proceed, ({ quote_id: quoteId, ...form }, problem) =>
    formPage(context, sendForm, { order: quoteId, ...form }, problem),
  )
}

/** Shows the quote that the URL names, or the form if there is no such quote or it has been spent. */
export async function sendPage(context: ConsoleContext, services: SendServices, sendForm: SendForm): Promise<Response> {
  const { quote_id: quoteId = '', renewed, ...typed } = context.req.query()
  const quote = await findQuote(services.db, quoteId)
  const sender = await findAccount(services.db, quote?.accountId ?? typed.account_id ?? '')
  const sent =
    sender && (await findTransfer(services.db, transferIdFor(services, sendingOf(context, sender, quoteId, typed))))
  if (sent) return formPage(context, sendForm, { ...typed, order: undefined }, undefined, sent.id)
  if (!quote || !sender || !services.settings.corridors[quote.rail]) return formPage(context, sendForm, typed)
  const [{ balance }] = (await withBalances(services.db, [sender])) as [AccountWithBalance]
  const shortfall = fundsProblem(balance, balance.available.amount, quote.send.amount)
  if (shortfall) return formPage(context, sendForm, typed, shortfall)
  return quotePage(context, services, { typed, quote, sender, isRenewed: renewed !== undefined })
}

function orderOf(form: Form, { currency }: Account, settings: Settings): Order {
  const rules = railOf(form, settings)
  const rail = rules.name
  const amount =
    form.side === 'receive' ? typedAmount(form.amount, rules.currency, rules) : typedAmount(form.amount, currency)
  if (!amount) throw fieldProblem('invalid_request', 'amount', 'Give an amount, such as 250.00.')
  const sides =
    form.side === 'receive'
      ? { send: { currency }, receive: { amount, currency: rules.currency } }
      : { send: { amount, currency } }
  const account = Object.fromEntries(fieldsOf(rules).map((name) => [name, form[`${rail}.${name}`]]))
  return validate(batchRowBody, {
    quote: { rail, ...sides },
    recipient: { name: form.outcome ?? form.name, address: addressOf(form), ...account },
    purpose: form.purpose,
    source_of_funds: form.source_of_funds,
    reference: form.reference,
  })
}

/** Throws if the rail would not take the recipient or the reference. */
const payeeOf = (
  { quote: { rail }, recipient, reference }: Order,
  rails: RailRegistry,
): Pick<PricedTransfer, 'recipient' | 'reference'> => ({
  recipient: checkRecipient(rails, rail, recipient as GivenRecipient),
  reference: checkReference(rails.get(rail), reference),
})

async function quotePage(
  context: ConsoleContext,
  { market, now, settings }: SendServices,
  { typed, quote, sender, isRenewed }: { typed: Form; quote: Quote; sender: Account; isRenewed: boolean },
): Promise<Response> {
  const { id, rail, expiresAt } = quote
  const { recipient, reference } = payeeOf(orderOf(typed, sender, settings), settings.rails)
  const { delay, arrivalAt } = estimateForRail(quote, await market.blockers(), settings, quote.createdAt)
  const rules = settings.rails.get(rail)
  const leftMs = expiresAt.getTime() - now().getTime()
  return page(
    context,
    { title: 'Check and send', section: 'Send' },
    <>
      <Heading title="Check and send" note="Nothing has been sent yet" />
      {isRenewed && (
        <Notice tone="warn" title="That quote had expired.">
          Here is a new one.
        </Notice>
      )}
      {typed.outcome && typed.name && (
        <Notice tone="warn" title={`The recipient will be named ${typed.outcome},`}>
          not <Text of={typed.name} />, because the name is what brings this outcome about.
        </Notice>
      )}
      {delay && <Notice tone="warn" title={delayMessages[delay.code]} />}
      <div class="columns two">
        <Card
          title="Price"
          aside={
            <span role="timer" data-left-ms={leftMs} data-ended={expired}>
              {leftMs > 0 ? ['Held until ', <Time at={expiresAt} />] : expired}
            </span>
          }
        >
          <PriceSum price={quote} />
        </Card>
        <Card title="Payment">
          <Facts
            facts={{
              From: <Text of={sender.name} />,
              To: <Text of={recipient.name} />,
              Rail: rules.title,
              ...recipientFacts(rules, recipient),
              Reference: reference && <Text of={reference} />,
              Address: recipient.address && <Address of={recipient.address} />,
              Purpose: typed.purpose && inWords(typed.purpose),
              'Should arrive': <Time at={arrivalAt} />,
            }}
          />
        </Card>
      </div>
      <form class="filters" method="post" action="/console/send">
        <Hidden fields={{ ...typed, quote_id: id }} />
        <button type="submit">Send the transfer</button>
        <button type="submit" class="quiet" name="change" value="1">
          Change it
        </button>
      </form>
    </>,
  )
}

async function formPage(
  context: ConsoleContext,
  { outcomes }: SendForm,
  typed: Form,
  problem?: Problem,
  sentId?: string,
): Promise<Response> {
  const { db, settings } = context.var.services
  const rules = railOf(typed, settings)
  const rail = rules.name
  const [chosen, newest] = await Promise.all([
    findAccount(db, typed.account_id ?? ''),
    listAccounts(db, {}, { limit: accountsListedMax }),
  ])
  const accounts = await withBalances(db, chosen ? [chosen, ...newest.filter(({ id }) => id !== chosen.id)] : newest)
  const sender = chosen ?? accounts.find(({ balance }) => !balance.frozen && balance.available.amount > 0n)
  const filled = filledIn({ ...typed, rail, account_id: sender?.id }, problem, formFieldFor(rules))

  return page(
    context,
    { title: 'Send', section: 'Send', status: problem?.status },
    <>
      <Heading title="Send a test transfer" note="Play money, a local chain and simulated rails" />
      {refusalNotice('Nothing was sent.', problem)}
      {sentId && (
        <Notice tone="good" title="This has been sent,">
          as <Link to="transfer" id={sentId} />, with the details shown there. The form would send another.
        </Notice>
      )}
      <OrderForm
        filled={filled}
        accounts={accounts}
        rails={offeredRails(settings)}
        outcomes={outcomes}
        maySend={mayChange(context.var.caller, rolesTo.sendFromConsole)}
      />
    </>,
  )
}
