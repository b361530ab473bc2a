import type { Chart, Entry, NewJournal } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { StepName, TimelineEvent } from '../records/transfers/timeline.ts'
import type { Failure, Progress, Transfer } from '../records/transfers/transfer.ts'
import type { SagaServices } from './services.ts'
import type { Policy, Settings } from './settings.ts'

/** One database transaction. Status changes, their journals, their events and the jobs that follow commit together. */
export interface Commit {
  tx: Database
  now: Date
  chart: Chart
  settings: Settings
  post(journals: NewJournal[]): Promise<number[]>
  /** Books the steps that are done, and gives each transfer as its outcome leaves it, for the caller to save. */
  apply(cohort: Transfer[], outcomes: Outcome[]): Promise<Transfer[]>
  /** Stores transfers that this transaction has locked, with their events, and a job for each that has a due time. */
  save(transfers: Transfer[]): Promise<void>
  /** As `save`, for a running job that goes on with the saved transfers, so those that are due now get no new job. */
  saveIntent(transfers: Transfer[]): Promise<Transfer[]>
  /** Gives events and jobs to transfers that this transaction has inserted. */
  announce(transfers: Transfer[]): Promise<void>
  /** Gives a later job to transfers that this one must leave alone, because another worker is busy with them. */
  requeue(transfers: Transfer[]): Promise<void>
}

/** What became of one transfer in a step. Only `refused` unwinds: whatever is unknown is `waiting`. */
export type Outcome = { record?: Partial<Progress> } & (
  | { kind: 'done' }
  | { kind: 'refused'; reason: Omit<Failure, 'step'> }
  | { kind: 'review'; until: number | null }
  /** With `until: null`, something else resumes it. */
  | { kind: 'waiting'; until: number | null; event?: TimelineEvent }
)

/** Work on a cohort inside a commit. It gives one outcome for each transfer, in order. */
export type Work = (cohort: Transfer[], commit: Commit) => Promise<Outcome[]>

/** Does some work in a commit of its own. */
export type Transact = <Result>(work: (commit: Commit) => Promise<Result>) => Promise<Result>

interface StepInBooks {
  name: StepName
  /** What the step means in the ledger. It is called in the commit in which these transfers' outcome is `done`. */
  book?(cohort: Transfer[], commit: Commit): Promise<void>
  compensate?: Work
}

export interface DatabaseStep extends StepInBooks {
  /** Neighbouring steps that need only the database share one commit. */
  needs: 'database'
  execute(cohort: Transfer[], commit: Commit, services: Pick<SagaServices, 'lists' | 'now'>): Promise<Outcome[]>
}

export interface OutsideStep extends StepInBooks {
  needs: 'chain' | 'rail'
  /** Calls outside, with no transaction open, and commits what it learns of each transfer. */
  execute(
    cohort: Transfer[],
    services: Pick<
      SagaServices,
      'db' | 'chain' | 'closing' | 'jobs' | 'keyring' | 'lists' | 'now' | 'providers' | 'settings'
    >,
    transact: Transact,
  ): Promise<void>
}

export type Step = DatabaseStep | OutsideStep

export const done: Outcome = { kind: 'done' }

export const allDone = (cohort: Transfer[]): Outcome[] => cohort.map(() => done)

export const refused = (code: string, message: string, nativeCode?: string): Outcome & { kind: 'refused' } => ({
  kind: 'refused',
  reason: { code, message, ...(nativeCode !== undefined && { nativeCode }) },
})

export const cancelled = refused('cancelled', 'The transfer was cancelled.')

export const screeningRejected = refused('screening_rejected', 'The transfer did not pass compliance checks.')

export const sequencesOf = (cohort: Transfer[]): number[] => cohort.map((transfer) => transfer.sequence)

export const journalsFor = (
  cohort: Transfer[],
  kind: string,
  entriesOf: (transfer: Transfer) => Entry[],
): NewJournal[] => cohort.map((transfer) => ({ kind, subject: transfer.sequence, entries: entriesOf(transfer) }))

export const rateLockEndsAt = ({ createdAt }: Transfer, { rateLockMs }: Policy): number =>
  createdAt.getTime() + rateLockMs

export const rateLockHasLapsed = (transfer: Transfer, policy: Policy, now: Date): boolean =>
  now.getTime() >= rateLockEndsAt(transfer, policy)

export const rateLockExpired = refused(
  'rate_lock_expired',
  'The quoted rate was no longer held when the transfer could go on. Send it again at today’s rate.',
)

/** As `rateLockExpired`, without the advice to send it again, which would only meet the same review. */
export const reviewLapsed = refused(
  'rate_lock_expired',
  'The transfer was held for a check by a person, and nobody had decided when its rate ran out. It was not sent.',
)

/** The chain and the database disagree, so no step may commit. pg-boss tries the job again. */
export class Halted extends Error {
  constructor() {
    super('The gateway is halted until an operator resolves the open case that says the chain has diverged.')
  }
}

/** False if the gateway is halted, and so books nothing. */
export async function unlessHalted(book: () => Promise<void>): Promise<boolean> {
  try {
    await book()
    return true
  } catch (error) {
    if (error instanceof Halted) return false
    throw error
  }
}
