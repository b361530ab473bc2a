// pawaPay's payouts on the wire, and what its words mean.
import { hash } from 'node:crypto'
import anyAscii from 'any-ascii'
import { z } from 'zod'
import { decimalsOf, formatAmount, isFiat, type Money, parseMoney } from '../../../ledger/money.ts'
import { answerForCode } from '../../codes.ts'
import type { Payout, RailAnswer } from '../../rail.ts'
import type { NativeCodes } from '../../rules.ts'
import { fingerprint } from '../adapter.ts'
import { nativeCode } from '../api.ts'
import { marketOfPhone, soleOperatorOf } from './markets.ts'

/** pawaPay wants a UUID of version 4, so a hash of the key is given that version's bits. */
export function payoutIdOf(key: string): string {
  const bytes = hash('sha256', key, 'buffer').subarray(0, 16)
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x40, 6)
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8)
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

export const phoneDigits = ({ recipient }: Payout): string => (recipient.account.phone ?? '').replace('+', '')

const withoutTrailingZeros = (amount: string): string => amount.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, '')

export const amountOf = (amount: Money): string => withoutTrailingZeros(formatAmount(amount))

/** What a request has in either API. */
export function paymentOf(payout: Payout, provider: string): { recipient: object; [field: string]: unknown } {
  const message = anyAscii(payout.reference ?? '')
    .replace(/[^A-Za-z0-9]+/g, ' ')
    .trim()
    .slice(0, 22)
    .trim()
  return {
    amount: amountOf(payout.amount),
    currency: payout.amount.currency,
    recipient: { type: 'MMO', accountDetails: { phoneNumber: phoneDigits(payout), provider } },
    ...(message.length >= 4 && { customerMessage: message }),
  }
}

export const requestFor = (payout: Payout, provider: string): object => ({
  payoutId: payoutIdOf(payout.key),
  ...paymentOf(payout, provider),
  clientReferenceId: payout.transferId,
})

/**
 * Reads a remittance as a payout, from which it differs in the name of its id. It also repeats the sender's identity,
 * which goes no further than this, since only the fields of `shape` are kept.
 */
export const ofEitherApi = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((body) => ({ payoutId: Object(body).remittanceId, ...Object(body) }), z.object(shape))

const failureReason = z.object({ failureCode: nativeCode }).nullish()

/** The reply to one payout of a request, or to a request as a whole. */
export const initiation = ofEitherApi({ payoutId: z.string().nullish(), status: z.string().nullish(), failureReason })

export const failureCodeIn = (body: unknown): string | undefined =>
  initiation.safeParse(body).data?.failureReason?.failureCode

export const providerPayout = ofEitherApi({
  payoutId: z.string(),
  status: z.string(),
  amount: z.coerce.string(),
  currency: z.string(),
  recipient: z.object({ accountDetails: z.object({ phoneNumber: z.coerce.string() }) }),
  providerTransactionId: z.union([z.string(), z.number()]).nullish(),
  failureReason,
})

export type ProviderPayout = z.infer<typeof providerPayout>

/** Replies say `100.00` even of a currency that has no decimals. */
const minorUnitsOf = (amount: string, currency: string): bigint | undefined =>
  isFiat(currency) ? parseMoney(withoutTrailingZeros(amount), currency)?.amount : undefined

/** A wallet or a limit may have fractions that no payout can use. */
export const wholeUnitsOf = (amount: string, currency: string): bigint | undefined =>
  minorUnitsOf(
    amount.replace(/\..*/, (fraction) => fraction.slice(0, decimalsOf(currency) + 1)),
    currency,
  )

export const detailsOf = ({ amount, currency, recipient }: ProviderPayout): string =>
  fingerprint(minorUnitsOf(amount, currency) ?? -1, currency, recipient.accountDetails.phoneNumber)

/** Why a request is refused, which leaves no payout at pawaPay. */
const refusals: NativeCodes = {
  INVALID_PHONE_NUMBER: 'invalid_account',
  AMOUNT_OUT_OF_BOUNDS: 'amount_out_of_range',
  AMOUNT_TOO_LARGE: 'amount_out_of_range',
  AMOUNT_TOO_SMALL: 'amount_out_of_range',
  INVALID_AMOUNT: 'amount_out_of_range',
  INVALID_CURRENCY: 'other',
  INVALID_PROVIDER: 'other',
  PROVIDER_TEMPORARILY_UNAVAILABLE: 'rail_unavailable',
  PAWAPAY_WALLET_OUT_OF_FUNDS: 'float_low',
  AUTHENTICATION_ERROR: 'unauthorized',
  AUTHORISATION_ERROR: 'unauthorized',
  PAYOUTS_NOT_ALLOWED: 'rail_unavailable',
  REMITTANCES_NOT_ALLOWED: 'rail_unavailable',
}

export function answerForRefusal(code: string | undefined, { recipient }: Payout): RailAnswer {
  const answer = answerForCode({ codes: refusals }, code ?? 'REJECTED')
  // In a country with one operator, what stops that one stops every payout on the rail.
  const isSole = soleOperatorOf(marketOfPhone(recipient.account.phone ?? '')) !== undefined
  const stopsAll = answer.kind === 'try_later' && answer.code === 'rail_unavailable' && isSole
  return stopsAll ? { ...answer, isOutage: true } : answer
}

export function answerFor({ payoutId, status, providerTransactionId, failureReason }: ProviderPayout): RailAnswer {
  if (status === 'COMPLETED') return { kind: 'paid', receipt: String(providerTransactionId || payoutId) }
  if (['ACCEPTED', 'ENQUEUED', 'PROCESSING', 'IN_RECONCILIATION'].includes(status)) return { kind: 'pending' }
  if (status !== 'FAILED') return { kind: 'unknown', nativeCode: nativeCode.parse(status) }

  const code = failureReason?.failureCode
  switch (code) {
    case 'RECIPIENT_NOT_FOUND':
      return { kind: 'rejected', code: 'invalid_account', nativeCode: code }
    case 'AMOUNT_TOO_LARGE':
    case 'AMOUNT_TOO_SMALL':
      return { kind: 'rejected', code: 'amount_out_of_range', nativeCode: code }
    case 'MANUALLY_CANCELLED':
      return { kind: 'recalled' }
    case 'WALLET_LIMIT_REACHED':
    case 'RECIPIENT_LIMIT_REACHED':
      return { kind: 'failed', code: 'limit_reached', nativeCode: code }
    case 'PAWAPAY_WALLET_OUT_OF_FUNDS':
      return { kind: 'failed', code: 'float_low', nativeCode: code }
    case 'UNSPECIFIED_FAILURE':
      return { kind: 'failed', code: 'other', nativeCode: code }
    // Another attempt after a failure that we do not understand might be a second payment, so a person decides.
    default:
      return { kind: 'unknown', nativeCode: code ?? status }
  }
}
