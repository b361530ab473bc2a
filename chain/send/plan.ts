import { type Address, getAddress } from 'viem'
import type { Payment, Plan, PlanOptions } from '../chain.ts'
import type { Context } from '../context.ts'
import { NodeError, NodeRefusal, nullIfRefused } from '../node/errors.ts'
import { readHeadNumber, throwNodeError } from '../node/reads.ts'
import { encodeSettle } from '../payments.ts'
import { readCursor } from '../store/cursor.ts'
import { waitForLimit } from './daily-limit.ts'
import { diagnose } from './diagnose.ts'
import { gasLimitAfterEstimating, gasLimitAfterSimulating, gasToSimulate } from './gas.ts'

async function simulate(context: Context, partner: Address, payments: Payment[], options: PlanOptions): Promise<Plan> {
  const { db, client, operator, vault } = context
  const call = { account: operator.address, to: vault, data: encodeSettle(partner, payments) }
  const gas = gasToSimulate(payments)
  const [cursor, result] = await Promise.all([
    readCursor(db),
    client
      .call({ ...call, gas })
      .catch(throwNodeError)
      .catch(nullIfRefused),
  ])
  const ready = (gasLimit: bigint): Plan => ({ kind: 'ready', call: { partner, data: call.data, gasLimit } })

  // A new key may settle only once the books have moved to it, which closes whatever the old key left open.
  if (cursor && cursor.operator !== operator.address) return { kind: 'wait', blockReason: 'not_operator' }
  if (result !== null) {
    const wait = options.countsUnmined && (await waitForLimit(context, payments, await readHeadNumber(client)))
    return wait || ready(gasLimitAfterSimulating(gas))
  }

  const diagnosis = await diagnose(context, partner, payments, cursor?.blockNumber ?? 0)
  if (diagnosis) return diagnosis

  // The vault's state shows no cause. Either it has just passed, or an upgrade has made the call need more gas than our
  // bound.
  const estimate = await client.estimateGas({ ...call, blockTag: 'latest', prepare: false }).catch(throwNodeError)
  const gasLimit = gasLimitAfterEstimating(estimate, payments)
  if (gasLimit === null) throw new RangeError('These payments need more gas than one transaction may use. Split them.')
  return ready(gasLimit)
}

export async function plan(
  context: Context,
  partner: Address,
  payments: Payment[],
  options: PlanOptions = {},
): Promise<Plan> {
  try {
    return await simulate(context, getAddress(partner), payments, options)
  } catch (error) {
    // A call that fails for no reason in the vault's state is not the node's fault, and waiting would hide it.
    const callFailed = error instanceof NodeRefusal && /revert|out of ?gas|gas required/i.test(error.message)
    if (callFailed || !(error instanceof NodeError)) throw error
    return { kind: 'wait', blockReason: 'node_unreachable' }
  }
}
