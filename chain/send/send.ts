import type { SendReport } from '../chain.ts'
import type { Context, Stopwatch } from '../context.ts'
import { NodeError } from '../node/errors.ts'
import { readHeadNumber, readNonce, readTipWei, readWei } from '../node/reads.ts'
import { type OpenTransaction, readOpen } from '../store/open-transactions.ts'
import { broadcast, SignerFailed } from './broadcast.ts'
import { type Conditions, decideRound, type Round } from './round.ts'

/** Base's pool keeps no more than this for one key. */
const inFlightMax = 16

type Outcome = Omit<SendReport, 'open'>

async function readConditions(
  { client, operator, l1Price: readL1Price, now }: Context,
  headNumber: number,
): Promise<Conditions> {
  const [gasPrice, tipWei, balanceWei, l1Price] = await Promise.all([
    client.getGasPrice(),
    readTipWei(client),
    readWei(client, operator.address, 'latest'),
    readL1Price(),
  ])
  const baseFeeWei = gasPrice > tipWei ? gasPrice - tipWei : 0n
  return { headNumber, baseFeeWei, tipWei, balanceWei, l1Price, now: now() }
}

async function sendRound(context: Context, stillHead: Stopwatch, ours: OpenTransaction[]): Promise<Outcome> {
  const [nextNonce, head] = await Promise.all([
    readNonce(context.client, context.operator.address, 'latest'),
    readHeadNumber(context.client),
  ])
  const unmined = ours.filter(({ nonce }) => nonce >= nextNonce && nonce < nextNonce + inFlightMax)
  // Most rounds only wait for confirmation, and need no prices.
  const round: Round =
    unmined.length > 0
      ? decideRound(unmined, await readConditions(context, head), context)
      : { actions: [], blockReason: null }
  const hint = await broadcast(context, round.actions, head)
  const blockReason = hint && /insufficient funds/i.test(hint) ? 'gas_low' : round.blockReason

  // An idle chain may have stood still for hours, so the wait counts from when this transaction could be mined.
  if (blockReason) stillHead.reset()
  else if (stillHead.unchangedForMs(`${head} ${ours[0]?.id}`) >= context.haltedAfterMs) {
    // It may be only this node that has stopped.
    context.rotate()
    return { blockReason: 'chain_halted', ...(hint && { hint }) }
  }
  return { blockReason, ...(hint && { hint }) }
}

export async function send(context: Context, stillHead: Stopwatch): Promise<SendReport> {
  const all = await readOpen(context.db)
  const open = all.length
  const ours = all.filter(({ operator }) => operator === context.operator.address)
  if (ours.length === 0) return { open, blockReason: open > 0 ? 'not_operator' : null }
  try {
    return { open, ...(await sendRound(context, stillHead, ours)) }
  } catch (error) {
    if (error instanceof SignerFailed) return { open, blockReason: 'signer_failed', error: error.cause }
    if (!(error instanceof NodeError)) throw error
    return { open, blockReason: 'node_unreachable', hint: error.message }
  }
}
