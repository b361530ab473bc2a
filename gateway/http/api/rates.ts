import { z } from '@hono/zod-openapi'
import { updateRates } from '../../operations/rates.ts'
import type { Services } from '../../operations/services.ts'
import { fieldsProblem } from '../../platform/problem.ts'
import { unusedCodes } from '../../pricing/rates.ts'
import { disputedCurrencies } from '../../records/rate-disputes.ts'
import { readRates } from '../../records/rates.ts'
import { rolesTo } from '../permissions.ts'
import { route } from './route.ts'

const tag = 'Rates'

export const ratesSchema = z
  .object({
    base: z.string(),
    timestamp: z.number().openapi({ description: 'Unix seconds.' }),
    rates: z
      .record(z.string(), z.number())
      .openapi({ description: 'Units for one `base`. `ETH` prices the network fee.' }),
  })
  .openapi('Rates')

export const ratesInForceSchema = ratesSchema
  .extend({ disputed: z.array(z.string()).openapi({ description: 'Currencies that jumped, and are not quoted.' }) })
  .openapi('RatesInForce')

export const pushedRatesSchema = ratesInForceSchema
  .extend({
    unused: z.array(z.string()).describe('The codes that were given and not used, since no corridor pays them.'),
  })
  .openapi('PushedRates')

async function show({ db, now }: Pick<Services, 'db' | 'now'>): Promise<z.output<typeof ratesInForceSchema>> {
  const table = await readRates(db)
  const rates = Object.entries(table)
  const oldest = Math.min(...rates.map(([, rate]) => (rate.asOf ?? now()).getTime()))
  return {
    base: 'USD',
    timestamp: rates.length === 0 ? 0 : Math.floor(oldest / 1000),
    rates: { USD: 1, ...Object.fromEntries(rates.map(([currency, rate]) => [currency, rate.perUsd.toNumber()])) },
    disputed: await disputedCurrencies(db, table, now()),
  }
}

export const rateRoutes = (services: Pick<Services, 'db' | 'chart' | 'market' | 'now' | 'settings'>) => [
  route({
    method: 'get',
    path: '/v1/rates',
    name: 'getRates',
    tag,
    summary: 'Read the mid-market rates',
    description: '`timestamp` is that of the oldest.',
    access: 'account',
    answer: ratesInForceSchema,
    handle: () => show(services),
  }),
  route({
    method: 'put',
    path: '/v1/rates',
    name: 'putRates',
    tag,
    summary: 'Push rates, in Open Exchange Rates’ shape',
    description: 'Currencies that are left out keep their rate and its age. Refused rates open a case.',
    access: rolesTo.setRates,
    body: z.record(z.string(), z.unknown()),
    documentedBody: ratesSchema,
    answer: pushedRatesSchema,
    async handle({ caller, body }) {
      const faults = await updateRates(services, body, caller)
      if (faults.length > 0) throw fieldsProblem('rates_rejected', faults)
      return { ...(await show(services)), unused: unusedCodes(body, services.chart.currencies) }
    },
  }),
]
