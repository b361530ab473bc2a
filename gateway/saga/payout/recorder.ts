import type { Jobs } from '../../platform/jobs.ts'
import { lockUnchanged } from '../../records/transfers/store.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Provider } from '../providers.ts'
import type { Commit, Transact } from '../step.ts'
import { Halted, sequencesOf } from '../step.ts'
import { isNews } from './answers.ts'
import type { RailReply, Replies } from './ask-rail.ts'
import { isUnhealthy, recordHealth } from './health.ts'
import type { Leases } from './leases.ts'
import { recordReplies } from './record-replies.ts'

/** Commits one worker's replies from one provider, in groups, as they come. */
export interface Recorder {
  replies: RailReply[]
  add(replies: Replies): void
  /** Commits now if a failure is waiting, since it may show an outage. Throws if an earlier commit failed. */
  commitFailures(): Promise<void>
  /** Commits what is left. With `keepsDue`, what is due at once gets no job, and is the caller's to drive. */
  finish(options: { keepsDue: boolean }): Promise<Transfer[]>
}

/** No reply waits longer than this for a slow call beside it. */
const commitWithinMs = 250
/** A call that ignores its deadline keeps its key for as long again, and for at least this. */
const lingerMinMs = 5_000

export function createRecorder(provider: Provider, leases: Leases, jobs: Jobs, transact: Transact): Recorder {
  const replies: RailReply[] = []
  let waiting: Replies = []
  let committing: Promise<Transfer[]> = Promise.resolve([])
  let timer: NodeJS.Timeout | undefined

  function commitWaiting(keepsDue: boolean): Promise<Transfer[]> {
    clearTimeout(timer)
    timer = undefined
    const group = waiting
    waiting = []
    committing = committing.then(() => (group.length > 0 ? transact((commit) => record(group, keepsDue, commit)) : []))
    return committing
  }

  async function record(group: Replies, keepsDue: boolean, commit: Commit): Promise<Transfer[]> {
    const asked = group.map(([transfer]) => transfer)
    const { unchanged, overtaken, halted } = await lockUnchanged(commit.tx, asked)
    if (halted) throw new Halted()
    commit.meanwhile(leases.release(commit.tx, sequencesOf(asked)))
    await recordHealth(group, provider, jobs, commit)

    // A cancel or a callback came during the call. What the provider said of the key is true all the same.
    const bySequence = new Map(group.map(([{ sequence }, reply]) => [sequence, reply]))
    const replyFor = ({ sequence }: Transfer): RailReply => bySequence.get(sequence) as RailReply
    const told = overtaken.filter((transfer) => isNews(replyFor(transfer).answer))
    for (const transfer of told) bySequence.set(transfer.sequence, { ...replyFor(transfer), asked: 'told' })

    const changed = await recordReplies(unchanged.concat(told), bySequence, provider, commit)
    if (keepsDue) return commit.saveAndKeep(changed)
    await commit.save(changed)
    return []
  }

  return {
    replies,
    add(added) {
      for (const [transfer, reply] of added) {
        if (reply.ended) leases.keepUntil(transfer.sequence, reply.ended, Math.max(provider.timeoutMs, lingerMinMs))
        waiting.push([transfer, reply])
        replies.push(reply)
      }
      // If that commit fails, the next `await` of `committing` says so.
      if (added.length > 0) timer ??= setTimeout(() => commitWaiting(false).catch(() => {}), commitWithinMs)
    },
    async commitFailures() {
      await (waiting.some(([, reply]) => isUnhealthy(reply)) ? commitWaiting(false) : committing)
    },
    finish: ({ keepsDue }) => commitWaiting(keepsDue),
  }
}
