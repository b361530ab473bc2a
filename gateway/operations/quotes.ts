import { type QuoteRequest, rateRoundedDown } from '../pricing/price.ts'
import { insertQuote } from '../records/quotes.ts'
import { type Created, createOnce, type Idempotency } from '../records/requests.ts'
import type { Services } from './services.ts'

/** `accountId` is the one account that may spend it, and whose prices it has, if there is such a one. */
export async function createQuote(
  { db, market, settings, now }: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  request: QuoteRequest,
  accountId: string | null,
  idempotency?: Idempotency,
): Promise<Created> {
  const pricer = await market.pricer(accountId, [request.rail])
  return createOnce(db, { prefix: 'quote', scope: accountId ?? '', idempotency }, async (tx, id) => {
    const { price, midRate } = pricer(request)
    const createdAt = now()
    await insertQuote(tx, {
      id,
      rail: request.rail,
      ...price,
      midRate: rateRoundedDown(midRate),
      accountId,
      createdAt,
      expiresAt: new Date(createdAt.getTime() + settings.quoteTtlMs),
    })
  })
}
