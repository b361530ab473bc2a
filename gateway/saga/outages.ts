// What follows an outage or a pause: finding out that a provider is back, and waking the transfers that waited.
import { minuteMs } from '../platform/calendar.ts'
import { inPages } from '../platform/groups.ts'
import { type Outage, readBlockers } from '../records/blockers.ts'
import { canaryCandidates, waitingFor } from '../records/payouts.ts'
import { type Breaker, type ProviderId, readBreaker } from '../records/providers.ts'
import { loadTransfers, lockTransfers } from '../records/transfers/store.ts'
import { blockCauses, cohortSizeMax, dueNow, type Retry, type Transfer } from '../records/transfers/transfer.ts'
import { type CommitServices, withCommit } from './commit.ts'
import type { DriveServices } from './drive.ts'
import { liftStaleFreezeCases } from './frozen.ts'
import { blockReasonOf, isBlockCause, isSilent, mustBeLifted, waitWhileBlocked } from './gate.ts'
import { isFailure, isRateLimited } from './payout/answers.ts'
import { canaryPassed, failuresMax } from './payout/breaker.ts'
import { askAboutUnusedKey, changeBreaker, probeFirstMs } from './payout/health.ts'
import { amend } from './progress.ts'
import type { Provider } from './providers.ts'
import { type OutageJob, outageQueue } from './queues.ts'
import type { Commit } from './step.ts'

const probeWaitMaxMs = minuteMs
/** A payout that our float or account cannot cover is mostly failed this soon after it was accepted, or within ten files. */
const failsWithinMs = 2 * minuteMs
const failsWithinFiles = 10
/** A canary that has not reached its provider by then is held up by something else. */
const canaryMaxMs = 15 * minuteMs
/** This many are woken at once, and twice as many in each second after. */
const wokenAtOnce = 50
const nothingWaits = 'Nothing waits for the provider any more.'

export async function runOutageJobs(services: DriveServices, jobs: OutageJob[]): Promise<void> {
  for (const job of jobs) {
    if (job.kind === 'wake') await wakeBlocked(services)
    else await probeAndReschedule(services, job)
  }
}

async function readOutage({ db }: DriveServices, { rail, name }: ProviderId): Promise<Outage | undefined> {
  const { outage } = await readBreaker(db, { rail, name })
  return outage && { ...outage, rail, name }
}

async function probeAndReschedule(services: DriveServices, job: OutageJob & { kind: 'probe' }): Promise<void> {
  const found = await readOutage(services, job)
  // A later outage has a job of its own.
  if (found?.since !== job.downSince) return
  await probe(services, found)
  const outage = await readOutage(services, job)
  if (outage?.since !== job.downSince) return wakeBlocked(services)
  const waitedMs = Math.min(2 * job.waitedMs, probeWaitMaxMs)
  const untilCanaryMs = outage.nextCanaryAt - services.now().getTime()
  const delayMs = untilCanaryMs > 0 ? Math.max(Math.min(waitedMs, untilCanaryMs), probeFirstMs) : waitedMs
  await services.jobs.enqueue(services.db, outageQueue, [{ data: { ...job, waitedMs }, delayMs }])
}

/** Probes every provider whose breaker is open, now. */
export async function probeAll(services: DriveServices): Promise<void> {
  const { outages } = await readBlockers(services.db)
  for (const outage of outages) await probe(services, outage)
  if (outages.length > 0) await wakeBlocked(services)
}

/** Lets one canary through, once the provider answers at all. Its reply closes the breaker, or opens it again. */
async function probe(services: DriveServices, outage: Outage): Promise<void> {
  const { db, jobs, now } = services
  const change = (to: Breaker, commit: Commit, reason?: string): Promise<Breaker> =>
    changeBreaker(outage, (breaker) => (isSameOutage(breaker, outage) ? to : breaker), { jobs, reason }, commit)
  const close = (to: Breaker, reason?: string): Promise<void> =>
    withCommit(services, async (commit) => void (await change(to, commit, reason)))

  const provider = services.providers.find(outage.rail, outage.name)
  // A provider that is no longer configured has nothing left to pay.
  if (!provider) return close({}, nothingWaits)
  const [canary] = outage.canary ? await loadTransfers(db, [outage.canary.sequence]) : []
  const canaryState = canary && canaryStateOf(canary, now().getTime() - (outage.canary?.since ?? 0), provider)
  if (canaryState === 'running') return
  if (canary && canaryState === 'passed') return close(canaryPassed(outage, canary.receive.amount, now().getTime()))

  if (isSilent(outage)) {
    const answer = await askAboutUnusedKey(provider)
    if (isFailure(answer) || isRateLimited(answer)) return
  }
  // Too few payouts are left to have taken the provider down, so they must not keep it down.
  const waitingMin = outage.cause === 'unavailable' ? failuresMax : 1
  const candidates = await canaryCandidates(db, outage, waitingMin)
  if (candidates.length < waitingMin) return close({}, nothingWaits)
  const [{ sequence, isReady }] = candidates as [(typeof candidates)[number]]
  if (!isReady || now().getTime() < outage.nextCanaryAt) return

  const { rail: _rail, name: _name, ...open } = outage
  await withCommit(services, async (commit) => {
    const locked = await lockTransfers(commit.tx, [sequence])
    await change({ outage: { ...open, canary: { sequence, since: commit.now.getTime() } } }, commit)
    await commit.save(locked.filter(isBlocked).map((transfer) => woken(transfer, 0, commit.now)))
  })
}

/** A reply or another probe may have changed it since it was read. */
const isSameOutage = ({ outage }: Breaker, read: Outage): boolean =>
  outage?.since === read.since &&
  outage.cause === read.cause &&
  outage.amountFrom === read.amountFrom &&
  outage.canariesFailed === read.canariesFailed &&
  outage.canary?.sequence === read.canary?.sequence

/** The state of a canary that has had no deciding reply. It is `lost` once it can no longer show whether the provider works. */
function canaryStateOf({ progress }: Transfer, ageMs: number, { adapter }: Provider): 'passed' | 'running' | 'lost' {
  const { status, payout, cancel, retry } = progress
  if (payout.kind === 'accepted')
    return ageMs >= Math.max(failsWithinMs, failsWithinFiles * (adapter.submitEveryMs ?? 0)) ? 'passed' : 'running'
  const isOnItsWay = status === 'processing' && !cancel && !isBlockCause(retry?.cause)
  return isOnItsWay && ageMs < canaryMaxMs + (adapter.submitEveryMs ?? 0) ? 'running' : 'lost'
}

const isBlocked = ({ progress: { status, dueAt, retry } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') && dueAt !== null && isBlockCause(retry?.cause)

function woken(transfer: Transfer, delayMs: number, now: Date): Transfer {
  const retry: Retry = { tries: 0, since: now.getTime(), cause: 'resuming' }
  const dueAt = delayMs === 0 ? dueNow : now.getTime() + delayMs
  // A transfer with a verdict keeps its due time, which gives a submission in flight time to arrive.
  return amend(transfer, transfer.progress.verdict ? { retry } : { retry, dueAt }, now)
}

/**
 * Gives jobs to the transfers whose block has been lifted, oldest first, and not all at once. Those that wait for a file
 * are not due for long, so a block that has begun since is recorded on them here.
 */
async function wakeBlocked(services: CommitServices): Promise<void> {
  await liftStaleFreezeCases(services.db, services.now())
  const sequences = await waitingFor(services.db, [...blockCauses, 'next_file'])
  let count = 0
  for (const some of inPages(sequences, cohortSizeMax)) {
    await withCommit(services, async ({ tx, now, save }) => {
      const locked = await lockTransfers(tx, some)
      const blockers = await readBlockers(tx, { cohort: locked, rails: services.settings.rails })
      const free: Transfer[] = []
      const held: Transfer[] = []
      for (const transfer of locked) {
        const block = blockReasonOf(blockers, transfer)
        const lasting = mustBeLifted(block) ? block : undefined
        const cause = transfer.progress.retry?.cause
        if (isBlocked(transfer) && lasting?.cause !== cause) free.push(transfer)
        else if (lasting && cause === 'next_file')
          held.push(amend(transfer, waitWhileBlocked(transfer, lasting, now), now))
      }
      await save(held)
      await save(free.map((transfer) => woken(transfer, 1_000 * Math.floor(Math.log2(count++ / wokenAtOnce + 1)), now)))
    })
  }
}
