// Watches accepted transfers for suspicious activity, from a watermark and off their path.

import { type Money, money } from '../../../ledger/index.ts'
import type { RailRegistry } from '../../../rails/index.ts'
import { dayMs, shifted } from '../../platform/calendar.ts'
import { type Database, preferIndexes } from '../../platform/database.ts'
import { groupsOf } from '../../platform/groups.ts'
import type { Task } from '../../platform/jobs.ts'
import { worth } from '../../pricing/valuation.ts'
import { type Holder, sendersOf } from '../../records/accounts.ts'
import {
  bucketOf,
  hasUnwatched,
  keepWatched,
  nameHashOf,
  type Payment,
  paymentsInBuckets,
  takeUnwatched,
} from '../../records/activity.ts'
import { payeeOf } from '../../records/flags.ts'
import { readLatestPerUsd } from '../../records/rates.ts'
import { isErased } from '../../records/transfers/transfer.ts'
import type { Settings } from '../../saga/settings.ts'
import { type ActivityThresholds, isJustUnder, isSplitByRail } from '../../screening/activity.ts'
import type { Services } from '../services.ts'
import { lockSenders, reportActivity } from './cases.ts'
import { justUnderDailyLimit, justUnderLimit, manyNames, type Pass, type Sender, suddenRises } from './findings.ts'

const transfersPerPass = 2_000

export function activityTasks({
  db,
  closing,
  now,
  settings,
}: Pick<Services, 'db' | 'closing' | 'now' | 'settings'>): Task[] {
  const thresholds = settings.suspiciousActivity
  if (!thresholds) return []
  const run = async (): Promise<void> => {
    for (let hasMore = true; hasMore && !closing.aborted; )
      hasMore = await db.transaction((tx) => watchNext(tx, settings, thresholds, now()))
  }
  return [
    {
      name: 'activity',
      everyMs: 5_000,
      expireSeconds: 15 * 60,
      followsClock: true,
      hasWork: () => hasUnwatched(db),
      run,
    },
  ]
}

/** Watches the next transfers, and says whether there may be more. Its cases commit with the watermark. */
async function watchNext(
  tx: Database,
  settings: Settings,
  thresholds: ActivityThresholds,
  now: Date,
): Promise<boolean> {
  await preferIndexes(tx)
  const since = shifted(now, -thresholds.windowDays * dayMs)
  const taken = await takeUnwatched(tx, since, transfersPerPass)
  const payments = taken.filter((payment) => payment.createdAt >= since && !isErased(payment.recipient))
  if (payments.length === 0) return taken.length > 0

  const inEurCents = await converterAt(tx)
  const nearLimit = await nearLimitAmong(tx, payments, settings, { thresholds, inEurCents })
  const payeeOfEach = (payment: Payment): string => payeeKey(settings.rails, payment)
  const watched = payments.map((payment) => ({
    sequence: payment.sequence,
    createdAt: payment.createdAt,
    account: payment.account,
    sent: payment.isRetry ? 0n : payment.send,
    bucket: bucketOf(payeeOfEach(payment)),
    nameHash: nameHashOf(payment.recipient.name),
    isNearLimit: nearLimit.has(payment),
  }))
  await keepWatched(tx, watched, since)

  const [payees, first] = [new Set(payments.map(payeeOfEach)), (payments[0] as Payment).sequence]
  const related = (await paymentsInBuckets(tx, first, since, thresholds.namesPerAccount)).filter(
    (payment) => !isErased(payment.recipient) && payees.has(payeeOfEach(payment)),
  )
  const senders = await lockSenders(tx, [...payments, ...related], since)
  const pass: Pass = { tx, now, since, thresholds, inEurCents, senderOf: (account) => senders.get(account) as Sender }
  const firstTries = payments.filter(({ isRetry }) => !isRetry)
  const found = [
    ...groupsOf(related, payeeOfEach).flatMap((toOneAccount) => manyNames(toOneAccount, pass)),
    ...(await justUnderLimit([...nearLimit], pass)),
    ...(await justUnderDailyLimit(firstTries, pass)),
    ...(await suddenRises(firstTries, pass)),
  ]
  await reportActivity(tx, senders, found, (taken.at(-1) as Payment).sequence, now)
  return true
}

/** An account is the same one as it is for a flag, within its country. */
const payeeKey = (rails: RailRegistry, payment: Payment): string =>
  `${payment.recipient.country} ${payeeOf(rails, payment).number}`

async function converterAt(db: Database): Promise<Pass['inEurCents']> {
  const perUsd = await readLatestPerUsd(db)
  return (sum: Money) => {
    if (sum.currency === 'EUR') return sum.amount
    return perUsd.EUR && perUsd[sum.currency] ? worth([sum], 'EUR', perUsd).amount : undefined
  }
}

/** Leaves out retries and the parts of a split sum, whose amounts the sender did not choose anew. */
async function nearLimitAmong(
  db: Database,
  payments: Payment[],
  { rails, detailsRequiredFromEurCents: detailsFrom }: Settings,
  { thresholds, inEurCents }: Pick<Pass, 'thresholds' | 'inEurCents'>,
): Promise<Set<Payment>> {
  const senders = await sendersOf(db, payments)
  function isNear({ account, send, isRetry }: Payment): boolean {
    const { perTransferMax, currency } = senders.get(account) as Holder
    if (isRetry) return false
    if (perTransferMax !== null && isJustUnder(send, perTransferMax, thresholds)) return true
    const euros = detailsFrom ? inEurCents(money(send, currency)) : undefined
    return !!detailsFrom && euros !== undefined && isJustUnder(euros, detailsFrom - 1n, thresholds)
  }
  const sumOf = (payment: Payment): string =>
    `${payment.batchId ?? payment.id} ${payment.rail} ${payeeKey(rails, payment)} ${payment.recipient.name}`
  const isSplit = (parts: Payment[]): boolean =>
    isSplitByRail(
      parts.map(({ receive }) => receive),
      rails.get((parts[0] as Payment).rail).amountMax,
    )
  return new Set(groupsOf(payments.filter(isNear), sumOf).flatMap((parts) => (isSplit(parts) ? [] : parts)))
}
