// Applies the rules of `screening/activity.ts` to the transfers that have just been watched, and to those before them.
import { type Money, money, moneyJson } from '../../../ledger/index.ts'
import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import type { Holder } from '../../records/accounts.ts'
import { latestOnDays, nearLimitSums, type Payment, readDayTotals } from '../../records/activity.ts'
import {
  type ActivityFinding,
  type ActivityThresholds,
  baselineDays,
  countNames,
  isJustUnder,
  keepsUnderLimit,
  riseFrom,
  trialBelowEurCents,
} from '../../screening/activity.ts'

export interface Sender extends Holder {
  /** The last transfer, and the findings, that a person has decided on. They do not count again. */
  decidedThrough: number
  decided: ActivityFinding[]
}

export type Found = [account: number, ActivityFinding]

/** One pass of the watch. */
export interface Pass {
  tx: Database
  now: Date
  since: Date
  thresholds: ActivityThresholds
  senderOf(account: number): Sender
  /** Undefined while a rate is missing. */
  inEurCents(amount: Money): bigint | undefined
}

const sendersAmong = (payments: Payment[]): number[] => [...new Set(payments.map(({ account }) => account))]

/** For the transfers to one account. Everyone who paid it gets the finding. */
export function manyNames(toOneAccount: Payment[], { senderOf, thresholds }: Pass): Found[] {
  const payments = toOneAccount.filter(({ account, sequence }) => sequence > senderOf(account).decidedThrough)
  const names = countNames(payments.map(({ recipient }) => recipient.name))
  if (names < thresholds.namesPerAccount) return []
  const senders = sendersAmong(payments)
  return senders.map((account) => {
    const ownFirst = payments.toSorted((a, b) => Number(b.account === account) - Number(a.account === account))
    return [account, { rule: 'many_names', names, senders: senders.length, transfer_ids: ownFirst.map(({ id }) => id) }]
  })
}

export async function justUnderLimit(
  nearLimit: Payment[],
  { tx, since, senderOf, thresholds }: Pass,
): Promise<Found[]> {
  const senders = sendersAmong(nearLimit).map((account) => ({ account, after: senderOf(account).decidedThrough }))
  return (await nearLimitSums(tx, senders, since))
    .filter((sums) => keepsUnderLimit(sums, thresholds))
    .map(({ account, count, sent, total, ids }) => {
      const [near, all] = [sent, total].map((amount) => moneyJson(money(amount, senderOf(account).currency)))
      return [
        account,
        { rule: 'just_under_limit', transfers: count, sent: near, of_total: all, transfer_ids: ids },
      ] as Found
    })
}

const lastDays = (now: Date, count: number): string[] =>
  Array.from({ length: count }, (_, back) => dayOf(shifted(now, -back * dayMs)))

const isDecided = ({ decided }: Sender, rule: ActivityFinding['rule'], day: string): boolean =>
  decided.some((finding) => finding.rule === rule && 'days' in finding && finding.days.includes(day))

export async function justUnderDailyLimit(
  payments: Payment[],
  { tx, now, senderOf, thresholds }: Pass,
): Promise<Found[]> {
  const rule = 'just_under_daily_limit'
  const limited = sendersAmong(payments).filter((account) => senderOf(account).perDayMax !== null)
  const found: Found[] = []
  for (const [account, totals] of await readDayTotals(tx, limited, lastDays(now, thresholds.windowDays))) {
    const sender = senderOf(account)
    const limit = money(sender.perDayMax as bigint, sender.currency)
    const days = totals
      .filter(
        ({ day, sent }) => sent > 0n && isJustUnder(sent, limit.amount, thresholds) && !isDecided(sender, rule, day),
      )
      .map(({ day }) => day)
    if (days.length < thresholds.nearLimitDays) continue
    found.push([account, { rule, days, limit: moneyJson(limit), transfer_ids: await latestOnDays(tx, account, days) }])
  }
  return found
}

export async function suddenRises(payments: Payment[], pass: Pass): Promise<Found[]> {
  const { tx, now, senderOf, inEurCents, thresholds } = pass
  const rule = 'sudden_rise'
  const active = new Set(payments.map(({ account, createdAt }) => `${account} ${dayOf(createdAt)}`))
  const days = [...new Set(payments.map(({ createdAt }) => dayOf(createdAt)))]
  // Few senders have a day that is large enough, and only their history is read.
  const large = [...(await readDayTotals(tx, sendersAmong(payments), days))]
    .flatMap(([account, totals]) => totals.map((total) => ({ ...total, sender: senderOf(account) })))
    .filter(({ sender, day }) => active.has(`${sender.number} ${day}`) && !isDecided(sender, rule, day))
    .filter(({ sender, sent }) => (inEurCents(money(sent, sender.currency)) ?? 0n) >= thresholds.riseFromEurCents)
  const histories = await readDayTotals(
    tx,
    large.map(({ sender }) => sender.number),
    lastDays(now, baselineDays + 1),
  )

  const found: Found[] = []
  for (const total of large) {
    const { number, currency } = total.sender
    const isTrial = (sent: bigint): boolean => (inEurCents(money(sent, currency)) ?? 0n) < trialBelowEurCents
    const busiest = riseFrom(total, histories.get(number) ?? [], thresholds.riseFactor, isTrial)
    if (busiest === undefined) continue
    const figures = {
      sent: moneyJson(money(total.sent, currency)),
      busiest_day_before: moneyJson(money(busiest, currency)),
    }
    found.push([
      number,
      { rule, days: [total.day], ...figures, transfer_ids: await latestOnDays(tx, number, [total.day]) },
    ])
  }
  return found
}
