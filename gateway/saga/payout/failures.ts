// Why a payout was not made, in words fit for its sender.
import type { RejectionCode } from '../../../rails/index.ts'
import { type Attempt, decisiveAttempt } from '../../records/transfers/payout.ts'
import type { Failure, Progress } from '../../records/transfers/transfer.ts'
import { cancelled, type Outcome, refused, screeningRejected } from '../step.ts'

const rejectionMessages: Partial<Record<string, string>> & Record<RejectionCode, string> = {
  account_closed: 'The recipient’s account is closed.',
  account_blocked: 'The recipient’s account cannot take payments.',
  invalid_account: 'The recipient’s account does not exist.',
  name_mismatch: 'The recipient’s name does not match the account.',
  amount_out_of_range: 'The rail does not pay this amount.',
  other: 'The rail refused the payout.',
  recipient_deceased: 'The account’s holder has died.',
}

/** For a payout of which no attempt is open or paid. */
export function refusalOf({ attempts, cancel, isRejected, verdict }: Progress): Outcome {
  const { state, code = 'other', nativeCode } = decisiveAttempt(attempts) ?? {}
  if (isRejected) return screeningRejected
  if (cancel === 'requested') return cancelled
  if (state === 'rejected') return refused(code, rejectionMessages[code] ?? rejectionMessages.other, nativeCode)
  if (verdict) return refused('payout_failed', 'The provider confirmed that the payout was not made and will not be.')
  if (state === 'recalled' && !cancel) return cancelled
  // Its sender was told that the cancel came too late, so it does not end as cancelled.
  if (cancel)
    return refused(
      'payout_failed',
      'The provider did not make the payment. It was being stopped, so it was not tried again.',
      nativeCode,
    )
  const cause = code === 'limit_reached' ? ' The recipient’s account is at its limit.' : ''
  const message = `The provider could not make the payment, in ${attempts.length} attempts.${cause}`
  return refused('payout_failed', message, nativeCode)
}

export const returnOf = ({ code = 'other', nativeCode }: Attempt): Failure => ({
  step: 'payout',
  code,
  message: `The rail sent the payment back. ${rejectionMessages[code] ?? ''}`.trim(),
  nativeCode,
})
