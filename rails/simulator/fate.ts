import { dayMs, hourMs } from '../calendar.ts'
import { answerForCode, nativeCodeFor } from '../codes.ts'
import type { Payout } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import type { RailSnapshot } from './database.ts'
import { msWithin } from './habits.ts'

/** All that will happen to a payout unless it is recalled, decided when the rail first sees it. */
export interface Fate {
  ending: 'paid' | 'rejected' | 'failed' | 'recalled'
  /** Until then it is pending. */
  endsAtMs: number
  returnsAtMs?: number
  /** Why it is not paid, or why it comes back. */
  nativeCode?: string
  recallable?: boolean
  replyLost?: boolean
  /** While it is pending, the provider gives no answer about it. */
  silent?: boolean
}

function brokenRule(rules: RailRules, { amount: { amount, currency }, recipient }: Payout): string | undefined {
  // A rail with two codes for this, as M-Pesa has, lists "too small" first and "too large" last.
  if (amount > rules.amountMax) return nativeCodeFor(rules, 'amount_out_of_range', -1)
  if (amount < rules.amountMin || amount % rules.payableUnit !== 0n || currency !== rules.currency) {
    return nativeCodeFor(rules, 'amount_out_of_range')
  }
  return rules.checkAccount(recipient.account).ok ? undefined : nativeCodeFor(rules, 'invalid_account')
}

const rejectionCodes = (rules: RailRules): string[] =>
  Object.keys(rules.codes).filter((nativeCode) => answerForCode(rules, nativeCode).kind === 'rejected')

const failure = (rules: RailRules, endsAtMs: number): Fate => ({
  ending: 'failed',
  endsAtMs,
  nativeCode: nativeCodeFor(rules, 'rail_unavailable'),
})

/** Spaces and underscores are dropped, because a rail's alphabet may have changed them. */
const squeezed = (text: string): string => text.replace(/[\s_-]/g, '').toLowerCase()

function testFate(rules: RailRules, { recipient, attempt }: Payout, nowMs: number): Fate | undefined {
  const name = squeezed(recipient.name)
  if (!name.startsWith('test')) return undefined
  const paid = { ending: 'paid', endsAtMs: nowMs } as const
  switch (name) {
    case 'testrejected':
      return { ending: 'rejected', endsAtMs: nowMs, nativeCode: nativeCodeFor(rules, 'account_closed') }
    case 'testreplylost':
      return { ...paid, replyLost: true }
    case 'testpending':
      return { ...paid, endsAtMs: nowMs + hourMs, recallable: true }
    case 'testreturned':
      return { ...paid, returnsAtMs: nowMs + dayMs, nativeCode: nativeCodeFor(rules, 'account_closed') }
    case 'testfailsonce':
      return attempt > 1 ? paid : failure(rules, nowMs)
    case 'testfailsalways':
      return failure(rules, nowMs)
    case 'testnoanswer':
      return { ...paid, endsAtMs: nowMs + 7 * dayMs, silent: true }
  }
  const nativeCode = rejectionCodes(rules).find((code) => name === `testrejected${squeezed(code)}`)
  return nativeCode === undefined ? undefined : { ending: 'rejected', endsAtMs: nowMs, nativeCode }
}

function resultAtMs({ habits, faults, nowMs }: RailSnapshot, key: string): number {
  if (habits.resultSeconds[1] === 0 || faults.strikes('callbackEarly', key)) return nowMs
  return nowMs + msWithin(habits.resultSeconds, faults.draw('result', key))
}

function ordinaryFate(snapshot: RailSnapshot, key: string): Fate {
  const { rules, faults, nowMs } = snapshot
  const resultMs = resultAtMs(snapshot, key)
  const replyLost = faults.strikes('replyLost', key)
  if (faults.strikes('failure', key)) return { ...failure(rules, resultMs), replyLost }
  const endsAtMs = rules.instant ? resultMs : rules.arrivalAt(new Date(nowMs)).getTime()
  const paid: Fate = { ending: 'paid', endsAtMs, recallable: rules.recallable, replyLost }
  const refused = faults.strikes('rejection', key)
  if (!refused && !(rules.returns && faults.strikes('return', key))) return paid

  const { closedAccountReturns, returnAt } = rules.simulation
  const accountFaults = rejectionCodes(rules).filter((code) => rules.codes[code] !== 'amount_out_of_range')
  const nativeCode = faults.pick(accountFaults, key) ?? nativeCodeFor(rules, 'account_closed')
  const foundTooLate = closedAccountReturns && rules.codes[nativeCode] === 'account_closed'
  if (refused && !foundTooLate) return { ending: 'rejected', endsAtMs: resultMs, nativeCode, replyLost }
  return { ...paid, nativeCode, returnsAtMs: returnAt?.(new Date(endsAtMs)).getTime() ?? endsAtMs + dayMs }
}

export function decideFate(snapshot: RailSnapshot, payout: Payout): Fate {
  const { rules, nowMs } = snapshot
  const nativeCode = brokenRule(rules, payout)
  if (nativeCode) return { ending: 'rejected', endsAtMs: nowMs, nativeCode }
  return testFate(rules, payout, nowMs) ?? ordinaryFate(snapshot, payout.key)
}

export const outOfFloat = (snapshot: RailSnapshot, key: string): Fate => ({
  ending: 'failed',
  endsAtMs: resultAtMs(snapshot, key),
  nativeCode: nativeCodeFor(snapshot.rules, 'float_low'),
})
