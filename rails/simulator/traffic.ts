import { sql } from 'drizzle-orm'
import type { Database, Provider } from './database.ts'
import { calls } from './schema.ts'
import { withRailLocked } from './store.ts'

export type Call = Pick<typeof calls.$inferSelect, 'atMs' | 'method' | 'key'>

/** What a provider that has a limit has seen of its callers. */
export interface Traffic {
  calls: number
  /** Of those, the ones past the limit. */
  refused: number
  /** The most calls in any 1,000 ms, refused ones included. */
  peakPerSecond: number
}

/** Records the calls, and tells of each whether it is within the limit for the second that it ends. */
export function admit({ db, id }: Provider, limit: number, arrivals: readonly Call[]): Promise<boolean[]> {
  return withRailLocked(db, id, 0, async (tx) => {
    const sinceMs = Math.min(...arrivals.map(({ atMs }) => atMs)) - 1_000
    const recent = await tx
      .select({ atMs: calls.atMs })
      .from(calls)
      .where(sql`rail = ${id} and at_ms > ${sinceMs} and not refused`)
    const rows = arrivals.map((call) => {
      const refused = recent.filter(({ atMs }) => atMs > call.atMs - 1_000 && atMs <= call.atMs).length >= limit
      if (!refused) recent.push(call)
      return { ...call, rail: id, refused }
    })
    await tx.insert(calls).values(rows)
    return rows.map(({ refused }) => !refused)
  })
}

export async function trafficOf(db: Database, id: string): Promise<Traffic> {
  const [traffic] = await db.execute<Record<keyof Traffic, number>>(sql`
    select count(*)::int as calls, count(*) filter (where refused)::int as refused,
      coalesce(max(in_second), 0)::int as "peakPerSecond"
    from (
      select refused, count(*) over (order by at_ms range 999 preceding) as in_second
      from simulator.calls where rail = ${id}
    ) as windows`)
  if (!traffic) throw new Error('A count returned no row.')
  return traffic
}
