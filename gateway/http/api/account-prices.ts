import { z } from '@hono/zod-openapi'
import { railPriceJson, setAccountPrices } from '../../operations/account-prices.ts'
import type { Services } from '../../operations/services.ts'
import { readAccountPrices } from '../../records/account-prices.ts'
import { visibleAccount } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { railName, words } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Accounts'

const upTo = (max: number): z.ZodNullable<z.ZodInt> =>
  z.int(`Give a whole number from 0 to ${max}.`).min(0).max(max).nullable()

const railPrice = z.strictObject({
  rail: railName,
  fee_basis_points: upTo(9_999),
  fixed_fee_eur_cents: upTo(1_000_000),
  spread_basis_points: upTo(9_999),
})

export const pricesSchema = z.object({ prices: z.array(railPrice) }).openapi('AccountPrices')

export const pricesBody = z.strictObject({
  prices: z
    .array(
      railPrice
        .partial({ fee_basis_points: true, fixed_fee_eur_cents: true, spread_basis_points: true })
        .transform(({ rail, fee_basis_points: fee, fixed_fee_eur_cents: fixed, spread_basis_points: spread }) => ({
          rail,
          ...(fee !== undefined && { feeBasisPoints: fee }),
          ...(fixed !== undefined && { fixedFeeEurCents: fixed === null ? null : BigInt(fixed) }),
          ...(spread !== undefined && { spreadBasisPoints: spread }),
        })),
    )
    .max(1_000)
    .refine((prices) => new Set(prices.map(({ rail }) => rail)).size === prices.length, 'Give each rail once.'),
  reason: words(1_000).optional(),
})

export function accountPriceRoutes(services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>) {
  const show = async (accountId: string): Promise<z.output<typeof pricesSchema>> => ({
    prices: (await readAccountPrices(services.db, accountId)).map(railPriceJson),
  })
  const setting = (
    method: 'put' | 'patch',
    wording: { name: `${'put' | 'update'}AccountPrices`; summary: string; description: string },
  ) =>
    route({
      method,
      path: '/v1/accounts/:id/prices',
      tag,
      ...wording,
      access: rolesTo.setPrices,
      body: pricesBody,
      answer: pricesSchema,
      async handle({ caller, id, body }) {
        const account = await visibleAccount(services, caller, id)
        await setAccountPrices(services, account.id, { ...body, replace: method === 'put' }, caller)
        return show(id)
      },
    })
  return [
    route({
      method: 'get',
      path: '/v1/accounts/:id/prices',
      name: 'getAccountPrices',
      tag,
      summary: 'Read an account’s own prices',
      access: 'account',
      answer: pricesSchema,
      handle: async ({ caller, id }) => show((await visibleAccount(services, caller, id)).id),
    }),
    setting('put', {
      name: 'putAccountPrices',
      summary: 'Replace all of an account’s own prices',
      description: 'For a rail or a field that is left out, the account pays the corridor’s price.',
    }),
    setting('patch', {
      name: 'updateAccountPrices',
      summary: 'Change some of an account’s own prices',
      description: 'A rail or a field that is left out stays as it is. Null gives it back to the corridor’s price.',
    }),
  ]
}
