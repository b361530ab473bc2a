import { z } from '@hono/zod-openapi'
import { recordTrade, reverseTrade, sweepFees, type TradeRequest } from '../../operations/books/trades.ts'
import { readTreasury, type TreasuryServices } from '../../operations/books/treasury.ts'
import { listTrades, listUntiedMovements, type Trade } from '../../records/books/trades.ts'
import { rolesTo } from '../permissions.ts'
import { pageOf, pageQuery, pageSchema, reasonBody } from '../schemas/common.ts'
import {
  movementJson,
  movementSchema,
  sweepBody,
  tradeBody,
  tradeJson,
  tradeOf,
  tradeSchema,
  treasuryJson,
  treasurySchema,
} from '../schemas/treasury.ts'
import { route } from './route.ts'

const tag = 'Treasury'
const reading = { method: 'get', tag, access: 'staff' } as const
const booking = { method: 'post', tag, access: rolesTo.trade, status: 201, answer: tradeSchema } as const

const tradeRoute = (
  services: TreasuryServices,
  kind: TradeRequest['kind'],
  name: `create${Capitalize<typeof kind>}`,
  summary: string,
) =>
  route({
    ...booking,
    path: `/v1/treasury/${kind}s`,
    name,
    summary,
    description: 'It names the movement that the chain showed, which is recorded once. Safe to repeat.',
    body: tradeBody,
    idempotency: 'optional',
    async handle({ caller, body, idempotency, replayed }) {
      const trade = await recordTrade(services, { kind, ...tradeOf(body), actor: caller, idempotency })
      replayed(trade.replayed)
      return tradeJson(trade)
    },
  })

const reversalRoute = (services: TreasuryServices, kind: Trade['kind'], name: `reverse${Capitalize<typeof kind>}`) =>
  route({
    ...booking,
    status: 200,
    path: `/v1/treasury/${kind}s/:id/reverse`,
    name,
    summary: `Undo a ${kind} that was booked in error`,
    description: 'Its bank entry, if it has one, is unmatched again. Safe to repeat.',
    body: reasonBody,
    handle: async ({ caller, id, body }) =>
      tradeJson(await reverseTrade(services, { kind, id, ...body, actor: caller })),
  })

export const treasuryRoutes = (services: TreasuryServices) => [
  route({
    ...reading,
    path: '/v1/treasury',
    name: 'getTreasury',
    summary: 'Read the open positions, the fees that can be swept, and how long the vault and the gas will last',
    answer: treasurySchema,
    handle: async () => treasuryJson(await readTreasury(services)),
  }),
  route({
    ...reading,
    path: '/v1/treasury/movements',
    name: 'listMovements',
    summary: 'List the USDC and ETH that came or went, and that no purchase or sale explains',
    query: z.strictObject(pageQuery),
    answer: pageSchema(movementSchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listUntiedMovements(services.db, page),
        ({ journal }) => journal,
        movementJson,
      ),
  }),
  route({
    ...reading,
    path: '/v1/treasury/trades',
    name: 'listTrades',
    summary: 'List purchases, sales and sweeps',
    query: z.strictObject(pageQuery),
    answer: pageSchema(tradeSchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listTrades(services.db, page),
        ({ journal }) => journal,
        tradeJson,
      ),
  }),
  tradeRoute(services, 'purchase', 'createPurchase', 'Book what the bank paid for USDC or ETH'),
  tradeRoute(services, 'sale', 'createSale', 'Book what the bank received for USDC or ETH'),
  route({
    ...booking,
    path: '/v1/treasury/sweeps',
    name: 'createSweep',
    summary: 'Book the move of earned fees to your own bank account',
    body: sweepBody,
    idempotency: 'required',
    async handle({ caller, body, idempotency, replayed }) {
      const sweep = await sweepFees(services, { ...body, actor: caller, idempotency })
      replayed(sweep.replayed)
      return tradeJson(sweep)
    },
  }),
  reversalRoute(services, 'purchase', 'reversePurchase'),
  reversalRoute(services, 'sale', 'reverseSale'),
  reversalRoute(services, 'sweep', 'reverseSweep'),
]
