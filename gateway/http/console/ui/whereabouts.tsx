/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { delayMessages, estimateArrival } from '../../../operations/delays.ts'
import type { TransferRecord } from '../../../records/transfers/read.ts'
import { isMoving, isPaidAndRefunded } from '../../../records/transfers/transfer.ts'
import { blockedOf } from '../../../saga/blocked-funds.ts'
import { returnedPartOf } from '../../../saga/payout/returns.ts'
import type { Settings } from '../../../saga/settings.ts'
import type { Html } from './html.ts'
import { Amount, Text, Time } from './values.tsx'

/** The time at which an undecided review ends its transfer. A review that began after the money had moved has none. */
export const reviewDeadline = ({ progress, createdAt }: TransferRecord, { rateLockMs }: Settings): Date | undefined =>
  progress.status === 'in_review' && progress.step === 'screen' ? new Date(createdAt.getTime() + rateLockMs) : undefined

function placeOf({ progress: { step, payout }, rail }: TransferRecord, { rails }: Settings): string {
  if (step === 'swap' || step === 'settle') return 'on its way to the payout partner'
  if (step !== 'payout') return 'held in the sender’s account'
  const isSubmitted = payout.kind !== 'unsent' && payout.kind !== 'failed'
  return isSubmitted ? `with the ${rails.titleOf(rail)} provider` : 'with the payout partner'
}

interface WhereaboutsProps {
  transfer: TransferRecord
  settings: Settings
  now: Date
  /** The refund came while the sender's account was frozen, and has not been released. */
  isInSuspense: boolean
}

function sentence({ transfer, settings, now, isInSuspense }: WhereaboutsProps): Child {
  const { progress, recipient, send, receive } = transfer
  const { delay, arrivalAt } = estimateArrival(transfer, settings, now)
  const name = <Text of={recipient.name} />
  const place = `The money is ${placeOf(transfer, settings)}`
  const deadline = reviewDeadline(transfer, settings)
  const part = returnedPartOf(transfer)
  if (progress.blockedAmount)
    return [
      'The transfer has ended, and ',
      <Amount of={blockedOf(transfer)} />,
      ' is withheld from the sender until compliance releases it.',
    ]
  if (progress.isBlocked && isMoving(progress.status))
    return 'The transfer is being stopped. Unless it has been paid out, its money will be withheld from the sender.'
  if (isPaidAndRefunded(progress))
    return [name, ' was paid ', <Amount of={receive} />, ', and the sender’s refund stands. That is booked as a loss.']
  switch (progress.status) {
    case 'completed':
      return [
        name,
        ' was paid ',
        <Amount of={receive} />,
        arrivalAt && [' at ', <Time at={arrivalAt} />],
        '.',
        part.amount > 0n && [' Of that, ', <Amount of={part} />, ' came back, and the sender has its share.'],
      ]
    case 'in_review':
      return deadline
        ? [
            `${place} until a person decides, and the transfer is called off if nobody has by `,
            <Time at={deadline} />,
            '.',
          ]
        : `${place} until a person decides.`
    case 'processing':
      if (progress.cancel === 'requested' || progress.verdict?.decision === 'refund')
        return `${place}, and goes back to the sender as soon as it is certain that it was not paid out.`
      return [
        place,
        arrivalAt && [', and should reach ', name, delay ? ' at a guess by ' : ' by ', <Time at={arrivalAt} />],
        '. ',
        delay && delayMessages[delay.code],
      ]
    case 'compensating':
      return ['The recipient was not paid, and ', <Amount of={send} />, ' is on its way back to the sender.']
    case 'compensation_failed':
      return ['The recipient was not paid, and the refund of ', <Amount of={send} />, ' waits for an operator.']
    case 'compensated':
      return ['The recipient was not paid, and the sender has ', <Amount of={send} />, ' back, fees included.']
    case 'rejected':
      return progress.failure?.step === 'screen'
        ? 'The transfer was stopped before any money left the sender’s account.'
        : ['The transfer was stopped, and the sender has ', <Amount of={send} />, ' back, fees included.']
    case 'returned':
      return isInSuspense
        ? ['The payment came back, and the refund of ', <Amount of={send} />, ' waits for an operator.']
        : ['The payment came back, and the sender has ', <Amount of={send} />, ' back, fees included.']
  }
}

/** Where the money is now, what happens next, and when. */
export const Whereabouts = (props: WhereaboutsProps): Html => <p class="lead">{sentence(props)}</p>
