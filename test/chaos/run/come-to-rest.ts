// A wait that runs out just ends, and the checker then says what is left.
const checksMax = 300
const checkEveryMs = 500
const endings = ['completed', 'returned', 'compensated', 'rejected']

const listed = (counts) => counts.map(([what, count]) => `${count} ${what}`).join(', ')

const whereTheyWait = (sql) =>
  sql`
    select 'at ' || step || case
        when due_at is null then ' with nothing due'
        when due_at > ${Date.now()} then ' until later'
        else ' for a worker'
      end, count(*)
    from gateway.progress where status in ('processing', 'in_review', 'compensating') group by 1 order by 1`.values()

/** Fails a storm whose requests hang, and says what Postgres's sessions are waiting for. */
export async function failAfter(ms, { sql, pause }) {
  await pause(ms)
  const sessions = await sql`
    select state || ' on ' || coalesce(wait_event, 'nothing'), count(*) from pg_stat_activity
    where xact_start < now() - interval '20 seconds' group by 1`.values()
  const waits = `Transfers: ${listed(await whereTheyWait(sql))}. Old transactions: ${listed(sessions) || 'none'}.`
  throw new Error(`The storm was not over after ${ms / 1000} s. ${waits}`)
}

/** Lets time pass until every transfer has ended and the rails have nothing more to do. */
export async function untilAllHaveEnded({ client, statuses, sql, railClock, pause }, say) {
  async function whatIsLeft() {
    const accepted = client.told.orders.flatMap(({ ids }) => ids.slice(0, 1))
    const [rails] = await sql`
      select count(*) filter (where due_at_ms is not null)::int as due,
        coalesce(array_agg(transfer_id) filter (where status = 'returned'), '{}') as returned
      from simulator.payouts`
    const [{ unbooked }] = await sql`
      select count(*)::int as unbooked from simulator.payouts
      where status = 'paid' and transfer_id = any(${accepted.filter((id) => statuses.get(id) === 'compensated')})
        and transfer_id not in (
          select 'tr_' || replace(transfer_id::text, '-', '') from gateway.case where kind = 'paid_after_refund')`
    const unfinished = await sql`select from gateway.batch where finished_at is null`
    return Object.entries({
      'batches to finish': unfinished.length,
      'late payments to book': unbooked,
      'transfers to end': accepted.filter((id) => !endings.includes(statuses.get(id))).length,
      'payouts to fall due': rails.due,
      'returns to book': rails.returned.filter((id) => statuses.get(id) !== 'returned').length,
    }).filter(([, count]) => count > 0)
  }

  for (let check = 0; check < checksMax; check++) {
    railClock.passHours(10 * 24)
    await pause(checkEveryMs)
    const left = await whatIsLeft()
    if (left.length === 0) return
    if (check % 10 === 0) say(`waiting for ${listed([...left, ...(await whereTheyWait(sql))])}`)
  }
}

export async function untilChainIsBooked({ sql, controls, pause }) {
  const head = await controls.blockAt('latest')
  for (let check = 0; check < checksMax; check++) {
    const [{ booked }] = await sql`select block_number::int as booked from chain.cursor`
    if (booked >= head) return
    await pause(checkEveryMs)
  }
}
