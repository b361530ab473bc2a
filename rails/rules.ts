import type { Currency } from '../ledger/money.ts'
import type { RailName, RecipientAccount } from './rail.ts'

export interface RecipientField {
  name: string
  label: string
  example: string
}

export type AccountCheck =
  /** `country` is ISO 3166-1 alpha-2. */
  | { ok: true; account: RecipientAccount; country: string }
  /** `message` names the cause and the remedy. */
  | { ok: false; problems: { field: string; message: string }[] }

/** What is true of a rail whichever provider connects to it. Amounts are in minor units. */
export interface RailRules {
  name: RailName
  title: string
  currency: Currency
  /** Every payment is a multiple of this. */
  payableUnit: bigint
  amountMin: bigint
  amountMax: bigint
  referenceLengthMax: number
  recipientFields: RecipientField[]
  recallable: boolean
  /** Whether a paid payout can come back. */
  returns: boolean
  /** In words: "Within seconds, at any hour". */
  timing: string
  /** Reads the account fields as people type them. A field that is not this rail's is a problem. */
  checkAccount(fields: Readonly<Record<string, string | undefined>>): AccountCheck
  /** When a payout submitted at `submittedAt` should reach the recipient. */
  arrivalAt(submittedAt: Date): Date
}
