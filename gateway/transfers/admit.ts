import { formatMoney, money, type Standing } from '../../ledger/index.ts'
import { keyReused } from '../idempotency.ts'
import { fieldProblem, Problem } from '../problem.ts'
import { type Application, totalOf } from './application.ts'

/** What acceptance reads under its locks. */
export interface Books {
  halted: boolean
  now: Date
  senders: Map<number, Standing>
  usdcAvailable: bigint
  /** The fingerprints of the applications that were accepted before, by id. */
  fingerprints: Map<string, string>
  spentQuotes: Set<string>
}

export type Admission = 'new' | 'replay' | Problem

/** Decides applications in the order of their arrival, each on what the ones before it have left. */
export function admit(applications: Application[], books: Books): Admission[] {
  const fingerprints = new Map(books.fingerprints)
  const spentQuotes = new Set(books.spentQuotes)
  const available = new Map([...books.senders].map(([number, standing]) => [number, standing.available.amount]))
  let { usdcAvailable } = books

  return applications.map(({ id, fingerprint, account, drafts, quote }) => {
    if (fingerprints.has(id)) return fingerprints.get(id) === fingerprint ? 'replay' : keyReused()
    if (books.halted) return halted()
    if (quote && spentQuotes.has(quote.id)) {
      return fieldProblem('quote_used', 'quote_id', 'This quote has been spent on another transfer. Ask for a new one.')
    }
    if (quote && quote.expiresAt <= books.now) {
      return fieldProblem(
        'quote_expired',
        'quote_id',
        `It expired at ${quote.expiresAt.toISOString()}. Ask for a new one.`,
      )
    }
    const [send, usdc] = [totalOf(drafts, 'send'), totalOf(drafts, 'usdc')]
    const left = available.get(account.number) ?? 0n
    const shortfall = fundsProblem(books.senders.get(account.number) as Standing, left, send)
    if (shortfall) return shortfall
    if (usdc > usdcAvailable) return insufficientLiquidity()

    fingerprints.set(id, fingerprint)
    if (quote) spentQuotes.add(quote.id)
    available.set(account.number, left - send)
    usdcAvailable -= usdc
    return 'new'
  })
}

export function fundsProblem({ frozen, posted }: Standing, available: bigint, needed: bigint): Problem | undefined {
  if (frozen) return accountFrozen()
  if (needed <= available) return undefined
  const [has, needs] = [available, needed].map((amount) => formatMoney(money(amount, posted.currency)))
  return fieldProblem(
    'insufficient_funds',
    'account_id',
    `The account has ${has} available and needs ${needs}. Deposit the rest.`,
  )
}

export const accountFrozen = (): Problem =>
  fieldProblem('account_frozen', 'account_id', 'The account is frozen. An operator must unfreeze it first.')

export const insufficientLiquidity = (): Problem =>
  new Problem(
    'insufficient_liquidity',
    'The vault holds too little USDC for this. Try again once it has been topped up.',
  )

export const halted = (): Problem =>
  new Problem('halted', 'The gateway has stopped until an operator has reconciled it with the chain. Try again later.')
