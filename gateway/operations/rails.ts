import type { RailName } from '../../rails/index.ts'
import { notFound } from '../platform/problem.ts'
import { type Actor, audit } from '../records/audit.ts'
import type { Blockers, PauseScope } from '../records/blockers.ts'
import { deletePause, downtimeOf, insertPause, pauseOf, readBlockers } from '../records/blockers.ts'
import { type CommitServices, withCommit } from '../saga/commit.ts'
import { requestWake } from '../saga/gate.ts'
import { changeBreaker } from '../saga/payout/health.ts'
import { outageQueue } from '../saga/queues.ts'
import { offeredRails, type Settings } from '../saga/settings.ts'
import type { Services } from './services.ts'

export type RailStatus = 'up' | 'down' | 'paused'

export function statusOfRail(rail: RailName, blockers: Blockers, { corridors }: Settings): RailStatus {
  if (pauseOf(blockers, rail)) return 'paused'
  return downtimeOf(blockers, rail, corridors[rail]?.rail.name ?? '') ? 'down' : 'up'
}

/** For a rail that a path names. */
export function offeredRail(name: string, settings: Settings): RailName {
  if (offeredRails(settings).some((rules) => rules.name === name)) return name
  throw notFound('rail')
}

/** Nothing more is settled or submitted. What a provider has already is still followed. False if it was paused already. */
export async function pause(
  services: CommitServices & Pick<Services, 'market'>,
  scope: PauseScope,
  reason: string,
  actor: Actor,
): Promise<boolean> {
  const isNew = await withCommit(services, async ({ tx, now }) => {
    if (!(await insertPause(tx, scope, reason, now))) return false
    await requestWake(services.jobs, tx)
    await audit(tx, [{ actor, action: 'payouts.pause', subject: scope, reason }], now)
    return true
  })
  services.market.refresh()
  return isNew
}

/**
 * Lifts this one pause: a rail that was paused separately stays paused when everything is resumed. Resuming a rail that
 * is not paused ends its outages, on the operator's word that its providers are back or have been topped up. The result
 * says whether it lifted a pause or an outage.
 */
export async function resume(
  services: CommitServices & Pick<Services, 'market'>,
  scope: PauseScope,
  reason: string,
  actor: Actor,
): Promise<'pause' | 'outage' | undefined> {
  const { jobs } = services
  const lifted = await withCommit(services, async (commit) => {
    const { tx, now } = commit
    const wasPaused = await deletePause(tx, scope)
    const outages = wasPaused ? [] : (await readBlockers(tx)).outages.filter(({ rail }) => rail === scope)
    if (!wasPaused && outages.length === 0) return undefined
    for (const outage of outages)
      await changeBreaker(outage, () => ({}), { jobs, reason: `${actor.name} resumed the rail.` }, commit)
    if (wasPaused) await requestWake(jobs, tx)
    await audit(tx, [{ actor, action: 'payouts.resume', subject: scope, reason }], now)
    return wasPaused ? 'pause' : 'outage'
  })
  jobs.wake(outageQueue)
  services.market.refresh()
  return lifted
}
