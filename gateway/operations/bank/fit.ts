import { formatMoney, money } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { derivedId } from '../../platform/ids.ts'
import { entriesUnderOtherIds, knownEntryIds, sumOf } from '../../records/bank/entries.ts'
import type { Coverage } from '../../records/bank/statements.ts'
import { type CheckedStatement, refused, type StatementLine } from '../files/read-statements.ts'

interface Fit {
  /** The lines that no earlier statement had. */
  fresh: StatementLine[]
  coverage: Coverage
  warnings: string[]
}

/** Fits a statement to those of its account that were imported before it, or refuses it. */
export async function fit(tx: Database, before: Coverage | undefined, checked: CheckedStatement): Promise<Fit> {
  const { summary, lines, firstPage } = checked
  const name = { id: summary.reference, account: summary.bankAccount }
  const known = await knownEntryIds(
    tx,
    lines.map((line) => line.id),
  )
  let fresh = await freshLines(tx, checked, known)
  const missing = missingPage(before, checked, fresh)
  if (missing) throw refused(name, missing)

  let coverage = extended(before, checked, fresh)
  const carriesOn = summary.opening === before?.closing && summary.firstDay === before.lastDay
  if (carriesOn && (firstPage === before.nextPage || coverage?.closing !== summary.closing)) {
    // This is the day's next statement or page. A payment in it with no reference is new, even if the last had one just
    // like it.
    fresh = lines.flatMap((line) => {
      if (!known.has(line.id)) return line
      return line.bankReference ? [] : { ...line, id: derivedId('entry', line.id, summary.id) }
    })
    coverage = extended(before, checked, fresh)
  }
  if (!coverage) throw refused(name, gapOf(before as Coverage, checked))
  const goesOn = summary.nextPage && summary.nextPage === coverage.nextPage
  const warnings = goesOn ? [`It goes on in page ${summary.nextPage}, which is imported next.`] : []
  return { fresh, coverage, warnings: warnings.concat(skipped(before, checked)) }
}

/** A missing page whose entries cancel out leaves no gap in the balances, so pages are counted too. */
function missingPage(
  before: Coverage | undefined,
  checked: CheckedStatement,
  fresh: StatementLine[],
): string | undefined {
  const { summary, lines, firstPage } = checked
  const awaited = before?.nextPage ?? 1
  // This statement overlaps those already imported, so its balances decide whether it fits.
  if (fresh.length < lines.length && (firstPage === 1 || fresh.length === 0)) return undefined
  if (firstPage > awaited)
    return `is page ${firstPage}, and page ${awaited} is missing. Import its pages in order, or together.`
  if (before?.nextPage && firstPage === 1 && summary.lastDay > before.lastDay)
    return `follows that of ${before.lastDay}, whose page ${awaited} is missing. Import that page first.`
  return undefined
}

/**
 * The lines that are not known, by their ids or under others. A bank may give a payment one reference in its camt.052 and
 * another in its camt.053, so there a day and an amount are enough.
 */
async function freshLines(tx: Database, checked: CheckedStatement, known: Set<string>): Promise<StatementLine[]> {
  const { summary, lines, firstPage } = checked
  const keyOf = ({ bookedOn, amount }: Pick<StatementLine, 'bookedOn' | 'amount'>): string => `${bookedOn} ${amount}`
  const unpaired = new Map<string, number>()
  for (const entry of await entriesUnderOtherIds(tx, summary, firstPage))
    if (!known.has(entry.id)) unpaired.set(keyOf(entry), (unpaired.get(keyOf(entry)) ?? 0) + 1)
  return lines.filter((line) => {
    if (known.has(line.id)) return false
    const count = unpaired.get(keyOf(line))
    if (count) unpaired.set(keyOf(line), count - 1)
    return !count
  })
}

/**
 * The bank account's coverage with this statement added. Undefined if the entries would then not add up to its
 * balances.
 */
function extended(
  before: Coverage | undefined,
  checked: CheckedStatement,
  fresh: StatementLine[],
): Coverage | undefined {
  const { bankAccount, currency, firstDay, lastDay, closing, credits, debits, nextPage = null } = checked.summary
  const start = { firstDay, opening: closing - credits + debits }
  const end = { lastDay, closing, sequenceNumber: checked.sequenceNumber }
  if (!before) return { bankAccount, currency, ...start, ...end, nextPage, payouts: 0n }
  const isLater = lastDay > before.lastDay || (lastDay === before.lastDay && fresh.length > 0)
  const after = { ...before, ...(firstDay < before.firstDay && start), ...(isLater && end) }
  const hasLaterPage = lastDay === before.lastDay && (nextPage ?? Infinity) > (before.nextPage ?? Infinity)
  if (isLater || (hasLaterPage && after.closing === closing)) after.nextPage = nextPage
  return after.closing - after.opening === before.closing - before.opening + sumOf(fresh) ? after : undefined
}

function gapOf(before: Coverage, { summary }: CheckedStatement): string {
  const { firstDay, lastDay, closing, credits, debits, currency } = summary
  const shown = (amount: bigint): string => formatMoney(money(amount, currency))
  const orWithdraw = lastDay === before.lastDay ? ' If it replaces the last, withdraw that one.' : ''
  if (firstDay >= before.lastDay)
    return `leaves a gap: it opens at ${shown(closing - credits + debits)}, and the last closed at ${shown(before.closing)} on ${before.lastDay}. Import those between them first.${orWithdraw}`
  if (lastDay <= before.firstDay)
    return `leaves a gap: it closes at ${shown(closing)}, and the earliest opened at ${shown(before.opening)} on ${before.firstDay}. Import those between them first.`
  return `overlaps those from ${before.firstDay} to ${before.lastDay}, and has other entries for the same days. Ask the bank for one that begins after ${before.lastDay}.`
}

/**
 * Warns of a gap in the statements' numbers, since a missing one whose entries cancel out leaves no gap in the
 * balances.
 */
function skipped(before: Coverage | undefined, { summary, sequenceNumber }: CheckedStatement): string[] {
  const last = before?.sequenceNumber
  return before && last && summary.firstDay >= before.lastDay && Number(sequenceNumber) > Number(last) + 1
    ? [`It is number ${sequenceNumber}, and the last was ${last}. The balances agree, but a statement may be missing.`]
    : []
}
