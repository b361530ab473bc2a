import type { RailName, RecipientAccount } from '../../rails/index.ts'
import type { PartyType } from '../accounts/schema.ts'
import type { Price } from '../quotes/price.ts'

export const stepNames = ['hold', 'screen', 'reserve', 'swap', 'settle', 'payout'] as const
export type StepName = (typeof stepNames)[number]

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

/** What a transfer's timeline can say about a step. Their positions are stored, so add new ones at the end. */
export const happenings = [
  'done',
  'refused',
  'sent_to_review',
  'approved',
  'submitted',
  'reverted',
  'cancelled',
  'undone',
  'undo_refused',
  'resumed',
  'returned',
] as const
export type Happening = (typeof happenings)[number]

export interface Recipient {
  name: string
  type?: PartyType
  birthDate?: string
  account: RecipientAccount
  country: string
}

export interface Failure {
  step: StepName
  code: string
  message: string
  /** The rail's own code. */
  nativeCode?: string
}

/** What was agreed at acceptance. It never changes. */
export interface Order extends Price {
  /** The transfer's number in the ledger, in jobs and in the vault's bitmap. */
  sequence: number
  id: string
  /** The sender's ledger account. */
  account: number
  rail: RailName
  partner: string
  recipient: Recipient
  reference: string | null
  createdAt: Date
}

/** What only some transfers ever need. */
export interface Remarks {
  failure?: Failure
  /** `refused` means that the rail would not recall it, so the transfer goes on. */
  cancel?: 'requested' | 'refused'
  /** An operator has accepted this transfer although it is over a limit. */
  limitsWaived?: true
  /** The provider's word on a stuck payout, as an operator recorded it. Submissions stop. */
  verdict?: { decision: 'refund' } | { decision: 'paid'; receipt: string }
  /** Earlier settlements that reverted or lost their nonce. */
  failedSettlements?: number[]
  /** While it waits for an answer: how often it has asked, and since when, in epoch milliseconds. */
  waiting?: { tries: number; since: number }
}

/** How far the saga has got. */
export interface Progress {
  /** Goes up with every write. A step commits only if it has not moved. */
  revision: number
  /** The length of the timeline. */
  version: number
  status: Status
  /** The step to run or undo next. */
  step: StepName
  /** When the saga next has work, in epoch milliseconds. Null while it waits for the chain or a person, or has ended. */
  dueAt: number | null
  /** Set from the commit that gives its settlement a nonce. */
  settlement: number | null
  logIndex: number | null
  gasShareWei: bigint | null
  /** The pivot: from here the rail may pay, and only the rail can say that it will not. */
  payoutIntent: boolean
  receipt: string | null
  remarks: Remarks
}

/** A line of the timeline, with the status and step that the transfer had after it. */
export interface Mark {
  step: StepName
  happening: Happening
  at: Date
  /** Present when the status changed, which is what makes an event. */
  change?: { from: Status | null; to: Status; step: StepName; version: number }
}

export interface Transfer extends Order {
  progress: Progress
  /** What has happened since `progress` was stored. */
  unsaved: Mark[]
  /** As stored, it was waiting for an answer, so a case about that may be open. */
  troubled: boolean
}

/** Due for any process, whatever its clock says. */
export const atOnce = 0

export const cohortSizeMax = 500

export const isMoving = (status: Status): boolean => status === 'processing' || status === 'compensating'
