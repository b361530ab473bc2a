import { z } from '@hono/zod-openapi'
import { currencies, money, moneyJson } from '../../../ledger/index.ts'
import { railNames, railRules } from '../../../rails/index.ts'
import type { Caller } from '../../operations/callers.ts'
import { createQuote } from '../../operations/quotes.ts'
import type { Services } from '../../operations/services.ts'
import { notFound } from '../../platform/problem.ts'
import { findQuote } from '../../records/quotes.ts'
import type { Settings } from '../../saga/settings.ts'
import { moneyShape, pageShape, sliceOf, time, wholeListQuery } from '../shapes/common.ts'
import { type QuoteJson, quoteBody, quoteJson, quoteShape } from '../shapes/quotes.ts'
import { type Route, route } from './route.ts'

const tag = 'Quotes'

/** How long Base usually takes to reach each level. */
const settlementMs = ({ chain }: Settings): number =>
  ({ latest: 0, safe: 120_000, finalized: 1_200_000 })[chain.confirmation]

export const railShape = z
  .object({
    id: z.enum(railNames),
    title: z.string(),
    currency: z.enum(currencies),
    limits: z.object({ min: moneyShape, max: moneyShape, unit: moneyShape }),
    recipient_fields: z.array(z.object({ name: z.string(), label: z.string(), example: z.string() })),
    name_max_length: z.number().openapi({ description: 'A longer name is cut on its way to the rail.' }),
    reference_max_length: z.number(),
    timing: z.string(),
    estimated_arrival: time.openapi({ description: 'For a transfer sent now.' }),
    recallable: z.boolean(),
    can_return: z.boolean(),
    simulated: z.boolean(),
  })
  .openapi('Rail')

async function show(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  { boundTo }: Caller,
  id: string,
): Promise<QuoteJson> {
  const quote = await findQuote(db, id)
  if (!quote || (boundTo && quote.accountId !== boundTo.id)) throw notFound('quote')
  return quoteJson(quote, settlementMs(settings))
}

export const quoteRoutes = (services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>): Route[] => [
  route({
    method: 'get',
    path: '/v1/rails',
    name: 'listRails',
    tag,
    summary: 'List the rails, with what a form needs to know of each',
    access: 'account',
    query: z.strictObject(wholeListQuery),
    answer: pageShape(railShape),
    async handle({ query }) {
      const { settings, now } = services
      const offered = railNames.filter((name) => settings.corridors[name]).map((name) => railRules[name])
      const data = offered.map((rules) => ({
        id: rules.name,
        title: rules.title,
        currency: rules.currency,
        limits: {
          min: moneyJson(money(rules.amountMin, rules.currency)),
          max: moneyJson(money(rules.amountMax, rules.currency)),
          unit: moneyJson(money(rules.payableUnit, rules.currency)),
        },
        recipient_fields: [{ name: 'name', label: 'Full name', example: 'Amina Otieno' }, ...rules.recipientFields],
        name_max_length: rules.nameLengthMax,
        reference_max_length: rules.referenceLengthMax,
        timing: rules.timing,
        estimated_arrival: rules.arrivalAt(new Date(now().getTime() + settlementMs(settings))).toISOString(),
        recallable: rules.recallable,
        can_return: rules.returns,
        simulated: settings.corridors[rules.name]?.rail.simulated === true,
      }))
      return sliceOf(query, data)
    },
  }),
  route({
    method: 'post',
    path: '/v1/quotes',
    name: 'createQuote',
    tag,
    summary: 'Price a transfer by what is sent, or by what is received',
    description: 'A quote lasts 30 seconds by default, and is spent once.',
    access: 'account',
    body: quoteBody,
    idempotency: 'optional',
    status: 201,
    answer: quoteShape,
    async handle({ caller, body, idempotency, replayed }) {
      const created = await createQuote(services, body, caller.boundTo?.id ?? null, idempotency())
      replayed(created.replayed)
      return show(services, caller, created.id)
    },
  }),
  route({
    method: 'get',
    path: '/v1/quotes/:id',
    name: 'getQuote',
    tag,
    summary: 'Read a quote',
    access: 'account',
    answer: quoteShape,
    handle: ({ caller, id }) => show(services, caller, id),
  }),
]
