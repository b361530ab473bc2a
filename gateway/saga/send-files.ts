// For a provider that takes payouts in files. They wait unsent, and the gate is asked just before the file is written.
import { waitingForFile } from '../records/payouts.ts'
import { claimFile, readBreaker } from '../records/providers.ts'
import { loadTransfers } from '../records/transfers/store.ts'
import { type CommitServices, transactWith } from './commit.ts'
import { payoutsPerRequest } from './payout/calls.ts'
import { type DispatchServices, dispatch } from './payout/dispatch.ts'
import type { Provider } from './providers.ts'

/** Gives the provider each file that is full, and one that is not if its time has come. */
export async function sendFiles(services: CommitServices & DispatchServices, provider: Provider): Promise<void> {
  const { db, closing, now } = services
  const sizeMax = payoutsPerRequest(provider.adapter)
  let isFull = true
  while (isFull && !closing.aborted) {
    const waiting = await waitingForFile(db, provider, sizeMax)
    // A canary goes alone, since a bank that lacks the funds for one payment refuses its whole file.
    const canary = (await readBreaker(db, provider)).outage?.canary?.sequence
    const sequences = canary !== undefined && waiting.includes(canary) ? [canary] : waiting
    isFull = sequences.length === sizeMax
    const everyMs = isFull ? 0 : (provider.adapter.submitEveryMs ?? 0)
    if (sequences.length === 0 || !(await claimFile(db, provider, now(), everyMs))) return
    const cohort = (await loadTransfers(db, sequences)).filter(({ progress }) => progress.retry?.cause === 'next_file')
    if (cohort.length > 0) await dispatch(cohort, services, transactWith(services), { isFile: true })
  }
}
