// What a provider reports outside a payout's own calls: callbacks, polls and late payments.

import type { RailAnswer, RailNotification } from '../../rails/index.ts'
import { dayMs, minuteMs } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import { isHalted, type NewCase, openCases } from '../records/cases.ts'
import { forgetAbandoned, takeAbandonedDue, watchAbandoned } from '../records/payouts.ts'
import { type SendersAsSent, sendersAsSent } from '../records/sender-details.ts'
import { type Attempt, openAttempt, parsePayoutKey, payoutKey } from '../records/transfers/payout.ts'
import { loadTransfers, lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import { cohortSizeMax, dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { type CommitServices, withCommit } from './commit.ts'
import { checked, holdsNothing, isPayment, isStatus, type Reply } from './payout/answers.ts'
import { isClosedUnpaid } from './payout/attempt.ts'
import { bookPayouts, type PayoutUpdate } from './payout/book.ts'
import { ask, payoutOf } from './payout/calls.ts'
import { isAtPayout } from './payout/decide.ts'
import { amend } from './progress.ts'
import type { Provider } from './providers.ts'
import type { SagaServices } from './services.ts'
import { Halted } from './step.ts'

export type NotificationServices = CommitServices & Pick<SagaServices, 'keyring' | 'lists'>

type Result = { key: string; answer: RailAnswer }

/** Acts on what an adapter has read from a callback, or found by polling, and tells it once all of that is committed. */
export async function takeNotification(
  services: NotificationServices,
  provider: Provider,
  notification: RailNotification,
): Promise<void> {
  const { keys = [], results = [], alerts = [] } = notification
  await takeResults(services, provider, results)
  await prompt(services, provider, keys)
  await openCases(
    services.db,
    alerts.map((alert) => alertCase(provider, alert)),
    services.now(),
  )
  await notification.acknowledge?.()
}

/** Books answers that the provider has given unasked. Payments go first, so that nothing beside one starts a refund. */
export async function takeResults(
  services: NotificationServices,
  provider: Provider,
  results: Result[],
): Promise<void> {
  let rest = results.flatMap(({ key, answer: given }): [string, Reply][] => {
    const [named, answer] = [parsePayoutKey(key), checked(given)]
    return named && isStatus(answer) ? [[named.transferId, { kind: 'reply', attempt: named.attempt, answer }]] : []
  })
  rest.sort(([, a], [, b]) => Number(isPayment(b.answer)) - Number(isPayment(a.answer)))
  // One commit takes one reply for each transfer, and a later reply may build on an earlier one.
  while (rest.length > 0) {
    const first = new Map(rest.slice(0, cohortSizeMax).toReversed())
    await withCommit(services, async (commit) => {
      const cohort = await lockOwn(commit.tx, provider, [...first.keys()])
      if (cohort.length > 0 && (await isHalted(commit.tx))) throw new Halted()
      const updates = cohort.map((transfer): PayoutUpdate => [transfer, first.get(transfer.id) as Reply])
      const { moved } = await bookPayouts(updates, { provider, jobs: services.jobs, lists: services.lists }, commit)
      await commit.save(moved.map(({ transfer }) => transfer))
    })
    rest = rest.filter(([id, reply]) => first.get(id) !== reply)
  }
}

const alertCase = ({ name, rail }: Provider, { subject, summary }: { subject: string; summary: string }): NewCase => ({
  kind: 'provider_alert',
  subject: `${name} ${subject}`,
  summary: `${name}: ${summary}`,
  evidence: { provider: name, rail, subject },
})

/** Locks those of these transfers that are this provider's, on any rail. It has no say in any other. */
async function lockOwn(tx: Database, provider: Provider, ids: string[]): Promise<Transfer[]> {
  const named = await lockTransfers(tx, await sequencesOfIds(tx, ids))
  return named.filter((transfer) => transfer.provider === provider.name)
}

/**
 * Has the provider asked about these keys now. An open attempt is asked about by its own job, and no next attempt is
 * brought forward. One that was closed unpaid is asked about here, since it may have been paid after all.
 */
async function prompt(services: NotificationServices, provider: Provider, keys: string[]): Promise<void> {
  const ids = keys.flatMap((key) => parsePayoutKey(key)?.transferId ?? [])
  if (ids.length === 0) return
  const named = await withCommit(services, async ({ tx, now, save }) => {
    const locked = await lockOwn(tx, provider, ids)
    const open = locked.filter(
      ({ progress }) =>
        isAtPayout(progress) && openAttempt(progress.attempts) && progress.dueAt !== null && !progress.verdict,
    )
    await save(open.map((transfer) => amend(transfer, { dueAt: dueNow }, now)))
    return locked
  })

  const doubted = named
    .map((transfer): [Transfer, Attempt[]] => [
      transfer,
      closedAttempts(transfer).filter(({ number }) => keys.includes(payoutKey(transfer.id, number))),
    ])
    .filter(([, attempts]) => attempts.length > 0)
  if (doubted.length === 0) return
  const senders = await sendersAsSent(services.db, services.keyring, named)
  const answered = await Promise.all(doubted.map((each) => askAboutClosed(services, provider, each, senders)))
  const unanswered = doubted.filter((_, index) => !answered[index]).map(([{ sequence }]) => sequence)
  if (unanswered.length === 0) return
  await withCommit(services, async ({ tx, now, save }) => {
    const between = (await lockTransfers(tx, unanswered)).filter(
      ({ progress }) => isAtPayout(progress) && progress.retry?.cause === 'attempt_failed',
    )
    const later = ({ progress }: Transfer): number => Math.max(progress.dueAt ?? 0, now.getTime() + askedAgainWithinMs)
    await save(between.map((transfer) => amend(transfer, { dueAt: later(transfer) }, now)))
    await watchAbandoned(tx, unanswered, now, now.getTime())
  })
}

/** If the provider does not answer about a closed key, it is asked again by then, and the next attempt waits as long. */
const askedAgainWithinMs = 3 * minuteMs

const closedAttempts = ({ progress }: Transfer): Attempt[] =>
  progress.attempts.filter(({ state }) => isClosedUnpaid(state) || state === 'abandoned')

/** Books any of them that was paid after all, and gives whether the provider has answered for each. */
async function askAboutClosed(
  services: NotificationServices,
  provider: Provider,
  [transfer, attempts]: [Transfer, Attempt[]],
  senders: SendersAsSent,
): Promise<boolean> {
  const results = await Promise.all(
    attempts.map(async ({ number }): Promise<Result> => {
      const payout = payoutOf(services.settings.rails.get(transfer.rail), transfer, number, senders)
      return { key: payout.key, answer: (await ask(provider, 'status', payout)).answer }
    }),
  )
  await takeResults(
    services,
    provider,
    results.filter(({ answer }) => isPayment(answer)),
  )
  return results.every(({ answer }) => isStatus(answer) || holdsNothing(answer))
}

/** Nothing that an adapter finds could be booked while the gateway is halted. */
export async function pollProvider(services: NotificationServices, provider: Provider): Promise<void> {
  if (await isHalted(services.db)) return
  const notification = await provider.call(async (options) => provider.adapter.poll?.(options))
  if (notification) await takeNotification(services, provider, notification)
}

const abandonedWatchedForMs = 90 * dayMs
const abandonedAtOnceMax = 100
const forgottenAttemptsMax = 100

/** Asks again about attempts that an operator gave up, or that a callback put in doubt, until their provider answers. */
export async function askAboutAbandoned(
  services: NotificationServices & Pick<SagaServices, 'providers'>,
): Promise<void> {
  const { db, providers, now } = services
  const due = await loadTransfers(db, await takeAbandonedDue(db, now(), abandonedWatchedForMs, abandonedAtOnceMax))
  if (due.length === 0) return
  const senders = await sendersAsSent(db, services.keyring, due)

  /** Gives whether there is nothing more to learn of it. */
  async function askAbout(transfer: Transfer): Promise<boolean> {
    const attempt = transfer.progress.attempts.find(({ state }) => state === 'abandoned')
    const provider = providers.find(transfer.rail, transfer.provider)
    if (!provider) return false
    if (!attempt) return askAboutClosed(services, provider, [transfer, closedAttempts(transfer)], senders)
    const results: Result[] = []
    // A restored database may have forgotten the attempts that followed a failure.
    for (let { number } = attempt; results.length < forgottenAttemptsMax; number++) {
      const payout = payoutOf(services.settings.rails.get(transfer.rail), transfer, number, senders)
      const { answer } = await ask(provider, 'status', payout)
      if (results.length > 0 && holdsNothing(answer)) break
      if (!isStatus(answer) || answer.kind === 'pending') return false
      results.push({ key: payout.key, answer })
      if (answer.kind !== 'failed') break
    }
    await takeResults(services, provider, results)
    return true
  }
  await Promise.all(due.map(async (transfer) => (await askAbout(transfer)) && forgetAbandoned(db, [transfer.sequence])))
}
