import { credit, debit, type Entry } from '../../../ledger/index.ts'
import { inTransit, partnerFloat } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { dispatch } from '../payout/dispatch.ts'
import { amend, commitCohort, park } from '../progress.ts'
import { restartMaxMs } from '../settings.ts'
import { type Commit, journalsFor, type OutsideStep } from '../step.ts'

const payoutEntries = ({ partner, receive }: Transfer): Entry[] => [
  debit(inTransit, receive),
  credit(partnerFloat(partner), receive),
]

/** The pivot. Once a call has left, nothing is unwound until the provider has closed its key. `payout/decide.ts` has the rules. */
export const payout: OutsideStep = {
  name: 'payout',
  needs: 'rail',

  async execute(cohort, services, transact) {
    const { rail, provider } = cohort[0] as Transfer
    if (!services.providers.find(rail, provider)) return commitCohort(transact, cohort, leaveToAnother)
    return dispatch(cohort, services, transact)
  },

  async book(cohort, { post }) {
    await post(journalsFor(cohort, 'payout', payoutEntries))
  },
}

/** While gateways restart one by one, some lack a provider that the others have. If none takes it up, a person must. */
async function leaveToAnother(cohort: Transfer[], commit: Commit): Promise<Transfer[]> {
  const { now } = commit
  const { rail, provider } = cohort[0] as Transfer
  const isOrphan = ({ progress: { retry } }: Transfer): boolean =>
    retry?.cause === 'no_provider' && now.getTime() - retry.since >= restartMaxMs
  await park(cohort.filter(isOrphan), commit, `Its provider, ${provider}, is no longer configured for ${rail}.`)
  return cohort.map((transfer) => {
    const { retry } = transfer.progress
    const since = retry?.cause === 'no_provider' ? retry.since : now.getTime()
    const dueAt = now.getTime() + (isOrphan(transfer) ? restartMaxMs : 1_000)
    return amend(transfer, { dueAt, retry: { tries: 0, since, cause: 'no_provider' } }, now)
  })
}
