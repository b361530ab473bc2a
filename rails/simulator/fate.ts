import { dayMs, hourMs } from '../calendar.ts'
import { answerForCode, nativeCodeFor } from '../codes.ts'
import type { Payout } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import type { Faults } from './faults.ts'

/** All that will happen to a payout unless it is recalled, decided when the rail first sees it. */
export interface Fate {
  /** Null for a rejection. */
  paysAtMs: number | null
  returnsAtMs: number | null
  /** Why it is rejected, or why it comes back. */
  nativeCode: string | null
  recallable: boolean
  replyLost: boolean
}

const paidAt = (paysAtMs: number | null): Fate => ({
  paysAtMs,
  returnsAtMs: null,
  nativeCode: null,
  recallable: false,
  replyLost: false,
})

const rejected = (nativeCode: string): Fate => ({ ...paidAt(null), nativeCode })

function brokenRule(rules: RailRules, { amount: { amount, currency }, recipient }: Payout): string | undefined {
  // A rail with two codes for this, as M-Pesa has, lists "too small" first and "too large" last.
  if (amount > rules.amountMax) return nativeCodeFor(rules, 'amount_out_of_range', -1)
  if (amount < rules.amountMin || amount % rules.payableUnit !== 0n || currency !== rules.currency) {
    return nativeCodeFor(rules, 'amount_out_of_range')
  }
  return rules.checkAccount(recipient.account).ok ? undefined : nativeCodeFor(rules, 'invalid_account')
}

function testFate(rules: RailRules, name: string, nowMs: number): Fate | undefined {
  if (!/^\s*t/i.test(name)) return undefined
  switch (name.replace(/\s/g, '').toLowerCase()) {
    case 'testrejected':
      return rejected(nativeCodeFor(rules, 'account_closed'))
    case 'testreplylost':
      return { ...paidAt(nowMs), replyLost: true }
    case 'testpending':
      return { ...paidAt(nowMs + hourMs), recallable: true }
    case 'testreturned':
      return { ...paidAt(nowMs), returnsAtMs: nowMs + dayMs, nativeCode: nativeCodeFor(rules, 'account_closed') }
    default:
      return undefined
  }
}

/** The codes for what can be wrong with an account that looks right. */
const accountFaults = (rules: RailRules): string[] =>
  Object.keys(rules.codes).filter((nativeCode) => {
    const answer = answerForCode(rules, nativeCode)
    return answer.kind === 'rejected' && answer.code !== 'amount_out_of_range'
  })

function ordinaryFate(rules: RailRules, key: string, nowMs: number, faults: Faults): Fate {
  const paysAtMs = rules.instant ? nowMs : rules.arrivalAt(new Date(nowMs)).getTime()
  const replyLost = faults.strikes('replyLost', key)
  const paid = { paysAtMs, returnsAtMs: null, nativeCode: null, recallable: rules.recallable, replyLost }
  const refused = faults.strikes('rejection', key)
  if (!refused && !(rules.returns && faults.strikes('return', key))) return paid

  const { closedAccountReturns, returnAt } = rules.simulation
  const nativeCode = faults.pick(accountFaults(rules), key) ?? nativeCodeFor(rules, 'account_closed')
  const foundTooLate = closedAccountReturns && rules.codes[nativeCode] === 'account_closed'
  if (refused && !foundTooLate) return { ...rejected(nativeCode), replyLost }
  return { ...paid, nativeCode, returnsAtMs: returnAt?.(new Date(paysAtMs)).getTime() ?? paysAtMs + dayMs }
}

export function decideFate(rules: RailRules, payout: Payout, nowMs: number, faults: Faults): Fate {
  const broken = brokenRule(rules, payout)
  if (broken) return rejected(broken)
  return testFate(rules, payout.recipient.name, nowMs) ?? ordinaryFate(rules, payout.key, nowMs, faults)
}
