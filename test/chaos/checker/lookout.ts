/**
 * Notes, when each of the rails' records is first seen, what no witness keeps: how far the chain was confirmed, and
 * whether the attempt before was still pending. A late look can miss an early payout, but never accuses a timely one.
 */
export function createLookout(sql, readConfirmedBlock) {
  const atFirstSight = new Map()
  return {
    atFirstSight,
    async look() {
      const [{ ids, early }] = await sql`
        select array(select id from simulator.payouts) as ids, array(
          select later.id from simulator.payouts as later join simulator.payouts as before using (transfer_id)
          where before.attempt < later.attempt and before.status = 'pending'
        ) as early`
      const unseen = ids.filter((id) => !atFirstSight.has(id))
      if (unseen.length === 0) return
      const confirmedAtSubmit = await readConfirmedBlock()
      for (const id of unseen) {
        if (!atFirstSight.has(id)) atFirstSight.set(id, { confirmedAtSubmit, followedPending: early.includes(id) })
      }
    },
  }
}
