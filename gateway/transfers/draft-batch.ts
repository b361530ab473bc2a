import { formatMoney, type Money, money, readStandings, type Standing } from '../../ledger/index.ts'
import type { Sender } from '../accounts/accounts.ts'
import { vault } from '../chart.ts'
import type { Gateway } from '../gateway.ts'
import { type FieldError, fieldProblem, fieldsProblem, Problem } from '../problem.ts'
import type { QuoteRequest } from '../quotes/market.ts'
import { fundsProblem, insufficientLiquidity } from './admit.ts'
import { type Draft, totalOf } from './application.ts'
import { checkRecipient, checkReference, type TransferDetails } from './draft.ts'
import { inlinePrice } from './send.ts'

export type BatchRow = TransferDetails & { quote: QuoteRequest }

export interface BatchDraft {
  /** The rows without errors. */
  drafts: Draft[]
  totalSend: Money
  errors: FieldError[]
}

/** Prices and checks every row, and keeps every error. A row that could not even be read comes as its problem. */
export async function draftBatch(
  gateway: Gateway,
  rows: (BatchRow | Problem)[],
  sender: Sender,
  idOf: (row: number) => string,
): Promise<BatchDraft> {
  const pricer = await gateway.market.pricer()
  const drafts: Draft[] = []
  const errors: FieldError[] = []

  for (const [row, given] of rows.entries()) {
    function note(error: unknown): undefined {
      // A problem that names no field, such as stale rates, is not the row's.
      if (!(error instanceof Problem) || error.errors.length === 0) throw error
      errors.push(...error.under(`transfers.${row}`).errors.map((each) => ({ ...each, row, code: error.code })))
    }
    function attempt<Value>(check: () => Value): Value | undefined {
      try {
        return check()
      } catch (error) {
        return note(error)
      }
    }
    if (given instanceof Problem) {
      note(given)
      continue
    }
    const { rail } = given.quote
    const price = attempt(() => inlinePrice(pricer, given.quote, sender))
    const recipient = attempt(() => checkRecipient(rail, given.recipient))
    const reference = attempt(() => checkReference(rail, given.reference))
    if (!price || !recipient || reference === undefined) continue
    drafts.push({
      id: idOf(row),
      rail,
      price,
      recipient,
      reference,
      externalId: given.external_id ?? null,
      metadata: given.metadata ?? null,
    })
  }
  return { drafts, totalSend: money(totalOf(drafts, 'send'), sender.currency), errors }
}

/** The code that all the faulty rows share, or else the general one. */
export function rowsProblem({ errors }: BatchDraft): Problem | undefined {
  const [code, another] = new Set(errors.map((error) => error.code))
  return code && fieldsProblem(another ? 'invalid_request' : code, errors)
}

export function maxSendProblem({ totalSend }: BatchDraft, maxSend: Money | undefined): Problem | undefined {
  if (!maxSend) return undefined
  if (maxSend.currency !== totalSend.currency) {
    return fieldProblem('invalid_request', 'max_send.currency', `Give it in the account’s ${totalSend.currency}.`)
  }
  if (totalSend.amount <= maxSend.amount) return undefined
  return fieldProblem(
    'max_send_exceeded',
    'max_send',
    `The batch now costs ${formatMoney(totalSend)}. Raise max_send, or send less.`,
  )
}

/** For a dry run: whether the money is there now. Acceptance asks again, under its locks. */
export async function moneyProblem(
  { db, chart }: Gateway,
  { drafts, totalSend }: BatchDraft,
  sender: Sender,
): Promise<Problem | undefined> {
  const vaultId = chart(vault, 'USDC')
  const standings = await readStandings(db, [sender.number, vaultId])
  const standing = standings.get(sender.number) as Standing
  const isLiquid = totalOf(drafts, 'usdc') <= (standings.get(vaultId)?.available.amount ?? 0n)
  return (
    fundsProblem(standing, standing.available.amount, totalSend.amount) ??
    (isLiquid ? undefined : insufficientLiquidity())
  )
}
