import { type SQL, sql } from 'drizzle-orm'
import type { Currency } from '../../../ledger/index.ts'
import type { RailName, RailRegistry } from '../../../rails/index.ts'
import type { Database } from '../../platform/database.ts'

/** A rail as the books have it. Its currency is one of `currencies`. */
export type RailUsed = { rail: RailName; currencies: Currency[]; fields: string[] }

/** Every rail that has had a transfer, as its newest shows it. It reads one entry of an index for each. */
export const railsUsed = (db: Database): Promise<RailUsed[]> =>
  db.execute<RailUsed>(sql`
    with recursive newest as (
      (select rail, receive_currency, recipient from gateway.transfer order by rail desc, sequence desc limit 1)
      union all
      select next.* from newest, lateral (
        select rail, receive_currency, recipient from gateway.transfer
        where rail < newest.rail order by rail desc, sequence desc limit 1
      ) next
    )
    select rail, json_build_array(receive_currency) as currencies, to_json(array(select jsonb_object_keys(recipient -> 'account'))) as fields
    from newest`)

/** A draft's rows have no currency of their own, and its totals name those of all its rails. */
export const railsInOpenDrafts = (db: Database): Promise<RailUsed[]> =>
  db.execute<RailUsed>(sql`
    select distinct jsonb_array_elements_text(totals -> 'rails') as rail,
      jsonb_path_query_array(totals, '$.receive[*].currency') as currencies, '[]'::jsonb as fields
    from gateway.batch_draft where status in ('invalid', 'ready')`)

/** The number of the account that a transfer pays, from its `rail` and its recipient's `account`. */
export function accountNumberSql(rails: RailRegistry, account: SQL): SQL {
  const fields = JSON.stringify(Object.fromEntries(rails.all.map(({ name, numberField }) => [name, numberField])))
  return sql`${account} ->> ((select ${fields}::text::jsonb) ->> rail)`
}
