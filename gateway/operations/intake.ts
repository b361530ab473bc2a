import { LRUCache } from 'lru-cache'
import { isPassingFault } from '../platform/database.ts'
import { type FairLine, fairLine } from '../platform/fair-share.ts'
import { Problem } from '../platform/problem.ts'
import { keyReused } from '../records/requests.ts'
import { acceptedFingerprint, countDue } from '../records/transfers/acceptance.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import type { CommitServices } from '../saga/commit.ts'
import { bulkSizeMin, ownerOf } from '../saga/queues.ts'
import { sequencesOf } from '../saga/step.ts'
import { accept } from './accept.ts'
import { type Acceptance, isBatch, type SendRequest } from './admit.ts'
import { createSinglesFirst, type SinglesFirst } from './singles-first.ts'

/** Where requests for transfers wait to be accepted. Those that arrive together share one commit. */
export interface Intake {
  /** `prepare` prices and checks the request. What it refuses may still be a replay, say of a quote since expired. */
  submit(
    request: Pick<SendRequest, 'id' | 'account'>,
    body: Pick<SendRequest, 'fingerprint'>,
    prepare: () => Promise<Omit<SendRequest, 'id' | 'account' | 'fingerprint'>>,
  ): Promise<Acceptance>
  singles: SinglesFirst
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
  const singles = createSinglesFirst(services)
  let transfersWaiting = 0
  const backlog = new LRUCache<'due', Backlog>({
    max: 1,
    ttl: 500,
    allowStale: true,
    fetchMethod: () => readBacklog(services),
  })

  async function isOverloadedFor(request: Pick<SendRequest, 'id' | 'account'>): Promise<boolean> {
    const isInBatch = isBatch(request)
    const { backlogMax } = services.settings
    const owner = ownerOf({ account: request.account.number, isInBatch })
    const isTooLong = ({ due, causedBy }: Backlog): boolean =>
      causedBy.has(owner) ? due > backlogMax : due >= backlogMax * headroom[isInBatch ? 'batch' : 'single']
    // The last count may be from any time ago, so it can let a request in, but only a fresh one refuses it.
    const isBehind =
      isTooLong(await backlog.forceFetch('due')) && isTooLong(await backlog.forceFetch('due', { allowStale: false }))
    return isBehind || transfersWaiting > transfersWaitingMax * (isInBatch ? 1 : 2)
  }

  /** One commit at a time: a lone request waits for nothing, and under load the line fills while the last one runs. */
  function openLine(beforeCommit?: () => Promise<void>): (waiting: Waiting) => void {
    const line = fairLine<Waiting>()
    let length = 0

    async function acceptAll(): Promise<void> {
      while (length > 0) {
        if (beforeCommit) await beforeCommit()
        const group = takeGroup(line)
        await acceptIsolating(services, group)
        transfersWaiting -= group.reduce((sum, { request }) => sum + request.priced.length, 0)
        length -= group.length
      }
    }
    return (waiting) => {
      line.add(waiting.request.account.id, waiting)
      transfersWaiting += waiting.request.priced.length
      if (++length === 1) void acceptAll()
    }
  }
  const [joinSmall, joinBulk] = [openLine(), openLine(singles.letPass)]

  return {
    singles,
    async submit({ id, account }, body, prepare) {
      let request: SendRequest
      try {
        if (await isOverloadedFor({ id, account })) {
          throw new Problem(
            'overloaded',
            'Too many transfers are waiting. Repeat the request with the same key shortly.',
          )
        }
        request = Object.assign(await prepare(), { id, account, fingerprint: body.fingerprint })
      } catch (error) {
        const accepted = error instanceof Problem ? await acceptedFingerprint(services.db, id) : undefined
        if (accepted === undefined) throw error
        if (accepted !== body.fingerprint) throw keyReused()
        return { replayed: true }
      }
      const join = request.priced.length < bulkSizeMin ? joinSmall : joinBulk
      const acceptance = await new Promise<Acceptance>((resolve, reject) => join({ request, resolve, reject }))
      if (!acceptance.replayed && !isBatch(request)) singles.add(sequencesOf(acceptance.transfers))
      return acceptance
    },
  }
}

function takeGroup(line: FairLine<Waiting>): Waiting[] {
  const group: Waiting[] = []
  for (let size = 0; size < transfersPerCommitMax; ) {
    const next = line.take()
    if (!next) break
    group.push(next)
    size += next.request.priced.length
  }
  return group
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
