import { LRUCache } from 'lru-cache'
import { isPassingFault } from '../platform/database.ts'
import { type FairLine, fairLine } from '../platform/fair-share.ts'
import { Problem } from '../platform/problem.ts'
import { keyReused } from '../records/requests.ts'
import { acceptedFingerprint, countDue } from '../records/transfers/acceptance.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import type { CommitServices } from '../saga/commit.ts'
import { ownerOf } from '../saga/queues.ts'
import { accept } from './accept.ts'
import { type Acceptance, isBatch, type SendRequest } from './admit.ts'

/** Where requests for transfers wait to be accepted. Those that arrive together share one commit. */
export interface Intake {
  /** `prepare` prices and checks the request. What it refuses may still be a replay, say of a quote since expired. */
  submit(
    request: Pick<SendRequest, 'id' | 'fingerprint' | 'account'>,
    prepare: () => Promise<SendRequest>,
  ): Promise<Acceptance>
}

interface Waiting {
  request: SendRequest
  resolve(acceptance: Acceptance): void
  reject(error: unknown): void
}

const transfersPerCommitMax = 2 * cohortSizeMax
/** Bounds this process's memory when the database is slower than the requests. */
const transfersWaitingMax = 20_000

/** Past `backlogMax`, those who did not cause the backlog are still served, until it is this many times as long. */
const headroom = { batch: 2, single: 4 }

interface Backlog {
  due: number
  causedBy: Set<string>
}

async function readBacklog({ db, jobs, now, settings: { backlogMax } }: CommitServices): Promise<Backlog> {
  const due = await countDue(db, now(), backlogMax, backlogMax * headroom.single)
  return { due, causedBy: due > backlogMax ? await jobs.busyOwners() : new Set() }
}

export function createIntake(services: CommitServices): Intake {
  const [singles, batches] = [fairLine<Waiting>(), fairLine<Waiting>()]
  let [requestsWaiting, transfersWaiting] = [0, 0]
  let running = false
  const backlog = new LRUCache<'due', Backlog>({
    max: 1,
    ttl: 500,
    allowStale: true,
    fetchMethod: () => readBacklog(services),
  })

  async function isOverloadedFor(request: Pick<SendRequest, 'id' | 'account'>): Promise<boolean> {
    const isInBatch = isBatch(request)
    const { due, causedBy } = await backlog.forceFetch('due')
    const { backlogMax } = services.settings
    const times = headroom[isInBatch ? 'batch' : 'single']
    const isCause = causedBy.has(ownerOf({ account: request.account.number, isInBatch }))
    return (
      transfersWaiting > transfersWaitingMax * (isInBatch ? 1 : 2) ||
      (isCause ? due > backlogMax : due >= backlogMax * times)
    )
  }

  async function acceptFrom(line: FairLine<Waiting>): Promise<void> {
    const group: Waiting[] = []
    let size = 0
    while (size < transfersPerCommitMax) {
      const next = line.take()
      if (!next) break
      group.push(next)
      size += next.request.priced.length
    }
    if (group.length > 0) await acceptIsolating(services, group)
    transfersWaiting -= size
    requestsWaiting -= group.length
  }

  // One commit at a time: a lone request waits for nothing, and under load the line fills while the last one runs.
  async function acceptAll(): Promise<void> {
    running = true
    // Single transfers never share a commit with batches, and wait for one of those at most.
    while (requestsWaiting > 0) {
      await acceptFrom(singles)
      await acceptFrom(batches)
    }
    running = false
  }

  return {
    async submit({ id, fingerprint, account }, prepare) {
      let request: SendRequest
      try {
        if (await isOverloadedFor({ id, account })) {
          throw new Problem(
            'overloaded',
            'Too many transfers are waiting. Repeat the request with the same key shortly.',
          )
        }
        request = await prepare()
      } catch (error) {
        const accepted = error instanceof Problem ? await acceptedFingerprint(services.db, id) : undefined
        if (accepted === fingerprint) return { replayed: true }
        throw accepted === undefined ? error : keyReused()
      }
      return new Promise((resolve, reject) => {
        const line = isBatch(request) ? batches : singles
        line.add(request.account.id, { request, resolve, reject })
        requestsWaiting++
        transfersWaiting += request.priced.length
        if (!running) void acceptAll()
      })
    },
  }
}

/** Halves a group that throws, so that one bad request fails alone. */
async function acceptIsolating(services: CommitServices, group: Waiting[]): Promise<void> {
  try {
    const results = await accept(
      services,
      group.map((waiting) => waiting.request),
    )
    for (const [index, result] of results.entries()) {
      if (result instanceof Problem) group[index]?.reject(result)
      else group[index]?.resolve(result)
    }
  } catch (error) {
    if (group.length === 1 || isPassingFault(error)) {
      for (const waiting of group) waiting.reject(error)
    } else {
      await acceptIsolating(services, group.slice(0, group.length >> 1))
      await acceptIsolating(services, group.slice(group.length >> 1))
    }
  }
}
