import type { Cursor, Movement, Observation } from '../chain.ts'
import type { Context, Stopwatch } from '../context.ts'
import { sumOf } from '../events.ts'
import { Unproven } from '../node/errors.ts'
import { findWord, type Header, readHeader, readWei } from '../node/reads.ts'
import { readCursor } from '../store/cursor.ts'
import { type OpenTransaction, readOpen } from '../store/open-transactions.ts'
import { assertCanonical, describeMined } from './confirm.ts'
import { readEthMovements, unattributedEth } from './eth.ts'
import { readMined } from './mined.ts'
import { needsState, readNextSnapshot, readSnapshot, type Snapshot } from './snapshot.ts'
import { readVaultTransfers, usdcMovements } from './usdc.ts'

async function opening(context: Context, confirmed: Header): Promise<Observation> {
  const snapshot = await readSnapshot(context, context.operator.address, confirmed).catch(
    needsState(`read the ${context.confirmation} block`),
  )
  const { blockNumber, vaultUsdc, gasWei } = snapshot
  const usdc: Movement = { asset: 'USDC', amount: vaultUsdc, counterparty: null, txHash: null, blockNumber }
  return {
    blockNumber,
    hasMore: false,
    transactions: [],
    displaced: [],
    movements: [...(vaultUsdc > 0n ? [usdc] : []), ...unattributedEth(gasWei, blockNumber)],
    cursor: { ...snapshot, version: 1, openedAtBlock: blockNumber },
  }
}

/** The books move to a new key once the vault has: from then on, nothing that the old key signed can pay. */
async function handOver(context: Context, to: Snapshot): Promise<Snapshot> {
  const { rpc, vault, operator } = context
  if (to.operator === operator.address) return to
  if ((await findWord(rpc, vault, ['operator'], to.blockNumber)) !== BigInt(operator.address)) return to
  const { nonce, gasWei } = await readSnapshot(context, operator.address, await readHeader(rpc, to.blockNumber))
  return { ...to, operator: operator.address, nonce, gasWei }
}

const isOvertaken = ({ operator, nonce }: OpenTransaction, by: Snapshot): boolean =>
  operator !== by.operator || nonce < by.nonce

async function hasMovedOn({ db }: Context, from: Cursor | null): Promise<boolean> {
  return (await readCursor(db))?.version !== from?.version
}

async function isIdle({ db, rpc, operator }: Context, from: Cursor, confirmed: Header): Promise<boolean> {
  if (confirmed.number > from.blockNumber || from.operator !== operator.address) return false
  const [gasWei, open] = await Promise.all([readWei(rpc, from.operator, from.blockNumber), readOpen(db)])
  // An enqueue that raced the last record may have taken a nonce that was already gone.
  return gasWei === from.gasWei && !open.some((transaction) => isOvertaken(transaction, from))
}

async function advance(context: Context, from: Cursor, confirmed: Header): Promise<Observation | null> {
  if (confirmed.number < from.blockNumber) throw new Unproven(`The node is behind block ${from.blockNumber}.`)
  if (await isIdle(context, from, confirmed)) return null

  const to = await readNextSnapshot(context, from, confirmed)
  const range = { fromBlock: from.blockNumber + 1, toBlock: to.blockNumber }
  const [transfers, open] = await Promise.all([readVaultTransfers(context, range), readOpen(context.db)])
  // If another process has closed our transactions meanwhile, they would now look like someone else's.
  if (await hasMovedOn(context, from)) return null

  const mined = await readMined(context, from, to, open, transfers)
  const transactions = await describeMined(context, mined)
  const settled = transactions.map((transaction) => transaction.settled)
  const usdc = usdcMovements(context.vault, transfers, settled)
  // A node that lacks some blocks answers for them with no logs, not with an error.
  if (from.vaultUsdc + sumOf(usdc) - sumOf(settled.flat()) !== to.vaultUsdc) {
    throw new Unproven(`USDC's logs up to block ${to.blockNumber} do not add up to the vault's balance.`)
  }
  const eth = await readEthMovements(context, from, to, mined, transactions)
  const next = await handOver(context, to)
  await assertCanonical(context.rpc, from, to, mined)

  const minedIds = new Set(transactions.map(({ id }) => id))
  const displaced = open.filter((each) => !minedIds.has(each.id) && isOvertaken(each, next)).map(({ id }) => id)
  const movements = [...usdc, ...eth, ...unattributedEth(next.gasWei - to.gasWei, to.blockNumber)]
  const isNew = to.blockNumber > from.blockNumber || next !== to || displaced.length + movements.length > 0
  if (!isNew) return null
  return {
    blockNumber: to.blockNumber,
    hasMore: to.blockNumber < confirmed.number,
    transactions,
    displaced,
    movements: movements.sort((a, b) => a.blockNumber - b.blockNumber),
    cursor: { ...next, version: from.version + 1, openedAtBlock: from.openedAtBlock },
  }
}

/** What cannot be proved yet is usually a moment's lag, and gives null. If it lasts, the reason is thrown. */
export async function observe(context: Context, stalled: Stopwatch): Promise<Observation | null> {
  // The cursor comes first: another process may move it past a head that we had already read.
  const from = await readCursor(context.db)
  try {
    const confirmed = await readHeader(context.rpc, context.confirmation)
    const observation = await (from ? advance(context, from, confirmed) : opening(context, confirmed))
    stalled.reset()
    return observation
  } catch (error) {
    if (!(error instanceof Unproven)) throw error
    // Losing a race to another process says nothing against the node.
    if (await hasMovedOn(context, from)) return null
    context.rotate()
    if (stalled.unchangedForMs(from?.version ?? 0) >= context.haltedAfterMs) throw error
    return null
  }
}
