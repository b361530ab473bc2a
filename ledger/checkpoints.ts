import { type SQL, sql } from 'drizzle-orm'
import { type Database, journalsPerStatementMax } from './schema.ts'

// A past balance is counted from the nearest checkpoint. Without one it is just as correct, but reads more movements.

/** One posting statement in this many gives each of its accounts a checkpoint, so a quiet account has few or none. */
const statementsPerCheckpoint = 64

/**
 * Sets the checkpoints among the journals from `first` up to `end`. Call it for one range at a time, in order, and only
 * where no journal can still be committed.
 */
export async function setCheckpoints(tx: Database, first: number, end: number): Promise<void> {
  // Statements are chosen by a hash, because they come in cycles, and taking every 64th might always miss some account.
  const chosen = await tx.execute<{ journal: string }>(sql`
    select id as journal from ledger.journal
    where id >= ${first} and id < ${end} and id % ${journalsPerStatementMax} = 0
      and hashint8(id) % ${statementsPerCheckpoint} = 0 order by id`)
  for (const { journal } of chosen) await setCheckpointsAt(tx, Number(journal))
}

export async function setCheckpointsAt(tx: Database, journal: number): Promise<void> {
  await tx.execute(sql`
    with stretch as materialized (
      select account, coalesce(last.balance, 0) + coalesce(since.amount, 0) as balance, since.earliest,
        greatest(last.latest, since.latest, '-infinity') as latest
      from (
        select distinct account from ledger.entry
        where journal >= ${journal} and journal < ${journal + journalsPerStatementMax}
      ) posted
      left join lateral (
        select journal, balance, latest from ledger.checkpoint where account = posted.account order by journal desc limit 1
      ) last on true, lateral (
        select sum(amount) as amount, min(posted_at) as earliest, max(posted_at) as latest from ledger.movement
        where account = posted.account and first_journal >= coalesce(last.journal, 0) and first_journal < ${journal}
      ) since
    ), lowered as (
      update ledger.checkpoint kept set earliest = stretch.earliest from stretch
      where kept.account = stretch.account and kept.earliest > stretch.earliest
    )
    insert into ledger.checkpoint (account, journal, balance, latest, earliest)
    select account, ${journal}, balance, latest, 'infinity' from stretch`)
}

const sumOfMovements = (account: SQL, which: SQL): SQL =>
  sql`(select sum(amount) from ledger.movement where movement.account = ${account} and ${which})`

/** An account's balance before the statement that posted `journal`. */
const balanceBefore = (account: SQL, journal: SQL): SQL => sql`(
  select coalesce(balance, 0) + coalesce(
    ${sumOfMovements(account, sql`first_journal >= coalesce(base.journal, 0) and first_journal < ${journal}`)}, 0)
  from (select) one left join (
    select journal, balance from ledger.checkpoint where account = ${account} and journal <= ${journal}
    order by journal desc limit 1
  ) base on true)`

/** The journal of an account's last checkpoint. Journals can be backdated, so those from here on may have any date. */
export const lastCheckpoint = (account: SQL): SQL =>
  sql`coalesce((select max(journal) from ledger.checkpoint where account = ${account}), 0)`

/** The first checkpoint from which all the account's movements, up to its last checkpoint, are dated after `time`. */
export const firstAfter = (account: SQL, time: SQL): SQL => sql`
  coalesce((
    select journal from ledger.checkpoint where account = ${account} and earliest > ${time}
    order by earliest, journal limit 1
  ), 0)`

/** The last checkpoint before which there are movements, and all of them dated before `time`. */
export const checkpointBefore = (account: SQL, time: SQL): SQL => sql`
  select journal, balance from ledger.checkpoint where account = ${account} and latest < ${time} and latest > '-infinity'
  order by latest desc, journal desc limit 1`

/** An account's balance at a time, or null if nothing had been posted to it. */
export function balanceAt(account: SQL, time: Date): SQL {
  const at = sql`${time.toISOString()}::text::timestamptz`
  const postedIn = (first: SQL, end: SQL): SQL =>
    sumOfMovements(account, sql`first_journal >= ${first} and first_journal < ${end} and posted_at <= ${at}`)
  return sql`(
    select sum(part) from (select) one left join (${checkpointBefore(account, at)}) base on true, unnest(array[
      base.balance,
      ${postedIn(sql`coalesce(base.journal, 0)`, firstAfter(account, at))},
      ${postedIn(lastCheckpoint(account), sql`${Number.MAX_SAFE_INTEGER}`)}
    ]) part)`
}

/**
 * The balance before `journal` in a period's statement. It counts all that is dated before the period, and nothing
 * dated after it.
 */
export function balanceInPeriodBefore(account: SQL, journal: SQL, start: SQL, end: SQL): SQL {
  const sumOf = (first: SQL, stop: SQL, dated: SQL): SQL =>
    sql`coalesce(${sumOfMovements(account, sql`first_journal >= ${first} and first_journal < ${stop} and ${dated}`)}, 0)`
  const isEarlier = sql`posted_at < ${start}`
  return sql`(${balanceBefore(account, journal)}
    - ${sumOf(sql`coalesce((select journal from (${checkpointBefore(account, end)}) base), 0)`, journal, sql`posted_at >= ${end}`)}
    + ${sumOf(journal, firstAfter(account, start), isEarlier)}
    + ${sumOf(sql`greatest(${journal}, ${lastCheckpoint(account)})`, sql`${Number.MAX_SAFE_INTEGER}`, isEarlier)})`
}
