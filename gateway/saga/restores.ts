import type { Database } from '../platform/database.ts'
import { replaceOpenCases } from '../records/cases.ts'
import { skipLostPositions } from '../records/events.ts'
import { lockOrigin, recordRestore, type Sign, signsOfRestore, stillCancellable } from '../records/restores.ts'

const transfersListedMax = 100

const signs: Record<Sign, string> = {
  system_identifier: 'It is in another Postgres cluster.',
  timeline: 'Postgres is on another timeline, as after a failover or a recovery to a point in time.',
  database_oid: 'It is a copy of the database that the gateway last ran on.',
  table_oid: 'Its tables were made anew, as from a dump.',
  gap: 'Postgres started minutes or more after a gateway last ran on it, as a snapshot does. If it was only stopped, nothing is lost.',
}

const toRepeat = [
  'Before you resume: cancels, and decisions on cases.',
  'Before you resume: new accounts and deposits, each with its idempotency key.',
  'Before you resume: freezes, pauses, limits, erasures, new and revoked keys, webhooks, rates and lists.',
  'After you resume, and before clients are let in: withdrawals, transfers and batches, each with its idempotency key.',
]

/** Opens the case for a restore or a failover that the database shows. Commits have been refused since it happened. */
export async function haltIfRestored(db: Database, now: Date): Promise<void> {
  if ((await signsOfRestore(db)).length === 0) return
  await db.transaction(async (tx) => {
    await lockOrigin(tx)
    const changed = await signsOfRestore(tx)
    if (changed.length > 0) await haltAsRestored(tx, changed.map((name) => signs[name]).join(' '), now)
  })
}

/** Halts the gateway, and gives what it tells the operator. A restore that leaves no mark is declared with this. */
export async function haltAsRestored(tx: Database, detail: string, now: Date): Promise<string[]> {
  await signsOfRestore(tx)
  const { intactUntil } = await recordRestore(tx, now)
  const { count, ids } = await stillCancellable(tx, transfersListedMax)
  const since = intactUntil ? `after ${intactUntil.toISOString()}` : 'since the backup'
  const summary = `Accepting, paying and refunding have stopped, because the database was restored, or may have been. ${detail} Repeat what was done ${since}, cancels first, and then resume.`
  const evidence = {
    divergence: 'restored',
    detail,
    intact_until: intactUntil?.toISOString() ?? null,
    repeat: toRepeat,
    paid_unless_cancelled: { count, transfers: ids },
  }
  // The backup may hold a halt of its own, and whoever resumes from that one must learn of the restore too.
  await replaceOpenCases(tx, [{ kind: 'chain_diverged', subject: 'chain', summary, evidence }], now)
  await skipLostPositions(tx)
  return [summary, ...toRepeat]
}
