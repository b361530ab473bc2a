import { z } from '@hono/zod-openapi'
import type { Delay } from '../../operations/delays.ts'
import { delayMessages } from '../../operations/delays.ts'
import type { PayoutState } from '../../records/transfers/payout.ts'
import { payoutKey, receiptOf } from '../../records/transfers/payout.ts'
import type { TransferRecord } from '../../records/transfers/read.ts'
import type { TimelineEvent } from '../../records/transfers/timeline.ts'
import { time } from './common.ts'

export const delayShape = z
  .object({ code: z.enum(Object.keys(delayMessages) as Delay['code'][]), message: z.string(), since: time })
  .nullable()
  .openapi({ description: 'Why it waits, in words fit for the sender.' })

export const delayJson = (delay: Delay | null): z.output<typeof delayShape> =>
  delay && { code: delay.code, message: delayMessages[delay.code], since: delay.since.toISOString() }

const attemptShape = z.object({
  attempt: z.number(),
  key: z.string().openapi({ description: 'What the provider knows it by.' }),
  status: z.enum(['pending', 'paid', 'failed', 'rejected', 'recalled', 'abandoned', 'returned']),
  code: z.string().nullable(),
  native_code: z.string().nullable(),
})

export const transferPayoutShape = z
  .object({
    receipt: z.string().openapi({ description: 'Empty while it is not paid, or if no receipt was recorded.' }),
    provider: z.string(),
    attempts: z.array(attemptShape),
  })
  .nullable()
  .openapi({ description: 'Null until the payout is paid, or an attempt has failed.' })

type AttemptJson = z.output<typeof attemptShape>

/** As with the rest of a transfer, it shows only what the timeline has reached. */
export function payoutJson({ id, provider, progress, timeline }: TransferRecord): z.output<typeof transferPayoutShape> {
  const events = timeline.filter(({ step }) => step === 'payout').map(({ event }) => event)
  const failed = progress.failedAttempts?.slice(0, events.filter((event) => event === 'attempt_failed').length) ?? []
  const isPaid = events.includes('done')
  if (!isPaid && failed.length === 0) return null

  const attempts = failed.map(
    ({ code, nativeCode }): Omit<AttemptJson, 'attempt' | 'key'> => ({
      status: 'failed',
      code,
      native_code: nativeCode,
    }),
  )
  if (isPaid || events.lastIndexOf('submitted') > events.lastIndexOf('attempt_failed')) {
    const status = lastAttemptStatus(events, progress.payout)
    const failure = status === 'rejected' || status === 'returned' ? progress.failure : undefined
    attempts.push({ status, code: failure?.code ?? null, native_code: failure?.nativeCode ?? null })
  }
  return {
    receipt: (isPaid && receiptOf(progress.payout)) || '',
    provider,
    attempts: attempts.map((each, index) => ({ attempt: index + 1, key: payoutKey(id, index + 1), ...each })),
  }
}

function lastAttemptStatus(events: TimelineEvent[], { kind }: PayoutState): AttemptJson['status'] {
  if (events.includes('done')) return events.includes('returned') ? 'returned' : 'paid'
  if (!events.includes('refused')) return 'pending'
  return kind === 'rejected' || kind === 'recalled' ? kind : 'abandoned'
}
