import { type Balance, formatMoney, money } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import { fieldProblem, fieldsProblem, Problem } from '../platform/problem.ts'
import type { Account, Holder, Metadata } from '../records/accounts.ts'
import type { Actor } from '../records/audit.ts'
import type { Quote } from '../records/quotes.ts'
import { keyReused } from '../records/requests.ts'
import type { EarlierAcceptances } from '../records/transfers/acceptance.ts'
import type { Grounds, Transfer } from '../records/transfers/transfer.ts'
import type { Commit } from '../saga/step.ts'
import type { Duplicates, LabelledPayment } from './duplicates.ts'
import { type DetailCheck, detailErrors } from './required-details.ts'

/** A transfer that has been priced and checked, and is not yet accepted. */
export interface PricedTransfer extends LabelledPayment, Grounds {
  rail: RailName
  reference: string | null
  metadata: Metadata | null
}

/** One request for one transfer or for a batch. All its transfers are accepted, or none. */
export interface SendRequest {
  /** The transfer's id or the batch's. It is derived from the idempotency key. */
  id: string
  fingerprint: string
  account: Pick<Account, 'number' | 'id'>
  actor: Actor
  priced: PricedTransfer[]
  /** The stored quote that it spends. */
  quote?: Quote
  /** Runs in the commit that accepts it. A problem that it throws refuses the request. */
  alongside?(commit: Commit): Promise<void>
}

export type Acceptance = { replayed: false; transfers: Transfer[] } | { replayed: true }

export const isBatch = ({ id }: Pick<SendRequest, 'id'>): boolean => id.startsWith('batch_')

export const totalOf = (priced: PricedTransfer[], of: 'send' | 'usdc'): bigint =>
  priced.reduce((sum, transfer) => sum + transfer.price[of].amount, 0n)

/** What acceptance reads under its locks. */
export interface AdmissionFacts extends EarlierAcceptances {
  now: Date
  senders: Map<number, Balance>
  holders: Map<number, Holder>
  checkDetails: DetailCheck
  usdcAvailable: bigint
  duplicates: Duplicates
}

type Admission = 'new' | 'replay' | Problem

/** Decides requests in the order of their arrival, each on what the ones before it have left. */
export function admit(requests: SendRequest[], facts: AdmissionFacts): Admission[] {
  const fingerprints = new Map(facts.fingerprints)
  const spentQuotes = new Set(facts.spentQuotes)
  const available = new Map([...facts.senders].map(([number, balance]) => [number, balance.available.amount]))
  let { usdcAvailable } = facts

  return requests.map((request) => {
    const { id, fingerprint, account, priced, quote } = request
    if (fingerprints.has(id)) return fingerprints.get(id) === fingerprint ? 'replay' : keyReused()
    if (facts.halted) return halted()
    if (quote && spentQuotes.has(quote.id)) {
      return fieldProblem('quote_used', 'quote_id', 'This quote has been spent on another transfer. Ask for a new one.')
    }
    if (quote && quote.expiresAt <= facts.now) {
      return fieldProblem(
        'quote_expired',
        'quote_id',
        `It expired at ${quote.expiresAt.toISOString()}. Ask for a new one.`,
      )
    }
    const missing = detailErrors(facts.checkDetails(facts.holders.get(account.number) as Holder, priced), priced)
    if (missing.length > 0) return fieldsProblem('details_required', missing)
    const repeats = facts.duplicates.errorsIn(request)
    if (repeats.length > 0) return fieldsProblem('duplicate_transfer', repeats)
    const [send, usdc] = [totalOf(priced, 'send'), totalOf(priced, 'usdc')]
    const left = available.get(account.number) ?? 0n
    const shortfall = fundsProblem(facts.senders.get(account.number) as Balance, left, send)
    if (shortfall) return shortfall
    if (usdc > usdcAvailable) return insufficientLiquidity()

    fingerprints.set(id, fingerprint)
    facts.duplicates.add(request)
    if (quote) spentQuotes.add(quote.id)
    available.set(account.number, left - send)
    usdcAvailable -= usdc
    return 'new'
  })
}

export function fundsProblem(
  { frozen, posted }: Balance,
  available: bigint,
  needed: bigint,
  remedy = 'Deposit the rest.',
): Problem | undefined {
  if (frozen) return accountFrozen()
  if (needed <= available) return undefined
  const [has, needs] = [available, needed].map((amount) => formatMoney(money(amount, posted.currency)))
  return fieldProblem(
    'insufficient_funds',
    'account_id',
    `The account has ${has} available and needs ${needs}. ${remedy}`,
  )
}

const accountFrozen = (): Problem =>
  fieldProblem('account_frozen', 'account_id', 'The account is frozen. Compliance must unfreeze it first.')

export const insufficientLiquidity = (): Problem =>
  new Problem(
    'insufficient_liquidity',
    'The vault holds too little USDC for this. Try again once it has been topped up.',
  )

export const halted = (): Problem =>
  new Problem('halted', 'The gateway has stopped until an operator has reconciled it with the chain. Try again later.')
