import { type SQL, sql } from 'drizzle-orm'
import { anyOf, unnest } from '../../../ledger/index.ts'
import type { RailRegistry, RecipientAccount } from '../../../rails/index.ts'
import { wordsOfName } from '../../payroll/payees.ts'
import type { EarlierTransfer, Payment } from '../../payroll/warnings.ts'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import { loosePattern } from '../loose-text.ts'
import { isOnly } from '../narrowed.ts'
import { paymentsTo } from './filter.ts'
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
  savedIds: string[]
  /** All who are to be paid, and the accounts that the saved ones have had before. */
  payees: Payment['recipient'][]
  formerAccounts: RecipientAccount[]
}

type Selected = Pick<EarlierTransfer, 'rail' | 'account' | 'name' | 'savedId' | 'payeeId' | 'isPaid'> &
  Record<'sequence' | 'id' | 'send' | 'receive', string> & { external_id: string | null; created_ms: number }

/** A pattern for more names than this would cost more than reading all the account's payees. */
const payeesMatchedMax = 10

/** A name that is the same, or has a word more or less, shares one of any two words. */
function mayBeOneOf({ payees, formerAccounts }: EarlierQuery): SQL {
  if (payees.length > payeesMatchedMax) return sql`true`
  const words = payees.flatMap(({ name }) => [...wordsOfName(name).slice(0, 2), ...name.trim().split(/\s+/, 2)])
  const ids = payees.flatMap(({ payeeId }) => payeeId ?? [])
  return sql`(name ~ ${[...new Set(words.map((word) => loosePattern(word.slice(0, 12))))].join('|')}
    or payee_id = ${anyOf(ids, 'text')} or paid in (select jsonb_array_elements(${JSON.stringify(formerAccounts)}::jsonb)))`
}

/**
 * The account's transfers that are or may be paid: the latest with each id, the recent ones to these recipients, and
 * the largest to each account of anyone who may be one of the payees.
 */
export async function readEarlierTransfers(
  db: Database,
  rails: RailRegistry,
  query: EarlierQuery,
): Promise<EarlierTransfer[]> {
  const { account, externalIds, accountNumbers, since, names, namedAfter, savedIds } = query
  const mayBePaid = sql`(select not ${isSurelyUnpaid} from gateway.progress p where p.sequence = t.sequence)`
  // `offset 0` and `is true` hold the planner to the external id's index and to a hash, whatever its statistics say.
  const rows = await db.execute<Selected>(sql`
    with recent as (
      select sequence, created_at, rail, recipient -> 'account' as paid, recipient ->> 'name' as name,
        recipient ->> 'payeeId' as payee_id, send
      from gateway.transfer where ${isOnly(sql`account`, account)} order by account desc, sequence desc limit ${transfersSearchedMax}
    )
    select sequence, id, rail, recipient -> 'account' as account, recipient ->> 'name' as name, send, receive, external_id,
      recipient ->> 'savedId' as "savedId", recipient ->> 'payeeId' as "payeeId",
      (select payout = 'paid' from gateway.progress where sequence = transfer.sequence) as "isPaid",
      round(date_part('epoch', created_at) * 1000) as created_ms
    from gateway.transfer where sequence = any(array(
      select latest.sequence from ${unnest('wanted', externalIds, { id: ['text', (id) => id] })}, lateral (
        select sequence from (select sequence, account from gateway.transfer where external_id = wanted.id offset 0) t
        where account = ${account} and ${mayBePaid} order by sequence desc limit 1
      ) latest
      union all
      select latest.sequence from ${unnest('wanted', savedIds, { id: ['text', (id) => id] })}, lateral (
        select sequence from (${paymentsTo(sql`wanted.id`)} order by sequence desc offset 0) t where ${mayBePaid} limit 1
      ) latest
      union all
      select largest.sequence from (
        select array_agg(sequence order by send desc, sequence desc) as sequences from recent where ${mayBeOneOf(query)}
        group by name collate "C", paid::text collate "C", payee_id collate "C"
      ) payee, lateral (select sequence from unnest(sequences) t(sequence) where ${mayBePaid} limit 1) largest
      union all
      select sequence from recent t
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
    savedId: row.savedId,
    payeeId: row.payeeId,
    isPaid: row.isPaid,
    send: BigInt(row.send),
    receive: BigInt(row.receive),
    externalId: row.external_id,
    createdAt: new Date(row.created_ms),
  }))
}
