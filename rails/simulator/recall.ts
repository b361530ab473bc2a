import type { Payout, RailAnswer } from '../rail.ts'
import { releaseDailyCap } from './budgets.ts'
import type { RailSnapshot } from './database.ts'
import { answerOf, isSamePayout, type KeyRecord, recalledRecord } from './record.ts'
import { findRecords, insertRecords, markRecalled, withRailLocked } from './store.ts'

export async function recallAll(snapshot: RailSnapshot, payouts: readonly Payout[]): Promise<RailAnswer[]> {
  const { db, id, rules, down } = snapshot
  if (down) return payouts.map(() => ({ kind: 'unknown' }))
  const keys = payouts.map(({ key }) => key)

  return withRailLocked(db, id, 0, async (tx) => {
    const records = await findRecords(tx, id, keys)
    const unseen: KeyRecord[] = []
    const stopped: { payout: Payout; atMs: number }[] = []
    const answers = payouts.map((payout): RailAnswer => {
      const known = records.get(payout.key)
      if (known && !isSamePayout(rules, known, payout)) return { kind: 'conflict' }
      if (known && !(known.status === 'pending' && known.recallable)) return answerOf(snapshot, known)
      const record = recalledRecord(snapshot, payout)
      records.set(payout.key, record)
      if (known) stopped.push({ payout, atMs: known.submittedAtMs })
      else unseen.push(record)
      return { kind: 'recalled' }
    })
    const stoppedKeys = stopped.map(({ payout }) => payout.key)
    await insertRecords(tx, id, unseen)
    await markRecalled(tx, id, stoppedKeys)
    await releaseDailyCap({ ...snapshot, db: tx }, stopped)
    return answers
  })
}
