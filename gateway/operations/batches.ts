import { formatMoney, type Money, money, readStandings, type Standing } from '../../ledger/index.ts'
import { holdBack } from '../platform/give-way.ts'
import { derivedId } from '../platform/ids.ts'
import { type FieldError, fieldProblem, fieldsProblem, Problem } from '../platform/problem.ts'
import type { QuoteRequest } from '../pricing/price.ts'
import type { Sender } from '../records/accounts.ts'
import { vault } from '../records/chart.ts'
import type { Acceptance } from './admit.ts'
import { fundsProblem, insufficientLiquidity, type PricedTransfer, totalOf } from './admit.ts'
import type { Services } from './services.ts'
import type { SendContext } from './transfers.ts'
import { checkRecipient, checkReference, inlinePrice, type TransferDetails, transferIdFor } from './transfers.ts'

export type BatchRow = TransferDetails & { quote: QuoteRequest }

export interface PricedBatch {
  /** The rows without errors. */
  priced: PricedTransfer[]
  totalSend: Money
  errors: FieldError[]
  /** The last row that was checked, if there were too many errors to go on. */
  stoppedAtRow?: number
}

/** A batch that will be refused anyway is checked no further than this. A dry run goes on. */
const refusalErrorsMax = 100
/** Past this many, a faulty row gives only its first error. */
export const errorsInFullMax = 5_000

/** Prices and checks the rows, and keeps their errors. A row that could not even be read comes as its problem. */
export async function priceBatch(
  services: Pick<Services, 'market'>,
  rows: Iterable<BatchRow | Problem>,
  sender: Sender,
  idOf: (row: number) => string,
  errorsMax = Number.POSITIVE_INFINITY,
): Promise<PricedBatch> {
  const pricer = await services.market.pricer(sender.id)
  const priced: PricedTransfer[] = []
  const errors: FieldError[] = []
  let row = -1
  let stoppedAtRow: number | undefined

  for (const given of rows) {
    if (errors.length >= errorsMax) {
      stoppedAtRow = row
      break
    }
    row++
    await holdBack()
    function note(error: unknown): undefined {
      // A problem that names no field, such as stale rates, is not the row's.
      if (!(error instanceof Problem) || error.errors.length === 0) throw error
      for (const each of error.under(`transfers.${row}`).errors) {
        if (errors.length < errorsInFullMax || errors.at(-1)?.row !== row)
          errors.push({ ...each, row, code: error.code })
      }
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
    const recipient = attempt(() => pricer.checkPayable(rail, checkRecipient(rail, given.recipient), price?.receive))
    const reference = attempt(() => checkReference(rail, given.reference))
    if (!price || !recipient || reference === undefined) continue
    priced.push({
      id: idOf(row),
      row,
      rail,
      price,
      recipient,
      reference,
      externalId: given.external_id ?? null,
      allowDuplicate: given.allow_duplicate,
      metadata: given.metadata ?? null,
    })
  }
  return { priced, totalSend: money(totalOf(priced, 'send'), sender.currency), errors, stoppedAtRow }
}

/** The code that all the faulty rows share, or else the general one. */
export function rowsProblem({ errors, stoppedAtRow }: PricedBatch): Problem | undefined {
  const [code, another] = new Set(errors.map((error) => error.code))
  const problem = code && fieldsProblem(another ? 'invalid_request' : code, errors)
  if (problem && stoppedAtRow !== undefined)
    problem.message += ` Checking stopped at row ${stoppedAtRow}: a dry run checks every row.`
  return problem
}

export function maxSendProblem({ totalSend }: PricedBatch, maxSend: Money | undefined): Problem | undefined {
  if (!maxSend) return undefined
  if (maxSend.currency !== totalSend.currency) {
    return fieldProblem('invalid_request', 'max_send.currency', `Give it in the account’s ${totalSend.currency}.`)
  }
  if (totalSend.amount <= maxSend.amount) return undefined
  return fieldProblem(
    'max_send_exceeded',
    'max_send',
    `The batch now costs ${formatMoney(totalSend)}. Raise max_send, or send less.`,
    `The batch now costs ${formatMoney(totalSend)}. Allow at least that much.`,
  )
}

/** For a dry run: whether the money is there now. Acceptance asks again, under its locks. */
export async function moneyProblem(
  { db, chart }: Pick<Services, 'db' | 'chart'>,
  { priced, totalSend }: PricedBatch,
  sender: Sender,
): Promise<Problem | undefined> {
  const vaultId = chart(vault, 'USDC')
  const standings = await readStandings(db, [sender.number, vaultId])
  const standing = standings.get(sender.number) as Standing
  const isLiquid = totalOf(priced, 'usdc') <= (standings.get(vaultId)?.available.amount ?? 0n)
  return (
    fundsProblem(standing, standing.available.amount, totalSend.amount) ??
    (isLiquid ? undefined : insufficientLiquidity())
  )
}

/** Accepts all the rows or none, or names the batch that this key has already made. */
export async function sendBatch(
  services: Pick<Services, 'intake' | 'market' | 'settings'>,
  rows: Iterable<BatchRow | Problem>,
  maxSend: Money | undefined,
  context: SendContext,
): Promise<Acceptance & { id: string }> {
  const { sender, actor, idempotency } = context
  const id = derivedId('batch', 'batch', services.settings.chain.vault.toLowerCase(), sender.id, idempotency.key)
  const acceptance = await services.intake.submit({ id, account: sender }, idempotency, async () => {
    const batch = await priceBatch(
      services,
      rows,
      sender,
      (row) => transferIdFor(services, context, row),
      refusalErrorsMax,
    )
    const problem = rowsProblem(batch) ?? maxSendProblem(batch, maxSend)
    if (problem) throw problem
    await holdBack()
    return { actor, priced: batch.priced }
  })
  return { ...acceptance, id }
}
