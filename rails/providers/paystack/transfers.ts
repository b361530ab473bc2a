// Paystack's transfers on the wire, and what the adapter remembers of each.
import { z } from 'zod'
import type { Payout, RailAnswer, RailStore, RejectionCode } from '../../rail.ts'
import { fingerprint, fingerprintOf, payoutKeepMs } from '../adapter.ts'
import { nativeCode } from '../api.ts'

/** A reference may hold `-` but not `:`. */
export const referenceOf = (key: string): string => key.replaceAll(':', '-')

/** `undefined` for a transfer that someone else made on the same account. */
export const keyOf = (reference: string): string | undefined =>
  /^tr_[0-9a-f]{32}-payout(-\d+)?$/.test(reference) ? reference.replaceAll('-', ':') : undefined

export const providerTransfer = z.object({
  reference: z.string(),
  transfer_code: z.string().min(1),
  status: z.string(),
  amount: z.int(),
  currency: z.string(),
  gateway_response: z.string().nullish().catch(undefined),
  recipient: z.object({ details: z.object({ account_number: z.string(), bank_code: z.string() }) }),
})

type ProviderTransfer = z.infer<typeof providerTransfer>

export const detailsOf = ({ amount, currency, recipient: { details } }: ProviderTransfer): string =>
  fingerprint(amount, currency, `${details.bank_code}/${details.account_number}`)

export const detailsOfPayout = (payout: Payout): string =>
  fingerprintOf(payout, `${payout.recipient.account.bank_code}/${payout.recipient.account.account_number}`)

export interface Remembered {
  details?: string
  /** Set before the first request to pay, so while it is missing none can be on its way. */
  recipientCode?: string
  /** The key was refused for good, and Paystack has no record of it. */
  closed?: RailAnswer
  /** A transfer changes in place, so `reversed` does not say whether it had been `success`. */
  wasPaid?: true
  isReversed?: true
  /** The last of its lines that is on the statement. */
  listed?: 'paid' | 'returned'
}

export const recollect = async (store: RailStore, key: string): Promise<Remembered> =>
  (await store.get<Remembered>(`payout:${key}`)) ?? {}

export const remember = (store: RailStore, key: string, change: (known: Remembered) => Remembered) =>
  store.update<Remembered>(`payout:${key}`, (known = {}) => ({ ...known, ...change(known) }), { keepMs: payoutKeepMs })

export const isOpen = (status: string): boolean =>
  !['success', 'reversed', 'failed', 'blocked', 'rejected', 'abandoned'].includes(status)

/** Paystack's refusals mostly have no code, so their words are read. */
const rejections: [RegExp, RejectionCode, nativeCode: string][] = [
  [
    /(cannot|could not) resolve account|account (number|details) (is|are) invalid|bank is invalid/i,
    'invalid_account',
    'account_not_resolved',
  ],
  [/account (is )?(closed|dormant)/i, 'account_closed', 'account_closed'],
  [/watch.?list/i, 'account_blocked', 'watchlist'],
  [/(minimum|maximum) amount|amount (is )?too (small|large)/i, 'amount_out_of_range', 'amount_out_of_range'],
]

/** The refusal for good that these words stand for, if any. */
export function rejectionIn(words: string): Extract<RailAnswer, { kind: 'rejected' }> | undefined {
  const [, code, nativeCode] = rejections.find(([pattern]) => pattern.test(words)) ?? []
  return code && nativeCode ? { kind: 'rejected', code, nativeCode } : undefined
}

/**
 * What a transfer's status means, whether it came from a reply, a webhook or the list. `reversed` is a return only if
 * we had seen `success`, so that answers agree with the statement. Otherwise it is a rejection. The sender is refunded
 * either way.
 */
export async function observe(
  store: RailStore,
  key: string,
  {
    status,
    transfer_code: receipt,
    gateway_response: cause,
  }: Pick<ProviderTransfer, 'status' | 'transfer_code' | 'gateway_response'>,
): Promise<RailAnswer> {
  switch (status) {
    case 'success':
    case 'reversed': {
      // A webhook may be late, so `success` after `reversed` changes nothing.
      const { wasPaid, isReversed } = await remember(store, key, (known) =>
        status === 'reversed' || known.isReversed ? { isReversed: true } : { wasPaid: true },
      )
      if (!isReversed) return { kind: 'paid', receipt }
      const reversal = { code: 'other', nativeCode: 'reversed' } as const
      return wasPaid ? { kind: 'returned', receipt, ...reversal } : { kind: 'rejected', ...reversal }
    }
    case 'pending':
    case 'received':
      return { kind: 'pending' }
    // Unless the reason names the account, the recipient's bank is taken to be at fault, and Paystack advises trying
    // again.
    case 'failed':
      return rejectionIn(cause ?? '') ?? { kind: 'failed', code: 'rail_unavailable', nativeCode: status }
    case 'blocked':
    case 'rejected':
      return { kind: 'rejected', code: 'other', nativeCode: status }
    // The account asks a person for a code, and no transfer will go until that is turned off.
    case 'otp':
      return { kind: 'unauthorized', nativeCode: status }
    case 'abandoned':
      return { kind: 'failed', code: 'rail_unavailable', nativeCode: status, isOutage: true }
    default:
      return { kind: 'unknown', nativeCode: nativeCode.parse(status) }
  }
}
