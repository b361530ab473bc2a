import type { Database } from '../../platform/database.ts'
import { liftCases, type NewCase, openCases, openSubjects } from '../../records/cases.ts'
import { type Break, breakKinds, type Reconciliation } from '../../records/reconciliation/break.ts'
import type { OpenBreak } from '../../records/reconciliation/checkpoint.ts'
import { acknowledgedBreaks, lockCheckpoint, storeRun } from '../../records/reconciliation/runs.ts'
import type { Run } from './run.ts'

type Heading = Pick<Reconciliation, 'full' | 'block_number' | 'checked_at'>

export function resultOf({ breaks, unchecked, omitted }: Run, heading: Heading): Reconciliation {
  const found = [...breaks.values()].map(shown).sort((a, b) => breakKinds.indexOf(a.kind) - breakKinds.indexOf(b.kind))
  return {
    ok: found.length === 0,
    breaks: found,
    breaks_omitted: omitted(),
    unchecked: [...unchecked.values()],
    ...heading,
  }
}

/** Stores a run, opens a case for each new break, and lifts the cases of breaks that are mended. */
export async function record(tx: Database, run: Run, heading: Heading, now: Date): Promise<Reconciliation> {
  // What a run beside this one has found is kept. If that has since been mended, the next run sees it.
  for (const found of (await lockCheckpoint(tx)).breaks) {
    if (!run.before.has(found.subject) && !run.breaks.has(found.subject)) run.breaks.set(found.subject, found)
  }
  const breaks = [...run.breaks.values()]
  const result = resultOf(run, heading)
  await storeRun(tx, result, { ...run.checkpoint, breaks })
  await openCases(tx, (await unacknowledged(tx, breaks)).map(caseOf), now)

  // A case from before there were checkpoints has no stored break, and stays until a run has caught up.
  const isCaughtUp =
    result.unchecked.every(({ reason }) => reason !== 'behind') &&
    breaks.every(({ kind }) => !kind.endsWith('_unreachable'))
  const mended = (await openSubjects(tx, 'break')).filter(
    (subject) => !run.breaks.has(subject) && (isCaughtUp || run.before.has(subject)),
  )
  await liftCases(tx, ['break'], mended, 'Reconciliation no longer finds it.', now)
  return result
}

/** An acknowledgement covers a break for as long as its difference stays the same. */
async function unacknowledged(tx: Database, breaks: OpenBreak[]): Promise<OpenBreak[]> {
  if (breaks.length === 0) return []
  const rows = await acknowledgedBreaks(
    tx,
    breaks.map(({ subject }) => subject),
  )
  const known = new Set(rows.map(({ subject, difference }) => `${subject} ${difference}`))
  return breaks.filter(({ subject, difference }) => !known.has(`${subject} ${difference?.amount ?? null}`))
}

const shown = ({ kind, transfer_id, detail, expected, actual, difference }: OpenBreak): Break => ({
  kind,
  transfer_id,
  detail,
  expected,
  actual,
  difference,
})

function caseOf(found: OpenBreak): NewCase {
  const { subject, transfer_id: transferId, detail, expected, actual } = found
  const figures =
    expected &&
    actual &&
    ` Expected ${expected.amount} ${expected.currency}, found ${actual.amount} ${actual.currency}.`
  const item = { kind: 'break' as const, subject, summary: detail + (figures ?? '') }
  return { ...item, ...(transferId && { transferId }), evidence: { ...shown(found) } }
}
