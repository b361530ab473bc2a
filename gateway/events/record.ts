import { sql } from 'drizzle-orm'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import type { Mark, Status, Transfer } from '../transfers/transfer.ts'

/**
 * Writes an event for each change of status, and gives the transfers that had one.
 * It must be the transaction's last statement: its lock, held to the commit, makes positions appear in order,
 * so a reader's cursor never passes an event that is still to be committed.
 */
export async function recordEvents(tx: Database, transfers: Transfer[], at: Date): Promise<number[]> {
  const changes: { sequence: number; change: NonNullable<Mark['change']> }[] = []
  for (const { sequence, unsaved } of transfers) {
    for (const { change } of unsaved) if (change) changes.push({ sequence, change })
  }
  if (changes.length === 0) return []

  const gains = new Map<Status, number>()
  for (const { change } of changes) {
    if (change.from) gains.set(change.from, (gains.get(change.from) ?? 0) - 1)
    gains.set(change.to, (gains.get(change.to) ?? 0) + 1)
  }
  await tx.execute(sql`
    with turn as materialized (select pg_advisory_xact_lock('gateway.event'::regclass::int, 0)), tallied as (
      insert into gateway.tally (status, count)
      select status::gateway.transfer_status, count from turn, ${unnest('gain', [...gains], {
        status: ['text', ([status]) => status],
        count: ['bigint', ([, count]) => count],
      })}
      on conflict (status) do update set count = tally.count + excluded.count
    )
    insert into gateway.event (sequence, at, version, status, step)
    select sequence, ${at.toISOString()}, version, status::gateway.transfer_status, step::gateway.step_name
    from turn, ${unnest('change', changes, {
      sequence: ['bigint', (row) => row.sequence],
      version: ['int', (row) => row.change.version],
      status: ['text', (row) => row.change.to],
      step: ['text', (row) => row.change.step],
    })}`)
  return changes.map((row) => row.sequence)
}
