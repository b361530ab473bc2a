import { eq, sql } from 'drizzle-orm'
import { text, timestamp } from 'drizzle-orm/pg-core'
import { anyOf } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { haltedSql } from './cases.ts'
import type { OutageCause, ProviderId } from './providers.ts'
import { isRescreeningSql } from './sanctions-lists.ts'
import { gateway } from './schema.ts'

export type PauseScope = RailName | 'all'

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

export interface Outage extends ProviderId {
  cause: OutageCause
  since: number
  /** The sequence of the transfer whose payout is to show whether it is over. */
  trial: number | null
  /** When the last trial began, or with none yet, the outage. */
  trialSince: number
}

/** All that keeps transfers from their providers. */
export interface Stoppages {
  halted: boolean
  pauses: Pause[]
  outages: Outage[]
  /** Those of the given transfers' senders that are frozen. */
  frozen: number[]
  /** Set from a change of sanctions list until the transfers on their way have been screened against it. */
  isRescreening?: boolean
}

export async function readStoppages(db: Database, cohort: { account: number }[] = []): Promise<Stoppages> {
  const senders = anyOf([...new Set(cohort.map(({ account }) => account))], 'int')
  const [row] = await db.execute<{
    halted: boolean
    pauses: Pause[] | null
    outages: Outage[] | null
    frozen: number[] | null
    rescreening: boolean
  }>(sql`
    select ${haltedSql} as halted, ${isRescreeningSql} as rescreening,
      (select json_agg(p) from (
        select scope, reason, round(date_part('epoch', since) * 1000) as since from gateway.pause order by since
      ) p) as pauses,
      (select json_agg(o) from (
        select rail, name, down_cause as cause, round(date_part('epoch', down_since) * 1000) as since, trial,
          round(date_part('epoch', coalesce(trial_since, down_since)) * 1000) as "trialSince"
        from gateway.provider where down_since is not null
      ) o) as outages,
      (select json_agg(id) from ledger.account where id = ${senders} and frozen) as frozen`)
  return {
    halted: !!row?.halted,
    pauses: row?.pauses ?? [],
    outages: row?.outages ?? [],
    frozen: row?.frozen ?? [],
    isRescreening: row?.rescreening,
  }
}

export const pauseOf = ({ pauses }: Stoppages, rail: RailName): Pause | undefined =>
  pauses.find(({ scope }) => scope === 'all' || scope === rail)

export const outageOf = ({ outages }: Stoppages, rail: RailName, name: string): Outage | undefined =>
  outages.find((outage) => outage.rail === rail && outage.name === name)

/** False if it was paused already. */
export async function insertPause(tx: Database, scope: PauseScope, reason: string, since: Date): Promise<boolean> {
  return (await tx.insert(pauses).values({ scope, reason, since }).onConflictDoNothing()).count > 0
}

/** False if it was not paused. */
export async function deletePause(tx: Database, scope: PauseScope): Promise<boolean> {
  return (await tx.delete(pauses).where(eq(pauses.scope, scope))).count > 0
}
