import {
  type BreakKind,
  breakOf,
  breaksPerKindMax,
  type Finding,
  subjectOf,
  type Unchecked,
} from '../../records/reconciliation/break.ts'
import type { Checkpoint, OpenBreak } from '../../records/reconciliation/checkpoint.ts'

export interface RunOptions {
  /** Reads all history, instead of what is new and a slice of the rest. */
  full?: boolean | undefined
  /** Books nothing, stores nothing and opens no case. */
  readOnly?: boolean | undefined
}

/** What one check is given. It moves `checkpoint` on only past what it has compared. */
export interface Check extends RunOptions {
  checkpoint: Checkpoint
  report(finding: Finding): void
  /** This check's open breaks, from this run and earlier ones. */
  openBreaks(): OpenBreak[]
  /** Drops the open breaks that `isMended` picks. A check drops those of a place that it compares again, and reports anew. */
  mend(isMended: (found: OpenBreak) => boolean): void
  skip(unchecked: Unchecked): void
  /** Whether the check should leave the rest to the next run. If so, the result lists `source` as unchecked. */
  isOutOfTime(source: string): boolean
}

export interface Run {
  checkpoint: Checkpoint
  check(name: string): Check
  breaks: Map<string, OpenBreak>
  /** The subjects of the breaks that were open before this run. */
  before: Set<string>
  unchecked: Map<string, Unchecked>
  omitted(): number
}

/** A check that is far behind, as after a long stop, takes several runs to catch up, so that each of them ends. */
const checkMsMax = 2 * 60_000

export function startRun(checkpoint: Checkpoint, options: RunOptions, closing: AbortSignal): Run {
  const breaks = new Map(checkpoint.breaks.map((found) => [found.subject, found]))
  const unchecked = new Map<string, Unchecked>()
  const counts = new Map<BreakKind, number>()
  const count = (kind: BreakKind, by: number): unknown => counts.set(kind, (counts.get(kind) ?? 0) + by)
  for (const { kind } of breaks.values()) count(kind, 1)
  let omitted = 0

  function check(name: string): Check {
    const startedAt = performance.now()
    const openBreaks = (): OpenBreak[] => [...breaks.values()].filter((found) => found.check === name)
    const skip = (part: Unchecked): unknown => unchecked.set(`${part.source} ${part.reason}`, part)
    return {
      ...options,
      checkpoint,
      openBreaks,
      skip,
      report(finding) {
        const { kind, particulars, at, said } = finding
        const subject = subjectOf(finding)
        if (!breaks.has(subject) && counts.get(kind) === breaksPerKindMax) {
          omitted++
          return
        }
        if (!breaks.has(subject)) count(kind, 1)
        breaks.set(subject, { ...breakOf(finding), subject, check: name, particulars, at, said })
      },
      mend(isMended) {
        for (const { subject, kind } of openBreaks().filter(isMended)) {
          breaks.delete(subject)
          count(kind, -1)
        }
      },
      isOutOfTime(source) {
        closing.throwIfAborted()
        if (options.full || performance.now() - startedAt < checkMsMax) return false
        skip({
          source,
          reason: 'behind',
          detail: `There is more of ${source} to compare. The next run goes on with it.`,
        })
        return true
      },
    }
  }
  return { checkpoint, check, breaks, before: new Set(breaks.keys()), unchecked, omitted: () => omitted }
}
