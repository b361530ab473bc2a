import { sql } from 'drizzle-orm'
import { LRUCache } from 'lru-cache'
import { isPassingFault } from '../database/faults.ts'
import type { Gateway } from '../gateway.ts'
import { keyReused } from '../idempotency.ts'
import { Problem } from '../problem.ts'
import { accept, acceptedFingerprint } from './accept.ts'
import type { Acceptance, Application } from './application.ts'
import { cohortSizeMax } from './transfer.ts'

/** Where requests for transfers wait to be accepted. Those that arrive together share one commit. */
export interface Intake {
  /** `prepare` prices and checks the request. What it refuses may still be a replay, say of a quote since expired. */
  submit(request: Pick<Application, 'id' | 'fingerprint'>, prepare: () => Promise<Application>): Promise<Acceptance>
}

interface Waiting {
  application: Application
  resolve(acceptance: Acceptance): void
  reject(error: unknown): void
}

const draftsPerCommitMax = 2 * cohortSizeMax
/** Bounds this process's memory when the database is slower than the requests. */
const draftsWaitingMax = 20_000

/** The gateway holds its intake, so this takes a way to reach the gateway once that exists. */
export function createIntake(gatewayOf: () => Gateway): Intake {
  const line: Waiting[] = []
  let draftsWaiting = 0
  let running = false
  const backlog = new LRUCache<'due', number>({
    max: 1,
    ttl: 500,
    allowStale: true,
    fetchMethod: () => countDue(gatewayOf()),
  })

  // One commit at a time: a lone request waits for nothing, and under load the line fills while the last one runs.
  async function acceptAll(): Promise<void> {
    running = true
    while (line.length > 0) {
      let [taken, drafts] = [0, 0]
      while (taken < line.length && drafts < draftsPerCommitMax) drafts += line[taken++]?.application.drafts.length ?? 0
      await acceptIsolating(gatewayOf(), line.splice(0, taken))
      draftsWaiting -= drafts
    }
    running = false
  }

  return {
    async submit({ id, fingerprint }, prepare) {
      const gateway = gatewayOf()
      let application: Application
      try {
        if (draftsWaiting > draftsWaitingMax || (await backlog.forceFetch('due')) > gateway.settings.backlogMax) {
          throw new Problem(
            'overloaded',
            'Too many transfers are waiting. Repeat the request with the same key shortly.',
          )
        }
        application = await prepare()
      } catch (error) {
        const accepted = error instanceof Problem ? await acceptedFingerprint(gateway.db, id) : undefined
        if (accepted === fingerprint) return { replayed: true }
        throw accepted === undefined ? error : keyReused()
      }
      return new Promise((resolve, reject) => {
        line.push({ application, resolve, reject })
        draftsWaiting += application.drafts.length
        if (!running) void acceptAll()
      })
    },
  }
}

/** Halves a group that throws, so that one bad request fails alone. */
async function acceptIsolating(gateway: Gateway, group: Waiting[]): Promise<void> {
  try {
    const results = await accept(
      gateway,
      group.map((waiting) => waiting.application),
    )
    for (const [index, result] of results.entries()) {
      if (result instanceof Problem) group[index]?.reject(result)
      else group[index]?.resolve(result)
    }
  } catch (error) {
    if (group.length === 1 || isPassingFault(error)) {
      for (const waiting of group) waiting.reject(error)
    } else {
      await acceptIsolating(gateway, group.slice(0, group.length >> 1))
      await acceptIsolating(gateway, group.slice(group.length >> 1))
    }
  }
}

/** Transfers that wait for a worker, as opposed to the chain, a rail or a person. Counting stops past the limit. */
async function countDue({ db, settings, now }: Gateway): Promise<number> {
  const [row] = await db.execute<{ due: number }>(sql`
    select case when coalesce((select count from gateway.tally where status = 'processing'), 0) <= ${settings.backlogMax}
      then 0
      else (select count(*)::int from (
        select from gateway.progress where status = 'processing' and due_at <= ${now().getTime()}
        limit ${settings.backlogMax + 1}
      ) due)
    end as due`)
  return row?.due ?? 0
}
