import pLimit from 'p-limit'
import type { Hash } from 'viem'
import type { Cursor } from '../chain.ts'
import type { Context } from '../context.ts'
import type { UsdcTransfer } from '../events.ts'
import type { Client } from '../node/client.ts'
import { Unproven } from '../node/errors.ts'
import { findByNonce } from '../node/find-by-nonce.ts'
import { findReceipt, findTransaction, type Receipt, sameAddress, type Transaction } from '../node/reads.ts'
import type { OpenTransaction } from '../store/open-transactions.ts'
import { needsState, type Snapshot } from './snapshot.ts'

const concurrentReadsMax = 8

export interface Mined {
  receipt: Receipt
  /** Null if this database never signed it. */
  signed: OpenTransaction | null
  /** Null if it is not from the wallet that the books follow. */
  nonce: number | null
  valueWei: bigint
}

/** A cheaper attempt can still be mined after we replace it, so every hash signed for the nonce is looked up. */
async function findOwn(client: Client, signed: OpenTransaction): Promise<Mined | null> {
  for (const { hash } of signed.attempts) {
    const receipt = await findReceipt(client, hash).catch(needsState(`read the receipt of ${hash}`))
    if (receipt) return { receipt, signed, nonce: signed.nonce, valueWei: 0n }
  }
  return null
}

interface Own {
  mined: Mined[]
  /** The hashes of all our attempts for the nonces that were used, whether or not they have a receipt. */
  hashes: Set<Hash>
}

/** `open` must be read after `to`: an attempt is stored before it is sent, so none is then missed. */
export async function readOwn({ client }: Context, from: Cursor, to: Snapshot, open: OpenTransaction[]): Promise<Own> {
  const due = open.filter(
    ({ operator, nonce }) => operator === from.operator && nonce >= from.nonce && nonce < to.nonce,
  )
  const found = await pLimit(concurrentReadsMax).map(due, (signed) => findOwn(client, signed))
  return {
    mined: found.filter((each) => each !== null),
    hashes: new Set(due.flatMap(({ attempts }) => attempts.map(({ hash }) => hash))),
  }
}

/** The receipt of each nonce that the wallet used after `from` and up to `to`, and of all else that took the vault's USDC. */
export async function readMined(
  { client, vault }: Context,
  from: Cursor,
  to: Snapshot,
  own: Own,
  transfers: UsdcTransfer[],
): Promise<Mined[]> {
  const limit = pLimit(concurrentReadsMax)
  const mined = [...own.mined]

  async function readForeign(hash: Hash, transaction: Transaction | null): Promise<Mined> {
    const receipt = own.hashes.has(hash) ? null : await findReceipt(client, hash)
    if (!receipt || !transaction) throw new Unproven(`The node shows ${hash} mined, but gives no receipt for it.`)
    const nonce = sameAddress(transaction.from, from.operator) ? (transaction.nonce ?? null) : null
    return { receipt, signed: null, nonce, valueWei: transaction.value }
  }

  const spenders = new Set(transfers.filter((transfer) => transfer.from === vault).map(({ txHash }) => txHash))
  for (const { receipt } of mined) {
    if (spenders.delete(receipt.transactionHash) && receipt.status !== 'success') {
      throw new Unproven(`The node shows ${receipt.transactionHash} as reverted, but also as moving USDC.`)
    }
  }
  const readSpender = async (hash: Hash): Promise<Mined> => readForeign(hash, await findTransaction(client, hash))
  mined.push(...(await limit.map(spenders, readSpender)))

  // A used nonce without a receipt proves nothing. Only the transaction itself says whether it is someone else's.
  const explained = new Set(mined.map(({ nonce }) => nonce))
  const range = { fromBlock: from.blockNumber + 1, toBlock: to.blockNumber }
  for (let nonce = from.nonce; nonce < to.nonce; nonce++) {
    if (explained.has(nonce)) continue
    const user = await findByNonce(client, from.operator, nonce, range).catch(
      needsState(`find what used nonce ${nonce}`),
    )
    mined.push(await readForeign(user.hash, user))
  }

  if (mined.filter(({ nonce }) => nonce !== null).length !== to.nonce - from.nonce) {
    throw new Unproven("The node's nonce for the operator does not agree with its transactions.")
  }
  return mined.sort(
    (a, b) => Number(a.receipt.blockNumber) - Number(b.receipt.blockNumber) || (a.nonce ?? -1) - (b.nonce ?? -1),
  )
}
