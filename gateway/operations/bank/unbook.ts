import { notFound, Problem } from '../../platform/problem.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { type BankEntry, changeEntry, deleteEntries, entriesOfStatements, sumOf } from '../../records/bank/entries.ts'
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
import { type BankLock, type BankServices, withBankLock } from './bank-lock.ts'
import { entryNamed, reopen } from './book.ts'
import { takeBack } from './funding.ts'
import { matchEntries } from './match.ts'

interface Correction {
  id: string
  reason: string
  actor: Actor
}

/**
 * Reverses what these entries have booked themselves. A posting that an entry was only matched with stays, and waits
 * for another.
 */
async function release(lock: BankLock, entries: BankEntry[], reason: string): Promise<void> {
  const { tx } = lock
  const subjects = entries.flatMap(({ subject }) => subject ?? [])
  const fundings = await fundingsByIds(tx, subjects)
  const own = fundings.filter(({ source, reportedBy }) => source === 'statement' && reportedBy.length === 0)
  await takeBack(lock, 'deposit', own, reason)
  await untieFundings(tx, subjects)
  const all = new Map(entries.map((entry) => [entry.id, entry]))
  for (const { kind, subject } of entries) {
    if (kind === 'refund') all.set(subject as string, await entryNamed(lock, subject as string))
  }
  await reopen(lock, [...all.values()])
}

/** Opens again an entry that was booked or matched in error. Safe to repeat. */
export const unbookEntry = (services: BankServices, { id, reason, actor }: Correction): Promise<BankEntry> =>
  withBankLock(services, actor, async (lock) => {
    const { tx, at } = lock
    const entry = await entryNamed(lock, id)
    if (entry.status !== 'matched') return entry
    if (entry.kind === 'payout')
      throw new Problem('decision_refused', 'It has its transfer’s own id and amount, so it can be nothing else.')
    await release(lock, [entry], reason)
    await changeEntry(tx, entry, { notJournal: entry.journal })
    await matchEntries(lock, entry)
    const detail = { kind: entry.kind, matched_id: entry.subject }
    await audit(tx, [{ actor, action: 'bank.unbook', subject: id, reason, detail }], at)
    return entryNamed(lock, id)
  })

/**
 * Takes a statement out, with its entries and all that they booked. Later statements of its bank account depend on
 * its balances, so they must go too, which `withLater` allows. Safe to repeat.
 */
export const withdrawStatement = (
  services: BankServices,
  { id, reason, actor, withLater = false }: Correction & { withLater?: boolean },
): Promise<Statement> =>
  withBankLock(services, actor, async (lock) => {
    const { tx, at } = lock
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
      lock,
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
    await matchEntries(lock)
    return { ...statement, withdrawnAt: at }
  })
