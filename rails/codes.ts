import type { RailAnswer } from './rail.ts'
import type { NativeCodes, RailRules } from './rules.ts'

type Refusal = Extract<RailAnswer, { kind: 'rejected' | 'try_later' | 'unauthorized' | 'unknown' }>
type Closure = Extract<RailAnswer, { kind: 'rejected' | 'failed' | 'unknown' }>

/** Causeway's own codes, for a rail that publishes none. The simulator needs one for each of these meanings. */
export const commonCodes: NativeCodes = {
  ACCOUNT_CLOSED: 'account_closed',
  INVALID_ACCOUNT: 'invalid_account',
  AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
  INSUFFICIENT_FUNDS: 'float_low',
  LIMIT_REACHED: 'limit_reached',
  UNAVAILABLE: 'rail_unavailable',
}

/** The answer that one of a rail's own failure codes stands for. A code that nobody listed proves nothing. */
export function answerForCode({ codes }: Pick<RailRules, 'codes'>, nativeCode: string): Refusal {
  const code = Object.hasOwn(codes, nativeCode) ? codes[nativeCode] : undefined
  switch (code) {
    case undefined:
    case 'unknown':
      return { kind: 'unknown', nativeCode }
    case 'unauthorized':
      return { kind: 'unauthorized', nativeCode }
    case 'rail_unavailable':
    case 'float_low':
    case 'limit_reached':
    case 'rate_limited':
      return { kind: 'try_later', code, nativeCode }
    default:
      return { kind: 'rejected', code, nativeCode }
  }
}

/**
 * The answer for a key that the provider has closed unpaid, for good, with this code as its reason. A temporary cause
 * gives `failed`, since only a new key can be paid. A code listed as `unknown` still proves nothing.
 */
export function answerForFailure(rules: Pick<RailRules, 'codes'>, nativeCode: string): Closure {
  const answer = answerForCode(rules, nativeCode)
  if (answer.kind === 'rejected') return answer
  if (answer.kind === 'unknown' && Object.hasOwn(rules.codes, nativeCode)) return answer
  return { kind: 'failed', code: answer.kind === 'try_later' ? answer.code : 'other', nativeCode }
}

/** The system's and undici's codes for a connection that was never made. `fetch` gives them in its error's `cause`. */
const neverConnected = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

/**
 * For `.catch` on the one request that would create a payout. If no connection was made, nothing was created.
 * Any other error is thrown on, since that request may have arrived.
 */
export function answerIfNeverSent(error: unknown): Extract<RailAnswer, { kind: 'try_later' }> {
  const { code, cause } = Object(error)
  const nativeCode = neverConnected.find((each) => each === code || each === Object(cause).code)
  if (!nativeCode) throw error
  return { kind: 'try_later', code: 'rail_unavailable', nativeCode }
}

/** One of the rail's own codes for a common one: the first, unless `index` says otherwise. */
export function nativeCodeFor({ name, codes }: RailRules, code: NativeCodes[string], index = 0): string {
  const nativeCode = Object.keys(codes)
    .filter((candidate) => codes[candidate] === code)
    // An object lists '16' before '07', whatever order they were written in.
    .sort((one, other) => Number(one) - Number(other) || 0)
    .at(index)
  if (nativeCode === undefined) throw new Error(`The rules of ${name} list no native code for ${code}. Add one.`)
  return nativeCode
}
