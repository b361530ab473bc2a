import { answerForCode, nativeCodeFor } from '../codes.ts'
import type { Payout, RailAnswer } from '../rail.ts'
import { type Claim, claimOf, claimWithinCap } from './daily-cap.ts'
import type { RailSnapshot } from './database.ts'
import { decideFate } from './fate.ts'
import { answerOf, isSamePayout, type KeyRecord, openRecord } from './record.ts'
import { findRecords, insertRecords, withRailLocked } from './store.ts'

class ReplyLostError extends Error {
  override readonly name = 'ReplyLostError'
  /** Asking again under the same key is safe. */
  readonly retryable = true
  constructor() {
    super("The rail's reply was lost, so the payout may have been made. Ask again under the same key.")
  }
}

/** "Try later" says that nothing was paid, so only a key that the rail has never seen may be told that. */
async function submitInOutage({ db, rules }: RailSnapshot, payouts: readonly Payout[]): Promise<RailAnswer[]> {
  const keys = payouts.map(({ key }) => key)
  const known = await findRecords(db, rules.name, keys)
  const unavailable = answerForCode(rules, nativeCodeFor(rules, 'rail_unavailable'))
  return keys.map((key) => (known.has(key) ? { kind: 'unknown' } : unavailable))
}

export function submitAll(snapshot: RailSnapshot, payouts: readonly Payout[]): Promise<(RailAnswer | Error)[]> {
  const { db, rules, faults, nowMs, down } = snapshot
  if (down) return submitInOutage(snapshot, payouts)
  const keys = payouts.map(({ key }) => key)

  return withRailLocked(db, rules.name, payouts.length, async (tx, firstLine) => {
    const records = await findRecords(tx, rules.name, keys)
    const opened: KeyRecord[] = []
    const claims: Claim[] = []
    const answers = payouts.map((payout, index): RailAnswer | Error => {
      const known = records.get(payout.key)
      if (known) return isSamePayout(rules, known, payout) ? answerOf(rules, known) : { kind: 'conflict' }
      const fate = decideFate(rules, payout, nowMs, faults)
      const record = openRecord(rules, payout, fate, nowMs, firstLine + index)
      records.set(payout.key, record)
      opened.push(record)
      if (rules.dailyCap && record.status !== 'rejected') claims.push(claimOf(rules, payout, nowMs))
      return fate.replyLost ? new ReplyLostError() : answerOf(rules, record)
    })

    // A payout over its account's cap leaves no record, so that the same key can be paid tomorrow.
    const overCap = await claimWithinCap(tx, rules, claims)
    const accepted = opened.filter(({ key }) => !overCap.has(key))
    await insertRecords(tx, rules.name, accepted)
    return answers.map((answer, index) =>
      overCap.has(keys[index] ?? '') ? answerForCode(rules, nativeCodeFor(rules, 'limit_reached')) : answer,
    )
  })
}
