// Paystack's transfers on the wire, and what the adapter remembers of each.
import { z } from 'zod'
import type { Payout, RailAnswer, RailStore, RejectionCode } from '../../rail.ts'
import { spellFor } from '../../transliterate.ts'
import { fingerprint, fingerprintOf, payoutKeepMs } from '../adapter.ts'
import { nativeCode } from '../api.ts'
import { type Destination, nationalNumber, type PaystackRail } from './rails.ts'

/** A reference may hold `-` but not `:`. */
export const referenceOf = (key: string): string => key.replaceAll(':', '-')

/** `undefined` for a transfer that someone else made on the same account. */
export const keyOf = (reference: string): string | undefined =>
  /^tr_[0-9a-f]{32}-payout(-\d+)?$/.test(reference) ? reference.replaceAll('-', ':') : undefined

/** Less of a name than this tells the recipient nothing. */
const nameLengthMin = 3

/** The reference comes first and whole, since a recipient may match the payment by it. The name gets what room is left. */
export function narrationOf({ rules }: PaystackRail, payout: Payout): string {
  const reference = spellFor(rules, payout.reference ?? '', 'reference')
  const name = spellFor(rules, payout.sender.name)
  const lead = reference ? `${reference} from ` : 'From '
  const hasRoom = lead.length + Math.min(name.length, nameLengthMin) <= rules.referenceLengthMax
  return name && hasRoom ? spellFor(rules, lead + name, 'reference') : reference
}

export const providerRecipient = z.object({
  type: z.string().nullish(),
  details: z.object({ account_number: z.string(), bank_code: z.string() }),
})

export const providerTransfer = z.object({
  reference: z.string(),
  transfer_code: z.string().min(1),
  status: z.string(),
  amount: z.int(),
  currency: z.string(),
  gateway_response: z.string().nullish().catch(undefined),
  recipient: providerRecipient,
})

type ProviderTransfer = z.infer<typeof providerTransfer>

const isWallet = ({ type }: { type?: string | null }): boolean => type === 'mobile_money'

/** A country has one rail for banks and at most one for wallets, so the exact type of a bank account is not relied on. */
export const isOnRail = ({ currency, recipient }: ProviderTransfer, rail: PaystackRail): boolean =>
  currency === rail.rules.currency && isWallet(recipient) === isWallet(rail)

export const spelled = ({ bank_code, account_number }: Destination): string => `${bank_code}/${account_number}`

/** Paystack may show a wallet's number with its calling code. */
export function accountOf(recipient: ProviderTransfer['recipient']): string {
  const { bank_code, account_number: number } = recipient.details
  return spelled({ bank_code, account_number: isWallet(recipient) ? nationalNumber(number) : number })
}

export const detailsOf = ({ amount, currency, recipient }: ProviderTransfer): string =>
  fingerprint(amount, currency, accountOf(recipient))

export function detailsOfPayout({ destinationOf }: PaystackRail, payout: Payout): string {
  const destination = destinationOf(payout.recipient.account)
  return fingerprintOf(payout, 'refusal' in destination ? '' : spelled(destination))
}

export interface Remembered {
  details?: string
  /** Set before the first request to pay, so while it is missing none can be on its way. */
  recipientCode?: string
  /** The key was refused for good, and Paystack has no record of it. */
  closed?: RailAnswer
  /** A transfer changes in place, so `reversed` does not say whether it had been `success`. */
  wasPaid?: true
  isReversed?: true
  /** How far its lines are on the statement. `fee` is a transfer that was charged for and not paid. */
  listed?: 'fee' | 'paid' | 'returned'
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
