import { z } from '@hono/zod-openapi'
import { moneyJson } from '../../../ledger/money.ts'
import type { ArrivalEstimate } from '../../operations/delays.ts'
import { offeredRate, type Price, type QuoteRequest, rateRoundedDown, sendCurrencies } from '../../pricing/price.ts'
import type { Quote } from '../../records/quotes.ts'
import { amountText, anyMoney, idOf, moneySchema, railName, readMoney, time } from './common.ts'
import { delayJson, delaySchema } from './payouts.ts'

const send = z
  .strictObject({ amount: amountText.optional(), currency: z.enum(sendCurrencies) })
  .transform(({ amount, currency }, context) => ({
    currency,
    money: amount === undefined ? undefined : readMoney(amount, currency, context),
  }))

const quoteFields = z.strictObject({ rail: railName, send, receive: anyMoney.optional() })

function requestOf({ rail, send, receive }: z.output<typeof quoteFields>, context: z.RefinementCtx): QuoteRequest {
  if (send.money && !receive) return { rail, sendCurrency: send.currency, send: send.money }
  if (!send.money && receive) return { rail, sendCurrency: send.currency, receive }
  context.addIssue({
    code: 'custom',
    path: ['send', 'amount'],
    message: 'Give either send.amount or receive, and not both.',
  })
  return z.NEVER
}

const description = 'Give `send` with an amount, or `send.currency` and the `receive` amount.'

export const quoteBody = quoteFields.transform(requestOf).openapi({ description })

export const newQuoteBody = quoteFields
  .extend({ account_id: idOf('acct').optional().describe('Price it for this account, which alone can then spend it.') })
  .transform((body, context) => ({ request: requestOf(body, context), accountId: body.account_id }))
  .openapi({ description })

export const priceFields = {
  send: moneySchema,
  receive: moneySchema,
  principal: moneySchema,
  fees: z.object({ corridor: moneySchema, network: moneySchema, fx_spread: moneySchema }),
}

export const offeredRateSchema = z
  .string()
  .openapi({ description: 'What the recipient gets for each unit left after the corridor and network fees.' })

export const quoteSchema = z
  .object({
    id: z.string(),
    rail: railName,
    ...priceFields,
    mid_rate: z.string().openapi({ description: 'Receive units per send unit, at mid-market.' }),
    rate: offeredRateSchema,
    created_at: time,
    expires_at: time,
    estimated_arrival: time,
    delay: delaySchema,
  })
  .openapi('Quote')

export type QuoteJson = z.output<typeof quoteSchema>

export const priceJson = ({ send, receive, principal, fees }: Price): Pick<QuoteJson, keyof typeof priceFields> => ({
  send: moneyJson(send),
  receive: moneyJson(receive),
  principal: moneyJson(principal),
  fees: { corridor: moneyJson(fees.corridor), network: moneyJson(fees.network), fx_spread: moneyJson(fees.fxSpread) },
})

export const quoteJson = (quote: Quote, { delay, arrivalAt }: ArrivalEstimate & { arrivalAt: Date }): QuoteJson => ({
  id: quote.id,
  rail: quote.rail,
  ...priceJson(quote),
  mid_rate: quote.midRate,
  rate: rateRoundedDown(offeredRate(quote)),
  created_at: quote.createdAt.toISOString(),
  expires_at: quote.expiresAt.toISOString(),
  estimated_arrival: arrivalAt.toISOString(),
  delay: delayJson(delay),
})
