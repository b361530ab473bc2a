import { lockAccounts } from '../../ledger/index.ts'
import { type Database, isPassingFault, preferIndexes } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import type { Priority } from '../platform/jobs.ts'
import { summarize } from '../platform/log.ts'
import { openCases } from '../records/cases.ts'
import { vault } from '../records/chart.ts'
import { loadTransfers, sequencesWithDueTime } from '../records/transfers/store.ts'
import { cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import { type CommitServices, transactWith } from './commit.ts'
import { bookLosses } from './payout/losses.ts'
import { commitCohort, park } from './progress.ts'
import { type CohortJob, schedule } from './queues.ts'
import type { SagaServices } from './services.ts'
import { allDone, type Commit, Halted, type Step, type Work } from './step.ts'
import { steps } from './steps.ts'

type StepServices = Pick<SagaServices, 'lists' | 'now'>

export type DriveServices = CommitServices &
  Pick<SagaServices, 'chain' | 'closing' | 'keyring' | 'lists' | 'log' | 'providers' | 'foreground'>

/** Takes each due transfer of these jobs one commit further. That commit makes the job for whatever comes next. */
export async function drive(services: DriveServices, jobs: CohortJob[], priority: Priority = 'normal'): Promise<void> {
  let due = await readDue(services, jobs)
  const singles = due.filter(({ isInBatch }) => !isInBatch)
  services.foreground.add(singles.filter(({ progress }) => progress.step === 'screen'))
  // A worker of normal priority never yields, because the foreground may be waiting for that very worker.
  const yields = priority === 'bulk' && singles.length === 0
  let workedMs: number | undefined
  while (due.length > 0) {
    if (yields) await services.foreground.yield(workedMs)
    const [first] = due as [Transfer]
    const cohort = new Set(due.filter((transfer) => inStepWith(first, transfer)).slice(0, 2 * cohortSizeMax))
    const startedAt = performance.now()
    await isolatingFaults(services, [...cohort])
    workedMs = performance.now() - startedAt
    due = due.filter((transfer) => !cohort.has(transfer))
  }
  // After this step they wait for a provider, or for a chain that takes minutes to confirm.
  const last = services.settings.chain.confirmation === 'latest' ? 'payout' : 'settle'
  services.foreground.remove(singles.filter(({ progress }) => progress.step === last).map(({ sequence }) => sequence))
}

export async function readDue({ db, now, cohortCache }: DriveServices, jobs: CohortJob[]): Promise<Transfer[]> {
  const dueBy = Math.max(now().getTime(), ...jobs.map((job) => job.dueAt))
  const cached = jobs.map(({ id = '' }) => cohortCache.get(id))
  // A job that fails is tried again, and must then read what its first try committed.
  for (const { id = '' } of jobs) cohortCache.delete(id)
  const missing = jobs.flatMap((job, index) => (cached[index] ? [] : job.cohort))
  const read = (tx: Database): Promise<Transfer[]> => preferIndexes(tx).then(() => loadTransfers(tx, missing, dueBy))
  const all = [...cached.flatMap((cohort) => cohort ?? []), ...(missing.length > 0 ? await db.transaction(read) : [])]
  // Two jobs may name one transfer. The later copy is the one to keep.
  all.sort((a, b) => a.sequence - b.sequence || b.progress.revision - a.progress.revision)
  return all.filter(({ sequence }, index) => sequence !== all[index - 1]?.sequence)
}

/** Runs the first step on new transfers, in the commit that accepts them. */
export const begin = (cohort: Transfer[], commit: Commit, services: StepServices): Promise<Transfer[]> =>
  execute(steps.slice(0, 1), cohort, commit, services)

const isUnwinding = ({ progress }: Transfer): boolean => progress.status === 'compensating'

const inStepWith = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === b.progress.step && isUnwinding(a) === isUnwinding(b) && (!isOutside(a) || sameRoute(a, b))

const isOutside = (transfer: Transfer): boolean => !isUnwinding(transfer) && stepOf(transfer).needs !== 'database'

/** One call to the vault pays one partner, and one round of submissions goes to one provider. */
const sameRoute = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === 'settle' ? a.partner === b.partner : a.rail === b.rail && a.provider === b.provider

const stepOf = ({ progress }: Transfer): Step => steps.find((step) => step.name === progress.step) as Step

/** Halves a cohort that throws until the transfer at fault is alone, and parks that one. */
async function isolatingFaults(services: DriveServices, cohort: Transfer[]): Promise<void> {
  try {
    await advance(services, cohort)
  } catch (error) {
    if (error instanceof Halted || isPassingFault(error)) throw error
    if (cohort.length === 1) {
      services.log.error({ error, transfer: cohort[0]?.id }, 'a transfer was parked')
      const evidence = { error: summarize(error) }
      return commitCohort(transactWith(services), cohort, async (lone, commit) =>
        commit.apply(lone, await park(lone, commit, 'The step threw an error.', evidence)),
      )
    }
    const half = cohort.length >> 1
    await isolatingFaults(services, cohort.slice(0, half))
    await isolatingFaults(services, cohort.slice(half))
  }
}

function advance(services: DriveServices, cohort: Transfer[]): Promise<void> {
  const [first] = cohort as [Transfer]
  const transact = transactWith(services)
  if (isUnwinding(first)) return commitCohort(transact, cohort, unwind)
  const step = stepOf(first)
  if (step.needs !== 'database') return step.execute(cohort, services, transact)
  return commitCohort(transact, cohort, (unchanged, commit) => execute(steps, unchanged, commit, services))
}

/** Executes in one commit, and in order, those of these steps that need only the database. */
async function execute(
  some: readonly Step[],
  cohort: Transfer[],
  commit: Commit,
  services: StepServices,
): Promise<Transfer[]> {
  let transfers = cohort
  for (const step of some.filter((step) => step.needs === 'database')) {
    const isHere = (transfer: Transfer): boolean => transfer.progress.step === step.name && !isUnwinding(transfer)
    transfers = await workOn(transfers, isHere, commit, (here) => step.execute(here, commit, services))
  }
  return transfers
}

/** Compensates, in one commit, every step that was done, last first. */
async function unwind(cohort: Transfer[], commit: Commit): Promise<Transfer[]> {
  // Both kinds of account are needed, and locks must be taken in one order.
  await lockAccounts(commit.tx, [commit.chart(vault, 'USDC'), ...cohort.map(({ account }) => account)])

  let transfers = cohort
  for (const step of steps.toReversed()) {
    const isHere = (transfer: Transfer): boolean => transfer.progress.step === step.name && isUnwinding(transfer)
    transfers = await workOn(transfers, isHere, commit, step.compensate ?? (async (here) => allDone(here)))
  }

  // A provider may have said that it paid after all, before there was a debt to set that against.
  await bookLosses(transfers, commit)

  const stuck = transfers.filter((transfer) => transfer.progress.status === 'compensation_failed')
  const cases = stuck.map(({ id, progress }) => ({
    kind: 'compensation_refused' as const,
    transferId: id,
    summary: 'The refund was refused because the sender’s account is frozen. Unfreeze it, then retry.',
    evidence: { step: progress.step, code: 'account_frozen', failure: progress.failure },
  }))
  await openCases(commit.tx, cases, commit.now)
  return transfers
}

/** Does the work on those that are at one step, and leaves the rest as they are. */
async function workOn(
  cohort: Transfer[],
  isHere: (transfer: Transfer) => boolean,
  commit: Commit,
  work: Work,
): Promise<Transfer[]> {
  const here = cohort.filter(isHere)
  if (here.length === 0) return cohort
  return cohort.filter((transfer) => !isHere(transfer)).concat(await commit.apply(here, await work(here, commit)))
}

/** Gives a new job to every transfer that has a due time. A job that finds nothing due does no harm. */
export async function rescheduleAll(services: CommitServices): Promise<void> {
  for (const sequences of inPages(await sequencesWithDueTime(services.db), 10 * cohortSizeMax)) {
    const transfers = await loadTransfers(services.db, sequences)
    for (const wakeup of await schedule(services, services.db, transfers)) services.jobs.wake(...wakeup)
  }
}
