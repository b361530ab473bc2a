import { sql } from 'drizzle-orm'
import type { Database, Provider, RailSnapshot } from './database.ts'
import { inFlakyOutage } from './faults.ts'
import { withRailLocked } from './store.ts'

const advanceSizeMax = 1_000

/** Moves the records that are longest overdue one step on: pending to its ending, or paid to returned. */
async function advance(tx: Database, rail: string, nowMs: number, firstLine: number): Promise<void> {
  await tx.execute(sql`
    with due as (
      select array(
        select id from simulator.payouts
        where rail = ${rail} and due_at_ms <= ${nowMs}
        order by due_at_ms limit ${advanceSizeMax}
      ) as ids
    )
    update simulator.payouts set
      status = case status when 'pending' then coalesce(ends_unpaid, 'paid') else 'returned' end,
      paid_line = case when ends_unpaid is null then coalesce(paid_line, ${firstLine} + place - 1) end,
      returned_line = case status when 'paid' then ${firstLine} + place - 1 end,
      due_at_ms = case status when 'pending' then returns_at_ms end
    from due, unnest(ids) with ordinality as ranked (due_id, place)
    where id = due_id`)
}

/**
 * Commits all that has fallen due on a rail, and tells whether the rail is in an outage that somebody set.
 * Answers come only from what is committed, so a process with a slower clock cannot recall what another saw paid.
 */
export async function catchUp(db: Database, rail: string, nowMs: number): Promise<{ down: boolean }> {
  for (;;) {
    const [state] = await db.execute<{ behind: boolean | null; down: boolean | null }>(sql`
      select
        (select due_at_ms <= ${nowMs} from simulator.payouts
          where rail = ${rail} and due_at_ms is not null order by due_at_ms limit 1) as behind,
        (select outage_until_ms > ${nowMs} from simulator.rails where rail = ${rail}) as down`)
    if (!state?.behind) return { down: state?.down === true }
    await withRailLocked(db, rail, advanceSizeMax, (tx, firstLine) => advance(tx, rail, nowMs, firstLine))
  }
}

export async function takeSnapshot(provider: Provider): Promise<RailSnapshot> {
  const { db, id, faults, now } = provider
  const nowMs = now().getTime()
  const { down } = await catchUp(db, id, nowMs)
  return { ...provider, nowMs, down: down || inFlakyOutage(faults, id, nowMs) }
}
