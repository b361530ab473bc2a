import { LRUCache } from 'lru-cache'
import { isPassingFault } from '../platform/database.ts'
import { Problem } from '../platform/problem.ts'
import { keyReused } from '../records/requests.ts'
import { acceptedFingerprint, countDue } from '../records/transfers/acceptance.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { bulkSizeMin, groupOf } from '../saga/queues.ts'
import type { SagaServices } from '../saga/services.ts'
import { type AcceptServices, accept } from './accept.ts'
import { type Acceptance, isBatch, type SendRequest } from './admit.ts'

/** Where requests for transfers wait to be accepted. Those that arrive together share one commit. */
export interface Intake {
  /** `prepare` prices and checks the request. What it refuses may still be a replay, say of a quote since expired. */
  submit(
    request: Pick<SendRequest, 'id' | 'account'>,
    body: Pick<SendRequest, 'fingerprint'>,
    prepare: () => Promise<Omit<SendRequest, 'id' | 'account' | 'fingerprint'>>,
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
  /** The groups that have bulk work in it. */
  causedBy: Set<string>
}

async function readBacklog({ db, now, settings: { backlogMax } }: AcceptServices): Promise<Backlog> {
  const counts = await countDue(db, now(), backlogMax, backlogMax * headroom.single)
  return {
    due: counts.reduce((sum, { count }) => sum + count, 0),
    causedBy: new Set(counts.filter(({ count }) => count >= bulkSizeMin).map(groupOf)),
  }
}

export function createIntake(services: AcceptServices & Pick<SagaServices, 'foreground'>): Intake {
  let line: Waiting[] = []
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
    const group = groupOf({ account: request.account.number, isInBatch })
    const isTooLong = ({ due, causedBy }: Backlog): boolean =>
      causedBy.has(group) ? due > backlogMax : due >= backlogMax * headroom[isInBatch ? 'batch' : 'single']
    // The cached count may be old, so it is enough to admit a request, but only a fresh count refuses one.
    const isBehind =
      isTooLong(await backlog.forceFetch('due')) && isTooLong(await backlog.forceFetch('due', { allowStale: false }))
    return isBehind || transfersWaiting > transfersWaitingMax * (isInBatch ? 1 : 2)
  }

  /** One commit at a time: a lone request waits for nothing, and under load the line fills while the last commit runs. */
  async function acceptAll(): Promise<void> {
    while (line.length > 0) {
      const groups = nextToAccept(line)
      for (const group of groups) await acceptIsolating(services, group)
      const taken = new Set(groups.flat())
      line = line.filter((waiting) => !taken.has(waiting))
      for (const waiting of taken) transfersWaiting -= sizeOf(waiting)
    }
  }

  return {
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
      transfersWaiting += request.priced.length
      if (request.priced.length > transfersPerCommitMax) await services.foreground.yield()
      return new Promise((resolve, reject) => {
        if (line.push({ request, resolve, reject }) === 1) void acceptAll()
      })
    },
  }
}

const sizeOf = ({ request }: Waiting): number => request.priced.length

/**
 * The next commits take the oldest request, so that none waits for ever, and the smallest, so that none waits behind
 * many payrolls. If the oldest fills a commit by itself, the others go first.
 */
export function nextToAccept(line: Waiting[]): Waiting[][] {
  const [oldest, ...rest] = line as [Waiting, ...Waiting[]]
  let room = transfersPerCommitMax
  const fitting = rest
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .filter((waiting) => {
      room -= sizeOf(waiting)
      return room >= 0
    })
  return sizeOf(oldest) > transfersPerCommitMax && fitting.length > 0 ? [fitting, [oldest]] : [[oldest, ...fitting]]
}

/** Halves a group that throws, so that one bad request fails alone. */
async function acceptIsolating(services: AcceptServices, group: Waiting[]): Promise<void> {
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
