import type { Database } from '../../platform/database.ts'
import { liftCases, type NewCase, openSubjects, replaceOpenCases } from '../../records/cases.ts'
import { type Break, breakKinds, type Reconciliation } from '../../records/reconciliation/break.ts'
import type { OpenBreak } from '../../records/reconciliation/checkpoint.ts'
import { acknowledgedBreaks, endedBreaks, lockCheckpoint, storeRun } from '../../records/reconciliation/runs.ts'
import { type BreakEvidence, remedyOf } from './remedies.ts'
import type { Run } from './run.ts'

type Heading = Pick<Reconciliation, 'full' | 'block_number' | 'checked_at'>

const inKindOrder = (breaks: OpenBreak[]): Break[] =>
  breaks.map(shown).sort((a, b) => breakKinds.indexOf(a.kind) - breakKinds.indexOf(b.kind))

/** Gives the run's result, and those of its breaks that nobody has ended. */
export async function resultOf(db: Database, run: Run, heading: Heading): Promise<[Reconciliation, OpenBreak[]]> {
  const found = [...run.breaks.values()]
  const mayBeEnded = found.filter((each) => remedyOf(evidenceOf(each)).mayExplain)
  const ended = await covered(mayBeEnded, (subjects) => endedBreaks(db, subjects))
  const open = found.filter((each) => !ended.has(each))
  const result = {
    ok: open.length === 0,
    breaks: inKindOrder(open),
    breaks_omitted: run.omitted(),
    ended: inKindOrder([...ended]),
    unchecked: [...run.unchecked.values()],
    ...heading,
  }
  return [result, open]
}

/** Stores a run, gives each break a case with today's figures, and lifts the cases of those that are mended or ended. */
export async function record(tx: Database, run: Run, heading: Heading, now: Date): Promise<Reconciliation> {
  // Breaks that a concurrent run has found are kept. If one of them has been mended since, the next run drops it.
  for (const found of (await lockCheckpoint(tx)).breaks) {
    if (!run.before.has(found.subject) && !run.breaks.has(found.subject)) run.breaks.set(found.subject, found)
  }
  const [result, breaks] = await resultOf(tx, run, heading)
  await storeRun(tx, result, { ...run.checkpoint, breaks: [...run.breaks.values()] })
  const acknowledged = await covered(breaks, (subjects) => acknowledgedBreaks(tx, subjects))
  await replaceOpenCases(tx, breaks.filter((each) => !acknowledged.has(each)).map(caseOf), now)

  // Release 0.1.0 stored a break's case, but not where to look for the break again. Such a case is lifted only by a run
  // that has compared everything.
  const isCaughtUp =
    result.unchecked.every(({ reason }) => reason !== 'behind') &&
    breaks.every(({ kind }) => !kind.endsWith('_unreachable'))
  const open = new Set(breaks.map(({ subject }) => subject))
  const mended = (await openSubjects(tx, 'break')).filter(
    (subject) => !open.has(subject) && (isCaughtUp || run.before.has(subject)),
  )
  await liftCases(tx, ['break'], mended, 'Reconciliation no longer finds it.', now)
  return result
}

/** A decision covers a break for as long as its difference stays the same. */
async function covered(
  breaks: OpenBreak[],
  read: (subjects: string[]) => ReturnType<typeof endedBreaks>,
): Promise<Set<OpenBreak>> {
  const rows = await read(breaks.map(({ subject }) => subject))
  const known = new Set(rows.map(({ subject, difference }) => `${subject} ${difference}`))
  return new Set(breaks.filter(({ subject, difference }) => known.has(`${subject} ${difference?.amount ?? null}`)))
}

const evidenceOf = (found: OpenBreak): BreakEvidence => ({ ...shown(found), ...found.particulars })

const shown = ({ kind, transfer_id, detail, expected, actual, difference }: OpenBreak): Break => ({
  kind,
  transfer_id,
  detail,
  expected,
  actual,
  difference,
})

function caseOf(found: OpenBreak): NewCase & { subject: string } {
  const { subject, transfer_id: transferId, detail, expected, actual } = found
  const figures =
    expected &&
    actual &&
    ` Expected ${expected.amount} ${expected.currency}, found ${actual.amount} ${actual.currency}.`
  const item = { kind: 'break' as const, subject, summary: detail + (figures ?? '') }
  return { ...item, ...(transferId && { transferId }), evidence: { ...evidenceOf(found) } }
}
