/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { hash } from 'node:crypto'
import { raw } from 'hono/html'
import { formatMoney, type Money } from '../../../ledger/index.ts'
import type { Services } from '../../operations/services.ts'
import { minuteOf } from '../../platform/calendar.ts'
import { Problem } from '../../platform/problem.ts'
import { sealedSendersAsSent } from '../../records/sender-details.ts'
import { receiptOf } from '../../records/transfers/payout.ts'
import type { TransferRecord } from '../../records/transfers/read.ts'
import { returnedPartOf } from '../../saga/payout/returns.ts'

const style = `
body { max-width: 34rem; margin: 3rem auto; padding: 0 1.25rem; color: #1a1d21; background: #fff; font: 1rem/1.5 system-ui, sans-serif }
h1 { margin: 0; font-size: 1.125rem }
.sum { margin: 0.25rem 0 1.5rem; font-size: 2rem; font-weight: 600 }
.test { padding: 0.5rem 0.75rem; border: 2px solid; font-weight: 600 }
dl div { display: grid; grid-template-columns: 9rem minmax(0, 1fr); gap: 1rem; padding: 0.5rem 0; border-top: 1px solid #d5d9de }
dt, .note { color: #555d66 }
dd { margin: 0; overflow-wrap: anywhere }
.note { font-size: 0.875rem }`

const headers = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src 'sha256-${hash('sha256', style, 'base64')}'`,
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}

const shown = (sum: Money): string => formatMoney(sum).replace(/\B(?=(\d{3})+[. ])/g, ',')

/** A receipt is passed on, so it shows only enough of an account for its owner to recognise it. */
const masked = (value: string): string => `•••• ${value.slice(-4)}`

/** A bank's code is nobody's secret. */
const isPublic = (field: string, numberField: string): boolean => field !== numberField && field.endsWith('_code')

/** One page that needs no other file. It leaves out what is the sender's own business: costs, ids and metadata. */
export async function exportReceipt(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  transfer: TransferRecord,
): Promise<Response> {
  const { id, rail, recipient, receive, reference, progress, timeline } = transfer
  if (progress.status !== 'completed') {
    throw new Problem('not_paid', `Only a completed transfer has a proof of payment, and this is ${progress.status}.`)
  }
  const { title, recipientFields, numberField, returns } = settings.rails.get(rail)
  const paidAt = timeline.findLast(({ step, event }) => step === 'payout' && event === 'done')?.at
  const part = returnedPartOf(transfer)
  const facts = [
    ['Paid to', recipient.name],
    ...recipientFields.map(({ name, label }) => [
      label,
      recipient.account[name] &&
        (isPublic(name, numberField) ? recipient.account[name] : masked(recipient.account[name])),
    ]),
    ['From', (await sealedSendersAsSent(db, [transfer]))(transfer).name],
    ['Reference', reference],
    ['Confirmed', paidAt && minuteOf(paidAt)],
    ['Paid by', title],
    ['Receipt number', receiptOf(progress.payout)],
    ['Of this, came back', part.amount > 0n && shown(part)],
    ['Transfer', id],
  ].filter(([, value]) => value)

  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`Proof of payment ${id}`}</title>
        <style>{raw(style)}</style>
      </head>
      <body>
        <main>
          {settings.mode === 'sandbox' && <p class="test">This is a test. No real money was paid.</p>}
          <h1>Proof of payment</h1>
          <p class="sum">{shown(receive)}</p>
          <dl>
            {facts.map(([name, value]) => (
              <div>
                <dt>{name}</dt>
                <dd>
                  <bdi>{value}</bdi>
                </dd>
              </div>
            ))}
          </dl>
          <p class="note">
            To trace this payment, give the receipt number to your bank or wallet’s provider.
            {returns && ' A bank that cannot credit a payment may still send it back.'}
          </p>
        </main>
      </body>
    </html>
  )
  return new Response(`<!doctype html>${page}`, { headers })
}
