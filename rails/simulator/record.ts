import { answerForCode, answerForFailure } from '../codes.ts'
import type { Payout, RailAnswer, RejectionCode } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { textFor } from '../transliterate.ts'
import { nextRefillAtMs } from './budgets.ts'
import type { RailSnapshot } from './database.ts'
import type { Fate } from './fate.ts'
import type { payouts } from './schema.ts'

/** What a rail keeps about one key. */
export type KeyRecord = Omit<typeof payouts.$inferSelect, 'id' | 'rail'>

function detailsOf(rules: RailRules, { recipient, reference }: Pick<Payout, 'recipient' | 'reference'>): string {
  const account = rules.recipientFields.map(({ name }) => recipient.account[name] ?? '')
  const text = textFor(rules, recipient.name, reference)
  return JSON.stringify([text.name, text.reference, ...account])
}

export function readDetails(rules: RailRules, { details }: KeyRecord): Pick<Payout, 'recipient' | 'reference'> {
  const [name, reference, ...values]: [string, string | null, ...string[]] = JSON.parse(details)
  const account = Object.fromEntries(rules.recipientFields.map((field, index) => [field.name, values[index] ?? '']))
  return { recipient: { name, account }, reference }
}

export const isSamePayout = (rules: RailRules, record: KeyRecord, payout: Payout): boolean =>
  record.transferId === payout.transferId &&
  record.amount === payout.amount.amount &&
  record.currency === payout.amount.currency &&
  // Stored text is spelled again, because it may have been stored under a wider alphabet.
  detailsOf(rules, readDetails(rules, record)) === detailsOf(rules, payout)

/** The record of a key seen for the first time. It takes `line` on the statement if it is paid at once. */
export function openRecord(
  { rules, habits, nowMs }: RailSnapshot,
  payout: Payout,
  fate: Fate,
  line: number,
): KeyRecord {
  const { ending, endsAtMs, returnsAtMs = null, nativeCode = null, recallable = false, silent = false } = fate
  const isPending = endsAtMs > nowMs
  return {
    key: payout.key,
    transferId: payout.transferId,
    attempt: payout.attempt,
    amount: payout.amount.amount,
    currency: payout.amount.currency,
    details: detailsOf(rules, payout),
    status: isPending ? 'pending' : ending,
    endsUnpaid: ending === 'paid' ? null : ending,
    nativeCode,
    recallable,
    silent,
    submittedAtMs: nowMs,
    paysAtMs: ending === 'paid' ? endsAtMs : null,
    returnsAtMs,
    dueAtMs: isPending ? endsAtMs : returnsAtMs,
    callbackAtMs: isPending && habits.callbacks !== 'none' ? endsAtMs : null,
    paidLine: ending === 'paid' && !isPending ? line : null,
    returnedLine: null,
  }
}

/** The record that closes a key which the rail has never seen. */
export const recalledRecord = (snapshot: RailSnapshot, payout: Payout): KeyRecord =>
  openRecord(snapshot, payout, { ending: 'recalled', endsAtMs: snapshot.nowMs }, 0)

export function receiptOf(rules: RailRules, { paidLine, paysAtMs }: Pick<KeyRecord, 'paidLine' | 'paysAtMs'>): string {
  if (paidLine === null || paysAtMs === null) throw new Error('Only a payout that was paid has a receipt.')
  return rules.simulation.receipt(paidLine, new Date(paysAtMs))
}

export function reasonOf(rules: RailRules, nativeCode: string | null): { code: RejectionCode; nativeCode: string } {
  const answer = answerForCode(rules, nativeCode ?? '')
  if (answer.kind !== 'rejected') throw new Error(`${nativeCode} is not a rejection on ${rules.name}.`)
  return { code: answer.code, nativeCode: answer.nativeCode }
}

function pendingAnswer({ rules, habits }: RailSnapshot, { silent, paysAtMs }: KeyRecord): RailAnswer {
  if (silent) return { kind: 'unknown' }
  // A slow provider gives no arrival time, unless the rail's clearing calendar fixes one.
  const isForetold = paysAtMs !== null && (habits.resultSeconds[1] === 0 || !rules.instant)
  return isForetold ? { kind: 'pending', expectedAt: new Date(paysAtMs) } : { kind: 'pending' }
}

function failedAnswer(snapshot: RailSnapshot, { nativeCode, submittedAtMs }: KeyRecord): RailAnswer {
  const answer = answerForFailure(snapshot.rules, nativeCode ?? '')
  if (answer.kind !== 'failed' || answer.code !== 'float_low') return answer
  return { ...answer, retryAfterMs: Math.max(0, nextRefillAtMs(snapshot, submittedAtMs) - snapshot.nowMs) }
}

export function answerOf(snapshot: RailSnapshot, record: KeyRecord): RailAnswer {
  const { rules } = snapshot
  switch (record.status) {
    case 'pending':
      return pendingAnswer(snapshot, record)
    case 'failed':
      return failedAnswer(snapshot, record)
    case 'paid':
      return { kind: 'paid', receipt: receiptOf(rules, record) }
    case 'rejected':
      return { kind: 'rejected', ...reasonOf(rules, record.nativeCode) }
    case 'recalled':
      return { kind: 'recalled' }
    case 'returned':
      return { kind: 'returned', receipt: receiptOf(rules, record), ...reasonOf(rules, record.nativeCode) }
  }
}
