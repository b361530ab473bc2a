import { eq, sql } from 'drizzle-orm'
import { text, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, type Money, money } from '../../ledger/index.ts'
import type { RailName, RailRegistry, RailRules } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { haltedSql } from './cases.ts'
import { flaggedAmong, flagsOn, payeeOf } from './flags.ts'
import type { BreakerOutage, ProviderId } from './providers.ts'
import { listVersionSql } from './sanctions-lists.ts'
import { gateway } from './schema.ts'
import type { Transfer } from './transfers/transfer.ts'

/** A rail, or `all`. */
export type PauseScope = RailName

export const pauses = gateway.table('pause', {
  scope: text().$type<PauseScope>().primaryKey(),
  reason: text().notNull(),
  since: timestamp({ withTimezone: true }).notNull(),
})

export interface Pause {
  scope: PauseScope
  reason: string
  /** In epoch milliseconds, as is an outage's. */
  since: number
}

export type Outage = ProviderId & BreakerOutage

/** Everything that the gate reads to decide whether a transfer is blocked. */
export interface Blockers {
  halted: boolean
  pauses: Pause[]
  outages: Outage[]
  /** Those of the given transfers' senders that are frozen. */
  frozen: number[]
  /** The ids of those of the given transfers whose recipient's account is flagged. */
  flagged: Set<string>
  /** The highest version of any sanctions list. */
  listVersion: number | null
}

export async function readBlockers(db: Database, of?: { cohort: Transfer[]; rails: RailRegistry }): Promise<Blockers> {
  const cohort = of?.cohort ?? []
  const senders = anyOf([...new Set(cohort.map(({ account }) => account))], 'int')
  const [row] = await db.execute<{
    halted: boolean
    pauses: Pause[] | null
    outages: Outage[] | null
    frozen: number[] | null
    list_version: number | null
    has_flags: boolean
  }>(sql`
    select ${haltedSql} as halted, ${listVersionSql} as list_version, exists (select from gateway.flag) as has_flags,
      (select json_agg(p) from (
        select scope, reason, round(date_part('epoch', since) * 1000) as since from gateway.pause order by since
      ) p) as pauses,
      (select json_agg((breaker -> 'outage') || jsonb_build_object('rail', rail, 'name', name))
        from gateway.provider where breaker ? 'outage') as outages,
      (select json_agg(id) from ledger.account where id = ${senders} and frozen) as frozen`)
  const payees = of && row?.has_flags ? cohort.map((transfer) => payeeOf(of.rails, transfer)) : []
  return {
    halted: !!row?.halted,
    pauses: row?.pauses ?? [],
    outages: row?.outages ?? [],
    frozen: row?.frozen ?? [],
    flagged: payees.length > 0 ? await flaggedAmong(db, payees, await flagsOn(db, payees)) : new Set(),
    listVersion: row?.list_version ?? null,
  }
}

export const pauseOf = ({ pauses }: Blockers, rail: RailName): Pause | undefined =>
  pauses.find(({ scope }) => scope === 'all' || scope === rail)

export const outageOf = ({ outages }: Blockers, rail: RailName, name: string): Outage | undefined =>
  outages.find((outage) => outage.rail === rail && outage.name === name)

/** An outage of every payout, as opposed to a float that is too low for some. */
export function downtimeOf(blockers: Blockers, rail: RailName, name: string): Outage | undefined {
  const outage = outageOf(blockers, rail, name)
  return outage?.cause === 'float_low' ? undefined : outage
}

/** The least amount that a provider's float is known not to cover. */
export function shortfallOf(blockers: Blockers, rules: RailRules, name: string): Money | undefined {
  const amountFrom = outageOf(blockers, rules.name, name)?.amountFrom
  return amountFrom === undefined ? undefined : money(BigInt(amountFrom), rules.currency)
}

/** False if it was paused already. */
export async function insertPause(tx: Database, scope: PauseScope, reason: string, since: Date): Promise<boolean> {
  return (await tx.insert(pauses).values({ scope, reason, since }).onConflictDoNothing()).count > 0
}

/** False if it was not paused. */
export async function deletePause(tx: Database, scope: PauseScope): Promise<boolean> {
  return (await tx.delete(pauses).where(eq(pauses.scope, scope))).count > 0
}
