import { credit, debit, type Entry } from '../../../ledger/index.ts'
import { isHalted, openCases } from '../../cases/cases.ts'
import { inTransit, partnerFloat } from '../../chart.ts'
import type { Gateway } from '../../gateway.ts'
import { atOnce, type Transfer } from '../../transfers/transfer.ts'
import { apply, commitCohort, Halted } from '../apply.ts'
import { askRail, type Heard } from '../ask-rail.ts'
import type { Commit } from '../commit.ts'
import { judgePayout, stuckPayoutCase } from '../judge-payout.ts'
import { bookReturns } from '../returns.ts'
import type { Outcome, OutsideStep } from '../step.ts'
import { transition } from '../transition.ts'

const payoutEntries = ({ partner, receive }: Transfer): Entry[] => [
  debit(inTransit, receive),
  credit(partnerFloat(partner), receive),
]

/** The pivot. Once the intent is committed, nothing is unwound until the rail has closed the key for good. */
export const payout: OutsideStep = {
  name: 'payout',
  needs: 'rail',

  async execute(cohort, gateway) {
    if (!cohort.some(needsIntent)) return followPayouts(cohort, gateway)
    return commitCohort(gateway, cohort, async (unchanged, { now }) => unchanged.map((each) => intendPayout(each, now)))
  },
}

const intent: Outcome = { kind: 'waiting', until: atOnce, happening: 'submitted', record: { payoutIntent: true } }

const needsIntent = ({ progress }: Transfer): boolean =>
  !progress.payoutIntent && progress.remarks.cancel !== 'requested'

/** Passes the pivot, unless a cancel came first. The commit that books a settlement does this too, and saves one. */
export const intendPayout = (transfer: Transfer, now: Date): Transfer =>
  needsIntent(transfer) ? transition(transfer, intent, now) : transfer

async function followPayouts(cohort: Transfer[], gateway: Gateway): Promise<Transfer[]> {
  // A commit would notice too, but only after the rail had been asked to pay.
  if (await isHalted(gateway.db)) throw new Halted()
  const heard = await askRail(cohort, gateway)
  return commitCohort(gateway, cohort, (unchanged, unit) => recordAnswers(unchanged, heard, unit))
}

/** Books what a rail said about locked transfers. A return seen before `paid` implies both. */
export async function recordAnswers(cohort: Transfer[], heard: Map<number, Heard>, unit: Commit): Promise<Transfer[]> {
  const { tx, now, post, gateway } = unit
  const heardOf = (transfer: Transfer): Heard => heard.get(transfer.sequence) as Heard

  const outcomes = cohort.map((transfer) => judgePayout(transfer, heardOf(transfer), now))
  const paid = cohort.filter((_, index) => outcomes[index]?.kind === 'done')
  await post(paid.map((transfer) => ({ kind: 'payout', subject: transfer.sequence, entries: payoutEntries(transfer) })))

  const moved = await apply(cohort, async () => outcomes, unit)
  const stuck = moved.flatMap((transfer) => stuckPayoutCase(transfer, heardOf(transfer), now, gateway.settings))
  await openCases(tx, stuck, now)
  return bookReturns(moved, (transfer) => heardOf(transfer).answer, unit)
}
