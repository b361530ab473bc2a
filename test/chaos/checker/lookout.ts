/**
 * Notes how far the chain was confirmed when each of the rails' records was first seen, which neither keeps itself.
 * It reads the chain second, so a late look can miss an early payout but never accuse a timely one.
 */
export function createLookout(sql, readConfirmedBlock) {
  const confirmedAtSubmit = new Map()
  return {
    confirmedAtSubmit,
    async look() {
      const [{ ids }] = await sql`select array(select id from simulator.payouts) as ids`
      const unseen = ids.filter((id) => !confirmedAtSubmit.has(id))
      if (unseen.length === 0) return
      const confirmed = await readConfirmedBlock()
      for (const id of unseen) if (!confirmedAtSubmit.has(id)) confirmedAtSubmit.set(id, confirmed)
    },
  }
}
