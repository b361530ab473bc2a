import { Decimal } from 'decimal.js'
import { eq } from 'drizzle-orm'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { type Created, createOnce, type Idempotency } from '../idempotency.ts'
import { isId } from '../ids.ts'
import type { QuoteRequest } from './market.ts'
import type { Price } from './price.ts'
import { priceFromRow, priceToRow } from './price-columns.ts'
import { quotes } from './schema.ts'

export interface Quote extends Price {
  id: string
  rail: RailName
  midRate: string
  accountId: string | null
  createdAt: Date
  expiresAt: Date
}

export const rateRoundedDown = (rate: Decimal): string => rate.toSignificantDigits(10, Decimal.ROUND_DOWN).toFixed()

/** `accountId` is the one account that may spend it, if there is such a one. */
export async function createQuote(
  { db, market, settings, now }: Gateway,
  request: QuoteRequest,
  accountId: string | null,
  idempotency?: Idempotency,
): Promise<Created> {
  const pricer = await market.pricer()
  return createOnce(db, { prefix: 'quote', scope: accountId ?? '', idempotency }, async (tx, id) => {
    const { price, midRate } = pricer(request)
    const createdAt = now()
    await tx.insert(quotes).values({
      id,
      rail: request.rail,
      ...priceToRow(price),
      midRate: rateRoundedDown(midRate),
      accountId,
      createdAt,
      expiresAt: new Date(createdAt.getTime() + settings.quoteTtlMs),
    })
  })
}

export async function findQuote(db: Database, id: string): Promise<Quote | undefined> {
  const [row] = isId('quote', id) ? await db.select().from(quotes).where(eq(quotes.id, id)) : []
  return row && { ...row, ...priceFromRow(row) }
}
