import type { Money } from '../../ledger/index.ts'
import { localDayOf, type RailName, type RailRules } from '../../rails/index.ts'
import type { Blockers } from '../records/blockers.ts'
import { openAttempt } from '../records/transfers/payout.ts'
import type { TransferRecord } from '../records/transfers/read.ts'
import type { StepName, TimelineEvent } from '../records/transfers/timeline.ts'
import type { WaitCause } from '../records/transfers/transfer.ts'
import { isBlockCause, routeBlockReasonOf } from '../saga/gate.ts'
import type { Settings } from '../saga/settings.ts'

// When a transfer should arrive, and why it waits, in words fit for its sender.

export const delayMessages = {
  in_review: 'The transfer is being checked by a person.',
  checking:
    'A routine check of the transfer is taking longer than usual. It goes on by itself, and can be cancelled until then.',
  account_frozen: 'The account is frozen. The transfer goes on when it is unfrozen.',
  settlement: 'The money is taking longer than usual to reach the payout partner.',
  paused:
    'Payments on this route have been paused. The transfer goes on when they resume, and can be cancelled until it is sent.',
  rail_down: 'The payment provider is unavailable. The transfer goes on by itself when it is back.',
  float_low:
    'The payment provider is waiting for funds to cover this payment. It goes on by itself, and can be cancelled until then.',
  provider_busy: 'The payment provider cannot take the payment just now. It will be tried again.',
  provider_slow: 'The payment provider has yet to confirm the payment.',
  limit_reached: 'The recipient’s account is at its limit. The payment will be tried again.',
} as const

export interface Delay {
  code: keyof typeof delayMessages
  since: Date
}

export interface ArrivalEstimate {
  delay: Delay | null
  /** When it was paid, or should be. Null if it will not be, or if that is for a person to say. */
  arrivalAt: Date | null
}

const delayCodes: Record<WaitCause, Delay['code'] | null> = {
  settlement: 'settlement',
  frozen: 'account_frozen',
  paused: 'paused',
  rail_down: 'rail_down',
  float_low: 'float_low',
  turned_away: 'provider_busy',
  attempt_failed: 'provider_busy',
  no_provider: 'provider_busy',
  pending: 'provider_slow',
  no_answer: 'provider_slow',
  limit_reached: 'limit_reached',
  in_review: 'in_review',
  monitor: 'checking',
  screening: null,
  next_file: null,
  resuming: null,
}

const delayMinMs = 5 * 60_000

/** How long Base usually takes to reach each level. */
const settlementMs = ({ chain }: Settings): number =>
  ({ latest: 0, safe: 120_000, finalized: 1_200_000 })[chain.confirmation]

const arrivalAfter = ({ rails, closedDays }: Settings, rail: RailName, submittedAtMs: number): Date =>
  rails.get(rail).arrivalAt(new Date(submittedAtMs), closedDays[rail])

/** The longest that a payout waits for its provider's next file. */
const untilFileMs = ({ corridors }: Settings, rail: RailName): number => corridors[rail]?.rail.submitEveryMs ?? 0

/** Nobody knows when a delay will end. The best guess is that it lasts as long again. */
const delayLeftMs = ({ since }: Delay, now: Date): number => Math.max(now.getTime() - since.getTime(), delayMinMs)

/**
 * The time until a wallet's daily cap starts again, at its local midnight. If the wait has already outlasted a
 * midnight, some other limit is the cause.
 */
function untilRoomMs({ dailyCap }: RailRules, { code, since }: Delay, now: Date): number | undefined {
  if (code !== 'limit_reached' || !dailyCap) return undefined
  const leftMs = localDayOf(since.getTime(), dailyCap.utcOffsetHours).endsAtMs - now.getTime()
  return leftMs > 0 ? leftMs : undefined
}

/** For a transfer that would be sent now. Without its amount, only what delays every transfer counts. */
export function estimateForRail(
  { rail, receive }: { rail: RailName; receive?: Money },
  blockers: Blockers,
  settings: Settings,
  now: Date,
): ArrivalEstimate & { arrivalAt: Date } {
  const block = routeBlockReasonOf(blockers, { rail, receive, provider: settings.corridors[rail]?.rail.name ?? '' })
  const delay = block ? { code: delayCodes[block.cause] as Delay['code'], since: new Date(block.since) } : null
  return {
    delay,
    arrivalAt: arrivalAfter(
      settings,
      rail,
      now.getTime() + settlementMs(settings) + untilFileMs(settings, rail) + (delay ? delayLeftMs(delay, now) : 0),
    ),
  }
}

export function estimateArrival(
  { rail, progress, timeline }: TransferRecord,
  settings: Settings,
  now: Date,
): ArrivalEstimate {
  const { status, step, retry, dueAt } = progress
  const when = (name: StepName, event: TimelineEvent): Date | undefined =>
    timeline.findLast((entry) => entry.step === name && entry.event === event)?.at
  if (status === 'completed') return { delay: null, arrivalAt: when('payout', 'done') ?? null }
  if (status === 'in_review')
    return {
      delay: { code: 'in_review', since: timeline.findLast(({ event }) => event === 'sent_to_review')?.at ?? now },
      arrivalAt: null,
    }
  if (status !== 'processing') return { delay: null, arrivalAt: null }

  // A payout that is pending within the time that its rail or its provider gave is not delayed.
  if (retry?.cause === 'pending') {
    const usual = arrivalAfter(settings, rail, (when('payout', 'submitted') ?? now).getTime())
    const expected = retry.since > now.getTime() ? new Date(retry.since) : usual
    if (expected > now) return { delay: null, arrivalAt: expected }
  }
  const code = retry && (retry.cause ? delayCodes[retry.cause] : step === 'payout' ? 'provider_slow' : 'settlement')
  const delay = retry && code ? { code, since: new Date(Math.min(retry.since, now.getTime())) } : null
  if (code === 'account_frozen') return { delay, arrivalAt: null }
  const untilNextTryMs = isBlockCause(retry?.cause) ? 0 : (dueAt ?? 0) - now.getTime()
  const waitMs = delay
    ? Math.max(untilRoomMs(settings.rails.get(rail), delay, now) ?? delayLeftMs(delay, now), untilNextTryMs)
    : 0
  const waitedForFileMs = retry?.cause === 'next_file' ? now.getTime() - retry.since : 0
  const fileMs = openAttempt(progress.attempts) ? 0 : Math.max(untilFileMs(settings, rail) - waitedForFileMs, 0)
  const stepsMs = fileMs + (step === 'payout' ? 0 : settlementMs(settings))
  return {
    delay,
    arrivalAt: arrivalAfter(settings, rail, now.getTime() + waitMs + stepsMs),
  }
}
