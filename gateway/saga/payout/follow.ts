import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from '../../platform/database.ts'
import { sendersOf } from '../../records/accounts.ts'
import { readStoppages } from '../../records/stoppages.ts'
import { attemptOf } from '../../records/transfers/payout.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Provider, Providers } from '../providers.ts'
import type { SagaServices } from '../services.ts'
import type { Transact } from '../step.ts'
import { Halted } from '../step.ts'
import { readStops } from '../stoppages.ts'
import { unknown } from './answers.ts'
import type { RailReply } from './ask-rail.ts'
import { askRail, payoutsPerRequest } from './ask-rail.ts'
import { createLeases } from './leases.ts'
import { createRecorder } from './recorder.ts'

export interface Followed {
  /** Those that are still the caller's to drive, as they now stand. The rest have jobs of their own. */
  transfers: Transfer[]
  replies: RailReply[]
}

const leaseLookEveryMs = 200

/**
 * Asks one provider about each payout, a few at a time as its limits allow, and commits the replies as they come.
 * A probe goes through although the provider is down, and leaves its caller nothing to drive.
 */
export async function followPayouts(
  cohort: Transfer[],
  services: Pick<SagaServices, 'db' | 'closing' | 'jobs' | 'providers'>,
  transact: Transact,
  { isProbe = false } = {},
): Promise<Followed> {
  const { db, closing } = services
  const provider = providerOf(cohort[0] as Transfer, services.providers)
  const senders = await sendersOf(db, cohort)
  const leases = createLeases(db)
  const recorder = createRecorder(provider, leases, services.jobs, transact)
  const calls: Promise<void>[] = []
  const leasedByOthers: Transfer[] = []

  /** Resolves once all its calls have left. */
  async function startRound(round: Transfer[]): Promise<void> {
    // A commit would notice a halt too, but only after the provider had been asked to pay.
    const stoppages = await readStoppages(db, round)
    if (stoppages.halted) throw new Halted()
    const stopFor = await readStops(db, round, isProbe ? { ...stoppages, outages: [] } : stoppages)
    const mayAsk = (transfer: Transfer): boolean =>
      transfer.progress.payout.kind !== 'conflict' &&
      (stopFor(transfer)?.mayAsk !== false || !!transfer.progress.verdict)
    recorder.add(round.filter((transfer) => !mayAsk(transfer)).map(unasked))

    const wanted = round.filter(mayAsk)
    if (wanted.length === 0) return
    const ours = new Set(await leases.take(wanted))
    leasedByOthers.push(...wanted.filter((transfer) => !ours.has(transfer)))
    await new Promise<void>((allStarted) => {
      let left = ours.size
      const onStart = (count = 1): void => {
        left -= count
        if (left === 0) allStarted()
      }
      const maySubmit = (transfer: Transfer): boolean => !stopFor(transfer)
      for (const call of askRail([...ours], { provider, senders, maySubmit, onStart }))
        calls.push(call.then(recorder.add))
      onStart(0)
    })
  }

  let hasFailed = true
  try {
    const rest = [...cohort]
    while (rest.length > 0 && !closing.aborted) {
      await recorder.commitFailures()
      await startRound(rest.splice(0, roundSizeOf(provider)))
    }
    if (closing.aborted) recorder.add(rest.concat(leasedByOthers.splice(0)).map(unasked))
    await Promise.all(calls)
    const transfers = await recorder.finish({ keepsDue: !isProbe })
    hasFailed = false
    return {
      transfers: transfers.concat(isProbe ? [] : await lookAgain(db, leasedByOthers)),
      replies: recorder.replies,
    }
  } finally {
    // A lease must outlast its call, even when the reply can no longer be recorded.
    if (hasFailed)
      await Promise.all(calls)
        .then(() => recorder.finish({ keepsDue: false }))
        .catch(() => {})
    await leases.close(hasFailed)
  }
}

const providerOf = ({ rail, provider }: Transfer, providers: Providers): Provider =>
  providers.find(rail, provider) ?? assert.fail(`The provider ${provider} is no longer configured for ${rail}.`)

/** No more are leased than can start at once, or within half a second, so that a pause or a cancel is soon seen. */
function roundSizeOf({ adapter, concurrencyMax }: Provider): number {
  const requests = Math.min(concurrencyMax, Math.ceil((adapter.requestsPerSecondMax ?? Number.POSITIVE_INFINITY) / 2))
  return requests * payoutsPerRequest(adapter)
}

const unasked = (transfer: Transfer): [Transfer, RailReply] => [
  transfer,
  { asked: 'nothing', attempt: attemptOf(transfer.progress), answer: unknown },
]

/** Another worker has moved these, or is asking about them. One that is unchanged comes back as the same object. */
async function lookAgain(db: Database, cohort: Transfer[]): Promise<Transfer[]> {
  const asRead = new Map(cohort.map((transfer) => [transfer.sequence, transfer]))
  const found = (await loadTransfers(db, [...asRead.keys()])).map((fresh) => {
    const before = asRead.get(fresh.sequence) as Transfer
    return before.progress.revision === fresh.progress.revision ? before : fresh
  })
  if (found.some((transfer) => asRead.get(transfer.sequence) === transfer)) await sleep(leaseLookEveryMs)
  return found
}
