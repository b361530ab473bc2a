import { dayMs } from '../../platform/calendar.ts'
import { acknowledgedSince, liftCases, openCases, openSubjects } from '../../records/cases.ts'
import { type Backlog, pendingCountedMax, readBacklogs } from '../../records/webhook-backlog.ts'
import type { Services } from '../services.ts'

const kind = 'webhook_backlog'
const behindAfterMs = 15 * 60_000
const acknowledgedForMs = dayMs

const behind = async ({ db, now }: Pick<Services, 'db' | 'now'>): Promise<Backlog[]> =>
  (await readBacklogs(db)).filter(({ since }) => now().getTime() - since.getTime() > behindAfterMs)

export const hasBacklogWork = async (services: Pick<Services, 'db' | 'now'>): Promise<boolean> =>
  (await openSubjects(services.db, kind)).length > 0 || (await behind(services)).length > 0

/** Keeps a case open for each endpoint that has left a delivery waiting for long, whether it hangs, fails or is slow. */
export async function reportBacklogs(services: Pick<Services, 'db' | 'now'>): Promise<void> {
  const [{ db }, now] = [services, services.now()]
  const [late, open] = [await behind(services), await openSubjects(db, kind)]
  const lateIds = new Set(late.map(({ webhookId }) => webhookId))
  const caughtUp = open.filter((id) => !lateIds.has(id))
  await liftCases(db, [kind], caughtUp, 'The endpoint has caught up, or is no longer in use.', now)
  if (late.length === 0) return

  const known = new Set([...open, ...(await acknowledgedSince(db, kind, new Date(now.getTime() - acknowledgedForMs)))])
  const cases = late
    .filter(({ webhookId }) => !known.has(webhookId))
    .map(({ webhookId, pending, since, error }) => ({
      kind: kind as typeof kind,
      subject: webhookId,
      summary: `Webhook ${webhookId} is behind, with ${pending}${pending === pendingCountedMax ? ' or more' : ''} undelivered.`,
      evidence: { webhook_id: webhookId, pending, waiting_since: since.toISOString(), error },
    }))
  await openCases(db, cases, now)
}
