import { type Drift, type Money, type MoneyJson, money, moneyJson } from '../../../ledger/index.ts'

export const breakKinds = [
  'vault_balance',
  'gas_balance',
  'settlement_unknown',
  'settlement_differs',
  'settlement_missing',
  'payout_unknown',
  'payout_differs',
  'payout_missing',
  'return_unbooked',
  'return_missing',
  'transit_balance',
  'hold',
  'receivable',
  'stored_balance',
  'bank_missing',
  'bank_balance',
  'chain_unreachable',
  'rail_unreachable',
] as const
export type BreakKind = (typeof breakKinds)[number]

export interface Break {
  kind: BreakKind
  transfer_id: string | null
  detail: string
  /** What the gateway's records call for. The three amounts are null where nothing could be compared. */
  expected: MoneyJson | null
  /** What was found. */
  actual: MoneyJson | null
  /** `actual` less `expected`. */
  difference: MoneyJson | null
}

/** What a person needs to end a break, besides its amounts. It goes into the case's evidence. */
export interface Particulars {
  /** The ledger account that differs, and which of its stored figures. */
  account?: string
  figure?: Drift['of']
  sequence?: number
  partner?: string
  /** What the provider reports, where that can be booked as it is. */
  unbooked?: { kind: 'paid' | 'returned'; attempt: number; receipt: string; amount: MoneyJson }
  /** The deposit, withdrawal, trade or adjustment that no statement shows, and whose it is. */
  posting?: string
  account_id?: string
  /** The day on which an adjustment would put the right month's books right. */
  day?: string
}

/** What a run could not compare. It is not a break, but it has not been shown to be right either. */
export interface Unchecked {
  /** `the chain`, or a provider on its rail. */
  source: string
  /** `pruned`: the source no longer has it. `behind`: there was too much that is new for one run. */
  reason: 'pruned' | 'behind'
  detail: string
}

export interface Reconciliation {
  ok: boolean
  breaks: Break[]
  /** Found, but left out of `breaks` because their kind has too many. */
  breaks_omitted: number
  /** Differences from a witness that a person has explained, or booked by an adjustment. They are breaks no longer. */
  ended: Break[]
  unchecked: Unchecked[]
  /** Whether it read all history. */
  full: boolean
  block_number: number | null
  checked_at: string
}

/** A break as a check reports it. */
export interface Finding {
  kind: BreakKind
  transferId?: string | null
  /** What distinguishes it from other breaks of its kind and transfer, in every run: an account, a rail, a transaction. */
  about?: string
  detail: string
  amounts?: { expected: Money; actual: Money }
  particulars?: Particulars
  /** As in `OpenBreak`. */
  at?: number | undefined
  said?: unknown
}

export const subjectOf = ({ kind, transferId, about }: Pick<Finding, 'kind' | 'transferId' | 'about'>): string =>
  [kind, transferId, about].filter(Boolean).join(' ')

export type Report = (finding: Finding) => void

export const amounts = (
  currency: Money['currency'],
  expected: bigint | string,
  actual: bigint | string,
): Finding['amounts'] => ({
  expected: money(BigInt(expected), currency),
  actual: money(BigInt(actual), currency),
})

export function breakOf({ kind, transferId = null, detail, amounts }: Finding): Break {
  const { expected, actual } = amounts ?? {}
  const isComparable = expected && actual?.currency === expected.currency
  return {
    kind,
    transfer_id: transferId,
    detail,
    expected: expected ? moneyJson(expected) : null,
    actual: actual ? moneyJson(actual) : null,
    difference: isComparable ? moneyJson(money(actual.amount - expected.amount, actual.currency)) : null,
  }
}

/** Bounds a run's memory and its answer, however much is wrong. */
export const breaksPerKindMax = 10_000
