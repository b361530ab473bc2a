import { z } from '@hono/zod-openapi'
import { type Money, money, moneyJson } from '../../../ledger/index.ts'
import type { TradeRequest } from '../../operations/books/trades.ts'
import type { Runway, Treasury } from '../../operations/books/treasury.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import { type FundingMovement, type Trade, tradeKinds } from '../../records/books/trades.ts'
import { amountText, moneyIn, moneySchema, readMoney, time, words } from './common.ts'
import { journalId } from './journals.ts'
import { figures } from './reports.ts'

const bankReference = words(140).optional().openapi({ description: 'The bank’s reference, if you have it.' })
const aboveZero = { path: ['amount'], error: 'Give an amount above zero.' }

export const tradeBody = z.strictObject({
  tx_hash: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^0x[0-9a-f]{64}$/, 'Give 0x and 64 hex digits.')
    .optional(),
  journal_id: z
    .string()
    .regex(/^jr_\d{1,15}$/, 'Give the journal_id of a movement.')
    .optional()
    .openapi({ description: 'In place of `tx_hash`. ETH has only this.' }),
  price: moneyIn(sendCurrencies)
    .refine(({ amount }: Money) => amount > 0n, aboveZero)
    .openapi({ description: 'What left or reached the bank, with the dealer’s fees.' }),
  bank_reference: bankReference,
})

export function tradeOf(body: z.output<typeof tradeBody>): Pick<TradeRequest, 'movement' | 'price' | 'bankReference'> {
  const { tx_hash: txHash, journal_id: journal, price, bank_reference: bankReference } = body
  if (txHash && !journal) return { movement: { txHash }, price, bankReference }
  if (journal && !txHash) return { movement: { journal: Number(journal.slice(3)) }, price, bankReference }
  throw fieldProblem('invalid_request', 'tx_hash', 'Give either tx_hash or journal_id.')
}

export const sweepBody = z
  .strictObject({ amount: amountText, currency: z.enum(sendCurrencies), bank_reference: bankReference })
  .transform((body, context) => ({
    amount: readMoney(body.amount, body.currency, context),
    bankReference: body.bank_reference,
  }))
  .refine(({ amount }) => amount.amount > 0n, aboveZero)

export const tradeSchema = z
  .object({
    id: z.string(),
    kind: z.enum(tradeKinds),
    amount: moneySchema.openapi({ description: 'What left or reached the bank.' }),
    asset: z.union([moneySchema, z.null()]).openapi({ description: 'The USDC or ETH that was bought or sold.' }),
    movement_journal_id: z.string().nullable(),
    journal_id: z.string(),
    bank_reference: z.string().nullable(),
    created_at: time,
    reversed_at: time.nullable(),
  })
  .openapi('Trade')

export const tradeJson = (trade: Trade): z.output<typeof tradeSchema> => ({
  id: trade.id,
  kind: trade.kind,
  amount: moneyJson(trade),
  asset: trade.asset ? moneyJson(money(trade.quantity as bigint, trade.asset)) : null,
  movement_journal_id: trade.movement === null ? null : journalId(trade.movement),
  journal_id: journalId(trade.journal),
  bank_reference: trade.bankReference,
  created_at: trade.createdAt.toISOString(),
  reversed_at: trade.reversedAt?.toISOString() ?? null,
})

export const movementSchema = z
  .object({
    journal_id: z.string(),
    amount: moneySchema.openapi({ description: 'Below zero if it left.' }),
    seen_in: z.string().openapi({ description: 'A transaction’s hash, or a block.' }),
    posted_at: time,
  })
  .openapi('Movement')

export const movementJson = ({
  journal,
  amount,
  seenIn,
  postedAt,
}: FundingMovement): z.output<typeof movementSchema> => ({
  journal_id: journalId(journal),
  amount: moneyJson(amount),
  seen_in: seenIn,
  posted_at: postedAt.toISOString(),
})

const runwaySchema = z.object({
  available: moneySchema,
  used_per_day: moneySchema.openapi({ description: 'The average over the last seven days and today.' }),
  days: z.number().nullable(),
})

export const treasurySchema = z
  .object({
    positions: z.array(
      z.object({
        currency: z.string(),
        open: moneySchema.openapi({
          description: 'Acquired (above zero) or given up, and not yet realised by a close.',
        }),
        net: moneySchema.openapi({ description: 'Assets less liabilities.' }),
      }),
    ),
    sweepable: z.array(moneySchema).describe('Each is what could be swept if no other were.'),
    vault: runwaySchema,
    gas: runwaySchema,
  })
  .openapi('Treasury')

const runwayJson = ({ available, usedPerDay, days }: Runway): z.output<typeof runwaySchema> => ({
  available: moneyJson(available),
  used_per_day: moneyJson(usedPerDay),
  days,
})

export const treasuryJson = ({ positions, sweepable, vault, gas }: Treasury): z.output<typeof treasurySchema> => ({
  positions: positions.map((each) => ({ currency: each.currency, ...figures(each, 'open', 'net') })),
  sweepable: sweepable.map(moneyJson),
  vault: runwayJson(vault),
  gas: runwayJson(gas),
})
