import { notFound, Problem } from '../../platform/problem.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { changeEntry, deleteEntries, type Entry, entriesOfStatements, sumOf } from '../../records/bank/entries.ts'
import { fundingsByIds, untieFundings } from '../../records/bank/fundings.ts'
import type { Coverage, Statement } from '../../records/bank/statements.ts'
import {
  deleteCoverage,
  findCoverage,
  findStatement,
  lastDayOf,
  markWithdrawn,
  saveCoverage,
  statementsOf,
} from '../../records/bank/statements.ts'
import { entryNamed, reopen } from './book.ts'
import { atDesk, type BankServices, type Desk } from './desk.ts'
import { takeBack } from './funding.ts'
import { matchEntries } from './match.ts'

interface Correction {
  id: string
  reason: string
  actor: Actor
}

/** Takes back what these entries have booked themselves. A posting that one was only matched with stays, and waits. */
async function release(desk: Desk, entries: Entry[], reason: string): Promise<void> {
  const { tx } = desk
  const subjects = entries.flatMap(({ subject }) => subject ?? [])
  const fundings = await fundingsByIds(tx, subjects)
  const own = fundings.filter(({ source, reportedBy }) => source === 'statement' && reportedBy.length === 0)
  await takeBack(desk, 'deposit', own, reason)
  await untieFundings(tx, subjects)
  const all = new Map(entries.map((entry) => [entry.id, entry]))
  for (const { kind, subject } of entries) {
    if (kind === 'refund') all.set(subject as string, await entryNamed(desk, subject as string))
  }
  await reopen(desk, [...all.values()])
}

/** Puts an entry that was booked or matched in error back in the list. Safe to repeat. */
export const unbookEntry = (services: BankServices, { id, reason, actor }: Correction): Promise<Entry> =>
  atDesk(services, actor, async (desk) => {
    const { tx, at } = desk
    const entry = await entryNamed(desk, id)
    if (entry.status !== 'matched') return entry
    if (entry.kind === 'payout')
      throw new Problem('decision_refused', 'It has its transfer’s own id and amount, so it can be nothing else.')
    await release(desk, [entry], reason)
    await changeEntry(tx, entry, { notJournal: entry.journal })
    await matchEntries(tx, entry)
    const detail = { kind: entry.kind, matched_id: entry.subject }
    await audit(tx, [{ actor, action: 'bank.unbook', subject: id, reason, detail }], at)
    return entryNamed(desk, id)
  })

/**
 * Takes a statement out, with its entries and all that they booked. Those of its bank account that were imported after
 * it rest on it, and go too if `withLater` says so. Safe to repeat.
 */
export const withdrawStatement = (
  services: BankServices,
  { id, reason, actor, withLater = false }: Correction & { withLater?: boolean },
): Promise<Statement> =>
  atDesk(services, actor, async (desk) => {
    const { tx, at } = desk
    const statement = await findStatement(tx, id)
    if (!statement) throw notFound('statement')
    if (statement.withdrawnAt) return statement
    const all = await statementsOf(tx, statement)
    const withdrawn = all.splice(all.findIndex((each) => each.id === id)).reverse()
    if (withdrawn.length > 1 && !withLater) {
      const advice = `Statements of this bank account that were imported after it: ${withdrawn.length - 1}. Withdraw those first, or`
      throw new Problem('decision_refused', `${advice} send "with_later": true.`, [], `${advice} tick the box.`)
    }

    const coverage = (await findCoverage(tx, statement)) as Coverage
    const entries = await entriesOfStatements(tx, withdrawn)
    await release(
      desk,
      entries.filter(({ status }) => status === 'matched'),
      reason,
    )
    for (const { id: subject, bankAccount, lastDay } of withdrawn) {
      await deleteEntries(tx, subject)
      await markWithdrawn(tx, subject, at)
      const detail = { bank_account: bankAccount, last_day: lastDay }
      await audit(tx, [{ actor, action: 'bank.withdraw', subject, reason, detail }], at)
    }

    const moved = coverage.closing - coverage.opening - sumOf(entries)
    const payouts = coverage.payouts - sumOf(entries.filter(({ kind }) => kind === 'payout'))
    const [first] = all.toSorted((a, b) => a.firstDay.localeCompare(b.firstDay))
    if (first) {
      const opening = first.closing - first.credits + first.debits
      const reach = { firstDay: first.firstDay, lastDay: lastDayOf(all), opening, closing: opening + moved }
      const nextPage = all.at(-1)?.nextPage ?? null
      await saveCoverage(tx, { ...coverage, ...reach, payouts, nextPage, sequenceNumber: null })
    } else await deleteCoverage(tx, statement)
    await matchEntries(tx)
    return { ...statement, withdrawnAt: at }
  })
