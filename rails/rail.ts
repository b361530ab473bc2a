import type { Money } from '../ledger/money.ts'
import type { PostalAddress, Purpose, Requirement, SenderDetails, SourceOfFunds } from './details.ts'

/** The name of a shipped rail, or of one in the configuration. */
export type RailName = string

/** A rail's account fields in their one canonical spelling: `{ phone: '+254712345678' }`. */
export type RecipientAccount = Readonly<Record<string, string>>

export interface Payout {
  /** The idempotency key. It is derived from the transfer and the attempt, and is the same on every try. */
  key: string
  transferId: string
  /** From 1. The next attempt, with a key of its own, starts only after the answer `failed`. */
  attempt: number
  amount: Money
  /** In the sender's currency. `send` is all that they paid: the `fees`, and the rest became `amount` at `rate`. */
  price: { send: Money; fees: Money; rate: string }
  /** As the account had them when the transfer was accepted, and the same on every try. **Never log them.** */
  sender: SenderDetails
  purpose?: Purpose
  sourceOfFunds?: SourceOfFunds
  /**
   * Names and the reference are already within the rail's own characters and lengths. The account also has those of the
   * rail's optional fields that were given, such as `operator`.
   */
  recipient: { name: string; account: RecipientAccount; address?: PostalAddress }
  reference: string | null
}

/** Why a rail will never pay a transfer, or why it sent the money back. `other` has no cause that we know. */
export type RejectionCode =
  | 'account_closed'
  | 'account_blocked'
  | 'invalid_account'
  | 'name_mismatch'
  | 'amount_out_of_range'
  | 'recipient_deceased'
  | 'other'

/** Why a rail has not paid yet. `limit_reached` is the recipient's cap, and `rate_limited` is ours on calls. */
export type DelayCode = 'rail_unavailable' | 'float_low' | 'limit_reached' | 'rate_limited'

/** What a provider says about one key. Only `rejected`, `recalled` and `failed` close a key unpaid. */
export type RailAnswer =
  | { kind: 'paid'; receipt: string }
  | { kind: 'pending'; expectedAt?: Date }
  | { kind: 'rejected'; code: RejectionCode; nativeCode: string }
  | { kind: 'recalled' }
  /** `charge` is what was kept of the money on its way back. */
  | { kind: 'returned'; receipt: string; code: RejectionCode; nativeCode: string; charge?: Money }
  /**
   * This key is closed unpaid, and the next attempt may succeed. With `isOutage`, no payout can until our account is
   * mended, so the provider is taken down. `float_low` holds back only payouts that are at least as large.
   */
  | { kind: 'failed'; code: DelayCode | 'other'; nativeCode: string; retryAfterMs?: number; isOutage?: boolean }
  /**
   * This call created nothing, and the same key is submitted again. With `rate_limited` or `rail_unavailable`, it says
   * nothing of earlier calls. With `isOutage`, every payout would get this answer, so the provider is taken down.
   */
  | { kind: 'try_later'; code: DelayCode; nativeCode: string; retryAfterMs?: number; isOutage?: boolean }
  | { kind: 'not_found' }
  /** The key is already used for other details. It says nothing about whether that payment was made. */
  | { kind: 'conflict' }
  /** The provider refuses our credentials or our account. It says nothing of the key. */
  | { kind: 'unauthorized'; nativeCode?: string }
  | { kind: 'unknown'; nativeCode?: string }

/**
 * Money that left for a recipient, came back, or was charged. A returned payout has two lines.
 * `key` is null where the provider does not give it: the line is then matched by its receipt.
 */
export type StatementLine = { key: string | null; amount: Money; receipt: string; at: Date } & (
  | { kind: 'paid' }
  /** `amount` is what came back, and `charge` what was kept of it. */
  | { kind: 'returned'; code: RejectionCode; nativeCode: string; charge?: Money }
  /** A fee is booked once for each `receipt`, however often it is listed. */
  | { kind: 'fee' }
)

export interface StatementPage {
  lines: StatementLine[]
  /** Continues after these lines, and stays usable at the end of the statement. An empty page is the end. */
  cursor: string | null
}

/** An adapter's own durable values, which are JSON. All processes share them, and each provider has its own. */
export interface RailStore {
  get<Value>(name: string): Promise<Value | undefined>
  /** With `keepMs`, the value is forgotten after that long. */
  set(name: string, value: unknown, options?: { keepMs?: number }): Promise<void>
  /** Replaces a value with no other change in between, and gives the new one. `undefined` deletes it. */
  update<Value>(
    name: string,
    change: (value: Value | undefined) => Value,
    options?: { keepMs?: number },
  ): Promise<Value>
  delete(name: string): Promise<void>
  /** The values whose names begin with `prefix`, in order of name: 1,000 at most, from after the name `after`. */
  list<Value>(prefix: string, options?: { after?: string }): Promise<{ name: string; value: Value }[]>
}

/** The gateway and the conformance suite give all of these with every call. */
export interface CallOptions {
  /** Aborts when the gateway stops waiting. The outcome then counts as unknown. */
  signal?: AbortSignal
  /** The rail that the call is for, since one adapter may serve several. */
  rail?: RailName
  store?: RailStore
  /** Where the provider should send callbacks. Its path is secret, and an adapter may add to it. */
  callbackUrl?: string
  /** A call counts as one request against the rate limit. Await this before each further one. */
  nextRequest?(): Promise<void>
  /** The latest restore of the gateway's database, if any. What `store` was given between the two times may be lost. */
  lastRestore?(): Promise<{ noticedAt: Date; intactUntil: Date | null } | undefined>
}

export interface StatusOptions extends CallOptions {
  /** What the key stands for, so that an adapter can compare it with the provider's record. A probe has none. */
  payout?: Payout
}

/** A provider's callback, as it arrived. */
export interface RailCallback {
  method: string
  /** The whole URL under the gateway's public address, as a signature would cover it. */
  url: string
  /** Names are in lower case. */
  headers: Readonly<Record<string, string>>
  body: Uint8Array
  /** Whether it came to `callbackUrl` or below, which only the provider has been told. */
  isOnSecretPath: boolean
}

/** What an adapter has learned without being asked about a key. */
export interface RailNotification {
  /** Keys to ask `status` about now. This is all that an unverified callback may give. */
  keys?: string[]
  /** Answers that the adapter has verified as the provider's own. **The gateway acts on them.** */
  results?: { key: string; answer: RailAnswer }[]
  /** What a person must look at. One case is open for a `subject` at a time. Quote no secret and no recipient. */
  alerts?: { subject: string; summary: string }[]
  /** Is called once all of this has been committed. Until then, keep giving the same keys, results and alerts. */
  acknowledge?(): Promise<void>
}

/** What a provider pays on a rail, where that is less than the rail allows. Amounts are in minor units. */
export interface Coverage {
  amountMin?: bigint
  amountMax?: bigint
  /** It pays only multiples of this. */
  payableUnit?: bigint
  /** The mobile operators that it may pay at, where it knows them. */
  operators?: OperatorCoverage[]
  /** Whether `refusalOf` would judge this payment better if it knew the operator. `predictOperator` is then asked first. */
  needsOperator?(account: RecipientAccount, amount?: bigint): boolean
  /** Why it would refuse to pay this account, or to pay it this amount, in words for the sender. */
  refusalOf?(account: RecipientAccount, amount?: bigint): string | undefined
}

export interface OperatorCoverage {
  code: string
  /** A `delayed` operator's payouts queue at the provider. One that is `down` takes none for now. */
  status: 'up' | 'delayed' | 'down'
  amountMin?: bigint
  amountMax?: bigint
}

export type NameLookup = { kind: 'found'; name: string } | { kind: 'not_found' } | { kind: 'unknown' }

/** Accounts that a provider's sandbox pays, rejects, and leaves pending. */
export interface TestRecipients {
  paid: RecipientAccount
  rejected?: RecipientAccount
  pending?: RecipientAccount
}

/** A provider's adapter. Whatever a method throws counts as `unknown`. */
export interface Rail {
  /** Names the provider and the merchant account, for good: `acme-eu`. A payout is only ever asked of the one that it was accepted for. */
  readonly name: string
  /** The rails that it can pay on. A configuration that gives it another is refused. */
  readonly rails?: readonly RailName[]
  /** The details that its payouts must have. A request that lacks any is refused before it is accepted. */
  readonly requires?: readonly Requirement[]
  /** True for a rail that moves no real money. */
  readonly simulated?: boolean
  /** Adapters that give the same one share the gateway's workers, so one that is slow delays the others. The default is `name`. */
  readonly workerPool?: string
  /** How many calls one process may have in flight. The default is 16, or what `requestsPerSecondMax` needs. */
  readonly concurrencyMax?: number
  /** The most requests a second, from all processes together. */
  readonly requestsPerSecondMax?: number
  /** How long one call may take. The default is 30 seconds. */
  readonly timeoutMs?: number
  /** Pays once per key. A repeat gives the key's present answer, and a closed key never pays. */
  submit(payout: Payout, options?: CallOptions): Promise<RailAnswer>
  /** As `submit`, in one request, with an answer for each payout in order. */
  submitMany?(payouts: Payout[], options?: CallOptions): Promise<RailAnswer[]>
  /** The most payouts that `submitMany` takes. The default is 20. */
  readonly submitManyMax?: number
  /**
   * For a provider that takes payouts in files: `submitMany` is called this often, or sooner when it would be full.
   * Payouts wait in the gateway until then, where they can still be stopped, so keep no queue.
   */
  readonly submitEveryMs?: number
  status(key: string, options?: StatusOptions): Promise<RailAnswer>
  /** `recalled` closes the key for good, even one not seen yet. Any other answer is the key's state, unchanged. */
  recall?(payout: Payout, options?: CallOptions): Promise<RailAnswer>
  /** Lines in the order they were written, after `cursor`. Following the cursor never skips one. */
  statement?(cursor: string | null, options?: CallOptions): Promise<StatementPage>
  /** What we hold at the provider for this rail. */
  balance?(options?: CallOptions): Promise<Money>
  /** Is asked about once a minute while quotes are made, and has two seconds. What it excludes is refused before any money moves. */
  coverage?(options?: CallOptions): Promise<Coverage>
  /** The mobile operator of a wallet. Failures at one operator never take the provider down. */
  operatorOf?(account: RecipientAccount): string
  /** The code of the operator that a wallet is probably at. The gateway stores it as the recipient's `operator`. */
  predictOperator?(account: RecipientAccount, options?: CallOptions): Promise<string | undefined>
  /** The name in which an account is held. It moves no money. */
  lookUpName?(account: RecipientAccount, options?: CallOptions): Promise<NameLookup>
  /** Reads a callback from its raw bytes. If it throws, the sender is told that the callback was not understood. */
  callback?(request: RailCallback, options?: CallOptions): Promise<RailNotification>
  /** Work of the adapter's own, such as reading files, which one process at a time runs every `pollEveryMs`. */
  poll?(options?: CallOptions): Promise<RailNotification>
  /** The default is 10 seconds. */
  readonly pollEveryMs?: number
  /** For `causeway rails check`, in place of asking `status` and `balance`. It throws with the cause, and no secret. */
  verify?(options?: CallOptions): Promise<void>
  /** For `causeway rails check --pay`: recipients in the provider's sandbox. **Give none where money is real.** */
  testRecipients?(rail: RailName): TestRecipients | undefined
}

/** What to tell the author of an adapter that still has `callbackKeys`, whose callbacks would otherwise go unread. */
export const callbackKeysFault = (adapter: Rail): string | undefined =>
  'callbackKeys' in adapter
    ? 'callbackKeys has been removed. To upgrade, give `callback` instead: `async callback({ body }) { return { keys: keysOf(JSON.parse(Buffer.from(body).toString())) } }`, where keysOf is what callbackKeys was.'
    : undefined
