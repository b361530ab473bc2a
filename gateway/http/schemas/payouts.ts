import { z } from '@hono/zod-openapi'
import { type Delay, delayMessages } from '../../operations/delays.ts'
import { type Attempt, payoutKey, receiptOf } from '../../records/transfers/payout.ts'
import type { TransferRecord } from '../../records/transfers/read.ts'
import type { TimelineEvent } from '../../records/transfers/timeline.ts'
import { time } from './common.ts'

export const delaySchema = z
  .object({ code: z.enum(Object.keys(delayMessages) as Delay['code'][]), message: z.string(), since: time })
  .nullable()
  .openapi({ description: 'Why it waits, in words fit for the sender.' })

export const delayJson = (delay: Delay | null): z.output<typeof delaySchema> =>
  delay && { code: delay.code, message: delayMessages[delay.code], since: delay.since.toISOString() }

const attemptSchema = z.object({
  attempt: z.number(),
  key: z.string().openapi({ description: 'What the provider knows it by.' }),
  status: z.enum(['pending', 'paid', 'failed', 'rejected', 'recalled', 'abandoned', 'returned']),
  code: z.string().nullable(),
  native_code: z.string().nullable(),
})

export const transferPayoutSchema = z
  .object({
    receipt: z.string().openapi({ description: 'Empty while it is not paid, or if no receipt was recorded.' }),
    provider: z.string(),
    attempts: z.array(attemptSchema),
  })
  .nullable()
  .openapi({ description: 'Null until the payout is paid, or an attempt has failed.' })

type AttemptJson = z.output<typeof attemptSchema>

/** Shows only what the timeline has reached, so that an event can show the payout as it then was. */
export function payoutJson({
  id,
  provider,
  progress,
  timeline,
}: TransferRecord): z.output<typeof transferPayoutSchema> {
  const events = timeline.filter(({ step }) => step === 'payout').map(({ event }) => event)
  const count = (wanted: TimelineEvent): number => events.filter((event) => event === wanted).length
  const [isPaid, failures] = [events.includes('done'), count('attempt_failed')]
  if (!isPaid && failures === 0) return null

  const hasEnded = isPaid || events.includes('refused')
  const reached = hasEnded
    ? progress.attempts.filter(({ state }) => state !== 'unsent')
    : progress.attempts.slice(0, Math.max(count('submitted'), failures))
  function statusOf({ state }: Attempt, index: number): AttemptJson['status'] {
    if (!hasEnded && index >= failures) return 'pending'
    if (state === 'returned' && progress.status === 'completed' && progress.payout.kind === 'returned') return 'paid'
    if (state === 'conflict') return 'abandoned'
    return state === 'unsent' || state === 'sending' || state === 'unknown' || state === 'accepted' ? 'pending' : state
  }
  return {
    receipt: (isPaid && receiptOf(progress.payout)) || '',
    provider,
    attempts: reached.map((attempt, index) => {
      const status = statusOf(attempt, index)
      const { code = null, nativeCode = null } = status === attempt.state ? attempt : {}
      return { attempt: attempt.number, key: payoutKey(id, attempt.number), status, code, native_code: nativeCode }
    }),
  }
}
