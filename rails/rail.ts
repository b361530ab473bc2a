import type { Money } from '../ledger/money.ts'

export const railNames = ['mpesa', 'mtn_momo', 'nip', 'sepa_instant', 'sepa_credit', 'faster_payments', 'eft'] as const

export type RailName = (typeof railNames)[number]

/** A rail's account fields in their one canonical spelling: `{ phone: '+254712345678' }`. */
export type RecipientAccount = Readonly<Record<string, string>>

export interface Payout {
  /** The idempotency key. It is derived from the transfer, and the same on every try. */
  key: string
  transferId: string
  amount: Money
  /** The name is as the sender typed it. An adapter transliterates it if its rail needs that. */
  recipient: { name: string; account: RecipientAccount }
  reference: string | null
}

/** Why a rail will never pay a key, or why it sent the money back. */
export type RejectionCode =
  | 'account_closed'
  | 'account_blocked'
  | 'invalid_account'
  | 'name_mismatch'
  | 'amount_out_of_range'
  | 'recipient_deceased'

/** Why a rail has not paid yet. */
export type DelayCode = 'rail_unavailable' | 'float_low' | 'limit_reached'

/** What a rail says about one key. Only `rejected` and `recalled` close a key unpaid. */
export type RailAnswer =
  | { kind: 'paid'; receipt: string }
  | { kind: 'pending'; expectedAt?: Date }
  | { kind: 'rejected'; code: RejectionCode; nativeCode: string }
  | { kind: 'recalled' }
  | { kind: 'returned'; receipt: string; code: RejectionCode; nativeCode: string }
  | { kind: 'try_later'; code: DelayCode; nativeCode: string }
  | { kind: 'not_found' }
  /** The key is already used for other details. It says nothing about whether that payment was made. */
  | { kind: 'conflict' }
  | { kind: 'unknown'; nativeCode?: string }

/** Money that left for a recipient, or came back. A returned payout has two lines. */
export type StatementLine = { key: string; amount: Money; receipt: string; at: Date } & (
  | { kind: 'paid' }
  | { kind: 'returned'; code: RejectionCode; nativeCode: string }
)

export interface StatementPage {
  lines: StatementLine[]
  /** Continues after these lines, and stays usable at the end of the statement. An empty page is the end. */
  cursor: string | null
}

export interface CallOptions {
  /** Aborts when the gateway stops waiting. The outcome then counts as unknown. */
  signal?: AbortSignal
}

export interface StatementOptions extends CallOptions {
  /** The caller wants no other lines, now or later from this cursor. An adapter may ignore the hint. */
  only?: 'returned'
}

/** A provider's adapter. Whatever a method throws counts as `unknown`. */
export interface Rail {
  /** True for a rail that moves no real money. */
  readonly simulated?: boolean
  /** How many calls of one cohort may be in flight together. The default is 16. */
  readonly concurrencyMax?: number
  /** Pays once per key. A repeat gives the key's present answer, and a closed key never pays. */
  submit(payout: Payout, options?: CallOptions): Promise<RailAnswer>
  status(key: string, options?: CallOptions): Promise<RailAnswer>
  /** `recalled` closes the key for good, even one not seen yet. Any other answer is the key's state, unchanged. */
  recall(payout: Payout, options?: CallOptions): Promise<RailAnswer>
  /** Lines in the order they were written, after `cursor`. Following the cursor never skips one. */
  statement(cursor: string | null, options?: StatementOptions): Promise<StatementPage>
  /** The keys that a provider's callback speaks of. A callback is unsigned, so it only prompts `status`. */
  callbackKeys?(body: unknown): string[]
}
