import type { RailAnswer } from './rail.ts'
import type { NativeCodes, RailRules } from './rules.ts'

type Refusal = Extract<RailAnswer, { kind: 'rejected' | 'try_later' | 'unknown' }>

/** The answer that one of a rail's own failure codes stands for. A code that nobody listed proves nothing. */
export function answerForCode({ codes }: Pick<RailRules, 'codes'>, nativeCode: string): Refusal {
  const code = Object.hasOwn(codes, nativeCode) ? codes[nativeCode] : undefined
  switch (code) {
    case undefined:
    case 'unknown':
      return { kind: 'unknown', nativeCode }
    case 'rail_unavailable':
    case 'float_low':
    case 'limit_reached':
    case 'rate_limited':
      return { kind: 'try_later', code, nativeCode }
    default:
      return { kind: 'rejected', code, nativeCode }
  }
}

/** One of the rail's own codes for a common one: the first, unless `index` says otherwise. */
export function nativeCodeFor({ name, codes }: RailRules, code: NativeCodes[string], index = 0): string {
  const nativeCode = Object.keys(codes)
    .filter((candidate) => codes[candidate] === code)
    .at(index)
  if (nativeCode === undefined) throw new Error(`The rules of ${name} list no native code for ${code}. Add one.`)
  return nativeCode
}
