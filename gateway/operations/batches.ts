import { type Balance, formatMoney, type Money, money, readBalances } from '../../ledger/index.ts'
import { derivedId } from '../platform/ids.ts'
import { errorUnder, type FieldError, fieldProblem, fieldsProblem, type Problem } from '../platform/problem.ts'
import type { Price } from '../pricing/price.ts'
import type { Sender } from '../records/accounts.ts'
import { vault } from '../records/chart.ts'
import { type Acceptance, fundsProblem, insufficientLiquidity, type PricedTransfer, totalOf } from './admit.ts'
import { attempt, type BatchRow, mapInSlices, refusalErrorsMax } from './batch-rows.ts'
import type { Payable } from './coverage.ts'
import type { Pricer } from './market.ts'
import { checkReference, type Directory, recipientOf, savedAmong } from './recipients.ts'
import type { Services } from './services.ts'
import { inlinePrice, labelsOf, type SendContext, transferIdFor } from './transfers.ts'

export interface PricedBatch {
  /** The rows without errors. */
  priced: PricedTransfer[]
  totalSend: Money
  errors: FieldError[]
  /** The last row that was checked, if there were too many errors to go on. */
  stoppedAtRow?: number
}

/** Once a batch has this many errors, each further faulty row gives only its first. */
const errorsInFullMax = 5_000

/** A row at its price. What failed its check is left out, and has an error. */
interface CheckedRow extends Payable {
  price?: Price
  errors: FieldError[]
}

function checkRow(given: BatchRow, pricer: Pricer, directory: Directory, sender: Sender): CheckedRow {
  if (given.errors) return { errors: [...given.errors] }
  const { quote, isNameComparable } = given
  const errors: FieldError[] = []
  const price = attempt(errors, () => inlinePrice(pricer, quote, sender))
  const rules = directory.rails.find(quote.rail)
  if (!rules) return { errors }
  const recipient = attempt(errors, () => recipientOf(directory, quote.rail, given, isNameComparable))
  attempt(errors, () => checkReference(rules, given.reference))
  return { rail: quote.rail, recipient, receive: price?.receive, price, errors }
}

/** Prices the rows, and gathers their errors. */
export async function priceBatch(
  { db, market, settings }: Pick<Services, 'db' | 'market' | 'settings'>,
  rows: BatchRow[],
  sender: Sender,
  idOf: (row: number) => string,
  errorsMax = Number.POSITIVE_INFINITY,
): Promise<PricedBatch> {
  const pricer = await market.pricer(sender.id)
  const saved = await savedAmong(
    db,
    sender,
    rows.flatMap((row) => (row.errors ? [] : row)),
  )
  let errorCount = 0
  const checked = await mapInSlices(rows, (given) => {
    if (errorCount >= errorsMax) return undefined
    const row = checkRow(given, pricer, { rails: settings.rails, saved }, sender)
    errorCount += row.errors.length
    return row
  })
  await pricer.chooseOperators(checked.filter((row) => row !== undefined))

  const priced: PricedTransfer[] = []
  const errors: FieldError[] = []
  let stoppedAtRow: number | undefined
  for (const [row, given] of rows.entries()) {
    if (errors.length >= errorsMax) {
      stoppedAtRow = row - 1
      break
    }
    const { rail, recipient, price, errors: ofRow } = checked[row] as CheckedRow
    if (rail && recipient) attempt(ofRow, () => pricer.checkPayable(rail, recipient, price?.receive))
    for (const error of ofRow.slice(0, Math.max(errorsInFullMax - errors.length, 1)))
      errors.push({ ...errorUnder(`transfers.${row}`, error), row })
    if (given.errors || !price || !recipient || ofRow.length > 0) continue
    priced.push({
      id: idOf(row),
      row,
      rail: given.quote.rail,
      price,
      recipient,
      reference: given.reference || null,
      ...labelsOf(given),
    })
  }
  return { priced, totalSend: money(totalOf(priced, 'send'), sender.currency), errors, stoppedAtRow }
}

/** The code that all the faulty rows share, or else the general one. */
function rowsProblem({ errors, stoppedAtRow }: PricedBatch): Problem | undefined {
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
  const balances = await readBalances(db, [sender.number, vaultId])
  const balance = balances.get(sender.number) as Balance
  const isLiquid = totalOf(priced, 'usdc') <= (balances.get(vaultId)?.available.amount ?? 0n)
  return (
    fundsProblem(balance, balance.available.amount, totalSend.amount) ??
    (isLiquid ? undefined : insufficientLiquidity())
  )
}

/** Accepts all the rows or none, or names the batch that this key has already made. */
export async function sendBatch(
  services: Pick<Services, 'db' | 'intake' | 'market' | 'settings'>,
  rows: BatchRow[],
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
    return { actor, priced: batch.priced }
  })
  return { ...acceptance, id }
}
