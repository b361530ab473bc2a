// A provider's circuit breaker, as pure functions. Only what concerns every payout opens it for all.
import type { RailAnswer } from '../../../rails/index.ts'
import { minuteMs } from '../../platform/calendar.ts'
import type { Breaker, BreakerOutage, FailureRun, OutageCause } from '../../records/providers.ts'
import { isFailure, isPayment, isRateLimited, isRefusal, lacksFloat, type Reply } from './answers.ts'
import { askedForMs } from './waits.ts'

/** A reply that says something new, with what tells its payout from others. */
export interface Evidence extends Pick<Reply, 'asked' | 'answer'> {
  sequence: number
  sender: number
  /** The recipient's bank or mobile operator. */
  bank(): string
  amount: bigint
  /** Nothing had gone wrong with this payout before. One that keeps failing says nothing new about its provider. */
  isFirstTry: boolean
}

/** Failures are suspicious once this many payouts have met one, with no answer between them. */
export const failuresMax = 5
/** So many first submissions are an outage by themselves only if they have neither a sender nor a bank in common. */
const sendersMin = 3
const banksMin = 2

/** A canary may send a partner one more transfer's USDC, so the gap between them doubles, up to this. */
const canaryGapMaxMs = 5 * minuteMs

/** In such an outage a provider may accept a payout only to fail it, so an acceptance proves nothing yet. */
const failsLate = ({ cause }: BreakerOutage): boolean => cause === 'float_low' || cause === 'account_refused'

export const isDown = ({ outage }: Breaker): boolean => outage !== undefined && outage.cause !== 'float_low'

/** Whether so many payouts have failed that the provider should be asked about an unused key. If that fails too, it is down. */
export const isSuspect = (breaker: Breaker): boolean =>
  !isDown(breaker) && (breaker.failures?.sequences.length ?? 0) >= failuresMax

/** The provider has dealt with the question. An unknown key's `not_found` is cheap, and says nothing of submissions. */
const isSuccess = (answer: RailAnswer): boolean =>
  !isFailure(answer) && !isRateLimited(answer) && answer.kind !== 'not_found'

/** It gives the same object if nothing has changed. */
export function nextBreaker(given: Breaker, evidence: Evidence[], now: number): Breaker {
  const ofCanary = evidence.find(({ sequence }) => sequence === given.outage?.canary?.sequence)
  let breaker = ofCanary ? afterCanary(given, ofCanary, now) : given
  if (isDown(breaker)) return breaker

  for (const each of evidence) {
    const cause = certainOutageOf(each.answer)
    if (cause) return opened(cause, now, each.answer)
    if (lacksFloat(each.answer)) breaker = shortOfFloat(breaker, each, now)
  }
  if (evidence.some(({ answer }) => isSuccess(answer))) return breaker.failures ? { outage: breaker.outage } : breaker

  const failed = evidence.filter(({ answer }) => isFailure(answer))
  if (failed.length === 0) return breaker
  const failures = failed.reduce(
    extended,
    breaker.failures ?? { sequences: [], firstFailures: 0, senders: [], banks: [] },
  )
  const { firstFailures, senders, banks } = failures
  const isEveryones = firstFailures >= failuresMax && senders.length >= sendersMin && banks.length >= banksMin
  return isEveryones ? opened('unavailable', now) : { outage: breaker.outage, failures }
}

/** After the question that `isSuspect` calls for. */
export function afterCheck(breaker: Breaker, answer: RailAnswer, now: number): Breaker {
  if (!breaker.failures || !isSuspect(breaker)) return breaker
  if (isFailure(answer)) return opened(certainOutageOf(answer) ?? 'unavailable', now)
  return { ...breaker, failures: { ...breaker.failures, sequences: [] } }
}

/** The cause of an outage of every payout, if this one answer is proof enough of it. */
function certainOutageOf(answer: RailAnswer): OutageCause | undefined {
  if (answer.kind === 'unauthorized') return 'unauthorized'
  if (!isRefusal(answer) || !answer.isOutage || lacksFloat(answer)) return undefined
  return answer.kind === 'failed' ? 'account_refused' : 'not_accepting'
}

const retryAfterMsOf = (answer?: RailAnswer): number =>
  askedForMs(answer && isRefusal(answer) ? answer.retryAfterMs : 0)

const opened = (cause: OutageCause, now: number, answer?: RailAnswer): { outage: BreakerOutage } => ({
  outage: { cause, since: now, canariesFailed: 0, nextCanaryAt: now + retryAfterMsOf(answer) },
})

function extended(run: FailureRun, { sequence, sender, bank, isFirstTry }: Evidence): FailureRun {
  const add = <Value>(values: Value[], value: Value, sizeMax: number): Value[] =>
    [...new Set([...values, value])].slice(0, sizeMax)
  const sequences = add(run.sequences, sequence, failuresMax)
  if (!isFirstTry) return { ...run, sequences }
  return {
    sequences,
    firstFailures: run.firstFailures + 1,
    senders: add(run.senders, sender, sendersMin),
    banks: add(run.banks, bank(), banksMin),
  }
}

/** The float will not cover this amount, or any larger one. */
function shortOfFloat(breaker: Breaker, { amount, answer }: Evidence, now: number): Breaker {
  const outage = breaker.outage ?? opened('float_low', now, answer).outage
  const [from, max] = [BigInt(outage.amountFrom ?? amount), BigInt(outage.refusedMax ?? amount)]
  const amounts = { amountFrom: String(amount < from ? amount : from), refusedMax: String(amount > max ? amount : max) }
  return { ...breaker, outage: { ...outage, ...amounts } }
}

function afterCanary(breaker: Breaker, { asked, answer, amount, isFirstTry }: Evidence, now: number): Breaker {
  const outage = breaker.outage as BreakerOutage
  if (answer.kind === 'not_found' || isRateLimited(answer)) return breaker
  if (failsLate(outage)) {
    if (answer.kind === 'pending') return breaker
    if (isPayment(answer)) return canaryPassed(outage, amount, now)
    // No answer about one key is not an outage while other questions get answers.
  } else if (!isFailure(answer) || (answer.kind === 'unknown' && asked !== 'submit')) return {}

  const { canary: _failed, ...open } = outage
  // A refusal of this one recipient says nothing of the float, so the next is tried at once.
  if (outage.cause === 'float_low' && !lacksFloat(answer) && isFirstTry) return { ...breaker, outage: open }
  const gapMs = Math.min(retryAfterMsOf(answer) || 1_000 * 2 ** outage.canariesFailed, canaryGapMaxMs)
  const again = { ...open, canariesFailed: outage.canariesFailed + 1, nextCanaryAt: now + gapMs }
  // Whatever is smaller than the canary has been tried, and is not waiting for float.
  const isShort = outage.cause === 'float_low' && lacksFloat(answer)
  return { ...breaker, outage: isShort ? { ...again, amountFrom: String(amount) } : again }
}

/**
 * Closes the breaker, except for the largest payout that was refused for float. That one is tried by itself, since a
 * bank refuses a whole file for one payment that is too large.
 */
export function canaryPassed({ refusedMax }: BreakerOutage, amount: bigint, now: number): Breaker {
  if (refusedMax === undefined || BigInt(refusedMax) <= amount) return {}
  return { outage: { ...opened('float_low', now).outage, amountFrom: refusedMax } }
}
