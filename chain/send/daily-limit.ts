import type { Payment, Plan } from '../chain.ts'
import type { Context } from '../context.ts'
import { sumOf } from '../events.ts'
import { nullIfReverted } from '../node/errors.ts'
import { readNonce, readView } from '../node/reads.ts'
import { paymentsIn } from '../payments.ts'
import { readCalldataFrom } from '../store/open-transactions.ts'

/** A plan that names the payments over the vault's daily limit, counting our unmined settlements. Null if all fit. */
export async function waitForLimit(context: Context, payments: Payment[], block: number): Promise<Plan | null> {
  const { db, client, vault, operator } = context
  const unmined = await readCalldataFrom(db, operator.address, await readNonce(client, operator.address, block))
  // A vault of the first release has no limit, and reverts when asked for it.
  const leftToday = await readView(client, vault, ['leftToday'], block).catch(nullIfReverted)
  const over = leftToday === null ? [] : beyond(leftToday - sumOf(unmined.flatMap(paymentsIn)), payments)
  return over.length > 0 ? { kind: 'wait', blockReason: 'daily_limit', sequences: over } : null
}

/** The sequences that do not fit in `amount`. The oldest go first, but one that is too large holds up no other. */
function beyond(amount: bigint, payments: Payment[]): number[] {
  const over: number[] = []
  let left = amount
  for (const payment of payments.toSorted((a, b) => a.sequence - b.sequence)) {
    if (payment.amount <= left) left -= payment.amount
    else over.push(payment.sequence)
  }
  return over
}
