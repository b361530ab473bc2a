import type { Money, NewJournal } from '../../../ledger/index.ts'
import { closedUntil, closeUntil, credit, debit, post, stopPosting } from '../../../ledger/index.ts'
import { dayOf, monthOf, noonOf, type Span, shifted, spanOfMonth } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { Problem } from '../../platform/problem.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { closedPart } from '../../pricing/realise.ts'
import { amountIn, negated, worth } from '../../pricing/valuation.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { lockBank } from '../../records/bank/statements.ts'
import { listAdjustments } from '../../records/books/adjustments.ts'
import { closingRates } from '../../records/books/day-rates.ts'
import { amountsOf, firstDayOfBooks, totalsIn } from '../../records/books/day-totals.ts'
import { type Closing, insertClosing, listClosings } from '../../records/books/periods.ts'
import { type CaseKind, openSubjects } from '../../records/cases.ts'
import { fxPosition, fxRealised, fxRevaluation, fxUnrealised, gasPosition } from '../../records/chart.ts'
import { lastReconciliation } from '../../records/reconciliation/runs.ts'
import { summarise } from '../../records/summarise.ts'
import { readBankFaults } from '../bank/compare.ts'
import { type ReconcileServices, reconcile } from '../reconciliation/reconcile.ts'
import type { Services } from '../services.ts'
import { type Asset, lotsIn, positionOf } from './treasury.ts'

export const checkNames = ['ended', 'in_order', 'reconciled', 'statements', 'explained'] as const

export interface Check {
  name: (typeof checkNames)[number]
  /** What stands in the way. It is empty when the check passes. */
  faults: string[]
}

export interface Period {
  month: string
  /** A month before the first that was closed has that one's. */
  closing: Closing | undefined
  checklist: Check[]
}

const unexplainedKinds: CaseKind[] = ['unexplained_outflow', 'settlement_lost', 'chain_diverged']

const unless = (isWell: boolean, fault: string): string[] => (isWell ? [] : [fault])

/** Reads what is the same for every month once, and gives each month's checklist from that. */
async function readChecklists(
  { db, now }: Pick<Services, 'db' | 'now'>,
  closings: Closing[],
): Promise<(month: string) => Check[]> {
  const last = closings.at(-1)?.month
  const run = await lastReconciliation(db)
  const unexplained: string[] = []
  for (const kind of unexplainedKinds) {
    unexplained.push(...unless((await openSubjects(db, kind)).length === 0, `A case of kind ${kind} is open.`))
  }
  const proposed = await listAdjustments(db, 'proposed', { limit: 10 })
  const bankFaultsUntil = await readBankFaults(db)
  return (month) => {
    const { from, until } = spanOfMonth(month)
    const atBank = bankFaultsUntil(until)
    const faults: Record<Check['name'], string[]> = {
      ended: unless(now() >= until, `${month} has not ended, in UTC.`),
      in_order: unless(!last || last === monthOf(shifted(from, -1)), 'Close the month before it first.'),
      reconciled: !run
        ? ['Reconciliation has not run.']
        : [
            ...unless(run.ok, `Reconciliation finds ${run.breaks.length} to mend, such as: ${run.breaks[0]?.detail}`),
            ...unless(
              run.unchecked.every(({ reason }) => reason !== 'behind'),
              'Reconciliation has not caught up. Try again.',
            ),
          ],
      statements: atBank.statements,
      explained: [
        ...unexplained,
        ...atBank.explained,
        ...proposed.map(({ id }) => `The adjustment ${id} is neither approved nor rejected.`),
      ],
    }
    return checkNames.map((name) => ({ name, faults: faults[name] }))
  }
}

/** Every month since the first journal, newest first. */
export async function listMonths({ db, now }: Pick<Services, 'db' | 'now'>): Promise<string[]> {
  const months: string[] = []
  for (let month = monthOf((await firstDayOfBooks(db)) ?? now()); month <= monthOf(now()); ) {
    months.unshift(month)
    month = monthOf(spanOfMonth(month).until)
  }
  return months
}

/** Those that are open have their checklist, as things now stand. */
export async function listPeriods(services: Pick<Services, 'db' | 'now'>): Promise<Period[]> {
  const closings = await listClosings(services.db)
  const checklistOf = await readChecklists(services, closings)
  return (await listMonths(services)).map((month) => {
    const closing = closings.find((each) => each.month >= month)
    return { month, closing, checklist: closing ? [] : checklistOf(month) }
  })
}

/** Reconciles, goes through the checklist, books the month's FX result, and locks it. The first close covers all before it. */
export async function closeMonth(services: ReconcileServices, month: string, actor: Actor): Promise<Period> {
  const { db, chart, now, settings } = services
  const { until } = spanOfMonth(month)
  const closed = async (from: Database): Promise<Period | undefined> => {
    const closing = (await listClosings(from)).find((each) => each.month >= month)
    return closing && { month, closing, checklist: [] }
  }
  const already = await closed(db)
  if (already) return already
  if (now() >= until) await reconcile(services)
  await summarise(db)

  return db.transaction(async (tx) => {
    await lockBank(tx)
    await stopPosting(tx)
    const closedSince = await closed(tx)
    if (closedSince) return closedSince
    const checklist = (await readChecklists({ db: tx, now }, await listClosings(tx)))(month)
    const errors = checklist.flatMap(({ name, faults }) => faults.map((message) => ({ field: name, message })))
    if (errors.length > 0)
      throw new Problem(
        'close_refused',
        `${month} cannot be closed yet. ${errors.map(({ message }) => message).join(' ')}`,
        errors,
      )

    const journals = await fxJournals(tx, { from: await closedUntil(tx), until }, settings.reportingCurrency)
    await post(
      tx,
      chart,
      journals.map((journal) => ({ ...journal, memo: month })),
      noonOf(dayOf(shifted(until, -1))),
    )
    await closeUntil(tx, until)
    const closing = { month, closedBy: actor.name, closedAt: now() }
    await insertClosing(tx, closing)
    await audit(tx, [{ actor, action: 'period.close', subject: month }], closing.closedAt)
    return { month, closing, checklist }
  })
}

/**
 * The closed part of each position leaves it, as realised. What stays open is valued at the closing rates, and the change
 * in that value since the last close is unrealised.
 */
async function fxJournals(tx: Database, span: Span & { until: Date }, currency: SendCurrency): Promise<NewJournal[]> {
  const before = span.from ? await totalsIn(tx, { until: span.from }) : []
  const during = await totalsIn(tx, span)
  const journals: NewJournal[] = []
  const open: Money[] = amountsOf([...before, ...during], fxPosition, gasPosition, fxRevaluation)
  for (const [asset, position] of Object.entries(positionOf) as [Asset, string][]) {
    const carried = amountsOf(before, position)
    const lots = [{ quantity: amountIn(carried, asset), legs: carried }, ...(await lotsIn(tx, asset, span, during))]
    const realised = closedPart(lots)
    open.push(...realised.map(negated))
    const entries = realised.flatMap((amount) => [debit(fxRealised, amount), credit(position, amount)])
    if (entries.length > 0) journals.push({ kind: 'fx_realised', entries })
  }
  const change = worth(open, currency, await closingRates(tx, dayOf(shifted(span.until, -1))))
  if (change.amount !== 0n)
    journals.push({ kind: 'fx_revaluation', entries: [debit(fxUnrealised, change), credit(fxRevaluation, change)] })
  return journals
}
