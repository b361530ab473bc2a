/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { formatMoney } from '../../../../ledger/index.ts'
import { type RailName, railNames, railRules } from '../../../../rails/index.ts'
import type { Services } from '../../../operations/services.ts'
import { sendTransfer } from '../../../operations/transfers.ts'
import type { Problem } from '../../../platform/problem.ts'
import { listAccounts, withStandings } from '../../../records/accounts.ts'
import { fingerprintOf } from '../../../records/requests.ts'
import { mayChange, senderFor } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { newTransferBody } from '../../shapes/transfers.ts'
import { type Form, readForm, readQuery, refusal } from '../read-input.ts'
import { Heading, Notice, Switch } from '../ui/blocks.tsx'
import { grouped, type Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import type { SendForm, Visit } from '../visit.ts'

const railOf = (visit: Visit): RailName => readQuery(visit, { rail: z.enum(railNames).default('mpesa') }).rail

export async function submitSend(
  visit: Visit,
  services: Pick<Services, 'db' | 'intake' | 'market' | 'senders' | 'settings'>,
  sendForm: SendForm,
): Promise<Response> {
  const form = await readForm(visit)
  return send(visit, services, sendForm, form).catch((error) => sendPage(visit, sendForm, form, refusal(error)))
}

async function send(
  visit: Visit,
  services: Pick<Services, 'db' | 'intake' | 'market' | 'senders' | 'settings'>,
  { openSampleAccount }: SendForm,
  form: Form,
): Promise<Response> {
  const { caller } = visit.var
  const rail = railOf(visit)
  const sender = await senderFor(services, caller, form.account_id ?? (await openSampleAccount(caller)))
  const account = Object.fromEntries(railRules[rail].recipientFields.map(({ name }) => [name, form[name]]))
  const request = validate(newTransferBody, {
    account_id: sender.id,
    quote: { rail, send: { amount: form.amount?.trim(), currency: sender.currency } },
    recipient: { name: form.outcome ?? form.name, ...account },
    reference: form.reference,
  })
  // The form holds a nonce, so a second click sends nothing more, and a form that was edited is a new transfer.
  const fingerprint = fingerprintOf(form)
  const idempotency = { key: `console:${rail}:${fingerprint}`, fingerprint }
  const { record } = await sendTransfer(services, request, { sender, actor: caller, idempotency })
  return visit.redirect(`/console/transfers/${record.id}`, 303)
}

export async function sendPage(
  visit: Visit,
  { outcomes }: SendForm,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db } = visit.var.services
  const rail = railOf(visit)
  const accounts = await withStandings(db, await listAccounts(db, {}, { limit: 100 }))
  const field = (label: string, name: string, example: string): Html => (
    <label>
      {label}
      <input name={name} value={problem ? form[name] : example} autocomplete="off" />
    </label>
  )
  const choices = [{ name: '', description: 'The rail pays the recipient that you name.' }, ...outcomes]

  return page(
    visit,
    { title: 'Send', section: 'Send', status: problem?.status },
    <>
      <Heading title="Send a test transfer" note="Play money, a local chain and simulated rails" />
      <Switch name="rail" value={rail} choices={railNames.map((name) => [name, railRules[name].title])} />
      {problem && (
        <Notice tone="bad" title="Nothing was sent.">
          {problem.message}
        </Notice>
      )}
      <form class="card form columns two" method="post">
        <div>
          <input type="hidden" name="nonce" value={form.nonce ?? randomUUID()} />
          <label>
            From
            <select name="account_id">
              {accounts.map(({ id, name, standing }) => (
                <option value={id} selected={id === form.account_id}>
                  {name} · {grouped(formatMoney(standing.available))}
                </option>
              ))}
              {accounts.length === 0 && <option value="">A new sample account, in euros</option>}
            </select>
          </label>
          {field('Amount, in the account’s currency', 'amount', '100.00')}
          {field('Recipient’s name', 'name', 'Amina Otieno')}
          {railRules[rail].recipientFields.map(({ label, name, example }) => field(label, name, example))}
          {field('Reference', 'reference', 'Invoice 1042')}
        </div>
        <div>
          <fieldset>
            <legend>Outcome</legend>
            {choices.map(({ name, description }) => (
              <label class="choice">
                <input type="radio" name="outcome" value={name} checked={name === (form.outcome ?? '')} />
                {name || 'Paid'} <span class="muted">{description}</span>
              </label>
            ))}
          </fieldset>
          <button type="submit" disabled={!mayChange(visit.var.caller, 'operator')}>
            Send the transfer
          </button>
        </div>
      </form>
    </>,
  )
}
