import { answerForCode, nativeCodeFor } from '../codes.ts'
import type { Payout, RailAnswer } from '../rail.ts'
import { claimDailyCap, claimFloat, releaseDailyCap } from './budgets.ts'
import type { RailSnapshot } from './database.ts'
import { decideFate, type Fate, outOfFloat } from './fate.ts'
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
async function submitInOutage({ db, id, rules }: RailSnapshot, payouts: readonly Payout[]): Promise<RailAnswer[]> {
  const keys = payouts.map(({ key }) => key)
  const known = await findRecords(db, id, keys)
  const unavailable = answerForCode(rules, nativeCodeFor(rules, 'rail_unavailable'))
  return keys.map((key) => (known.has(key) ? { kind: 'unknown' } : unavailable))
}

/** Decides the fate of new keys. One over its account's cap gets none, so that the same key can be paid tomorrow. */
async function decideFates(locked: RailSnapshot, payouts: Payout[]): Promise<Map<string, Fate>> {
  const fates = new Map(payouts.map((payout) => [payout.key, decideFate(locked, payout)]))
  const toPay = (): Payout[] => payouts.filter(({ key }) => fates.get(key)?.ending === 'paid')
  for (const { key } of await claimDailyCap(locked, toPay())) fates.delete(key)
  const unfunded = await claimFloat(locked, toPay())
  for (const { key } of unfunded) fates.set(key, outOfFloat(locked, key))
  await releaseDailyCap(
    locked,
    unfunded.map((payout) => ({ payout, atMs: locked.nowMs })),
  )
  return fates
}

export function submitAll(snapshot: RailSnapshot, payouts: readonly Payout[]): Promise<(RailAnswer | Error)[]> {
  const { db, id, rules, down } = snapshot
  if (down) return submitInOutage(snapshot, payouts)
  const keys = payouts.map(({ key }) => key)

  return withRailLocked(db, id, payouts.length, async (tx, firstLine) => {
    const records = await findRecords(tx, id, keys)
    const unseen = new Map<string, Payout>()
    for (const payout of payouts)
      if (!records.has(payout.key) && !unseen.has(payout.key)) unseen.set(payout.key, payout)
    const fates = await decideFates({ ...snapshot, db: tx }, [...unseen.values()])

    const opened: KeyRecord[] = []
    const answers = payouts.map((payout, index): RailAnswer | Error => {
      const known = records.get(payout.key)
      if (known) return isSamePayout(rules, known, payout) ? answerOf(snapshot, known) : { kind: 'conflict' }
      const fate = fates.get(payout.key)
      if (!fate) return answerForCode(rules, nativeCodeFor(rules, 'limit_reached'))
      const record = openRecord(snapshot, payout, fate, firstLine + index)
      records.set(payout.key, record)
      opened.push(record)
      return fate.replyLost ? new ReplyLostError() : answerOf(snapshot, record)
    })
    await insertRecords(tx, id, opened)
    return answers
  })
}
