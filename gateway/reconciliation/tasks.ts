import type { Gateway } from '../gateway.ts'
import type { Task } from '../workers.ts'
import { reconcile } from './reconcile.ts'
import { lastReconciliation } from './record.ts'

const looksEveryMs = 60_000

/** The schedule runs from the last stored run, so a restart neither repeats a run nor puts one off. */
export function reconciliationTasks(gateway: Gateway): Task[] {
  const { db, settings, log, now } = gateway
  async function run(): Promise<void> {
    const last = await lastReconciliation(db)
    if (last && now().getTime() - Date.parse(last.checked_at) < settings.reconcileEveryMs) return
    const { ok, breaks } = await reconcile(gateway)
    if (!ok) log.warn({ breaks: breaks.length }, 'reconciliation found breaks')
  }
  const everyMs = Math.min(settings.reconcileEveryMs, looksEveryMs)
  return [{ name: 'reconciliation', everyMs, expireSeconds: 30 * 60, waitsAtStart: true, run }]
}
