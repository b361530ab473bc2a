import { and, eq, lte, sql } from 'drizzle-orm'
import { anyOf, formatMoney } from '../../ledger/index.ts'
import { liftCases, type NewCase, openCases } from '../cases/cases.ts'
import { cases } from '../cases/schema.ts'
import type { Database } from '../database/connect.ts'
import { breakOf, type Finding, type Reconciliation } from './break.ts'
import { lastRun } from './schema.ts'

export async function lastReconciliation(db: Database): Promise<Reconciliation | undefined> {
  return (await db.select({ result: lastRun.result }).from(lastRun))[0]?.result
}

/** Stores a run, opens a case for each new break, and lifts the cases of breaks that are gone. */
export async function record(tx: Database, result: Reconciliation, findings: Finding[], now: Date): Promise<void> {
  const checkedAt = new Date(result.checked_at)
  // Of runs that overlap, the one that began last decides, and this row's lock makes them take turns.
  const stored = await tx
    .insert(lastRun)
    .values({ checkedAt, result })
    .onConflictDoUpdate({
      target: lastRun.singleton,
      set: { checkedAt, result },
      setWhere: lte(lastRun.checkedAt, checkedAt),
    })
    .returning({ checkedAt: lastRun.checkedAt })
  if (stored.length === 0) return

  await openCases(tx, (await unacknowledged(tx, findings)).map(caseOf), now)

  const sawEverything = result.breaks_omitted === 0 && findings.every(({ kind }) => !kind.endsWith('_unreachable'))
  if (!sawEverything) return
  const found = new Set(findings.map(subjectOf))
  const open = await tx
    .select({ subject: cases.subject })
    .from(cases)
    .where(and(eq(cases.kind, 'break'), eq(cases.status, 'open')))
  const gone = open.map(({ subject }) => subject).filter((subject) => !found.has(subject))
  await liftCases(tx, ['break'], gone, 'Reconciliation no longer finds it.', now)
}

const subjectOf = ({ kind, transferId, about }: Finding): string => [kind, transferId, about].filter(Boolean).join(' ')

/** An acknowledgement covers a break for as long as its difference stays the same. */
async function unacknowledged(tx: Database, findings: Finding[]): Promise<Finding[]> {
  if (findings.length === 0) return []
  const rows = await tx.execute<{ subject: string; difference: string | null }>(sql`
    select subject, evidence -> 'difference' ->> 'amount' as difference from gateway."case"
    where kind = 'break' and decisions @> '[{"decision": "acknowledge"}]'
      and subject = ${anyOf(findings.map(subjectOf), 'text')}`)
  const known = new Set(rows.map(({ subject, difference }) => `${subject} ${difference}`))
  return findings.filter(
    (finding) => !known.has(`${subjectOf(finding)} ${breakOf(finding).difference?.amount ?? null}`),
  )
}

function caseOf(finding: Finding): NewCase {
  const { transferId, detail, amounts } = finding
  const figures = amounts && ` Expected ${formatMoney(amounts.expected)}, found ${formatMoney(amounts.actual)}.`
  const item = { kind: 'break' as const, subject: subjectOf(finding), summary: detail + (figures ?? '') }
  return { ...item, ...(transferId && { transferId }), evidence: { ...breakOf(finding) } }
}
