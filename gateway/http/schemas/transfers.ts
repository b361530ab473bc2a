import { z } from '@hono/zod-openapi'
import { networks } from '../../../chain/index.ts'
import { money, moneyJson } from '../../../ledger/money.ts'
import { textFor } from '../../../rails/index.ts'
import { estimateArrival } from '../../operations/delays.ts'
import { offeredRate, rateRoundedDown } from '../../pricing/price.ts'
import type { TransferRecord } from '../../records/transfers/read.ts'
import { type StepName, type TimelineEvent, timelineEvents } from '../../records/transfers/timeline.ts'
import { statuses } from '../../records/transfers/transfer.ts'
import { returnedPartOf } from '../../saga/payout/returns.ts'
import type { Settings } from '../../saga/settings.ts'
import { stepNames } from '../../saga/steps.ts'
import {
  anyMoney,
  creatorSchema,
  idOf,
  metadata,
  moneySchema,
  railName,
  reasonBody,
  text,
  time,
  words,
} from './common.ts'
import { groundsFields, groundsShape } from './details.ts'
import { delayJson, delaySchema, payoutJson, transferPayoutSchema } from './payouts.ts'
import { offeredRateSchema, priceFields, priceJson, quoteBody } from './quotes.ts'
import { recipientBody, recipientJson, recipientSchema } from './recipients.ts'

/** Basescan on a real network. Anvil has no Basescan, so there it is our own console. */
export function explorerUrl(
  { chain, publicUrl }: Settings,
  page: 'tx' | 'address' | 'block',
  id: string | number,
): string {
  const network = chain.isAnvil ? undefined : networks[chain.id as keyof typeof networks]
  return `${network?.explorerUrl ?? `${publicUrl}/console`}/${page}/${id}`
}

const detailFields = {
  recipient: recipientBody.optional(),
  recipient_id: idOf('rcp').optional().openapi({ description: 'A saved recipient, in place of `recipient`.' }),
  ...groundsFields,
  reference: text(140).nullish().openapi({ description: 'The text that the recipient sees.' }),
  external_id: text(255).nullish(),
  allow_duplicate: z.boolean().optional().openapi({
    description: 'Pay it even if a transfer of the last 72 hours has its `external_id` and amount.',
  }),
  metadata: metadata.nullish(),
}

const namesOneRecipient = (body: { recipient?: unknown; recipient_id?: string }): boolean =>
  (body.recipient === undefined) !== (body.recipient_id === undefined)

const oneRecipient = {
  path: ['recipient'],
  error: 'Give either a recipient or a saved one’s recipient_id, and not both.',
}

export const newTransferBody = z
  .strictObject({
    account_id: idOf('acct'),
    quote_id: idOf('quote').optional(),
    quote: quoteBody.optional(),
    ...detailFields,
  })
  .refine((body) => (body.quote_id === undefined) !== (body.quote === undefined), {
    path: ['quote_id'],
    error: 'Give either quote_id or an inline quote, and not both.',
  })
  .refine(namesOneRecipient, oneRecipient)

export const batchRowBody = z
  .strictObject({ quote: quoteBody, ...detailFields })
  .refine(namesOneRecipient, oneRecipient)

export const returnBody = reasonBody.extend({
  amount: anyMoney.describe(
    'What came back, in the payout’s currency. Zero takes back what was booked under this receipt.',
  ),
  receipt: words(100).trim().describe('The provider’s receipt for the return. Giving it again corrects its amount.'),
})

export const transferSchema = z
  .object({
    id: z.string(),
    version: z.number().openapi({ description: 'Goes up with every line of the timeline.' }),
    status: z.enum(statuses),
    step: z.enum(stepNames).nullable().openapi({ description: 'The step that it is at, or null once it has ended.' }),
    account_id: z.string(),
    batch_id: z.string().nullable(),
    reference: z.string().nullable(),
    rail: railName,
    recipient: recipientSchema,
    recipient_id: z.string().nullable(),
    ...groundsShape,
    sent_as: z
      .object({ name: z.string(), reference: z.string().nullable() })
      .openapi({ description: 'The name and reference as they go to the rail, in its own characters and lengths.' }),
    ...priceFields,
    rate: offeredRateSchema,
    failure: z
      .object({ step: z.enum(stepNames), code: z.string(), message: z.string(), native_code: z.string().nullable() })
      .nullable(),
    settlement: z
      .object({
        chain_id: z.number(),
        tx_hash: z.string(),
        block_number: z.number(),
        log_index: z.number(),
        amount: moneySchema,
        partner_address: z.string(),
        gas_share: moneySchema,
        explorer_url: z.string(),
      })
      .nullable(),
    payout: transferPayoutSchema,
    returned_part: z
      .union([moneySchema, z.null()])
      .describe('What has come back of a payment that is otherwise completed.'),
    delay: delaySchema,
    estimated_arrival: time
      .nullable()
      .openapi({ description: 'When it was paid, or should be. Null in review, and once it will not be.' }),
    timeline: z.array(z.object({ step: z.enum(stepNames), event: z.enum(timelineEvents), at: time })),
    external_id: z.string().nullable(),
    metadata: metadata.nullable(),
    created_by: creatorSchema,
    created_at: time,
  })
  .openapi('Transfer')

export type TransferJson = z.output<typeof transferSchema>

const ended = new Set(['completed', 'rejected', 'compensated', 'returned'])

/** Shows only what the timeline has reached, so that an event can show the transfer as it then was. */
export function transferJson(record: TransferRecord, settings: Settings, now: Date): TransferJson {
  const { progress, recipient, transaction, timeline } = record
  const { failure } = progress
  const { delay, arrivalAt } = estimateArrival(record, settings, now)
  const reached = (event: TimelineEvent, step?: StepName): boolean =>
    timeline.some((entry) => entry.event === event && (!step || entry.step === step))
  const hasFailed = reached('refused') || reached('returned') || (failure?.code === 'cancelled' && reached('cancelled'))
  const returnedPart = returnedPartOf(record)
  const isPartReturned = returnedPart.amount > 0n && progress.status === 'completed' && reached('part_returned')

  return {
    id: record.id,
    version: progress.version,
    status: progress.status,
    step: ended.has(progress.status) ? null : progress.step,
    account_id: record.accountId,
    batch_id: record.batchId,
    reference: record.reference,
    rail: record.rail,
    recipient: recipientJson(recipient),
    recipient_id: recipient.savedId ?? null,
    purpose: record.purpose ?? null,
    source_of_funds: record.sourceOfFunds ?? null,
    sent_as: textFor(settings.rails.get(record.rail), recipient.name, record.reference),
    ...priceJson(record),
    rate: rateRoundedDown(offeredRate(record)),
    failure:
      failure && hasFailed
        ? { step: failure.step, code: failure.code, message: failure.message, native_code: failure.nativeCode ?? null }
        : null,
    settlement:
      transaction && reached('done', 'settle')
        ? {
            chain_id: settings.chain.id,
            tx_hash: transaction.hash,
            block_number: transaction.blockNumber,
            log_index: progress.logIndex as number,
            amount: moneyJson(record.usdc),
            partner_address: transaction.partnerAddress,
            gas_share: moneyJson(money(progress.gasShareWei ?? 0n, 'ETH')),
            explorer_url: explorerUrl(settings, 'tx', transaction.hash),
          }
        : null,
    payout: payoutJson(record),
    returned_part: isPartReturned ? moneyJson(returnedPart) : null,
    delay: delayJson(delay),
    estimated_arrival: arrivalAt?.toISOString() ?? null,
    timeline: timeline.map(({ step, event, at }) => ({ step, event, at: at.toISOString() })),
    external_id: record.externalId,
    metadata: record.metadata,
    created_by: record.createdBy,
    created_at: record.createdAt.toISOString(),
  }
}
