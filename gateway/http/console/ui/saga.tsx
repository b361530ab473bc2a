/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { TransferRecord } from '../../../records/transfers/read.ts'
import type { StepName, TimelineEvent } from '../../../records/transfers/timeline.ts'
import { isMoving, isPaidAndRefunded } from '../../../records/transfers/transfer.ts'
import { stepNames } from '../../../saga/steps.ts'
import type { Tone } from './blocks.tsx'
import { type Html, inWords } from './html.ts'

interface Stop {
  tone: Tone | 'idle'
  sign: string
  text: string
  at?: Date
}

const purposes: Record<StepName, string> = {
  hold: 'Money held, rate locked',
  screen: 'Sanctions and limits',
  reserve: 'Principal and fees taken',
  swap: 'Principal into USDC',
  settle: 'Partner paid on chain',
  payout: 'Rail pays the recipient',
}

const when = ({ timeline }: TransferRecord, step: StepName, event: TimelineEvent): Date | undefined =>
  timeline.findLast((entry) => entry.step === step && entry.event === event)?.at

function forward(transfer: TransferRecord, step: StepName): Stop {
  const { status, step: current, retry } = transfer.progress
  const [done, refused] = [when(transfer, step, 'done'), when(transfer, step, 'refused')]
  if (done) return { tone: 'good', sign: '✓', text: 'Done', at: done }
  if (step === 'payout' && isPaidAndRefunded(transfer.progress)) return { tone: 'warn', sign: '!', text: 'Paid late' }
  if (refused) return { tone: 'bad', sign: '✕', text: 'Stopped', at: refused }
  if (step === current && status === 'in_review') return { tone: 'warn', sign: '!', text: 'In review' }
  if (step === current && status === 'processing' && retry) return { tone: 'busy', sign: '…', text: 'Waiting' }
  if (step === current && isMoving(status)) return { tone: 'busy', sign: '…', text: 'Running' }
  return { tone: 'idle', sign: '', text: 'Not reached' }
}

function backward(transfer: TransferRecord, step: StepName): Stop | undefined {
  const { status, step: current } = transfer.progress
  const [undone, returned] = [when(transfer, step, 'undone'), when(transfer, step, 'returned')]
  if (returned) return { tone: 'warn', sign: '←', text: 'Sent back', at: returned }
  if (undone) return { tone: 'warn', sign: '←', text: 'Undone', at: undone }
  const isUnwinding = transfer.timeline.some(({ event }) => event === 'refused')
  if (!isUnwinding || !when(transfer, step, 'done')) return undefined
  if (step === 'screen') return { tone: 'idle', sign: '', text: 'Nothing to undo' }
  if (step !== current) return { tone: 'idle', sign: '', text: 'To be undone' }
  if (status === 'compensation_failed') return { tone: 'bad', sign: '✕', text: 'Undo refused' }
  return { tone: 'busy', sign: '…', text: 'Undoing' }
}

/** Draws a transfer's steps from left to right, and their compensations beneath them. */
export const Saga = ({ transfer }: { transfer: TransferRecord }): Html => (
  <ol class="saga">
    {stepNames.map((step) => {
      const back = backward(transfer, step)
      return (
        <li>
          <div>
            <h3>{inWords(step)}</h3>
            <p class="muted">{purposes[step]}</p>
          </div>
          <Marker lane="forward" stop={forward(transfer, step)} />
          {back && <Marker lane="back" stop={back} />}
        </li>
      )
    })}
  </ol>
)

const Marker = ({ lane, stop: { tone, sign, text, at } }: { lane: string; stop: Stop }): Html => (
  <p class={`stop ${lane} ${tone}`}>
    <span class="sign" aria-hidden="true">
      {sign}
    </span>
    <span>
      {text} {at && <time datetime={at.toISOString()}>{at.toISOString().slice(0, 19).replace('T', ' ')}</time>}
    </span>
  </p>
)
