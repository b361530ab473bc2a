import { setTimeout as sleep } from 'node:timers/promises'
import { type SQL, sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { type Currency, type Money, money } from './money.ts'
import { type Database, journalsPerStatementMax, recountMarks, recounts } from './schema.ts'

/** A stored figure that is not the sum of what it stands for. */
export interface Drift {
  account: string
  of: 'balance' | 'held' | 'movements'
  stored: Money
  actual: Money
}

const writerWaitsMs = [1, 2, 5, 10, 20, 50, 100, 200, 400]

/** Each account's entries and movements in a range of journals that splits no statement's block. */
const sumsOf = (from: SQL | number, until: SQL | number): SQL => sql`
  select id as account, coalesce(line.amount, 0) as entered, coalesce((
    select sum(amount) from ledger.movement
    where movement.account = id and first_journal >= ${from} and first_journal < ${until}
  ), 0) as moved
  from ledger.account left join (
    select account as id, sum(amount) as amount from (
      select unnest(accounts) as account, unnest(amounts) as amount from ledger.journal
      where id >= ${from} and id < ${until}
    ) line group by account
  ) line using (id)`

/**
 * Lists the stored figures that are not the sum of their entries or open holds. It reads all history, unless it is
 * told to take `recount`'s sums for what those cover.
 */
export async function findDrift(db: Database, { trustsRecount = false } = {}): Promise<Drift[]> {
  const from = trustsRecount ? sql`coalesce((select until from ledger.recount_mark), 0)` : 0
  const rows = await db.execute<
    Record<'name' | 'stored' | 'actual', string> & { currency: Currency; of: Drift['of'] }
  >(sql`
    with counted as (
      select account, tail.entered + coalesce(kept.entered, 0) as entered, tail.moved + coalesce(kept.moved, 0) as moved
      from (${sumsOf(from, sql`(select pg_sequence_last_value('ledger.journal_ids') + ${journalsPerStatementMax})`)}) tail
      left join (select * from ledger.recount where ${trustsRecount}) kept using (account)
    ), on_hold as (
      select account, sum(amount) as amount from ledger.hold group by account
    )
    select name, currency, figure.*
    from ledger.balance join counted using (account) left join on_hold using (account),
      lateral (values
        ('balance', balance, entered),
        ('movements', moved, entered),
        ('held', held, coalesce(on_hold.amount, 0))
      ) as figure("of", stored, actual)
    where stored <> actual order by name, currency`)
  return rows.map((row) => ({
    account: row.name,
    of: row.of,
    stored: money(BigInt(row.stored), row.currency),
    actual: money(BigInt(row.actual), row.currency),
  }))
}

/** Sets an account's stored balance and held amount to the sums of its entries and holds. It reads all history. */
export async function repairAccount(tx: Database, account: AccountId): Promise<void> {
  // Both are moved by their drift at one moment, which postings that commit meanwhile leave as it is.
  await tx.execute(sql`
    with drift as materialized (
      select balance - coalesce((select entered from (${sumsOf(0, Number.MAX_SAFE_INTEGER)}) sums where account = ${account}), 0) as balance,
        held - coalesce((select sum(amount) from ledger.hold where account = ${account}), 0) as held
      from ledger.balance where account = ${account}
    )
    update ledger.account set balance = account.balance - drift.balance, held = account.held - drift.held
    from drift where id = ${account}`)
}

/**
 * An id below which no journal can still appear. Ids are not in order of commit, so this outwaits those who are posting,
 * and holds up none of them. It is 0 if one of them takes too long.
 */
export async function journalHorizon(db: Database): Promise<number> {
  const [last] = await db.execute<{ id: string | null }>(sql`select pg_sequence_last_value('ledger.journal_ids') as id`)
  const writers = async (): Promise<string[]> => {
    const rows = await db.execute<{ writer: string }>(sql`
      select virtualtransaction as writer from pg_locks
      where relation = 'ledger.journal'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())`)
    return rows.map(({ writer }) => writer)
  }
  let waitingFor = await writers()
  for (const waitMs of writerWaitsMs) {
    if (waitingFor.length === 0) break
    await sleep(waitMs)
    waitingFor = (await writers()).filter((writer) => waitingFor.includes(writer))
  }
  return waitingFor.length === 0 ? Number(last?.id) + journalsPerStatementMax : 0
}

/**
 * Brings the kept sums up to `horizon`, and counts about `oldJournalsMax` older journals a second time, or all of them.
 * Once the second count has been over all history it replaces the first, which is how an edit of history shows.
 */
export async function recount(db: Database, horizon: number, oldJournalsMax: number | 'all'): Promise<void> {
  await db.transaction(async (tx) => {
    await tx.insert(recountMarks).values({ until: 0, againUntil: 0, againEnd: 0 }).onConflictDoNothing()
    const [mark] = (await tx.select().from(recountMarks).for('update')) as [typeof recountMarks.$inferSelect]
    const until = Math.max(mark.until, horizon)
    let { againUntil, againEnd } = mark
    if (oldJournalsMax === 'all') {
      await tx.update(recounts).set({ enteredAgain: 0n, movedAgain: 0n })
      ;[againUntil, againEnd] = [0, mark.until]
    }
    await add(tx, mark.until, until, 'both')

    const sliceEnd = Math.min(
      againEnd,
      oldJournalsMax === 'all' ? againEnd : await endOfSlice(tx, againUntil, oldJournalsMax),
    )
    await add(tx, againUntil, sliceEnd, 'again')
    if (sliceEnd < againEnd) return tx.update(recountMarks).set({ until, againUntil: sliceEnd, againEnd })
    await tx.execute(sql`
      update ledger.recount set entered = entered_again, moved = moved_again, entered_again = 0, moved_again = 0`)
    return tx.update(recountMarks).set({ until, againUntil: 0, againEnd: until })
  })
}

async function endOfSlice(tx: Database, from: number, journalsMax: number): Promise<number> {
  const [last] = await tx.execute<{ id: string }>(
    sql`select id from ledger.journal where id >= ${from} order by id offset ${journalsMax - 1} limit 1`,
  )
  const block = Math.floor(Number(last?.id ?? Number.POSITIVE_INFINITY) / journalsPerStatementMax)
  return (block + 1) * journalsPerStatementMax
}

async function add(tx: Database, from: number, until: number, to: 'both' | 'again'): Promise<void> {
  if (from >= until) return
  const first = to === 'both' ? sql`entered, moved` : sql`0, 0`
  await tx.execute(sql`
    insert into ledger.recount as kept (account, entered, moved, entered_again, moved_again)
    select account, ${first}, entered, moved from (${sumsOf(from, until)}) sums where entered <> 0 or moved <> 0
    on conflict (account) do update set
      entered = kept.entered + excluded.entered, moved = kept.moved + excluded.moved,
      entered_again = kept.entered_again + excluded.entered_again, moved_again = kept.moved_again + excluded.moved_again`)
}

/** The subjects of the journals from this id on, in order. */
export async function subjectsSince(db: Database, journal: number): Promise<number[]> {
  const [row] = await db.execute<{ subjects: number[] | null }>(sql`
    select json_agg(distinct subject) as subjects
    from (select subject from ledger.journal where id >= ${journal} order by id) since where subject is not null`)
  return row?.subjects ?? []
}
