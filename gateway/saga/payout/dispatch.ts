// Takes a cohort to its provider. Each request waits for a slot under its limits, commits its intent, and leaves at once.

import assert from 'node:assert/strict'
import { inPages } from '../../platform/groups.ts'
import { sendersAsSent } from '../../records/sender-details.ts'
import { openAttempt } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Provider, Providers } from '../providers.ts'
import type { SagaServices } from '../services.ts'
import { Halted, type Transact } from '../step.ts'
import { ask, payoutOf, payoutsPerRequest, submit } from './calls.ts'
import { readPayoutContexts } from './context.ts'
import { type Call, nextCall, type PayoutContext, submissionsAreOver } from './decide.ts'
import { createLeases } from './leases.ts'
import { createRecorder } from './recorder.ts'

export type DispatchServices = Pick<
  SagaServices,
  'db' | 'closing' | 'jobs' | 'keyring' | 'lists' | 'now' | 'providers' | 'settings'
>

/** Makes each payout's next call, a few at a time as the provider's limits allow, and commits the replies as they come. */
export async function dispatch(
  cohort: Transfer[],
  services: DispatchServices,
  transact: Transact,
  { isFile = false } = {},
): Promise<void> {
  const { db, closing, settings } = services
  const provider = providerOf(cohort[0] as Transfer, services.providers)
  const senders = await sendersAsSent(db, services.keyring, cohort)
  const leases = createLeases(db)
  const recorder = createRecorder({ provider, leases, isFile }, services, transact)
  const requests: Promise<unknown>[] = []
  const leasedByOthers: Transfer[] = []

  /** Resolves once the request has a slot and has left, or has been dropped. */
  const startRequest = (transfers: Transfer[], { question, attempt }: Call): Promise<void> =>
    new Promise((hasLeft) => {
      const request = provider.withSlot(async (call) => {
        const leaving = question === 'submit' ? await recorder.intend(transfers) : transfers
        hasLeft()
        const payouts = leaving.map((transfer) =>
          payoutOf(provider.rules, transfer, (openAttempt(transfer.progress.attempts) ?? attempt).number, senders),
        )
        if (!payouts[0]) return
        const replies = await (question === 'submit'
          ? submit(provider, payouts, call)
          : ask(provider, question, payouts[0], call))
        recorder.addReplies(leaving, [replies].flat())
      })
      // No call was made. If that was for a commit that failed, the recorder says so.
      requests.push(request.catch(() => recorder.addUnasked(transfers)).finally(hasLeft))
    })

  /** Asks the gate first without a lock, so that a blocked payout takes no slot. The intent's commit asks it again. */
  async function startRound(round: Transfer[]): Promise<void> {
    const ending = round.filter(({ progress }) => submissionsAreOver(progress, settings))
    const setting = { db, now: services.now(), settings, provider, isFile }
    const { blockers, contextOf } = await readPayoutContexts(round, ending, setting)
    if (blockers.halted) throw new Halted()
    const calls = new Map(round.map((transfer) => [transfer, nextCall(transfer, ifCleared(contextOf(transfer)))]))
    recorder.addUnasked(round.filter((transfer) => !calls.get(transfer)))

    const wanted = round.filter((transfer) => calls.get(transfer))
    const ours = new Set(wanted.length > 0 ? await leases.take(wanted) : [])
    leasedByOthers.push(...wanted.filter((transfer) => !ours.has(transfer)))
    const isSubmission = (transfer: Transfer): boolean => calls.get(transfer)?.question === 'submit'
    const groups = [...ours].filter((transfer) => !isSubmission(transfer)).map((transfer) => [transfer])
    groups.push(...inPages([...ours].filter(isSubmission), payoutsPerRequest(provider.adapter)))
    await Promise.all(groups.map((group) => startRequest(group, calls.get(group[0] as Transfer) as Call)))
  }

  let hasFailed = true
  try {
    const rest = [...cohort]
    while (rest.length > 0 && !closing.aborted) {
      await recorder.commitFailures()
      await startRound(rest.splice(0, roundSizeOf(provider)))
    }
    recorder.addUnasked(rest.concat(isFile ? leasedByOthers.splice(0) : []))
    await Promise.all(requests)
    await recorder.finish()
    if (leasedByOthers.length > 0) await transact((commit) => commit.requeue(leasedByOthers))
    hasFailed = false
  } finally {
    // A lease must outlast its call, even when the reply can no longer be recorded.
    if (hasFailed)
      await Promise.all(requests)
        .then(recorder.finish)
        .catch(() => {})
    await leases.close(hasFailed)
  }
}

/** Ignores the need to screen again. That is done in the intent's commit, so the payout keeps its slot and its file. */
const ifCleared = (context: PayoutContext): PayoutContext =>
  context.block?.cause === 'screening' ? { ...context, block: undefined } : context

const providerOf = ({ rail, provider }: Transfer, providers: Providers): Provider =>
  providers.find(rail, provider) ?? assert.fail(`The provider ${provider} is no longer configured for ${rail}.`)

/** How many payouts queue for slots together: as many as can start in a quarter of a second, so other jobs get slots too. */
function roundSizeOf({ adapter, concurrencyMax }: Provider): number {
  const requests = Math.min(concurrencyMax, Math.ceil((adapter.requestsPerSecondMax ?? Number.POSITIVE_INFINITY) / 4))
  return requests * payoutsPerRequest(adapter)
}
