import { formatMoney, money } from '../../../ledger/index.ts'
import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { giveWay } from '../../platform/give-way.ts'
import { derivedId } from '../../platform/ids.ts'
import { type Actor, audit } from '../../records/audit.ts'
import {
  accountsByPrefix,
  insertEntries,
  knownEntryIds,
  type NewEntry,
  sepaAmounts,
  sumOf,
} from '../../records/bank/entries.ts'
import type { Coverage, Statement } from '../../records/bank/statements.ts'
import { findCoverage, findStatement, insertStatement, lockBank, saveCoverage } from '../../records/bank/statements.ts'
import { type CheckedStatement, type Line, refused } from '../files/read-statements.ts'
import type { Services } from '../services.ts'
import { accountPrefixesIn } from './deposit-reference.ts'
import { matchEntries } from './match.ts'

export type Imported = Statement & {
  newEntries: number
  /** It had been imported before. */
  isRepeat: boolean
  /** No statement of its bank account had been imported before. */
  isNewAccount: boolean
  /** The first few of its new entries. */
  sample: NewEntry[]
}

const sampleSize = 20

class Rehearsed extends Error {}

/** Stores all of a file's statements, or none, and matches their entries. It books nothing. */
export async function importStatements(
  { db, now, readFile }: Pick<Services, 'db' | 'now' | 'readFile'>,
  file: Uint8Array,
  { actor, dryRun = false }: { actor: Actor; dryRun?: boolean },
): Promise<Imported[]> {
  const statements = await readFile('statements', file)
  const imported = new Map<CheckedStatement, Imported>()
  await db
    .transaction(async (tx) => {
      await lockBank(tx)
      for (const statement of statements.toSorted((a, b) => a.summary.lastDay.localeCompare(b.summary.lastDay)))
        imported.set(statement, await store(tx, statement, actor, now()))
      if (dryRun) throw new Rehearsed()
      await matchEntries(tx)
    })
    .catch((error) => {
      if (!(error instanceof Rehearsed)) throw error
    })
  return statements.map((statement) => imported.get(statement) as Imported)
}

async function store(tx: Database, checked: CheckedStatement, actor: Actor, importedAt: Date): Promise<Imported> {
  const { summary, lines } = checked
  const { id, bankAccount } = summary
  const earlier = await findStatement(tx, id)
  if (earlier && !earlier.withdrawnAt)
    return { ...earlier, newEntries: 0, isRepeat: true, isNewAccount: false, sample: [] }
  const name = { id: summary.reference, account: bankAccount }
  // A bank east of Greenwich is a day ahead.
  if (summary.lastDay > dayOf(shifted(importedAt, dayMs)))
    throw refused(name, `closes on ${summary.lastDay}, which has not come yet.`)

  const before = await findCoverage(tx, summary)
  const { firstPage } = checked
  if (firstPage > 1 && before?.nextPage !== firstPage) {
    const missing = before?.nextPage && before.nextPage < firstPage ? before.nextPage : 1
    throw refused(name, `is page ${firstPage}, and page ${missing} is missing. Import its pages in order, or together.`)
  }
  const known = await knownEntryIds(
    tx,
    lines.map((line) => line.id),
  )
  let fresh = lines.filter((line) => !known.has(line.id))
  let coverage = extended(before, checked, fresh)
  const carriesOn = summary.opening === before?.closing && summary.firstDay === before.lastDay
  if (carriesOn && coverage?.closing !== summary.closing) {
    // The day's next statement, with a payment that has no reference and looks just like one in the last.
    fresh = lines.flatMap((line) => {
      if (!known.has(line.id)) return line
      return line.bankReference ? [] : { ...line, id: derivedId('entry', line.id, id) }
    })
    coverage = extended(before, checked, fresh)
  }
  if (!coverage) throw refused(name, gapOf(before as Coverage, checked))

  const entries = await identify(tx, summary, fresh)
  const statement = { ...summary, warnings: [...summary.warnings, ...skipped(before, checked)], importedAt }
  await insertStatement(tx, statement)
  await insertEntries(tx, entries)
  await saveCoverage(tx, { ...coverage, payouts: coverage.payouts + sumOf(entries.filter(({ kind }) => kind)) })
  const detail = { bank_account: bankAccount, last_day: summary.lastDay, new_entries: entries.length }
  await audit(tx, [{ actor, action: 'bank.import', subject: id, detail }], importedAt)
  return {
    ...statement,
    newEntries: entries.length,
    isRepeat: false,
    isNewAccount: !before,
    sample: entries.slice(0, sampleSize),
  }
}

/** The account's reach with this statement, or nothing if its entries would then not lead from its opening to its close. */
function extended(before: Coverage | undefined, checked: CheckedStatement, fresh: Line[]): Coverage | undefined {
  const { bankAccount, currency, firstDay, lastDay, closing, credits, debits, nextPage = null } = checked.summary
  const start = { firstDay, opening: closing - credits + debits }
  const end = { lastDay, closing, sequenceNumber: checked.sequenceNumber }
  if (!before) return { bankAccount, currency, ...start, ...end, nextPage, payouts: 0n }
  const isLater = lastDay > before.lastDay || (lastDay === before.lastDay && fresh.length > 0)
  const after = { ...before, ...(firstDay < before.firstDay && start), ...(isLater && end) }
  if (after.lastDay === lastDay && after.closing === closing) after.nextPage = nextPage
  return after.closing - after.opening === before.closing - before.opening + sumOf(fresh) ? after : undefined
}

function gapOf(before: Coverage, { summary }: CheckedStatement): string {
  const { firstDay, lastDay, closing, credits, debits, currency } = summary
  const shown = (amount: bigint): string => formatMoney(money(amount, currency))
  if (firstDay >= before.lastDay)
    return `leaves a gap: it opens at ${shown(closing - credits + debits)}, and the last closed at ${shown(before.closing)} on ${before.lastDay}. Import those between them first.`
  if (lastDay <= before.firstDay)
    return `leaves a gap: it closes at ${shown(closing)}, and the earliest opened at ${shown(before.opening)} on ${before.firstDay}. Import those between them first.`
  return `overlaps those from ${before.firstDay} to ${before.lastDay}, and has other entries for the same days. Ask the bank for one that begins after ${before.lastDay}.`
}

/** A missing statement whose entries cancel out leaves no gap in the balances. */
function skipped(before: Coverage | undefined, { summary, sequenceNumber }: CheckedStatement): string[] {
  const last = before?.sequenceNumber
  return before && last && summary.firstDay >= before.lastDay && Number(sequenceNumber) > Number(last) + 1
    ? [`It is number ${sequenceNumber}, and the last was ${last}. The balances agree, but a statement may be missing.`]
    : []
}

/** Finds the SEPA payout that each line is, or the account that it names. */
async function identify(tx: Database, summary: CheckedStatement['summary'], lines: Line[]): Promise<NewEntry[]> {
  const { id: statementId, currency } = summary
  const transferOf = ({ endToEndId }: Line): string => `tr_${endToEndId?.slice(0, 32).toLowerCase()}`
  const ours = lines.filter(({ endToEndId }) => currency === 'EUR' && /^[0-9a-f]{32}/i.test(endToEndId ?? ''))
  const payouts = await sepaAmounts(tx, ours.map(transferOf))

  const named: string[][] = []
  for (const { amount, isReturn, remittance, endToEndId } of lines) {
    await giveWay()
    named.push(amount > 0n && !isReturn ? accountPrefixesIn(`${remittance} ${endToEndId ?? ''}`) : [])
  }
  const accounts = new Map((await accountsByPrefix(tx, [...new Set(named.flat())])).map((each) => [each.prefix, each]))

  function entryOf(line: Line, at: number): NewEntry {
    const entry = { ...line, statementId, currency, accountId: null }
    const paid = payouts.get(transferOf(line))
    // A return may be less a charge.
    if (paid !== undefined && (line.amount > 0n ? line.amount <= paid : line.amount === -paid))
      return { ...entry, status: 'matched', kind: 'payout', subject: transferOf(line) }
    const [account, other] = (named[at] ?? []).flatMap((prefix) => accounts.get(prefix) ?? [])
    const accountId = !other && account?.currency === currency ? account.id : null
    return { ...entry, accountId, status: accountId ? 'proposed' : 'unmatched', kind: null, subject: null }
  }
  const entries: NewEntry[] = []
  for (const [at, line] of lines.entries()) {
    await giveWay()
    entries.push(entryOf(line, at))
  }
  return entries
}
