import { keccak256 } from 'viem'
import type { Cursor, Database, Movement, Payment, Recovery, Replay } from './chain.ts'
import type { Context } from './context.ts'
import { settledIn, sumOf } from './events.ts'
import { feeOf } from './fee.ts'
import { nullIfRefused, Unproven } from './node/errors.ts'
import { findReceipt, type Receipt, readHeader, readHeadNumber, readNonce, readTipWei } from './node/reads.ts'
import { describeMined } from './observe/confirm.ts'
import { readMined, readOwn } from './observe/mined.ts'
import { readSnapshot, type Snapshot } from './observe/snapshot.ts'
import { encodeSettle } from './payments.ts'
import { awaitAutomine } from './send/broadcast.ts'
import { settledAmong } from './send/diagnose.ts'
import { nextOffer, type Offer } from './send/offer.ts'
import { type MinedTransaction, readMinedBelow, reopen, storeReplay } from './store/closed-transactions.ts'
import { readCursor } from './store/cursor.ts'
import { readOpen } from './store/open-transactions.ts'
import { record } from './store/record.ts'

type PaymentsOf = (id: number) => Promise<Payment[]>

const transactionsPerPage = 16

/**
 * Makes a chain that has lost booked blocks agree with the books again, as far as it can, and says what is left.
 * Each nonce that the books count as used must be used again first. Otherwise its old transaction could still be mined.
 */
export async function recover(context: Context, paymentsOf: PaymentsOf): Promise<Recovery> {
  const { db, client, confirmation } = context
  const from = (await readCursor(db)) as Cursor
  const isOurKey = from.operator === context.operator.address
  const hint = isOurKey ? await sendAgain(context, from, paymentsOf) : ''
  const to = await readSnapshot(context, from.operator, await readHeader(client, confirmation))
  if (isOurKey && to.nonce < from.nonce) {
    const count = from.nonce - to.nonce
    throw new Unproven(`Of the lost transactions, which are being sent again, ${count} await confirmation.${hint}`)
  }

  const replays = await findReplays(context, from, to, paymentsOf)
  // Transactions with later nonces can only be in the block of the last booked one, or after it.
  const lastBlock = replays[0]?.transaction?.blockNumber ?? Math.min(from.blockNumber, to.blockNumber)
  const since = { ...from, blockNumber: lastBlock - 1 }
  const open = await readOpen(db)
  const mined =
    to.nonce > from.nonce ? await readMined(context, since, to, await readOwn(context, since, to, open), []) : []
  const transactions = await describeMined(context, mined)
  const displaced = open
    .filter(({ id, operator, nonce }) => operator === to.operator && nonce < to.nonce && !isAmong(transactions, id))
    .map(({ id }) => id)

  // Top-ups, withdrawals and repayments on either branch are known only by their sum.
  const paid = sumOf(transactions.flatMap(({ settled }) => settled)) - sum(replays.map(({ unpaid }) => unpaid))
  const fees = sum([...transactions.map(({ fee }) => fee.totalWei), ...replays.map(({ extraFeeWei }) => extraFeeWei)])
  const net = { counterparty: null, txHash: null, blockNumber: to.blockNumber }
  const movements: Movement[] = [
    { ...net, asset: 'USDC', amount: to.vaultUsdc - from.vaultUsdc + paid },
    { ...net, asset: 'ETH', amount: to.gasWei - from.gasWei + fees },
  ]
  if ((await readHeader(client, to.blockNumber)).hash !== to.blockHash)
    throw new Unproven('The chain is still changing.')
  const openedAtBlock = Math.min(from.openedAtBlock, since.blockNumber)
  const cursor = { ...from, ...to, version: from.version + 1, openedAtBlock, scan: null }
  const moved = movements.filter(({ amount }) => amount !== 0n)
  return { blockNumber: to.blockNumber, hasMore: false, transactions, displaced, movements: moved, cursor, replays }
}

export async function recordRecovery(tx: Database, recovery: Recovery): Promise<boolean> {
  const { replays } = recovery
  if (!(await record(tx, recovery))) return false
  await reopen(
    tx,
    replays.map(({ id }) => id),
  )
  return record(tx, {
    ...recovery,
    cursor: { ...recovery.cursor, version: recovery.cursor.version + 1 },
    transactions: replays.flatMap(({ transaction }) => transaction ?? []),
    displaced: replays.filter(({ transaction }) => !transaction).map(({ id }) => id),
  })
}

const sum = (amounts: bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n)

const isAmong = (transactions: { id: number | null }[], id: number): boolean =>
  transactions.some((transaction) => transaction.id === id)

/**
 * Sends each lost settlement again, and uses up any other lost nonce with an empty transaction. Gives the node's first
 * refusal, or ''.
 */
async function sendAgain(context: Context, from: Cursor, paymentsOf: PaymentsOf): Promise<string> {
  const { db, client, operator, chainId, vault } = context
  const next = await readNonce(client, operator.address, 'latest')
  if (next >= from.nonce) return ''
  const lost = await readMinedBelow(db, operator.address, from.nonce, from.nonce - next)
  const [headNumber, baseFeeWei, tipWei] = await Promise.all([
    readHeadNumber(client),
    client.getGasPrice(),
    readTipWei(client),
  ])
  const market = { headNumber, baseFeeWei, tipWei }
  const offer = nextOffer(market, undefined, context.feePerGasMaxWei) as Offer

  for (let nonce = next; nonce < from.nonce; nonce++) {
    const ours = lost.find((transaction) => transaction.nonce === nonce)
    const call =
      ours?.status === 'success'
        ? { to: vault, gas: ours.gasLimit, data: encodeSettle(ours.partner, await paymentsOf(ours.id)) }
        : { to: operator.address, gas: 21_000n }
    const raw = await operator.signTransaction({ type: 'eip1559', chainId, nonce, ...call, ...offer })
    const hash = keccak256(raw)
    if (ours && !ours.hashes.includes(hash)) {
      const signing = { hash, signedAt: context.now(), signedAtBlock: market.headNumber }
      const attempt = { ...offer, ...signing, transactionId: ours.id, number: ours.hashes.length + 1 }
      if (!(await storeReplay(db, attempt))) continue
    }
    // A refusal because the node still holds the original is no failure, since either may be mined.
    const refusal = await client.sendRawTransaction({ serializedTransaction: raw }).then(
      () => null,
      (error: Error) => nullIfRefused(error) ?? error.message,
    )
    if (refusal && !/known|underpriced|nonce too low/i.test(refusal)) return ` The node says: ${refusal}`
  }
  await awaitAutomine(context, from.nonce - 1)
  return ''
}

/** Checks booked transactions from the newest back, until a whole page of them is in the blocks that the books recorded. */
async function findReplays(context: Context, from: Cursor, to: Snapshot, paymentsOf: PaymentsOf): Promise<Replay[]> {
  const replays: Replay[] = []
  for (let below = from.nonce, hasMoved = true; hasMoved; ) {
    hasMoved = false
    for (const booked of await readMinedBelow(context.db, from.operator, below, transactionsPerPage)) {
      below = booked.nonce
      const replay = await replayOf(context, booked, to, paymentsOf)
      if (!replay) continue
      // A transaction at its old height is replayed too, since its events may have other indexes in the new block.
      replays.push(replay)
      hasMoved ||= replay.extraFeeWei !== 0n || replay.transaction?.blockNumber !== booked.blockNumber
    }
  }
  return replays
}

/** Null if the node has no receipt for the transaction, and the vault shows none of its payments as unpaid. */
async function replayOf(
  context: Context,
  booked: MinedTransaction,
  to: Snapshot,
  paymentsOf: PaymentsOf,
): Promise<Replay | null> {
  const { id, hashes, status, executionWei, l1Wei, operatorWei } = booked
  let receipt: Receipt | null = null
  for (const hash of hashes) receipt ??= await findReceipt(context.client, hash).catch(nullIfRefused)
  const settled = receipt ? settledIn(receipt.logs, context.vault) : []

  // A missing receipt proves nothing, so only the vault can say that a settlement is gone.
  const payments = status === 'success' && settled.length === 0 ? await paymentsOf(id) : []
  const paid = await settledAmong(context, payments, to.blockNumber)
  const unpaid = sumOf(payments.filter(({ sequence }) => !paid.includes(sequence)))
  const feeBookedWei = (executionWei ?? 0n) + (l1Wei ?? 0n) + (operatorWei ?? 0n)
  if (!receipt) return unpaid > 0n ? { id, transaction: null, unpaid, extraFeeWei: -feeBookedWei } : null

  const { transactionHash: hash, blockNumber } = receipt
  const fee = feeOf(receipt, { isAnvil: await context.isAnvil() })
  // A transaction that only used up its nonce is recorded as reverted, so that it is never sent again as a settlement.
  const reverted = settled.length === 0
  const transaction = { id, hash, blockNumber: Number(blockNumber), reverted, fee, settled }
  return { id, transaction, unpaid, extraFeeWei: fee.totalWei - feeBookedWei }
}
