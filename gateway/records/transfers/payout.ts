import type { DelayCode, RejectionCode } from '../../../rails/index.ts'
import { comparable } from '../loose-text.ts'

export const attemptStates = [
  /** Its only calls provably created nothing, so its key is still unused. */
  'unsent',
  /** The intent is committed, and the call is under way. */
  'sending',
  /** A call went unanswered, so the provider may have it, or may yet get it. */
  'unknown',
  'accepted',
  /** The provider has the key with other details, so nothing that it says of the key is about this payout. */
  'conflict',
  'paid',
  'returned',
  /** The provider has closed the key unpaid, for a cause that may pass. */
  'failed',
  'rejected',
  'recalled',
  /** Given up by an operator's verdict, without the provider having closed it. */
  'abandoned',
] as const

export type AttemptState = (typeof attemptStates)[number]

/** One try at a payout, under the key `payoutKey(transfer, number)`. `saga/payout/attempt.ts` has its transitions. */
export interface Attempt {
  /** From 1. */
  number: number
  provider: string
  state: AttemptState
  receipt?: string
  /** Why it was turned away, closed unpaid or sent back. */
  code?: DelayCode | RejectionCode
  nativeCode?: string
  /** It failed for want of float or in an outage, and so does not count towards the bound on attempts. */
  isNotCounted?: true
}

const openStates: AttemptState[] = ['sending', 'unknown', 'accepted', 'conflict']

/** The attempt that the provider may still pay. There is at most one. */
export const openAttempt = (attempts: Attempt[]): Attempt | undefined =>
  attempts.find(({ state }) => openStates.includes(state))

/** The attempt that counts as the payment: the first that is paid, or else the first that was paid and has come back. */
export const paidAttempt = (attempts: Attempt[]): Attempt | undefined =>
  attempts.find(({ state }) => state === 'paid') ?? attempts.find(({ state }) => state === 'returned')

/** The attempt that decides the payout's state: the paid one, or else the last that was sent. */
export const decisiveAttempt = (attempts: Attempt[]): Attempt | undefined =>
  paidAttempt(attempts) ?? attempts.findLast(({ state }) => state !== 'unsent')

export const payoutStateKinds = [
  'unsent',
  'sending',
  'accepted',
  'paid',
  'returned',
  'rejected',
  'recalled',
  'abandoned',
  'failed',
  'conflict',
] as const

/** A summary of a transfer's attempts. It is stored beside the transfer's status, so that a query needs no join. */
export interface PayoutState {
  kind: (typeof payoutStateKinds)[number]
  receipt?: string
}

export const unsent: PayoutState = { kind: 'unsent' }

export function payoutStateOf(attempts: Attempt[]): PayoutState {
  const { state = 'unsent', receipt } = decisiveAttempt(attempts) ?? {}
  return { kind: state === 'unknown' ? 'sending' : state, receipt }
}

export const receiptOf = ({ receipt }: PayoutState): string | null => receipt ?? null

/** Derived, never random: every try, by any process and from any copy of the database, has the same one. */
export const payoutKey = (transferId: string, attempt: number): string =>
  attempt === 1 ? `${transferId}:payout` : `${transferId}:payout:${attempt}`

/** Undefined for a key that is not one of ours. */
export function parsePayoutKey(key: string | null): { transferId: string; attempt: number } | undefined {
  const [, transferId, attempt = '1'] = /^(tr_[0-9a-f]{32}):payout(?::([2-9]|[1-9]\d{1,5}))?$/.exec(key ?? '') ?? []
  return transferId === undefined ? undefined : { transferId, attempt: Number(attempt) }
}

export const transferIdOfKey = (key: string | null): string | undefined => parsePayoutKey(key)?.transferId

export const isSameReceipt = (a: string, b: string): boolean => comparable(a) === comparable(b)

/** The amount that an operator has booked as having come back under this receipt. */
export const partUnder = (parts: Record<string, string> | null, receipt: string): string | undefined =>
  Object.entries(parts ?? {}).find(([name]) => isSameReceipt(name, receipt))?.[1]
