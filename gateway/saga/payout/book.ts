import type { Jobs } from '../../platform/jobs.ts'
import { openCases } from '../../records/cases.ts'
import { watchAbandoned } from '../../records/payouts.ts'
import type { Breaker } from '../../records/providers.ts'
import type { Progress, Transfer } from '../../records/transfers/transfer.ts'
import type { Lists } from '../lists.ts'
import type { Provider } from '../providers.ts'
import { screenAgain } from '../rescreen.ts'
import type { SagaServices } from '../services.ts'
import { type Commit, type Outcome, sequencesOf } from '../step.ts'
import { isPayment, type Reply } from './answers.ts'
import { denialCase, openPayoutCases } from './cases.ts'
import { readPayoutContexts } from './context.ts'
import {
  afterReturn,
  type Decision,
  decide,
  isAtPayout,
  nextCall,
  type PayoutEvent,
  submissionsAreOver,
} from './decide.ts'
import { recordHealth } from './health.ts'
import { bookLosses } from './losses.ts'
import { bookReturnCharge, bookReturns, withReturnBlocked } from './returns.ts'

export type PayoutUpdate = [Transfer, PayoutEvent]

export interface Moved extends Decision {
  event: PayoutEvent
  /** Its intent is in this commit, so it may be submitted once that is through. */
  isIntended: boolean
}

interface BookingServices {
  /** Undefined in a process that lacks it, which can still take a cancel or a verdict. */
  provider: Provider | undefined
  jobs: Jobs
  lists: Lists
  isFile?: boolean
}

/** An abandoned attempt is checked with the provider this soon, and then less and less often. */
const askAfterAbandoningMs = 60_000

/** Books what has happened to locked transfers of one provider. It gives those that changed, for the caller to save. */
export async function bookPayouts(
  updates: PayoutUpdate[],
  { provider, jobs, lists, isFile }: BookingServices,
  commit: Commit,
): Promise<{ moved: Moved[]; breaker?: Breaker }> {
  if (updates.length === 0) return { moved: [] }
  const { tx, now, settings } = commit
  const replies = updates.filter((each): each is [Transfer, Reply] => each[1].kind === 'reply')
  // First, so that the gate knows of an outage that these very replies show.
  const breaker = provider && replies.length > 0 ? await recordHealth(replies, provider, jobs, commit) : undefined

  const mayEndUnpaid = ([{ progress }, event]: PayoutUpdate): boolean =>
    event.kind === 'reply'
      ? !isPayment(event.answer)
      : event.kind === 'cancel' || event.kind === 'verdict' || submissionsAreOver(progress, settings)
  const transfersOf = (some: PayoutUpdate[]): Transfer[] => some.map(([transfer]) => transfer)
  const { contextOf } = await readPayoutContexts(transfersOf(updates), transfersOf(updates.filter(mayEndUnpaid)), {
    db: tx,
    now,
    settings,
    provider,
    isFile,
  })
  const isUnscreened = ([transfer, { kind }]: PayoutUpdate): boolean =>
    (kind === 'due' || kind === 'intent') && contextOf(transfer).block?.cause === 'screening'
  const screened = await screenAgain(transfersOf(updates.filter(isUnscreened)), commit, lists)
  const screenedAs = new Map(screened.map((transfer) => [transfer.sequence, transfer]))

  const moved = updates.flatMap(([given, event]): Moved[] => {
    const transfer = screenedAs.get(given.sequence) ?? given
    const context = contextOf(transfer)
    const decision = decide(transfer, event, context)
    if (decision.transfer === given && !decision.outcome && !decision.objection) return []
    const isIntended = event.kind === 'intent' && nextCall(transfer, context)?.question === 'submit'
    return [
      { transfer: decision.transfer, outcome: decision.outcome, objection: decision.objection, event, isIntended },
    ]
  })
  await bookEnds(moved, commit)
  await openPayoutCases(
    moved.flatMap(({ transfer, event }) =>
      event.kind === 'reply' && isAtPayout(transfer.progress) ? [[transfer, event]] : [],
    ),
    commit,
  )
  await openCases(
    tx,
    replies.flatMap(([transfer, reply]) => denialCase(transfer, reply)),
    now,
  )
  return { moved, breaker }
}

/** As `bookPayouts`, for what a person does to transfers that may belong to several providers. */
export async function bookByProvider(
  cohort: Transfer[],
  event: PayoutEvent,
  { providers, jobs, lists }: Pick<SagaServices, 'providers' | 'jobs' | 'lists'>,
  commit: Commit,
): Promise<Moved[]> {
  const providerOf = ({ rail, provider }: Transfer): Provider | undefined => providers.find(rail, provider)
  let moved: Moved[] = []
  for (const provider of new Set(cohort.map(providerOf))) {
    const updates = cohort
      .filter((transfer) => providerOf(transfer) === provider)
      .map((transfer): PayoutUpdate => [transfer, event])
    moved = moved.concat((await bookPayouts(updates, { provider, jobs, lists }, commit)).moved)
  }
  return moved
}

/** Posts the journals of those that were paid, sent back or lost, and moves each transfer on. */
async function bookEnds(moved: Moved[], commit: Commit): Promise<void> {
  const { tx, now } = commit
  const ending = moved.filter(({ outcome }) => outcome)
  const ended = await commit.apply(
    ending.map(({ transfer }) => transfer),
    ending.map(({ outcome }) => outcome as Outcome),
  )
  for (const [index, each] of ending.entries()) each.transfer = ended[index] as Transfer

  // A return that is seen before its payment implies both.
  const returned: Transfer[] = []
  for (const each of moved) {
    const transfer = afterReturn(each.transfer, now)
    if (transfer === each.transfer) continue
    each.transfer = withReturnBlocked(transfer, now)
    returned.push(each.transfer)
  }
  await bookReturns(returned, commit)
  for (const { transfer, event } of moved) await bookReturnCharge(transfer, event, commit)
  const transfers = moved.map(({ transfer }) => transfer)
  await bookLosses(transfers, commit)
  const hasAbandoned = ({ attempts }: Progress): boolean => attempts.some(({ state }) => state === 'abandoned')
  const abandoned = transfers.filter(({ progress, stored }) => hasAbandoned(progress) && !hasAbandoned(stored))
  await watchAbandoned(tx, sequencesOf(abandoned), now, now.getTime() + askAfterAbandoningMs)
}
