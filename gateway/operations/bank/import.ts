import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { inPages } from '../../platform/groups.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { accountsByPrefix, euroPayouts, insertEntries, type NewBankEntry, sumOf } from '../../records/bank/entries.ts'
import type { Statement } from '../../records/bank/statements.ts'
import { findCoverage, findStatement, insertStatement, lockBank, saveCoverage } from '../../records/bank/statements.ts'
import { type CheckedStatement, readStatements, refused, type StatementLine } from '../files/read-statements.ts'
import type { Services } from '../services.ts'
import { accountPrefixesIn } from './deposit-reference.ts'
import { fit } from './fit.ts'
import { matchEntries } from './match.ts'

export type Imported = Statement & {
  newEntries: number
  /** It had been imported before. */
  isRepeat: boolean
  /** No statement of its bank account had been imported before. */
  isNewAccount: boolean
  /** The first few of its new entries. */
  sample: NewBankEntry[]
}

const sampleSize = 20
/** A large statement's lines are worked on in pages between database calls, so that other requests are served meanwhile. */
const linesPerPage = 2_000

class DryRunRollback extends Error {}

/** Stores all of a file's statements, or none, and matches their entries. It books nothing. */
export async function importStatements(
  { db, now, pool }: Pick<Services, 'db' | 'now' | 'pool'>,
  file: Uint8Array,
  { actor, dryRun = false }: { actor: Actor; dryRun?: boolean },
): Promise<Imported[]> {
  const statements = await pool.run(readStatements, [file])
  const imported = new Map<CheckedStatement, Imported>()
  await db
    .transaction(async (tx) => {
      await lockBank(tx)
      for (const statement of statements.toSorted((a, b) => a.summary.lastDay.localeCompare(b.summary.lastDay)))
        imported.set(statement, await store(tx, statement, actor, now()))
      if (dryRun) throw new DryRunRollback()
      await matchEntries({ tx, pool })
    })
    .catch((error) => {
      if (!(error instanceof DryRunRollback)) throw error
    })
  return statements.map((statement) => imported.get(statement) as Imported)
}

async function store(tx: Database, checked: CheckedStatement, actor: Actor, importedAt: Date): Promise<Imported> {
  const { summary } = checked
  const { id, bankAccount } = summary
  const earlier = await findStatement(tx, id)
  if (earlier && !earlier.withdrawnAt)
    return { ...earlier, newEntries: 0, isRepeat: true, isNewAccount: false, sample: [] }
  const name = { id: summary.reference, account: bankAccount }
  // Tomorrow is allowed, because a bank east of Greenwich may be a day ahead.
  if (summary.lastDay > dayOf(shifted(importedAt, dayMs)))
    throw refused(name, `closes on ${summary.lastDay}, which has not come yet.`)

  const before = await findCoverage(tx, summary)
  const { fresh, coverage, warnings } = await fit(tx, before, checked)
  const statement = { ...summary, nextPage: coverage.nextPage, warnings: summary.warnings.concat(warnings), importedAt }
  await insertStatement(tx, statement)
  const entries: NewBankEntry[] = []
  for (const lines of inPages(fresh, linesPerPage)) {
    const page = await identify(tx, summary, lines)
    await insertEntries(tx, page)
    entries.push(...page)
  }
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

/** Finds the SEPA payout that each line is, or the account that it names. */
async function identify(
  tx: Database,
  summary: CheckedStatement['summary'],
  lines: StatementLine[],
): Promise<NewBankEntry[]> {
  const { id: statementId, currency } = summary
  const transferOf = ({ endToEndId }: StatementLine): string => `tr_${endToEndId?.slice(0, 32).toLowerCase()}`
  const ours = lines.filter(({ endToEndId }) => currency === 'EUR' && /^[0-9a-f]{32}/i.test(endToEndId ?? ''))
  const payouts = await euroPayouts(tx, ours.map(transferOf))

  const named = lines.map(({ amount, isReturn, remittance, endToEndId }) =>
    amount > 0n && !isReturn ? accountPrefixesIn(`${remittance} ${endToEndId ?? ''}`) : [],
  )
  const accounts = new Map((await accountsByPrefix(tx, [...new Set(named.flat())])).map((each) => [each.prefix, each]))

  function entryOf(line: StatementLine, at: number): NewBankEntry {
    const entry = { ...line, statementId, currency, accountId: null }
    const paid = payouts.get(transferOf(line))
    // A returned payout may come back with a charge taken off.
    if (paid !== undefined && (line.amount > 0n ? line.amount <= paid : line.amount === -paid))
      return { ...entry, status: 'matched', kind: 'payout', subject: transferOf(line) }
    const [account, other] = (named[at] ?? []).flatMap((prefix) => accounts.get(prefix) ?? [])
    const accountId = !other && account?.currency === currency ? account.id : null
    return { ...entry, accountId, status: accountId ? 'proposed' : 'unmatched', kind: null, subject: null }
  }
  return lines.map(entryOf)
}
