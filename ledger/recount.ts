// The audit of the ledger's stored figures. It keeps sums of its own, and shares nothing with what it checks.
import { type SQL, sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { type Currency, type Money, money } from './money.ts'
import { type Database, journalsPerStatementMax, recounts, recountWatermark } from './schema.ts'

/** A stored figure that is not the sum of what it stands for. */
export interface Drift {
  account: string
  of: 'balance' | 'held' | 'movements'
  stored: Money
  actual: Money
}

/** Each account's entries and movements in a range of journals. The range must not split the ids of a posting statement. */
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
  // Each figure is corrected by its drift, and not overwritten, because a posting that commits meanwhile changes the
  // figure but not the drift.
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
 * Brings the kept sums up to `watermark`, and counts about `oldJournalsMax` older journals a second time, or all of them.
 * The second count works back to the first journal and then replaces the first count, which is how an edit of history shows.
 */
export async function recount(db: Database, watermark: number, oldJournalsMax: number | 'all'): Promise<void> {
  await db.transaction(async (tx) => {
    await tx.insert(recountWatermark).values({ until: 0, againFrom: 0 }).onConflictDoNothing()
    const [kept] = (await tx.select().from(recountWatermark).for('update')) as [typeof recountWatermark.$inferSelect]
    const isAll = oldJournalsMax === 'all'
    if (isAll) await tx.update(recounts).set({ enteredAgain: 0n, movedAgain: 0n })

    const until = Math.max(kept.until, watermark)
    await add(tx, kept.until, until, 'both')
    const againFrom = isAll ? 0 : await startOfSlice(tx, kept.againFrom, oldJournalsMax)
    await add(tx, againFrom, isAll ? kept.until : kept.againFrom, 'again')
    if (againFrom > 0) return tx.update(recountWatermark).set({ until, againFrom })

    await tx.execute(sql`
      update ledger.recount set entered = entered_again, moved = moved_again, entered_again = 0, moved_again = 0`)
    return tx.update(recountWatermark).set({ until, againFrom: until })
  })
}

/** Where the statement begins that posted the earliest of the last `journalsMax` journals before `end`. 0 if those are all. */
async function startOfSlice(tx: Database, end: number, journalsMax: number): Promise<number> {
  const [row] = await tx.execute<{ first: string }>(sql`
    select min(id) as first from (select id from ledger.journal where id < ${end} order by id desc limit ${journalsMax}) slice
    having min(id) > (select min(id) from ledger.journal)`)
  return Math.floor(Number(row?.first ?? 0) / journalsPerStatementMax) * journalsPerStatementMax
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
