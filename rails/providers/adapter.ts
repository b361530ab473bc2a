import { hash } from 'node:crypto'
import type { z } from 'zod'
import { dayMs } from '../calendar.ts'
import type { CallOptions, Payout, RailStore } from '../rail.ts'

/** How long an adapter remembers a payout that the provider remembers too. */
export const payoutKeepMs = 90 * dayMs

/** An adapter's options, or an error that names each one that is wrong and quotes none. */
export function readOptions<Options>(adapter: string, shape: z.ZodType<Options>, given: unknown): Options {
  const result = shape.safeParse(given)
  if (result.success) return result.data
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.') || 'options'}: ${message}`)
  throw new TypeError(`${adapter}() was given a wrong option. ${problems.join(' ')}`)
}

export function storeOf(options: CallOptions | undefined): RailStore {
  if (options?.store) return options.store
  throw new TypeError(
    'This adapter needs `store` in the options of each call. Outside the gateway, give memoryStore().',
  )
}

/**
 * A provider does not say if a repeated id has other details, so the adapter compares this hash, which hides the
 * account.
 */
export const fingerprint = (minorUnits: bigint | number, currency: string, account: string): string =>
  hash('sha256', `${minorUnits} ${currency} ${account}`).slice(0, 24)

export const fingerprintOf = ({ amount }: Payout, account: string): string =>
  fingerprint(amount.amount, amount.currency, account)
