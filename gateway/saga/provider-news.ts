import type { RailNews } from '../../rails/index.ts'
import { dayMs } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import { sendersOf } from '../records/accounts.ts'
import type { NewCase } from '../records/cases.ts'
import { isHalted, openCases } from '../records/cases.ts'
import { forgetAbandoned, hastenAbandoned, takeAbandonedDue } from '../records/payouts.ts'
import { parsePayoutKey, payoutKey, transferIdOfKey } from '../records/transfers/payout.ts'
import { loadTransfers, lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import { atOnce, cohortSizeMax } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { withCommit } from './commit.ts'
import { checked, holdsNothing, isNews } from './payout/answers.ts'
import type { RailReply } from './payout/ask-rail.ts'
import { ask, payoutOf } from './payout/ask-rail.ts'
import { recordReplies } from './payout/record-replies.ts'
import { amend } from './progress.ts'
import type { Provider } from './providers.ts'
import { providersTask } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Commit } from './step.ts'
import { Halted, sequencesOf } from './step.ts'

// What reaches the saga from a provider outside a payout's own turn: callbacks, polls and late payments.

/** Acts on what an adapter has read from a callback, or found by polling. */
export async function takeNews(
  services: CommitServices,
  provider: Provider,
  { keys = [], results = [], alerts = [] }: RailNews,
): Promise<void> {
  let rest = results.flatMap(({ key, answer: given }): [string, RailReply][] => {
    const [named, answer] = [parsePayoutKey(key), checked(given)]
    return named && isNews(answer) ? [[named.transferId, { asked: 'told', attempt: named.attempt, answer }]] : []
  })
  // One commit takes one reply for each transfer, and a later reply may build on an earlier one.
  while (rest.length > 0) {
    const first = new Map(rest.slice(0, cohortSizeMax).toReversed())
    await withCommit(services, async (commit) =>
      tell(await lockOwn(commit.tx, provider, [...first.keys()]), first, provider, commit),
    )
    rest = rest.filter(([id, reply]) => first.get(id) !== reply)
  }

  await prompt(
    services,
    provider,
    keys.flatMap((key) => transferIdOfKey(key) ?? []),
  )
  await openCases(
    services.db,
    alerts.map((alert) => alertCase(provider, alert)),
    services.now(),
  )
}

export const alertCase = (
  { name, rail }: Provider,
  { subject, summary }: { subject: string; summary: string },
): NewCase => ({
  kind: 'provider_alert',
  subject: `${name} ${subject}`,
  summary: `${name}: ${summary}`,
  evidence: { provider: name, rail, subject },
})

/** Locks those of these transfers that are this provider's, on any rail. It has no say in any other. */
export async function lockOwn(tx: Database, provider: Provider, ids: string[]): Promise<Transfer[]> {
  const named = await lockTransfers(tx, await sequencesOfIds(tx, ids))
  return named.filter((transfer) => transfer.provider === provider.name)
}

/** Records and saves replies, by transfer id, for locked transfers. */
export async function tell(
  cohort: Transfer[],
  replies: Map<string, RailReply>,
  provider: Provider,
  commit: Commit,
): Promise<void> {
  if (cohort.length === 0) return
  if (await isHalted(commit.tx)) throw new Halted()
  const bySequence = new Map(cohort.map(({ sequence, id }) => [sequence, replies.get(id) as RailReply]))
  await commit.save(await recordReplies(cohort, bySequence, provider, commit))
}

/** Makes the saga ask about these payouts now, instead of at their next turn. It brings no next attempt forward. */
async function prompt(services: CommitServices, provider: Provider, ids: string[]): Promise<void> {
  if (ids.length === 0) return
  const hasAbandoned = await withCommit(services, async ({ tx, now, save }) => {
    const named = await lockOwn(tx, provider, ids)
    const open = named.filter(
      ({ progress: { payout, verdict } }) => (payout.kind === 'sending' || payout.kind === 'accepted') && !verdict,
    )
    await save(open.map((transfer) => amend(transfer, { dueAt: atOnce }, now)))
    const abandoned = named.filter(({ progress }) => progress.payout.kind === 'abandoned')
    await hastenAbandoned(tx, sequencesOf(abandoned), now)
    return abandoned.length > 0
  })
  if (hasAbandoned) services.jobs.hasten(providersTask)
}

/** An adapter may send payments as it polls, so it does not while the gateway is halted. */
export async function pollProvider(services: CommitServices, provider: Provider): Promise<void> {
  if (await isHalted(services.db)) return
  const news = await provider.call(async (options) => provider.adapter.poll?.(options))
  if (news) await takeNews(services, provider, news)
}

const abandonedWatchedForMs = 90 * dayMs
const abandonedAtOnceMax = 100
const forgottenAttemptsMax = 100

/** Asks again about payouts that were refunded on an operator's word, until their provider closes or pays them. */
export async function askAboutAbandoned(services: CommitServices & Pick<SagaServices, 'providers'>): Promise<void> {
  const { db, providers, now } = services
  const due = await loadTransfers(db, await takeAbandonedDue(db, now(), abandonedWatchedForMs, abandonedAtOnceMax))
  if (due.length === 0) return
  const senders = await sendersOf(db, due)
  await Promise.all(
    due.map(async (transfer) => {
      const provider = providers.find(transfer.rail, transfer.provider)
      if (!provider) return
      let payout = payoutOf(transfer, senders)
      let { answer } = await ask(provider, 'status', payout)
      // A restored database may have forgotten the attempts that followed.
      for (let more = 0; answer.kind === 'failed' && more < forgottenAttemptsMax; more++) {
        payout = { ...payout, attempt: payout.attempt + 1, key: payoutKey(transfer.id, payout.attempt + 1) }
        const next = (await ask(provider, 'status', payout)).answer
        answer = holdsNothing(next) ? { kind: 'recalled' } : next
      }
      if (answer.kind === 'paid') await takeNews(services, provider, { results: [{ key: payout.key, answer }] })
      else if (isNews(answer) && answer.kind !== 'pending') await forgetAbandoned(db, [transfer.sequence])
    }),
  )
}
