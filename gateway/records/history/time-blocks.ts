import { type SQL, sql } from 'drizzle-orm'
import { bigint, index, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'
import type { Log } from './logs.ts'

/**
 * Finds the keys of a log that belong to a time. Clocks differ and are set back, so a log's rows are not quite in order of
 * time. Both of these times do rise with `block`, so an index can search them.
 */
export const timeBlocks = gateway.table(
  'time_block',
  {
    log: text().$type<Log['name']>().notNull(),
    block: bigint({ mode: 'number' }).notNull(),
    /** The earliest time in this block and all after it. */
    earliest: timestamp({ withTimezone: true }).notNull(),
    /** The latest time in this block and all before it. */
    latest: timestamp({ withTimezone: true }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.log, table.block] }),
    index().on(table.log, table.earliest, table.block),
    index().on(table.log, table.latest, table.block),
  ],
)

export async function addTimeBlocks(
  tx: Database,
  { name, table, key, time, keysPerBlock }: Log,
  isInSlice: SQL,
): Promise<void> {
  await tx.execute(sql`
    with slice as (
      select ${key} / ${keysPerBlock} as block, min(${time}) as earliest, max(${time}) as latest
      from ${table} where ${isInSlice} group by 1
    ), lowered as (
      update gateway.time_block set earliest = (select min(earliest) from slice)
      where log = ${name} and earliest > (select min(earliest) from slice) and block + 1 <= (select min(block) from slice)
    )
    insert into gateway.time_block as kept (log, block, earliest, latest)
    select ${name}, block, min(earliest) over (order by block desc),
      greatest(max(latest) over (order by block), (select max(latest) from gateway.time_block where log = ${name}))
    from slice
    on conflict (log, block) do update set earliest = least(kept.earliest, excluded.earliest), latest = excluded.latest`)
}

/** No row with a lower key is dated at or after `from`. */
export const firstKeyFrom = ({ name, watermark, keysPerBlock }: Log, from: Date): SQL => sql`
  least(${watermark} + 1, coalesce((
    select (block + 1) * ${keysPerBlock} from gateway.time_block where log = ${name} and latest < ${from.toISOString()}
    order by latest desc, block desc limit 1
  ), 0))`

/** No row with a higher key is dated at or before `until`. */
export const lastKeyUntil = ({ name, table, key, time, watermark, keysPerBlock }: Log, until: Date): SQL => sql`
  coalesce((
    select ${key} from (select ${key}, ${time} from ${table} where ${key} > ${watermark} order by ${key} desc offset 0) tail
    where ${time} <= ${until.toISOString()} limit 1
  ), (
    select block * ${keysPerBlock} - 1 from gateway.time_block where log = ${name} and earliest > ${until.toISOString()}
    order by earliest, block limit 1
  ), ${watermark})`
