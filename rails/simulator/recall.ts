import type { Payout, RailAnswer } from '../rail.ts'
import { type Claim, claimOf, releaseClaims } from './daily-cap.ts'
import type { RailSnapshot } from './database.ts'
import { answerOf, isSamePayout, type KeyRecord, recalledRecord } from './record.ts'
import { findRecords, insertRecords, markRecalled, withRailLocked } from './store.ts'

export async function recallAll(
  { db, rules, nowMs, down }: RailSnapshot,
  payouts: readonly Payout[],
): Promise<RailAnswer[]> {
  if (down) return payouts.map(() => ({ kind: 'unknown' }))
  const keys = payouts.map(({ key }) => key)

  return withRailLocked(db, rules.name, 0, async (tx) => {
    const records = await findRecords(tx, rules.name, keys)
    const unseen: KeyRecord[] = []
    const stopped: Claim[] = []
    const answers = payouts.map((payout): RailAnswer => {
      const known = records.get(payout.key)
      if (known && !isSamePayout(rules, known, payout)) return { kind: 'conflict' }
      if (known && !(known.status === 'pending' && known.recallable)) return answerOf(rules, known)
      const record = recalledRecord(rules, payout, nowMs)
      records.set(payout.key, record)
      if (known) stopped.push(claimOf(rules, payout, known.submittedAtMs))
      else unseen.push(record)
      return { kind: 'recalled' }
    })
    const stoppedKeys = stopped.map(({ key }) => key)
    await insertRecords(tx, rules.name, unseen)
    await markRecalled(tx, rules.name, stoppedKeys)
    await releaseClaims(tx, rules, stopped)
    return answers
  })
}
