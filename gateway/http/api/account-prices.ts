import { z } from '@hono/zod-openapi'
import { railNames } from '../../../rails/index.ts'
import { railPriceJson, setAccountPrices } from '../../operations/account-prices.ts'
import type { Services } from '../../operations/services.ts'
import { readAccountPrices } from '../../records/account-prices.ts'
import { visibleAccount } from '../access.ts'
import { words } from '../shapes/common.ts'
import { type Route, route } from './route.ts'

const tag = 'Accounts'

const upTo = (max: number): z.ZodDefault<z.ZodNullable<z.ZodInt>> =>
  z.int(`Give a whole number from 0 to ${max}.`).min(0).max(max).nullable().default(null)

const railPrice = z.strictObject({
  rail: z.enum(railNames),
  fee_basis_points: upTo(9_999),
  fixed_fee_eur_cents: upTo(1_000_000),
  spread_basis_points: upTo(9_999),
})

export const pricesShape = z.object({ prices: z.array(railPrice) }).openapi('AccountPrices')

export const pricesBody = z.strictObject({
  prices: z
    .array(
      railPrice.transform((price) => ({
        rail: price.rail,
        feeBasisPoints: price.fee_basis_points,
        fixedFeeEurCents: price.fixed_fee_eur_cents === null ? null : BigInt(price.fixed_fee_eur_cents),
        spreadBasisPoints: price.spread_basis_points,
      })),
    )
    .max(railNames.length)
    .refine((prices) => new Set(prices.map(({ rail }) => rail)).size === prices.length, 'Give each rail once.'),
  reason: words(1_000).optional(),
})

export function accountPriceRoutes(services: Pick<Services, 'db' | 'market' | 'now'>): Route[] {
  const show = async (accountId: string): Promise<z.output<typeof pricesShape>> => ({
    prices: (await readAccountPrices(services.db, accountId)).map(railPriceJson),
  })
  return [
    route({
      method: 'get',
      path: '/v1/accounts/:id/prices',
      name: 'getAccountPrices',
      tag,
      summary: 'Read an account’s own prices',
      access: 'account',
      answer: pricesShape,
      handle: async ({ caller, id }) => show((await visibleAccount(services, caller, id)).id),
    }),
    route({
      method: 'put',
      path: '/v1/accounts/:id/prices',
      name: 'putAccountPrices',
      tag,
      summary: 'Replace an account’s own prices',
      description: 'For a rail or a field that is left out, the account pays the corridor’s price.',
      access: 'treasury',
      body: pricesBody,
      answer: pricesShape,
      async handle({ caller, id, body }) {
        await setAccountPrices(services, (await visibleAccount(services, caller, id)).id, body, caller)
        return show(id)
      },
    }),
  ]
}
