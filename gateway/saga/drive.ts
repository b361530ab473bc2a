import { lockAccounts } from '../../ledger/index.ts'
import { isPassingFault } from '../platform/database.ts'
import { summarize } from '../platform/log.ts'
import { openCases } from '../records/cases.ts'
import { vault } from '../records/chart.ts'
import { loadTransfers } from '../records/transfers/store.ts'
import { atOnce, cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { transactWith } from './commit.ts'
import { bookLosses } from './payout/losses.ts'
import { commitCohort, park } from './progress.ts'
import type { CohortJob } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Work } from './step.ts'
import { allDone, type BookStep, type Commit, Halted, type Step } from './step.ts'
import { steps } from './steps.ts'

export type DriveServices = CommitServices & Pick<SagaServices, 'chain' | 'closing' | 'lists' | 'log' | 'providers'>

/** Runs the transfers of these jobs until each has ended, or waits for something that has a job of its own. */
export async function drive(services: DriveServices, jobs: CohortJob[]): Promise<void> {
  const dueBy = Math.max(services.now().getTime(), ...jobs.map((job) => job.dueAt))
  let due = (await transfersOf(services, jobs)).filter(
    ({ progress }) => progress.dueAt !== null && progress.dueAt <= dueBy,
  )
  while (due.length > 0) {
    const [first] = due as [Transfer]
    const cohort = new Set(due.filter((transfer) => inStepWith(first, transfer)).slice(0, 2 * cohortSizeMax))
    const moved = await isolatingFaults(services, [...cohort])
    // A commit that sets a later time also enqueues a job for it.
    const stillOurs = moved.filter((transfer) => transfer.progress.dueAt === atOnce || cohort.has(transfer))
    due = due.filter((transfer) => !cohort.has(transfer)).concat(stillOurs)
  }
}

/** In order, and each once, although several jobs may name it. */
async function transfersOf({ db, handovers }: DriveServices, jobs: CohortJob[]): Promise<Transfer[]> {
  const handed = jobs.map((job) => handovers.take(job.ticket))
  const read = await loadTransfers(
    db,
    jobs.flatMap((job, index) => (handed[index] ? [] : job.cohort)),
  )
  return read
    .concat(...handed.map((cohort) => cohort ?? []))
    .sort((a, b) => a.sequence - b.sequence || b.progress.revision - a.progress.revision)
    .filter((transfer, index, all) => transfer.sequence !== all[index - 1]?.sequence)
}

const isUnwinding = ({ progress }: Transfer): boolean => progress.status === 'compensating'

const inStepWith = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === b.progress.step && isUnwinding(a) === isUnwinding(b) && (!isOutside(a) || sameRoute(a, b))

const isOutside = (transfer: Transfer): boolean => !isUnwinding(transfer) && stepOf(transfer).needs !== 'database'

/** One call to the vault pays one partner, and one round of submissions goes to one provider. */
const sameRoute = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === 'settle' ? a.partner === b.partner : a.rail === b.rail && a.provider === b.provider

const stepOf = ({ progress }: Transfer): Step => steps.find((step) => step.name === progress.step) as Step

/** Halves a cohort that throws until the transfer at fault is alone, and parks that one. */
async function isolatingFaults(services: DriveServices, cohort: Transfer[]): Promise<Transfer[]> {
  try {
    return await advance(services, cohort)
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
    const front = await isolatingFaults(services, cohort.slice(0, half))
    return front.concat(await isolatingFaults(services, cohort.slice(half)))
  }
}

function advance(services: DriveServices, cohort: Transfer[]): Promise<Transfer[]> {
  const [first] = cohort as [Transfer]
  const transact = transactWith(services)
  if (isUnwinding(first)) return commitCohort(transact, cohort, unwind)
  const step = stepOf(first)
  if (step.needs !== 'database') return step.execute(cohort, services, transact)
  return commitCohort(transact, cohort, (unchanged, commit) => book(unchanged, commit, services))
}

/** Executes, in one commit, every step from here that needs only the database. */
async function book(
  cohort: Transfer[],
  commit: Commit,
  services: Pick<SagaServices, 'lists' | 'now'>,
): Promise<Transfer[]> {
  let transfers = cohort
  for (const step of steps.filter((step: Step): step is BookStep => step.needs === 'database') as BookStep[]) {
    const isHere = (transfer: Transfer): boolean => transfer.progress.step === step.name && !isUnwinding(transfer)
    transfers = await workOn(transfers, isHere, commit, (here) => step.execute(here, commit, services))
  }
  return transfers
}

/** Compensates, in one commit, every step that was done, last first. */
async function unwind(cohort: Transfer[], commit: Commit): Promise<Transfer[]> {
  // Both kinds of account are needed, and locks must be taken in one order.
  commit.meanwhile(lockAccounts(commit.tx, [commit.chart(vault, 'USDC'), ...cohort.map(({ account }) => account)]))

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

const askingMaxMs = 5_000

/**
 * Runs transfers that are due at once, although each has a job already, so that a request can report the provider's
 * answer. It starts no call after a few seconds. `letPass` is awaited before each cohort, with its size.
 */
export async function askNow(
  services: DriveServices,
  sequences: number[],
  letPass?: (size: number) => Promise<void>,
): Promise<void> {
  if (sequences.length === 0) return
  const closing = AbortSignal.any([services.closing, AbortSignal.timeout(askingMaxMs)])
  for (let start = 0; start < sequences.length && !closing.aborted; start += cohortSizeMax) {
    const cohort = sequences.slice(start, start + cohortSizeMax)
    await letPass?.(cohort.length)
    await drive({ ...services, closing }, [{ cohort, dueAt: atOnce }])
  }
}
