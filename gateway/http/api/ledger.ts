import { z } from '@hono/zod-openapi'
import { formatAmount, trialBalance } from '../../../ledger/index.ts'
import type { Services } from '../../operations/services.ts'
import { exportLedger, exportMediaTypes, exportQuery } from '../export/export-ledger.ts'
import { currencyCode, instant, pageSchema, sliceOf, wholeListQuery } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Books'

export const balanceSchema = z
  .object({ account: z.string(), currency: currencyCode, balance: z.string() })
  .openapi('Balance')

export const chainSchema = z
  .object({
    chain_id: z.number(),
    usdc_address: z.string(),
    vault_address: z.string(),
    operator_address: z.string(),
    confirmation: z.enum(['latest', 'safe', 'finalized']),
    partners: z.array(z.object({ name: z.string(), address: z.string(), rails: z.array(z.string()) })),
  })
  .openapi('Chain')

export const ledgerRoutes = (services: Pick<Services, 'db' | 'chart' | 'log' | 'now' | 'settings'>) => [
  route({
    method: 'get',
    path: '/v1/ledger/trial-balance',
    name: 'getTrialBalance',
    tag,
    summary: 'Read every account’s balance, debits positive',
    access: 'staff',
    query: z.strictObject({ as_of: instant.optional(), ...wholeListQuery }),
    answer: pageSchema(balanceSchema),
    async handle({ query }) {
      const rows = await trialBalance(services.db, query.as_of)
      const data = rows.map(({ account, balance }) => ({
        account,
        currency: balance.currency,
        balance: formatAmount(balance),
      }))
      return sliceOf(query, data)
    },
  }),
  route({
    method: 'get',
    path: '/v1/ledger/export',
    name: 'exportLedger',
    tag: 'Books',
    summary: 'Download the journals, as CSV or as a journal that hledger reads',
    description: 'The file is streamed. If the export fails midway, the connection is cut.',
    access: 'staff',
    query: exportQuery,
    answer: z.string(),
    mediaTypes: exportMediaTypes,
    handle: ({ context, query }) => exportLedger(services, context, query),
  }),
  route({
    method: 'get',
    path: '/v1/chain',
    name: 'getChain',
    tag,
    summary: 'Read the addresses that settlements use',
    access: 'account',
    answer: chainSchema,
    async handle() {
      const { chain, partners, corridors } = services.settings
      const railsOf = (partner: string): string[] =>
        Object.entries(corridors).flatMap(([rail, corridor]) => (corridor.partner === partner ? [rail] : []))
      return {
        chain_id: chain.id,
        usdc_address: chain.usdc,
        vault_address: chain.vault,
        operator_address: chain.operator,
        confirmation: chain.confirmation,
        partners: Object.entries(partners).map(([name, address]) => ({ name, address, rails: railsOf(name) })),
      }
    },
  }),
]
