import type { Cursor, Movement, Observation, Scan } from '../chain.ts'
import type { Context, Stopwatch } from '../context.ts'
import { sumOf } from '../events.ts'
import { nullIfRefused, Unproven } from '../node/errors.ts'
import { findView, type Header, readHeader, readNonce, readWei } from '../node/reads.ts'
import { readCursor } from '../store/cursor.ts'
import { type OpenTransaction, readOpen } from '../store/open-transactions.ts'
import { assertCanonical, describeMined } from './confirm.ts'
import { readEthMovements, unattributedEth } from './eth.ts'
import { readMined, readOwn } from './mined.ts'
import { createScanner, netInto } from './scan.ts'
import {
  findObservationEnd,
  needsArchive,
  needsState,
  type ObservationEnd,
  readSnapshot,
  type Snapshot,
} from './snapshot.ts'
import { usdcMovements } from './usdc.ts'

/** This is ten pages at the smallest cap on logs, so the observation that confirms a settlement stays quick. */
const blocksLeftUnreadMax = 100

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
    cursor: { ...snapshot, version: 1, openedAtBlock: blockNumber, scan: null },
  }
}

/** The books move to a new key once the vault has: from then on, nothing that the old key signed can pay. */
async function switchOperator(context: Context, to: Snapshot): Promise<Snapshot> {
  const { client, vault, operator } = context
  if (to.operator === operator.address) return to
  if ((await findView(client, vault, ['operator'], to.blockNumber)) !== operator.address) return to
  const { nonce, gasWei } = await readSnapshot(context, operator.address, await readHeader(client, to.blockNumber))
  return { ...to, operator: operator.address, nonce, gasWei }
}

const isDisplaced = ({ operator, nonce }: OpenTransaction, by: Snapshot): boolean =>
  operator !== by.operator || nonce < by.nonce

async function hasMovedOn({ db }: Context, from: Cursor | null): Promise<boolean> {
  return (await readCursor(db))?.version !== from?.version
}

async function isIdle({ db, client, operator, isAnvil }: Context, from: Cursor, confirmed: Header): Promise<boolean> {
  if (confirmed.number > from.blockNumber || from.operator !== operator.address) return false
  // Only Anvil can change a balance without a new block.
  const readGas = async (): Promise<bigint> =>
    (await isAnvil()) ? readWei(client, from.operator, from.blockNumber) : from.gasWei
  const [gasWei, open] = await Promise.all([readGas(), readOpen(db)])
  // An enqueue that raced the last record may have taken a nonce that was already gone.
  return gasWei === from.gasWei && !open.some((transaction) => isDisplaced(transaction, from))
}

/**
 * Whether the new blocks can be left unread, because none holds a transaction of ours. It takes one call, and an
 * observation nine.
 */
async function canWait({ db, client, operator }: Context, from: Cursor, confirmed: Header): Promise<boolean> {
  const blocks = confirmed.number - from.blockNumber
  if (blocks < 1 || blocks >= blocksLeftUnreadMax || from.operator !== operator.address) return false
  const [nonce, open] = await Promise.all([
    readNonce(client, from.operator, confirmed.number).catch(nullIfRefused),
    readOpen(db),
  ])
  return nonce === from.nonce && !open.some((transaction) => isDisplaced(transaction, from))
}

/** An observation that books nothing, and stores the logs read so far for whichever process polls next. */
const progressOnly = (from: Cursor, scan: Scan): Observation => ({
  blockNumber: from.blockNumber,
  hasMore: true,
  transactions: [],
  displaced: [],
  movements: [],
  cursor: { ...from, version: from.version + 1, scan },
})

/** USDC that the logs do not account for. A node answers with no logs both for blocks that it lacks and for old ones. */
function unloggedUsdc(amount: bigint, { to, skipsPrunedState }: ObservationEnd, scan: Scan): Movement[] {
  const { blockNumber } = to
  if (amount === 0n) return []
  if (!skipsPrunedState && !scan.incoming.isPartial && !scan.outgoing.isPartial) {
    throw new Unproven(`USDC's logs up to block ${blockNumber} do not add up to the vault's balance.`)
  }
  return [{ asset: 'USDC', amount, counterparty: null, txHash: null, blockNumber, isTotal: true }]
}

async function advance(context: Context, from: Cursor, confirmed: Header): Promise<Observation | null> {
  if (confirmed.number < from.blockNumber) throw new Unproven(`The node is behind block ${from.blockNumber}.`)
  if (await isIdle(context, from, confirmed)) return null

  const end = await findObservationEnd(context, from, confirmed)
  const { to } = end
  const scanner = createScanner(context, from, end)
  const [hasIncoming, open] = await Promise.all([scanner.read('incoming'), readOpen(context.db)])
  if (!hasIncoming) return progressOnly(from, scanner.scan)
  // If another process has closed our transactions meanwhile, they would now look like someone else's.
  if (await hasMovedOn(context, from)) return null

  const own = await readOwn(context, from, to, open)
  const ownLogs = own.mined.flatMap(({ receipt }) => receipt.logs)
  // If the incoming logs and our own receipts explain the balance, nothing else left, so the outgoing logs are not
  // read.
  const isExplained = from.vaultUsdc + netInto(context.vault, scanner.transfers(ownLogs)) === to.vaultUsdc
  if (!isExplained && !(await scanner.read('outgoing'))) return progressOnly(from, scanner.scan)
  const transfers = scanner.transfers(ownLogs)

  const mined = await readMined(context, from, to, own, transfers)
  const transactions = await describeMined(context, mined)
  const settled = transactions.map((transaction) => transaction.settled)
  const logged = usdcMovements(context.vault, transfers, settled)
  const unlogged = unloggedUsdc(
    to.vaultUsdc - from.vaultUsdc - sumOf(logged) + sumOf(settled.flat()),
    end,
    scanner.scan,
  )
  // A stranger's settlement must halt the gateway, so it may not be booked as part of an unexplained total.
  if (unlogged.length > 0 && [from, ...open].every(({ sequenceCeiling }) => sequenceCeiling < to.sequenceCeiling)) {
    if (transactions.every(({ id }) => id !== null))
      throw needsArchive(`find who settled after block ${from.blockNumber}`)
  }
  const usdc = [...logged, ...unlogged]
  const eth = await readEthMovements(context, from, end, mined, transactions)
  const next = await switchOperator(context, to)
  await assertCanonical(context.client, from, to, mined)

  const minedIds = new Set(transactions.map(({ id }) => id))
  const displaced = open.filter((each) => !minedIds.has(each.id) && isDisplaced(each, next)).map(({ id }) => id)
  const movements = [...usdc, ...eth, ...unattributedEth(next.gasWei - to.gasWei, to.blockNumber)]
  const isNew = to.blockNumber > from.blockNumber || next !== to || displaced.length + movements.length > 0
  if (!isNew) return null
  return {
    blockNumber: to.blockNumber,
    hasMore: to.blockNumber < confirmed.number,
    transactions,
    displaced,
    movements: movements.sort((a, b) => a.blockNumber - b.blockNumber),
    cursor: { ...next, version: from.version + 1, openedAtBlock: from.openedAtBlock, scan: null },
  }
}

/**
 * Gives null when the node's answers do not agree, which is usually a moment's lag. If that lasts, it throws the
 * reason.
 */
export async function observe(
  context: Context,
  stalled: Stopwatch,
  awaitsSettlement = false,
): Promise<Observation | null> {
  // The cursor is read before the head. Otherwise another process could move it past the head that we had read.
  const from = await readCursor(context.db)
  try {
    const confirmed = await readHeader(context.client, context.confirmation)
    if (from && awaitsSettlement && (await canWait(context, from, confirmed))) return null
    const observation = await (from ? advance(context, from, confirmed) : opening(context, confirmed))
    stalled.reset()
    return observation
  } catch (error) {
    if (!(error instanceof Unproven)) throw error
    // If another process has moved the cursor, that explains the mismatch, and the node is not at fault.
    if (await hasMovedOn(context, from)) return null
    context.rotate()
    if (stalled.unchangedForMs(from?.version ?? 0) >= context.haltedAfterMs) throw error
    return null
  }
}
