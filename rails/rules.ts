import type { Currency } from '../ledger/money.ts'
import type { Coverage, DelayCode, RailName, RecipientAccount, RejectionCode } from './rail.ts'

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

/** The characters that a rail carries in names and references. `sepa` is letters, digits and `/ - ? : ( ) . , ' +`. */
export type Alphabet = 'unicode' | 'sepa' | 'faster_payments'

/** What each of a rail's own codes means. */
export type NativeCodes = Readonly<Record<string, RejectionCode | DelayCode | 'unauthorized' | 'unknown'>>

/** What the simulator needs, beyond the rules, to pass for a rail. */
export interface Simulation {
  /** A receipt in the rail's own format. No two payments on a rail share a `serial`. */
  receipt(serial: number, paidAt: Date): string
  /** When a payout that is going to come back does so. The default is a day after it was paid. */
  returnAt?(paidAt: Date): Date
  /** The rail finds a closed account only after it has paid, so the money comes back as a return. */
  closedAccountReturns?: boolean
}

/** What is true of a rail whichever provider connects to it. Amounts are in minor units. */
export interface RailRules {
  name: RailName
  title: string
  currency: Currency
  /** Every payment is a multiple of this. */
  payableUnit: bigint
  amountMin: bigint
  amountMax: bigint
  /** The most that one account may receive in a day, which starts at midnight in the rail's own time zone. */
  dailyCap?: { amountMax: bigint; utcOffsetHours: number }
  /** Both count characters as they are sent, after `spellFor`. */
  nameLengthMax: number
  referenceLengthMax: number
  recipientFields: RecipientField[]
  alphabet: Alphabet
  codes: NativeCodes
  /** Whether the rail pays while the caller waits, at any hour. */
  instant: boolean
  /** Whether a pending payout can be recalled. */
  recallable: boolean
  /** Whether a paid payout can come back. */
  returns: boolean
  /** In words: "Within seconds, at any hour". */
  timing: string
  /** Reads the account fields as people type them. A field that is not this rail's is a problem. */
  checkAccount(fields: Readonly<Record<string, string | undefined>>): AccountCheck
  /** Tells one bank from another, well enough to see whether failures have one in common. A wallet stands for itself. */
  bankOf(account: RecipientAccount): string
  /** When a payout submitted at `submittedAt` should reach the recipient. `closedDays` are more holidays, as `2026-11-04`. */
  arrivalAt(submittedAt: Date, closedDays?: readonly string[]): Date
  simulation: Simulation
}

/** A rail's rules, with the limits of one provider where those are tighter. */
export function withinCoverage(rules: RailRules, coverage: Coverage = {}): RailRules {
  const { amountMin = rules.amountMin, amountMax = rules.amountMax } = coverage
  const unit = rules.payableUnit
  return {
    ...rules,
    amountMin: amountMin > rules.amountMin ? ((amountMin + unit - 1n) / unit) * unit : rules.amountMin,
    amountMax: amountMax < rules.amountMax ? (amountMax / unit) * unit : rules.amountMax,
  }
}

/** Equal for equal accounts, in whatever order their fields come. */
export const keyOfAccount = (account: RecipientAccount): string => Object.entries(account).sort().join()
