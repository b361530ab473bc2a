import type { Gateway } from '../gateway.ts'
import type { Failure, Happening, Progress, StepName, Transfer } from '../transfers/transfer.ts'
import type { Commit } from './commit.ts'

/** What became of one transfer in a step. Only `refused` unwinds: whatever is unknown is `waiting`. */
export type Outcome = { record?: Partial<Progress> } & (
  | { kind: 'done' }
  | { kind: 'refused'; reason: Omit<Failure, 'step'> }
  | { kind: 'review'; until: number }
  /** With `until: null`, something else resumes it. */
  | { kind: 'waiting'; until: number | null; happening?: Happening }
)

/** Work on a cohort inside a commit. It gives one outcome for each transfer, in order. */
export type Work = (cohort: Transfer[], commit: Commit) => Promise<Outcome[]>

/** Work that calls outside, with no transaction open, and commits what it learns. It gives the cohort as it then is. */
export type Call = (cohort: Transfer[], gateway: Gateway) => Promise<Transfer[]>

export interface BookStep {
  name: StepName
  /** Neighbouring steps that need only the database share one commit. */
  needs: 'database'
  execute: Work
  compensate?: Work
}

export interface OutsideStep {
  name: StepName
  needs: 'chain' | 'rail'
  execute: Call
  compensate?: Work
}

export type Step = BookStep | OutsideStep

export const done: Outcome = { kind: 'done' }

export const allDone = (cohort: Transfer[]): Outcome[] => cohort.map(() => done)

export const refused = (code: string, message: string, nativeCode?: string): Outcome & { kind: 'refused' } => ({
  kind: 'refused',
  reason: { code, message, ...(nativeCode !== undefined && { nativeCode }) },
})

export const cancelled = refused('cancelled', 'The transfer was cancelled.')

export const sequencesOf = (cohort: Transfer[]): number[] => cohort.map((transfer) => transfer.sequence)
