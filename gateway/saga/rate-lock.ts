import type { Gateway } from '../gateway.ts'
import type { Transfer } from '../transfers/transfer.ts'
import { refused } from './step.ts'

export const rateLockEndsAt = ({ createdAt }: Transfer, { settings }: Gateway): number =>
  createdAt.getTime() + settings.rateLockMs

export const rateLockHasLapsed = (transfer: Transfer, gateway: Gateway): boolean =>
  gateway.now().getTime() >= rateLockEndsAt(transfer, gateway)

export const rateLockExpired = refused(
  'rate_lock_expired',
  'The quoted rate was no longer held when the transfer could go on. Send it again at today’s rate.',
)
