import type { RailName } from '../../rails/index.ts'
import type { Actor } from '../access/audit.ts'
import type { Account } from '../accounts/accounts.ts'
import type { Metadata } from '../accounts/schema.ts'
import type { Price } from '../quotes/price.ts'
import type { Quote } from '../quotes/quotes.ts'
import type { Recipient, Transfer } from './transfer.ts'

/** A transfer that has been priced and checked, and is not yet accepted. */
export interface Draft {
  id: string
  rail: RailName
  price: Price
  recipient: Recipient
  reference: string | null
  externalId: string | null
  metadata: Metadata | null
}

/** One request for one transfer or for a batch. All its drafts are accepted, or none. */
export interface Application {
  /** The transfer's id or the batch's. It is derived from the idempotency key. */
  id: string
  fingerprint: string
  account: Pick<Account, 'number' | 'id'>
  actor: Actor
  drafts: Draft[]
  /** The stored quote that it spends. */
  quote?: Quote
}

export type Acceptance = { replayed: false; transfers: Transfer[] } | { replayed: true }

export const isBatch = ({ id }: Pick<Application, 'id'>): boolean => id.startsWith('batch_')

export const totalOf = (drafts: Draft[], of: 'send' | 'usdc'): bigint =>
  drafts.reduce((sum, draft) => sum + draft.price[of].amount, 0n)
