import type { SQL } from 'drizzle-orm'
import { sql } from 'drizzle-orm'
import { anyOf } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'
import { haltedSql } from '../cases.ts'

export interface EarlierAcceptances {
  halted: boolean
  /** The fingerprints of the requests that were accepted before, by id. */
  fingerprints: Map<string, string>
  spentQuotes: Set<string>
}

/** What could make these requests replays or refusals, in one statement. */
export async function readEarlierAcceptances(
  tx: Database,
  ids: string[],
  quoteIds: string[],
): Promise<EarlierAcceptances> {
  const [row] = await tx.execute<{ halted: boolean; spent: string[]; accepted: Record<string, string> | null }>(sql`
    select ${haltedSql} as halted,
      array(
        select 'quote_' || replace(id::text, '-', '') from gateway.quote
        where id = ${anyOf(quoteIds.map(idDigits), 'uuid')} and spent
      ) as spent,
      (select json_object_agg(id, fingerprint) from (${fingerprintsSql(ids)}) found) as accepted`)
  return {
    halted: !!row?.halted,
    fingerprints: new Map(Object.entries(row?.accepted ?? {})),
    spentQuotes: new Set(row?.spent),
  }
}

function fingerprintsSql(requestIds: string[]): SQL {
  const ids = anyOf(requestIds.map(idDigits), 'uuid')
  return sql`
    select prefix || replace(id::text, '-', '') as id, replace(fingerprint::text, '-', '') as fingerprint from (
      select 'tr_' as prefix, id, fingerprint from gateway.transfer where id = ${ids}
      union all select 'batch_', id, fingerprint from gateway.batch where id = ${ids}
    ) accepted`
}

/** The fingerprint of the request that was accepted under this id, if one was. */
export async function acceptedFingerprint(db: Database, id: string): Promise<string | undefined> {
  return (await db.execute<{ fingerprint: string }>(fingerprintsSql([id])))[0]?.fingerprint
}

/** Transfers that wait for a worker, as opposed to the chain, a rail or a person. Counting stops past the limit. */
export async function countDue(db: Database, now: Date, max: number): Promise<number> {
  const [row] = await db.execute<{ due: number }>(sql`
    select case when coalesce((select count from gateway.tally where status = 'processing'), 0) <= ${max}
      then 0
      else (select count(*)::int from (
        select from gateway.progress where status = 'processing' and due_at <= ${now.getTime()}
        limit ${max + 1}
      ) due)
    end as due`)
  return row?.due ?? 0
}
