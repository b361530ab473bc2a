import { answerForCode } from '../codes.ts'
import type { Payout, RailAnswer, RejectionCode } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { spellFor } from '../transliterate.ts'
import type { Fate } from './fate.ts'
import type { payouts } from './schema.ts'

/** What a rail keeps about one key. */
export type KeyRecord = Omit<typeof payouts.$inferSelect, 'id' | 'rail'>

function detailsOf(rules: RailRules, { recipient, reference }: Payout): string {
  const account = rules.recipientFields.map(({ name }) => recipient.account[name] ?? '')
  return JSON.stringify([spellFor(rules, recipient.name), reference && spellFor(rules, reference), ...account])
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
  record.details === detailsOf(rules, payout)

/** The record of a key seen for the first time. It takes `line` on the statement if it is paid at once. */
export function openRecord(rules: RailRules, payout: Payout, fate: Fate, nowMs: number, line: number): KeyRecord {
  const { paysAtMs, returnsAtMs, nativeCode, recallable } = fate
  const status = paysAtMs === null ? 'rejected' : paysAtMs > nowMs ? 'pending' : 'paid'
  return {
    key: payout.key,
    transferId: payout.transferId,
    amount: payout.amount.amount,
    currency: payout.amount.currency,
    details: detailsOf(rules, payout),
    status,
    nativeCode,
    recallable,
    submittedAtMs: nowMs,
    paysAtMs,
    returnsAtMs,
    dueAtMs: status === 'pending' ? paysAtMs : returnsAtMs,
    paidLine: status === 'paid' ? line : null,
    returnedLine: null,
  }
}

/** The record that closes a key which the rail has never seen. */
export function recalledRecord(rules: RailRules, payout: Payout, nowMs: number): KeyRecord {
  const never = { paysAtMs: null, returnsAtMs: null, nativeCode: null, recallable: false, replyLost: false }
  return { ...openRecord(rules, payout, never, nowMs, 0), status: 'recalled' }
}

export function receiptOf(rules: RailRules, { paidLine, paysAtMs }: Pick<KeyRecord, 'paidLine' | 'paysAtMs'>): string {
  if (paidLine === null || paysAtMs === null) throw new Error('Only a payout that was paid has a receipt.')
  return rules.simulation.receipt(paidLine, new Date(paysAtMs))
}

export function reasonOf(rules: RailRules, nativeCode: string | null): { code: RejectionCode; nativeCode: string } {
  const answer = answerForCode(rules, nativeCode ?? '')
  if (answer.kind !== 'rejected') throw new Error(`${nativeCode} is not a rejection on ${rules.name}.`)
  return { code: answer.code, nativeCode: answer.nativeCode }
}

export function answerOf(rules: RailRules, record: KeyRecord): RailAnswer {
  switch (record.status) {
    case 'pending':
      return { kind: 'pending', expectedAt: new Date(record.paysAtMs ?? record.submittedAtMs) }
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
