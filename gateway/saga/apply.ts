import assert from 'node:assert/strict'
import { openCases } from '../cases/cases.ts'
import type { Gateway } from '../gateway.ts'
import { lockUnchanged } from '../transfers/store.ts'
import type { Transfer } from '../transfers/transfer.ts'
import { findForeignPayments } from '../treasury/foreign-payments.ts'
import { type Commit, commit } from './commit.ts'
import type { Outcome, Work } from './step.ts'
import { askAgain, transition } from './transition.ts'

const parkedMaxMs = 60_000

/** The chain and the database disagree, so no step may commit. pg-boss tries the job again. */
export class Halted extends Error {
  constructor() {
    super('The gateway is halted until an operator resolves the open chain_diverged case.')
  }
}

/**
 * One compare-and-set commit on a cohort. `change` gets the transfers that nobody has touched since they were read.
 * The others come back as they now stand.
 */
export function commitCohort(
  gateway: Gateway,
  cohort: Transfer[],
  change: (unchanged: Transfer[], commit: Commit) => Promise<Transfer[]>,
): Promise<Transfer[]> {
  return commit(gateway, async (unit) => {
    const { unchanged, overtaken, halted } = await lockUnchanged(unit.tx, cohort)
    if (halted) throw new Halted()
    if (unchanged.length === 0) return overtaken
    return overtaken.concat(await unit.saveAndKeep(await change(unchanged, unit)))
  })
}

/** Does one piece of work on a cohort, in a commit of its own. */
export const commitWork = (gateway: Gateway, cohort: Transfer[], work: Work): Promise<Transfer[]> =>
  commitCohort(gateway, cohort, (unchanged, unit) => apply(unchanged, work, unit))

/** Does the work, and moves each transfer by its own outcome. */
export async function apply(cohort: Transfer[], work: Work, unit: Commit): Promise<Transfer[]> {
  if (cohort.length === 0) return []
  const outcomes = await work(cohort, unit)
  assert.equal(outcomes.length, cohort.length)

  // After a restore, the chain may have paid for a transfer that this database shows as not yet settled.
  const refusedEarly = cohort.filter(
    ({ progress }, index) =>
      outcomes[index]?.kind === 'refused' && progress.status !== 'compensating' && progress.step !== 'payout',
  )
  const paidAlready = await findForeignPayments(unit.tx, refusedEarly)
  const contradicted = refusedEarly.filter((transfer) => paidAlready.has(transfer.id))
  await park(contradicted, unit, 'It would be refunded, but the chain shows that it was settled.')

  return cohort.map((transfer, index) =>
    transition(
      transfer,
      paidAlready.has(transfer.id) ? parked(transfer, unit) : (outcomes[index] as Outcome),
      unit.now,
    ),
  )
}

/** Sets transfers aside with a case. They are still tried again, so a fault that passes needs nobody. */
export async function park(cohort: Transfer[], unit: Commit, cause: string, evidence = {}): Promise<Outcome[]> {
  const cases = cohort.map(({ id, progress }) => ({
    kind: 'transfer_error' as const,
    transferId: id,
    summary: `The transfer cannot get past ${progress.step}. ${cause}`,
    evidence: { step: progress.step, status: progress.status, ...evidence },
  }))
  await openCases(unit.tx, cases, unit.now)
  return cohort.map((transfer) => parked(transfer, unit))
}

const parked = (transfer: Transfer, { now }: Commit): Outcome => askAgain(transfer, now, parkedMaxMs)
