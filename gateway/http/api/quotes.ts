import type { Caller } from '../../operations/callers.ts'
import { estimateForRail } from '../../operations/delays.ts'
import { createQuote } from '../../operations/quotes.ts'
import type { Services } from '../../operations/services.ts'
import { notFound } from '../../platform/problem.ts'
import { findQuote } from '../../records/quotes.ts'
import { senderFor } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { newQuoteBody, type QuoteJson, quoteJson, quoteSchema } from '../schemas/quotes.ts'
import { route } from './route.ts'

const tag = 'Quotes'

async function show(
  { db, market, settings }: Pick<Services, 'db' | 'market' | 'settings'>,
  { boundTo }: Caller,
  id: string,
): Promise<QuoteJson> {
  const quote = await findQuote(db, id)
  if (!quote || !settings.rails.find(quote.rail) || (boundTo && quote.accountId !== boundTo.id)) throw notFound('quote')
  return quoteJson(quote, estimateForRail(quote, await market.blockers(), settings, quote.createdAt))
}

export const quoteRoutes = (services: Pick<Services, 'db' | 'market' | 'now' | 'senders' | 'settings'>) => [
  route({
    method: 'post',
    path: '/v1/quotes',
    name: 'createQuote',
    tag,
    summary: 'Price a transfer by what is sent, or by what is received',
    description:
      'A quote lasts 30 seconds by default, and is spent once. If it is not, it is deleted a day after it expired.',
    access: rolesTo.send,
    body: newQuoteBody,
    idempotency: 'optional',
    status: 201,
    answer: quoteSchema,
    async handle({ caller, body, idempotency, replayed }) {
      const sender = body.accountId ? await senderFor(services, caller, body.accountId) : caller.boundTo
      const created = await createQuote(services, body.request, sender?.id ?? null, idempotency)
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
    answer: quoteSchema,
    handle: ({ caller, id }) => show(services, caller, id),
  }),
]
