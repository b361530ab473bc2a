import type { PostalAddress, Purpose, RailName, RecipientAccount, SourceOfFunds } from '../../../rails/index.ts'
import type { Price } from '../../pricing/price.ts'
import type { PartyType } from '../accounts.ts'
import { type Attempt, type PayoutState, unsent } from './payout.ts'
import type { StepName, TimelineEntry } from './timeline.ts'

export const statuses = [
  'processing',
  'in_review',
  'compensating',
  'completed',
  'rejected',
  'compensated',
  'compensation_failed',
  'returned',
] as const
export type Status = (typeof statuses)[number]

export interface Recipient {
  name: string
  type?: PartyType
  birthDate?: string
  /** The name that the provider has for the account, if it was asked and that is another. It is screened too. */
  heldName?: string
  account: RecipientAccount
  /** The rail's optional fields, such as `operator`. They are kept apart, so that they make no account another one. */
  extras?: RecipientAccount
  /** The provider's guess, where the sender named no operator. It holds for this number alone, so no file gets it. */
  predictedOperator?: string
  country: string
  address?: PostalAddress
  /** The saved recipient that this is, or was when the transfer was made. */
  savedId?: string
  /** The sender's own id for the person, such as an employee's number. */
  payeeId?: string
}

/** The account as adapters and users see it. */
export const withExtras = ({ account, extras, predictedOperator: operator }: Recipient): RecipientAccount =>
  extras || operator ? { ...account, ...(operator && { operator }), ...extras } : account

export const isErased = ({ account }: Pick<Recipient, 'account'>): boolean => Object.keys(account).length === 0

export interface Failure {
  step: StepName
  code: string
  message: string
  /** The rail's own code. */
  nativeCode?: string
}

/** Why a payment is made, and where its money comes from. */
export interface Grounds {
  purpose?: Purpose | null
  sourceOfFunds?: SourceOfFunds | null
}

/** What was agreed at acceptance. It never changes. */
export interface Order extends Price, Grounds {
  /** The transfer's number in the ledger, in jobs and in the vault's bitmap. */
  sequence: number
  id: string
  /** The sender's ledger account. */
  account: number
  /** The revision of the sender's details that travels with it. */
  senderRevision: number
  isInBatch: boolean
  rail: RailName
  partner: string
  /** The name of the adapter that its attempts go to. */
  provider: string
  recipient: Recipient
  reference: string | null
  createdAt: Date
}

/** An operator's decision on a stuck payout, after asking the provider. Nothing more is submitted once there is one. */
export type Verdict = { decision: 'refund' } | { decision: 'paid'; receipt: string }

/** The gate's reasons that last until something lifts them, and wakes the transfer. */
export const blockCauses = ['in_review', 'frozen', 'paused', 'rail_down', 'float_low', 'screening'] as const

export type BlockCause = (typeof blockCauses)[number]

/** Why a step waits: for a block to be lifted, for an answer, or for its next try. */
export type WaitCause =
  | BlockCause
  | 'pending'
  | 'no_answer'
  | 'turned_away'
  | 'limit_reached'
  | 'no_provider'
  | 'attempt_failed'
  | 'settlement'
  | 'resuming'
  | 'next_file'
  | 'monitor'

/** Set while a step waits to be tried again. */
export interface Retry {
  tries: number
  /** In epoch milliseconds. For a payout that is expected later, that time. */
  since: number
  cause?: WaitCause
}

/** What an operator has booked as having come back of a payment, in minor units. */
export interface ReturnedParts {
  /** Each amount in the payout's currency, by the provider's receipt. */
  parts: Record<string, string>
  /** What the sender has had back for them, and what the partner owes for them. */
  principal: string
  usdc: string
}

/** What only some transfers ever have. It is stored as one JSON value, so a new field needs no other edit. */
export class ProgressDetails {
  failure?: Failure
  /** `refused` means that the provider would not give an attempt back. Either way nothing more is submitted. */
  cancel?: 'requested' | 'refused'
  /** Compliance has rejected or blocked the transfer in a review. */
  isRejected?: true
  /** Whatever the sender would get back goes to blocked funds. Their release ends this. */
  isBlocked?: true
  /** What is in blocked funds now, in minor units. */
  blockedAmount?: string
  verdict?: Verdict
  /** An operator has accepted this transfer although it is over a limit. */
  limitsWaived?: true
  /** Until it has passed `screen`: that the monitor must judge it, or its verdict. An approval makes that `clear`. */
  monitor?: 'due' | 'clear' | 'review'
  /** Earlier settlements that reverted or lost their nonce. */
  failedSettlements?: number[]
  retry?: Retry
  returned?: ReturnedParts
}

/** How far the saga has got. A new one is that of a transfer which has yet to take its first step. */
export class Progress extends ProgressDetails {
  /** Goes up with every write. A step commits only if it has not moved. */
  revision = 0
  /** The length of the timeline. */
  version = 0
  status: Status = 'processing'
  /** The step to run or undo next. */
  step: StepName = 'hold'
  /** When the saga next has work, in epoch milliseconds. Null while it waits for the chain or a person, or has ended. */
  dueAt: number | null = dueNow
  /** Set from the commit that gives its settlement a nonce. */
  settlement: number | null = null
  logIndex: number | null = null
  gasShareWei: bigint | null = null
  /** The highest version of any sanctions list when its names were last screened. */
  listVersion: number | null = null
  /** In order of number. A change replaces an attempt, and never alters it. */
  attempts: Attempt[] = []
  payout: PayoutState = unsent
}

/** A line of the timeline, with the status and step that the transfer had after it. */
export interface UnsavedTimelineEntry extends TimelineEntry {
  /** Present when the status changed, which is what makes an event. */
  change?: { from: Status | null; to: Status; step: StepName; version: number }
}

export interface Transfer extends Order {
  progress: Progress
  /** What has happened since `progress` was stored. */
  unsavedTimeline: UnsavedTimelineEntry[]
  /** Its progress as the database has it. */
  stored: Progress
}

/** The due time of work that should start now. It has passed for every process, whatever its clock says. */
export const dueNow = 0

export const cohortSizeMax = 500

export const isMoving = (status: Status): boolean => status === 'processing' || status === 'compensating'

export const awaitsMonitor = ({ monitor, status }: Progress): boolean => monitor === 'due' && status === 'processing'

/** The recipient has the money, and the sender has it back or soon will. */
export const isPaidAndRefunded = ({ status, payout }: Progress): boolean =>
  payout.kind === 'paid' && !['processing', 'in_review', 'completed'].includes(status)

export const progressWith = (progress: Partial<Progress>, change: Partial<Progress> | null): Progress =>
  Object.assign(new Progress(), progress, change)

/** Every step copies every transfer. Naming the fields gives all copies one shape in V8, which a spread does not. */
export const transferOf = (
  order: Order,
  progress: Progress,
  stored = progress,
  unsavedTimeline: UnsavedTimelineEntry[] = [],
): Transfer => ({
  sequence: order.sequence,
  id: order.id,
  account: order.account,
  senderRevision: order.senderRevision,
  isInBatch: order.isInBatch,
  rail: order.rail,
  partner: order.partner,
  provider: order.provider,
  recipient: order.recipient,
  reference: order.reference,
  purpose: order.purpose,
  sourceOfFunds: order.sourceOfFunds,
  createdAt: order.createdAt,
  send: order.send,
  principal: order.principal,
  fees: order.fees,
  usdc: order.usdc,
  receive: order.receive,
  progress,
  unsavedTimeline,
  stored,
})
