import { setImmediate as nextTick } from 'node:timers/promises'
import { lockUnchanged } from '../../records/transfers/store.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Provider } from '../providers.ts'
import type { SagaServices } from '../services.ts'
import { type Commit, Halted, sequencesOf, type Transact } from '../step.ts'
import { isFailure, isStatus, lacksFloat } from './answers.ts'
import { bookPayouts, type PayoutUpdate } from './book.ts'
import { afterCheck, isSuspect } from './breaker.ts'
import type { CallResult } from './calls.ts'
import { askAboutUnusedKey, changeBreaker } from './health.ts'
import type { Leases } from './leases.ts'

/** Commits what happens to one worker's payouts at one provider: one commit at a time, with all that has gathered. */
interface Recorder {
  /** Commits these payouts' intents at once, and gives those that may now be submitted. */
  intend(transfers: Transfer[]): Promise<Transfer[]>
  addReplies(transfers: Transfer[], replies: CallResult[]): void
  addUnasked(transfers: Transfer[]): void
  /** Commits now if a failure is waiting, since it may show an outage. Throws if an earlier commit failed. */
  commitFailures(): Promise<void>
  /** Commits what is left. */
  finish(): Promise<void>
}

/** The transfers whose intents a commit has stored, by sequence. */
type Intended = Map<number, Transfer>

/** No reply waits longer than this for a slow call beside it. */
const commitWithinMs = 250
/** A call that ignores its deadline keeps its key for as long again, and for at least this. */
const lingerMinMs = 5_000

export function createRecorder(
  { provider, leases, isFile }: { provider: Provider; leases: Leases; isFile: boolean },
  { jobs, lists }: Pick<SagaServices, 'jobs' | 'lists'>,
  transact: Transact,
): Recorder {
  let waiting: PayoutUpdate[] = []
  let last: Promise<unknown> = Promise.resolve()
  /** The commit that has been asked for, and has yet to take what is waiting. */
  let next: Promise<Intended> | undefined
  let timer: NodeJS.Timeout | undefined
  let needsCheck = false

  function commitWaiting(): Promise<Intended> {
    clearTimeout(timer)
    timer = undefined
    // Requests that get their slots together share a commit.
    next ??= last.then(nextTick).then(() => {
      const group = waiting
      waiting = []
      next = undefined
      return group.length > 0 ? transact((commit) => record(group, commit)) : new Map()
    })
    last = next
    return next
  }

  async function record(group: PayoutUpdate[], commit: Commit): Promise<Intended> {
    const transfers = group.map(([transfer]) => transfer)
    const { stale, halted } = await lockUnchanged(commit.tx, transfers)
    if (halted) throw new Halted()
    const fresh = new Map(stale.map((transfer) => [transfer.sequence, transfer]))
    const updates = group.flatMap(([transfer, event]): PayoutUpdate[] => {
      const changed = fresh.get(transfer.sequence)
      if (!changed) return [[transfer, event]]
      // A cancel or a callback changed the transfer during the call. A status, or the reply to a submission, still holds.
      const holds = event.kind === 'reply' && (event.asked === 'submit' || isStatus(event.answer))
      return holds ? [[changed, { ...event, isStale: true }]] : []
    })

    const { moved, breaker } = await bookPayouts(updates, { provider, jobs, lists, isFile }, commit)
    needsCheck ||= breaker !== undefined && isSuspect(breaker)
    const leaving = moved.filter(({ isIntended }) => isIntended).map(({ transfer }) => transfer)
    const rest = moved.filter(({ isIntended }) => !isIntended).map(({ transfer }) => transfer)
    const intended = new Map((await commit.saveIntent(leaving)).map((transfer) => [transfer.sequence, transfer]))
    const released = sequencesOf(transfers).filter((sequence) => !intended.has(sequence))
    await leases.release(commit.tx, released)
    await commit.save(rest)
    const saved = new Set(moved.map(({ transfer }) => transfer.sequence))
    await commit.requeue(stale.filter(({ sequence }) => !saved.has(sequence)))
    return intended
  }

  async function checkProvider(): Promise<void> {
    if (!needsCheck) return
    needsCheck = false
    const lastAnswer = await askAboutUnusedKey(provider)
    last = last.then(() =>
      transact((commit) =>
        changeBreaker(
          provider,
          (breaker) => afterCheck(breaker, lastAnswer, commit.now.getTime()),
          { jobs, lastAnswer },
          commit,
        ),
      ),
    )
    await last
  }

  function add(update: PayoutUpdate): void {
    waiting.push(update)
    // If that commit fails, the next `await` of `last` says so.
    timer ??= setTimeout(() => commitWaiting().catch(() => {}), commitWithinMs)
  }

  return {
    async intend(transfers) {
      for (const transfer of transfers) waiting.push([transfer, { kind: 'intent' }])
      const intended = await commitWaiting()
      return transfers.flatMap(({ sequence }) => intended.get(sequence) ?? [])
    },
    addReplies(transfers, replies) {
      for (const [index, transfer] of transfers.entries()) {
        const reply = replies[index] as CallResult
        if (reply.ended) leases.keepUntil(transfer.sequence, reply.ended, Math.max(provider.timeoutMs, lingerMinMs))
        add([transfer, reply])
      }
    },
    addUnasked(transfers) {
      for (const transfer of transfers) add([transfer, { kind: 'due' }])
    },
    async commitFailures() {
      const hasFailure = waiting.some(
        ([, event]) => 'answer' in event && (isFailure(event.answer) || lacksFloat(event.answer)),
      )
      await (hasFailure ? commitWaiting() : last)
      await checkProvider()
    },
    async finish() {
      await last.finally(() => clearTimeout(timer))
      await commitWaiting()
      await checkProvider()
    },
  }
}
