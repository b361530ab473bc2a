import { lockAccounts } from '../../ledger/index.ts'
import { openCases } from '../cases/cases.ts'
import { vault } from '../chart.ts'
import { isPassingFault } from '../database/faults.ts'
import type { Gateway } from '../gateway.ts'
import { summarize } from '../log.ts'
import { loadTransfers } from '../transfers/store.ts'
import { atOnce, cohortSizeMax, type Transfer } from '../transfers/transfer.ts'
import { apply, commitCohort, commitWork, Halted, park } from './apply.ts'
import type { Commit } from './commit.ts'
import type { CohortJob } from './queues.ts'
import { allDone, type BookStep, type Step } from './step.ts'
import { steps } from './steps.ts'

/** Runs the transfers of these jobs until each has ended, or waits for something that has a job of its own. */
export async function drive(gateway: Gateway, jobs: CohortJob[]): Promise<void> {
  const dueBy = Math.max(gateway.now().getTime(), ...jobs.map((job) => job.dueAt))
  const sequences = jobs.flatMap((job) => job.cohort)
  const loaded = await loadTransfers(gateway.db, sequences)

  let due = loaded.filter(({ progress }) => progress.dueAt !== null && progress.dueAt <= dueBy)
  while (due.length > 0) {
    const [first] = due as [Transfer]
    const cohort = new Set(due.filter((transfer) => inStepWith(first, transfer)).slice(0, 2 * cohortSizeMax))
    const moved = await isolatingFaults(gateway, [...cohort])
    // A commit that sets a later time also enqueues a job for it.
    const stillOurs = moved.filter((transfer) => transfer.progress.dueAt === atOnce || cohort.has(transfer))
    due = due.filter((transfer) => !cohort.has(transfer)).concat(stillOurs)
  }
}

const isUnwinding = ({ progress }: Transfer): boolean => progress.status === 'compensating'

const inStepWith = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === b.progress.step && isUnwinding(a) === isUnwinding(b) && (!isOutside(a) || sameRoute(a, b))

const isOutside = (transfer: Transfer): boolean => !isUnwinding(transfer) && stepOf(transfer).needs !== 'database'

/** One call to the vault pays one partner, and one round of submissions goes to one rail. */
const sameRoute = (a: Transfer, b: Transfer): boolean =>
  a.progress.step === 'settle' ? a.partner === b.partner : a.rail === b.rail

const stepOf = ({ progress }: Transfer): Step => steps.find((step) => step.name === progress.step) as Step

/** Halves a cohort that throws until the transfer at fault is alone, and parks that one. */
async function isolatingFaults(gateway: Gateway, cohort: Transfer[]): Promise<Transfer[]> {
  try {
    return await advance(gateway, cohort)
  } catch (error) {
    if (error instanceof Halted || isPassingFault(error)) throw error
    if (cohort.length === 1) {
      gateway.log.error({ error, transfer: cohort[0]?.id }, 'a transfer was parked')
      const evidence = { error: summarize(error) }
      return commitWork(gateway, cohort, (lone, unit) => park(lone, unit, 'The step threw an error.', evidence))
    }
    const half = cohort.length >> 1
    const front = await isolatingFaults(gateway, cohort.slice(0, half))
    return front.concat(await isolatingFaults(gateway, cohort.slice(half)))
  }
}

function advance(gateway: Gateway, cohort: Transfer[]): Promise<Transfer[]> {
  const [first] = cohort as [Transfer]
  if (isUnwinding(first)) return commitCohort(gateway, cohort, unwind)
  const step = stepOf(first)
  return step.needs === 'database' ? commitCohort(gateway, cohort, book) : step.execute(cohort, gateway)
}

/** Executes, in one commit, every step from here that needs only the database. */
async function book(cohort: Transfer[], unit: Commit): Promise<Transfer[]> {
  let transfers = cohort
  for (const step of steps.filter((step: Step): step is BookStep => step.needs === 'database') as BookStep[]) {
    const isHere = (transfer: Transfer): boolean => transfer.progress.step === step.name && !isUnwinding(transfer)
    const moved = await apply(transfers.filter(isHere), step.execute, unit)
    transfers = transfers.filter((transfer) => !isHere(transfer)).concat(moved)
  }
  return transfers
}

/** Compensates, in one commit, every step that was done, last first. */
async function unwind(cohort: Transfer[], unit: Commit): Promise<Transfer[]> {
  // Both kinds of account are needed, and locks must be taken in one order.
  await lockAccounts(unit.tx, [unit.gateway.chart(vault, 'USDC'), ...cohort.map((transfer) => transfer.account)])

  let transfers = cohort
  for (const step of steps.toReversed()) {
    const isHere = (transfer: Transfer): boolean => transfer.progress.step === step.name && isUnwinding(transfer)
    const moved = await apply(transfers.filter(isHere), step.compensate ?? (async (here) => allDone(here)), unit)
    transfers = transfers.filter((transfer) => !isHere(transfer)).concat(moved)
  }

  const stuck = transfers.filter((transfer) => transfer.progress.status === 'compensation_failed')
  const cases = stuck.map(({ id, progress }) => ({
    kind: 'compensation_refused' as const,
    transferId: id,
    summary: 'The refund was refused because the sender’s account is frozen. Unfreeze it, then retry.',
    evidence: { step: progress.step, code: 'account_frozen', failure: progress.remarks.failure },
  }))
  await openCases(unit.tx, cases, unit.now)
  return transfers
}
