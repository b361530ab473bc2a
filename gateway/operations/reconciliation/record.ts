import { formatMoney } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { liftCases, type NewCase, openCases, openSubjects } from '../../records/cases.ts'
import { breakOf, type Finding, type Reconciliation } from '../../records/reconciliation/break.ts'
import { acknowledgedBreaks, storeRun } from '../../records/reconciliation/runs.ts'

/** Stores a run, opens a case for each new break, and lifts the cases of breaks that are gone. */
export async function record(tx: Database, result: Reconciliation, findings: Finding[], now: Date): Promise<void> {
  if (!(await storeRun(tx, result))) return

  await openCases(tx, (await unacknowledged(tx, findings)).map(caseOf), now)

  const sawEverything = result.breaks_omitted === 0 && findings.every(({ kind }) => !kind.endsWith('_unreachable'))
  if (!sawEverything) return
  const found = new Set(findings.map(subjectOf))
  const gone = (await openSubjects(tx, 'break')).filter((subject) => !found.has(subject))
  await liftCases(tx, ['break'], gone, 'Reconciliation no longer finds it.', now)
}

const subjectOf = ({ kind, transferId, about }: Finding): string => [kind, transferId, about].filter(Boolean).join(' ')

/** An acknowledgement covers a break for as long as its difference stays the same. */
async function unacknowledged(tx: Database, findings: Finding[]): Promise<Finding[]> {
  if (findings.length === 0) return []
  const rows = await acknowledgedBreaks(tx, findings.map(subjectOf))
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
