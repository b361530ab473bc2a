import { randomId } from '../platform/ids.ts'
import type { Jobs } from '../platform/jobs.ts'
import { liftCases } from '../records/cases.ts'
import { openPayoutsAt, waitingFor } from '../records/payouts.ts'
import type { ProviderId } from '../records/providers.ts'
import { markUp, saveTrial } from '../records/providers.ts'
import type { Outage } from '../records/stoppages.ts'
import { outageOf, readStoppages } from '../records/stoppages.ts'
import { payoutKey } from '../records/transfers/payout.ts'
import { lockTransfers } from '../records/transfers/store.ts'
import type { Retry, Transfer } from '../records/transfers/transfer.ts'
import { atOnce, cohortSizeMax } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { transactWith, withCommit } from './commit.ts'
import { liftStaleFreezeCases } from './frozen.ts'
import { certainOutageOf, checked, unknown } from './payout/answers.ts'
import type { RailReply } from './payout/ask-rail.ts'
import { followPayouts } from './payout/follow.ts'
import { failuresMax, isHealthy, isUnhealthy } from './payout/health.ts'
import { intendPayouts, needsIntent } from './payout/intent.ts'
import { isAboutFunds, isTrialDue, startTrial, trialOf } from './payout/trial.ts'
import { amend } from './progress.ts'
import type { Provider } from './providers.ts'
import type { OutageJob } from './queues.ts'
import { outageQueue } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Commit } from './step.ts'
import { Halted } from './step.ts'
import { isStopCause, readStops, requestWake, stopCauses } from './stoppages.ts'

export type OutageServices = CommitServices & Pick<SagaServices, 'closing' | 'providers'>

const probeWaitMaxMs = 60_000
/** A provider is up again once it has answered for this many payouts, one round after another. */
const probeSizes = [1, 4, 16]
/** This many are woken at once, and twice as many in each second after. */
const wokenAtOnce = 50

export async function runOutageJobs(services: OutageServices, jobs: OutageJob[]): Promise<void> {
  for (const job of jobs) {
    if (job.kind === 'wake') await wakeStopped(services)
    else await probeAndReschedule(services, job)
  }
}

async function probeAndReschedule(services: OutageServices, job: OutageJob & { kind: 'probe' }): Promise<void> {
  const outage = outageOf(await readStoppages(services.db), job.rail, job.name)
  // A later outage has a job of its own.
  if (outage?.since !== job.downSince || (await probe(services, outage))) return
  const waitedMs = Math.min(2 * job.waitedMs, probeWaitMaxMs)
  await services.jobs.enqueue(services.db, outageQueue, [{ data: { ...job, waitedMs }, delayMs: waitedMs }])
}

/** Probes every provider that is down, now. */
export async function probeAll(services: OutageServices): Promise<void> {
  for (const outage of (await readStoppages(services.db)).outages) await probe(services, outage)
}

/** Brings the provider up if it answers, and says whether it did. One that is no longer configured has nothing left to pay. */
async function probe(services: OutageServices, outage: Outage): Promise<boolean> {
  const provider = services.providers.find(outage.rail, outage.name)
  if (provider && !(await isBack(services, provider, outage))) return false
  await withCommit(services, (commit) => bringUp(outage, 'The provider answers again.', services.jobs, commit))
  await wakeStopped(services)
  return true
}

export async function bringUp(provider: ProviderId, reason: string, jobs: Jobs, { tx, now }: Commit): Promise<void> {
  if (await markUp(tx, provider)) await liftCases(tx, ['rail_down'], [provider.name], reason, now)
  await requestWake(jobs, tx)
}

async function isBack(services: OutageServices, provider: Provider, outage: Outage): Promise<boolean> {
  const { db, now } = services
  const trial = await trialOf(db, outage, now())
  if (trial === 'passed') return true
  if (trial === 'running' && isAboutFunds(outage)) return false
  const finding = await askAboutOpen(services, provider, outage)
  if (finding !== 'submissions_fail') return finding === 'up'

  // These payouts' own banks may be at fault, for ever. Only one that has not failed can tell.
  const isWorthTrying = trial === 'none' && isTrialDue(outage, now()) && (await answersAtAll(provider))
  if (isWorthTrying && (await startTrial(db, outage, now()))) await wakeStopped(services)
  return false
}

async function askAboutOpen(
  services: OutageServices,
  provider: Provider,
  outage: Outage,
): Promise<'up' | 'down' | 'submissions_fail'> {
  const transact = transactWith(services)
  let hasAnswered = false
  for (const size of probeSizes) {
    const sequences = await openPayoutsAt(services.db, provider, size)
    const cohort = sequences.length > 0 ? await transact((commit) => startAttempts(sequences, commit)) : []
    if (!cohort[0]) break
    const { replies } = await followPayouts(cohort, services, transact, { isProbe: true })
    if (replies.some(({ answer }) => certainOutageOf(answer))) return 'down'
    if (!hasAnswered && isAboutFunds(outage) && !replies.some(isUnhealthy)) {
      // Were it up on an acceptance alone, all that waits would be settled, and then fail.
      const isOnlyAccepted = replies.some(({ asked, answer }) => asked === 'submit' && answer.kind === 'pending')
      if (isOnlyAccepted) await saveTrial(services.db, outage, cohort[0].sequence, services.now())
      if (isOnlyAccepted || !replies.some(isHealthy)) return 'down'
    }
    hasAnswered = replies.some(isHealthy)
    if (hasAnswered) continue
    if (await showsOutage(services, provider, replies)) return 'submissions_fail'
    break
  }
  return hasAnswered || (await answersAtAll(provider)) ? 'up' : 'down'
}

/**
 * Silence about these keys alone is no outage, and they get cases of their own. A submission that fails may be one,
 * unless too few payouts are left to have taken the provider down.
 */
async function showsOutage({ db }: OutageServices, provider: Provider, failures: RailReply[]): Promise<boolean> {
  if (!failures.some(({ asked }) => asked === 'submit')) return false
  return (await openPayoutsAt(db, provider, failuresMax)).length === failuresMax
}

/** Starts the next attempt of those that have failed, and gives all that can be asked about. */
async function startAttempts(sequences: number[], commit: Commit): Promise<Transfer[]> {
  const open = (await lockTransfers(commit.tx, sequences)).filter(({ progress }) => progress.status === 'processing')
  const stoppages = await readStoppages(commit.tx, open)
  if (stoppages.halted) throw new Halted()
  const lacking = open.filter((transfer) => needsIntent(transfer, commit.settings))
  const intended = await intendPayouts(lacking, commit, { ...stoppages, outages: [] })
  // Their own jobs come later, in case this probe dies. One that came now would find the provider down.
  const started = await commit.save(
    intended.map((transfer) => amend(transfer, { dueAt: commit.now.getTime() + probeWaitMaxMs }, commit.now)),
  )
  return [
    ...open.filter((transfer) => !lacking.includes(transfer)),
    ...started.filter((transfer) => !needsIntent(transfer, commit.settings)),
  ]
}

/** Asks about a key that no transfer has. */
async function answersAtAll(provider: Provider): Promise<boolean> {
  const { answer } = await provider
    .call((options) => provider.adapter.status(payoutKey(randomId('tr'), 1), options))
    .then(
      (given) => ({ answer: checked(given) }),
      () => ({ answer: unknown }),
    )
  return isHealthy({ asked: 'status', attempt: 1, answer })
}

/** Gives jobs to the transfers whose stop has been lifted, oldest first, and not all at once. */
export async function wakeStopped(services: CommitServices): Promise<void> {
  await liftStaleFreezeCases(services.db, services.now())
  const sequences = await waitingFor(services.db, stopCauses)
  let woken = 0
  while (sequences.length > 0) {
    await withCommit(services, async ({ tx, now, save }) => {
      const locked = await lockTransfers(tx, sequences.splice(0, cohortSizeMax))
      const stopFor = await readStops(tx, locked)
      const free = locked.filter((transfer) => {
        const { retry, dueAt } = transfer.progress
        return dueAt !== null && isStopCause(retry?.cause) && stopFor(transfer)?.cause !== retry?.cause
      })
      await save(
        free.map((transfer) => {
          const delayMs = 1_000 * Math.floor(Math.log2(woken++ / wokenAtOnce + 1))
          const retry: Retry = { ...transfer.progress.retry, tries: 0, since: now.getTime(), cause: 'resuming' }
          // A verdict keeps its own time.
          return amend(
            transfer,
            transfer.progress.verdict ? { retry } : { retry, dueAt: delayMs === 0 ? atOnce : now.getTime() + delayMs },
            now,
          )
        }),
      )
    })
  }
}
