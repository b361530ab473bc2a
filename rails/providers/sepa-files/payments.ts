// What the adapter stores of each payment. It follows from the journal alone, so whatever changes one can safely run again.
import { money } from '../../../ledger/money.ts'
import type { RailAnswer, RailStore, RejectionCode } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'

export type Refusal = Extract<RailAnswer, { kind: 'rejected' | 'failed' | 'recalled' }>

/** `position` is that of the first report to show it, and so that of its line on the statement. */
interface Movement {
  receipt: string
  position: number
}

export interface Payment {
  cents: string
  /** A fingerprint of the amount and the IBAN. */
  details: string
  /** When it was put in a file, or the bank last accepted it. */
  since: string
  /** The bank's latest status, and when the bank wrote it. A payment that the bank holds may be paid at any time. */
  word?: { isHeld: boolean; atMs: number }
  messageId?: string
  refusal?: Refusal
  /** `debits` has the bank's reference by kind of report, since a notification and a statement tell of the same entry. */
  paid?: Movement & { debits?: Record<string, string> }
  returned?: Movement & { cents: string; code: RejectionCode; nativeCode: string }
}

/** The payments of one file, in one block whose id is also the file's. */
export interface SentFile {
  ids: string[]
  isAccepted?: true
}

/** The transfer's 32 hex digits, and from the second attempt its number in base 36: an id has 35 characters and no `_`. */
export function endToEndIdOf(key: string): string | undefined {
  const [, digits, attempt] = /^tr_([0-9a-f]{32}):payout(?::(\d{1,4}))?$/.exec(key) ?? []
  return digits && digits + (attempt ? Number(attempt).toString(36) : '')
}

export const keyOf = (id: string): string =>
  `tr_${id.slice(0, 32)}:payout${id.length > 32 ? `:${Number.parseInt(id.slice(32), 36)}` : ''}`

/** Some banks give an id back in capitals. */
export const ownId = (text: string | null): string | undefined =>
  text && /^[0-9a-f]{32}[0-9a-z]{0,3}$/i.test(text) ? text.toLowerCase() : undefined

export const messageIdOf = (series: string, sequence: number): string => `CW${series}-${sequence}`

export const isOwnMessage = (text: string | null | undefined): text is string => /^CW[0-9A-F]{10}-\d+$/.test(text ?? '')

export const getPayment = (store: RailStore, id: string): Promise<Payment | undefined> => store.get(`payment:${id}`)

/** Gives `undefined`, and stores nothing, for a payment that is not there. */
export const changePayment = (store: RailStore, id: string, change: (payment: Payment) => Partial<Payment>) =>
  store.update<Payment | undefined>(`payment:${id}`, (payment) => payment && { ...payment, ...change(payment) })

/** A payment that is in a file, or whose key is closed. Any other record is of one that was never sent. */
export async function findPayment(store: RailStore, id: string): Promise<Payment | undefined> {
  const payment = await getPayment(store, id)
  return payment?.messageId || payment?.refusal || payment?.paid ? payment : undefined
}

export function chargeOn({ cents, returned }: Payment): bigint {
  return returned ? BigInt(cents) - BigInt(returned.cents) : 0n
}

export function answerFor(payment: Payment): RailAnswer {
  const { paid, returned, refusal, since, word } = payment
  if (paid && returned) {
    const charge = chargeOn(payment)
    const { code, nativeCode } = returned
    return {
      kind: 'returned',
      receipt: paid.receipt,
      code,
      nativeCode,
      ...(charge && { charge: money(charge, 'EUR') }),
    }
  }
  if (paid) return { kind: 'paid', receipt: paid.receipt }
  if (refusal) return refusal
  const expectedAt = sepaCredit.arrivalAt(new Date(since))
  // If the bank has said nothing for too long, the answer is not `pending`, or an operator could never refund the
  // payment.
  const isOverdue = !word?.isHeld && sepaCredit.arrivalAt(expectedAt).getTime() < Date.now()
  return isOverdue ? { kind: 'unknown', nativeCode: 'NO_DEBIT' } : { kind: 'pending', expectedAt }
}
