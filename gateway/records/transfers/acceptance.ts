import { type SQL, sql } from 'drizzle-orm'
import { anyOf } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'
import { haltedSql } from '../cases.ts'

export interface EarlierAcceptances {
  halted: boolean
  /** The fingerprints of the requests that were accepted before, by id. */
  fingerprints: Map<string, string>
  spentQuotes: Set<string>
  /** By the key's id. */
  keyNumbers: Record<string, number>
}

/** Reads, in one statement, all that could make these requests replays or have them refused. */
export async function readEarlierAcceptances(
  tx: Database,
  ids: string[],
  quoteIds: string[],
  keyIds: string[],
): Promise<EarlierAcceptances> {
  const [row] = await tx.execute<{
    halted: boolean
    spent: string[]
    accepted: Record<string, string> | null
    keys: Record<string, number> | null
  }>(sql`
    select ${haltedSql} as halted,
      array(
        select 'quote_' || replace(id::text, '-', '') from gateway.quote
        where id = ${anyOf(quoteIds.map(idDigits), 'uuid')} and spent
      ) as spent,
      (
        select json_object_agg('key_' || replace(id::text, '-', ''), number) from gateway.api_key
        where id = ${anyOf(keyIds.map(idDigits), 'uuid')}
      ) as keys,
      (select json_object_agg(id, fingerprint) from (${fingerprintsSql(ids)}) found) as accepted`)
  return {
    halted: !!row?.halted,
    fingerprints: new Map(Object.entries(row?.accepted ?? {})),
    spentQuotes: new Set(row?.spent),
    keyNumbers: row?.keys ?? {},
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

/**
 * Counts the transfers that wait for a worker, as opposed to the chain, a rail or a person, by account and kind.
 * None is counted while there cannot be more than `min`, and none past `max`.
 */
export async function countDue(
  db: Database,
  now: Date,
  min: number,
  max: number,
): Promise<{ account: number; isInBatch: boolean; count: number }[]> {
  return db.execute<{ account: number; isInBatch: boolean; count: number }>(sql`
    select account, batch_id is not null as "isInBatch", count(*)::int from (
      select sequence from gateway.progress where status = 'processing' and due_at <= ${now.getTime()} limit ${max}
    ) due, lateral (select account, batch_id from gateway.transfer where sequence = due.sequence offset 0) t
    where (select count from gateway.tally where status = 'processing') > ${min}
    group by 1, 2`)
}
