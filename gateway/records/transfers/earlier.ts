import { sql } from 'drizzle-orm'
import { unnest } from '../../../ledger/index.ts'
import type { RailRegistry } from '../../../rails/index.ts'
import type { EarlierTransfer } from '../../payroll/warnings.ts'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import { isOnly } from '../narrowed.ts'
import { isSurelyUnpaid } from './lineage.ts'
import { accountNumberSql } from './rails-used.ts'

/** No index finds a recipient, so the search for one goes back this far and no further. */
const transfersSearchedMax = 50_000

export interface EarlierQuery {
  account: number
  externalIds: string[]
  /** Accounts' own numbers, which are looked for only after `since`. */
  accountNumbers: string[]
  since: Date
  /** Recipients' names, which are looked for only after the sequence `namedAfter`. */
  names: string[]
  namedAfter: number
}

type Selected = Pick<EarlierTransfer, 'rail' | 'account' | 'name'> &
  Record<'sequence' | 'id' | 'send' | 'receive', string> & { external_id: string | null; created_ms: number }

/** The account's transfers that are or may be paid: the latest with each id, and the recent ones to these recipients. */
export async function readEarlierTransfers(
  db: Database,
  rails: RailRegistry,
  query: EarlierQuery,
): Promise<EarlierTransfer[]> {
  const { account, externalIds, accountNumbers, since, names, namedAfter } = query
  const mayBePaid = sql`(select not ${isSurelyUnpaid} from gateway.progress p where p.sequence = t.sequence)`
  // `offset 0` and `is true` hold the planner to the external id's index and to a hash, whatever its statistics say.
  const rows = await db.execute<Selected>(sql`
    select sequence, id, rail, recipient -> 'account' as account, recipient ->> 'name' as name, send, receive, external_id,
      round(date_part('epoch', created_at) * 1000) as created_ms
    from gateway.transfer where sequence = any(array(
      select latest.sequence from ${unnest('wanted', externalIds, { id: ['text', (id) => id] })}, lateral (
        select sequence from (select sequence, account from gateway.transfer where external_id = wanted.id offset 0) t
        where account = ${account} and ${mayBePaid} order by sequence desc limit 1
      ) latest
      union all
      select sequence from (
        select sequence, created_at, rail, recipient -> 'account' as paid, recipient ->> 'name' as name from gateway.transfer
        where ${isOnly(sql`account`, account)} order by account desc, sequence desc limit ${transfersSearchedMax}
      ) t
      where (
        created_at > ${since.toISOString()} and ${accountNumberSql(rails, sql`paid`)}
          in (select number from ${unnest('wanted', accountNumbers, { number: ['text', (number) => number] })})
        or sequence > ${namedAfter}
          and name in (select each from ${unnest('wanted', names, { each: ['text', (name) => name] })})
      ) is true and ${mayBePaid}
    )) order by sequence`)
  return rows.map((row) => ({
    sequence: Number(row.sequence),
    id: idFromUuid('tr', row.id),
    name: row.name,
    rail: row.rail,
    account: row.account,
    send: BigInt(row.send),
    receive: BigInt(row.receive),
    externalId: row.external_id,
    createdAt: new Date(row.created_ms),
  }))
}
