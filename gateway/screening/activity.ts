// The rules by which a sender's activity is suspicious. They hold nothing up, and only bring a pattern to a person.
import type { MoneyJson } from '../../ledger/money.ts'
import { dayMs } from '../platform/calendar.ts'
import { isNameOnAccount } from './name-on-account.ts'

export interface ActivityThresholds {
  /** Names and sums are counted over this many days. */
  windowDays: number
  /** One account is suspicious once it has been paid under this many names. */
  namesPerAccount: number
  /** A sum is just under a limit if it is within this share of it. */
  nearLimitPercent: number
  /** This many such transfers are suspicious, if they are also this share of all that the sender sent. */
  nearLimitTransfers: number
  nearLimitSharePercent: number
  /** So are this many days that end just under the daily limit. */
  nearLimitDays: number
  /** A day is a sudden rise if it is this many times the sender's busiest earlier day, and at least this large. */
  riseFactor: number
  riseFromEurCents: bigint
}

export const defaultThresholds: ActivityThresholds = {
  windowDays: 7,
  namesPerAccount: 5,
  nearLimitPercent: 10,
  nearLimitTransfers: 5,
  nearLimitSharePercent: 60,
  nearLimitDays: 3,
  riseFactor: 5,
  riseFromEurCents: 500_000n,
}

/** A rise is measured against this many days, which hold two monthly payrolls or more. */
export const baselineDays = 90

/** It holds ids and figures only, so that an erasure has nothing to remove. The newest transfers come first. */
export type ActivityFinding = { transfer_ids: string[] } & (
  | { rule: 'many_names'; names: number; senders: number }
  | { rule: 'just_under_limit'; transfers: number; sent: MoneyJson; of_total: MoneyJson }
  | { rule: 'just_under_daily_limit'; days: string[]; limit: MoneyJson }
  | { rule: 'sudden_rise'; days: string[]; sent: MoneyJson; busiest_day_before: MoneyJson }
)

export const transfersInFindingMax = 50
const findingsMax = 10
/** Each name is compared with all that differ before it, so counting stops here. */
export const namesCountedMax = 50

const marksOf = (name: string): string =>
  (name.toLowerCase().match(/(?<![\p{L}\p{M}'’])[a-z](?![\p{L}\p{M}'’])|\d+/gu) ?? []).join()

/** A name check passes over initials and single digits, which are all that tells Worker 1 from Worker 2. */
const isOneName = (a: string, b: string): boolean =>
  isNameOnAccount(a, b) && (!marksOf(a) || !marksOf(b) || marksOf(a) === marksOf(b))

/** Spellings of one name count once: in any order or case, and with or without titles and middle names. */
export function countNames(written: string[]): number {
  const names: string[] = []
  for (const name of new Set(written)) {
    if (names.length < namesCountedMax && !names.some((other) => isOneName(name, other))) names.push(name)
  }
  return names.length
}

/** `most` is the largest sum that the limit lets pass. */
export const isJustUnder = (amount: bigint, most: bigint, { nearLimitPercent }: ActivityThresholds): boolean =>
  amount <= most && amount * 100n >= most * BigInt(100 - nearLimitPercent)

/** Whether like payments to one recipient are one sum, in no more parts than the rail's own maximum calls for. */
export function isSplitByRail(parts: bigint[], amountMax: bigint): boolean {
  const total = parts.reduce((sum, part) => sum + part, 0n)
  return parts.length > 1 && total > BigInt(parts.length - 1) * amountMax
}

export interface NearLimitSums {
  count: number
  sent: bigint
  /** All that the sender sent in the same time. */
  total: bigint
}

/** Any payroll has a few salaries near a limit, so those sums must also be most of the money. */
export const keepsUnderLimit = ({ count, sent, total }: NearLimitSums, thresholds: ActivityThresholds): boolean =>
  count >= thresholds.nearLimitTransfers && sent * 100n >= total * BigInt(thresholds.nearLimitSharePercent)

export interface DayTotal {
  day: string
  sent: bigint
}

/** A day with less than this may have been a trial. */
export const trialBelowEurCents = 10_000n

/** A sender's habits are known once they have sent on this many days, or sent more than a trial this long ago. */
const [habitDaysMin, habitAgeMinMs] = [5, 28 * dayMs]

/** Gives the busiest earlier day's total, if this day is a sudden rise on it. A new sender has nothing to rise from. */
export function riseFrom(
  { day, sent }: DayTotal,
  history: DayTotal[],
  factor: number,
  isTrial: (sent: bigint) => boolean,
): bigint | undefined {
  const earlier = history.filter((each) => each.day < day && each.sent > 0n)
  const isKnown =
    earlier.length >= habitDaysMin ||
    earlier.some((each) => !isTrial(each.sent) && Date.parse(day) - Date.parse(each.day) >= habitAgeMinMs)
  const busiest = earlier.toSorted((a, b) => Number(b.sent - a.sent))[0]?.sent ?? 0n
  return isKnown && sent * 100n >= busiest * BigInt(Math.round(factor * 100)) ? busiest : undefined
}

function isSameFinding(a: ActivityFinding, b: ActivityFinding): boolean {
  if (a.rule === 'sudden_rise' && b.rule === 'sudden_rise') return a.days[0] === b.days[0]
  return a.rule === b.rule && (a.rule !== 'many_names' || a.transfer_ids.some((id) => b.transfer_ids.includes(id)))
}

/** Adds new findings to a case's. One of the same pattern replaces the old one's figures, and keeps its transfers. */
export function mergeFindings(known: ActivityFinding[], found: ActivityFinding[]): ActivityFinding[] {
  const merged = [...known]
  for (const finding of found) {
    const at = merged.findIndex((each) => isSameFinding(each, finding))
    const ids = [...new Set([...finding.transfer_ids, ...(merged[at]?.transfer_ids ?? [])])]
    const bounded = { ...finding, transfer_ids: ids.slice(0, transfersInFindingMax) }
    if (at >= 0) merged[at] = bounded
    else if (merged.filter(({ rule }) => rule === finding.rule).length < findingsMax) merged.push(bounded)
  }
  return merged
}
