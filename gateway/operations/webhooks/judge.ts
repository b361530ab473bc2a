import { retryAfterMsOf } from '../../../rails/formats/retry-after.ts'
import { hourMs, minuteMs } from '../../platform/calendar.ts'
import { type DeliveryOutcome, isGone } from '../../records/deliveries.ts'
import type { Reply } from './post.ts'

/** The schedule that Standard Webhooks suggests: ten attempts over three days. */
const retryDelaysMs = [5_000, 5 * minuteMs, 30 * minuteMs, ...[2, 5, 10, 14, 20, 24].map((hours) => hours * hourMs)]
const retryAfterMsMax = 24 * hourMs
const jitterShareMax = 0.1

/** What becomes of a delivery that got this reply at `at`, after `failures` earlier ones. */
export function judge(reply: Reply, failures: number, at: Date): DeliveryOutcome {
  if (reply.statusCode && reply.statusCode >= 200 && reply.statusCode < 300) return { status: 'delivered', dueAt: null }
  const scheduledMs = retryDelaysMs[failures]
  if (scheduledMs === undefined || isGone(reply)) return { status: 'failed', dueAt: null }

  const askedMs = Math.min(retryAfterMsOf(reply.retryAfter), retryAfterMsMax)
  // Jitter only shortens a delay, so moving the sandbox's clock by the scheduled time always brings the retry.
  const delayMs = Math.max(scheduledMs * (1 - jitterShareMax * Math.random()), askedMs)
  return { status: 'pending', dueAt: new Date(at.getTime() + delayMs) }
}
