import type { Currency } from '../ledger/money.ts'
import type { Coverage, DelayCode, RailName, RecipientAccount, RejectionCode } from './rail.ts'

/** One of the values that a field allows. People may type its label or an alias for it. */
export interface FieldChoice {
  value: string
  label: string
  aliases?: string[]
}

export interface RecipientField<Name extends string = string> {
  name: Name
  label: string
  example: string
  choices?: FieldChoice[]
  /** What payroll files head its column with, besides its name and its label. */
  headings?: string[]
  /** The codes of banks that payroll files give by name, as `zenith-bank`. */
  codesByName?: Record<string, string>
}

export type AccountCheck =
  /** `country` is ISO 3166-1 alpha-2. `extras` are the optional fields, if any was given. */
  | { ok: true; account: RecipientAccount; extras?: RecipientAccount; country: string }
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
  /** The sandbox's rate for the rail's currency, in units for one US dollar. It is plausible, and not market data. */
  sampleRate?: string
  /** The sandbox's partner for the rail. It is part of ledger accounts' names, so keep it for good. */
  partner?: string
  /** How the rail's realistic provider differs from the others. */
  habits?: { callbacks?: 'only'; submitManyMax?: number }
}

/** How payroll files speak of a rail. */
export interface PayrollHabits {
  /** What a rail column may call it, besides its name and its title. */
  aliases?: string[]
  /** What files call its country, besides its two letters and its usual English name. */
  countryNames?: string[]
  /** What people write for its currency, besides the code and the symbols that Unicode knows. */
  currencySigns?: string[]
  /** Providers' layouts whose amounts are always in its currency, each by the headings that show it. */
  layouts?: string[][]
}

/** What is true of a rail whichever provider connects to it. Amounts are in minor units. */
export interface RailRules {
  name: RailName
  title: string
  /** ISO 3166-1 alpha-2. Null for a rail that reaches several countries. */
  country: string | null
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
  /** Together these say which account is paid. */
  recipientFields: RecipientField[]
  /** These help to reach an account, and are no part of it: with or without them, it is the same account. */
  optionalFields: RecipientField[]
  /** The field that has the account's own number, as opposed to its bank's. Search looks in it. */
  numberField: string
  /** The part of that number by which other rails know the same account, where that is not all of it. */
  sharedNumberOf?(account: RecipientAccount): string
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
  payroll?: PayrollHabits
}

/** A rail's rules, with the limits of one provider where those are tighter. */
export function withinCoverage(
  rules: RailRules,
  coverage: Pick<Coverage, 'amountMin' | 'amountMax' | 'payableUnit'> = {},
): RailRules {
  const { amountMin = 0n, amountMax = rules.amountMax } = coverage
  const unit = leastCommonMultiple(rules.payableUnit, coverage.payableUnit || 1n)
  const roundedUp = (amount: bigint): bigint => ((amount + unit - 1n) / unit) * unit
  const roundedDown = (amount: bigint): bigint => (amount / unit) * unit
  return {
    ...rules,
    payableUnit: unit,
    amountMin: amountMin > rules.amountMin ? roundedUp(amountMin) : roundedUp(rules.amountMin),
    amountMax: amountMax < rules.amountMax ? roundedDown(amountMax) : roundedDown(rules.amountMax),
  }
}

const greatestCommonDivisor = (a: bigint, b: bigint): bigint => (b === 0n ? a : greatestCommonDivisor(b, a % b))
const leastCommonMultiple = (a: bigint, b: bigint): bigint => (a * b) / greatestCommonDivisor(a, b)

const squeezed = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replace(/(mobile)?money$|momo$|cash$/, '')

/** The value that someone means by `typed`: `mtn` and `MTN MoMo` are the operator whose label is MTN. */
export function choiceMeantBy(typed: string, choices: FieldChoice[] = []): string | undefined {
  const meant = squeezed(typed)
  return choices.find(({ value, label, aliases = [] }) => [value, label, ...aliases].map(squeezed).includes(meant))
    ?.value
}

/** Equal for equal accounts, in whatever order their fields come. */
export const keyOfAccount = (account: RecipientAccount): string => Object.entries(account).sort().join()
