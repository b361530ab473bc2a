import { getAddress, type Hash } from 'viem'
import type { Chain, TransactionView } from './chain.ts'
import type { Context } from './context.ts'
import { settledIn, usdcTransfersIn } from './events.ts'
import { feeOf } from './fee.ts'
import type { Client } from './node/client.ts'
import { nullIfRefused } from './node/errors.ts'
import { findHeader, findReceipt, findTransaction, type Receipt } from './node/reads.ts'
import { findSigned, type SignedTransaction } from './store/open-transactions.ts'

/** Null if the receipt's block is not the canonical one. */
async function blockOf(client: Client, receipt: Receipt): Promise<TransactionView['block']> {
  const [block, safe, finalized] = await Promise.all([
    findHeader(client, Number(receipt.blockNumber)),
    findHeader(client, 'safe').catch(nullIfRefused),
    findHeader(client, 'finalized').catch(nullIfRefused),
  ])
  if (!block || block.hash !== receipt.blockHash) return null
  const { number, hash, time } = block
  const level = number <= (finalized?.number ?? -1) ? 'finalized' : number <= (safe?.number ?? -1) ? 'safe' : 'latest'
  return { number, hash, time, level }
}

async function unminedStatus(
  client: Client,
  hash: Hash,
  signed: SignedTransaction,
): Promise<TransactionView['status']> {
  if (signed.status !== 'open') return signed.minedHash === hash ? 'not_found' : 'replaced'
  const others = signed.attempts.filter((attempt) => attempt.hash !== hash)
  const receipts = await Promise.all(others.map((attempt) => findReceipt(client, attempt.hash)))
  return receipts.some(Boolean) ? 'replaced' : 'pending'
}

export async function viewTransaction(context: Context, anyCaseHash: Hash): Promise<TransactionView> {
  const { db, client, usdc, vault } = context
  const hash = anyCaseHash.toLowerCase() as Hash
  const [signed, transaction, receipt] = await Promise.all([
    findSigned(db, hash),
    findTransaction(client, hash),
    findReceipt(client, hash),
  ])
  const block = receipt && (await blockOf(client, receipt))
  const known = {
    id: signed?.id ?? null,
    hash,
    from: signed?.operator ?? (transaction && getAddress(transaction.from)),
    to: signed ? vault : transaction?.to ? getAddress(transaction.to) : null,
    nonce: signed?.nonce ?? transaction?.nonce ?? null,
    block,
    attempts: (signed?.attempts ?? []).map(({ hash, maxFeePerGas, maxPriorityFeePerGas, signedAt }) => ({
      hash,
      maxFeePerGas,
      maxPriorityFeePerGas,
      signedAt,
    })),
  }
  if (!receipt || !block) {
    const status = signed ? await unminedStatus(client, hash, signed) : transaction ? 'pending' : 'not_found'
    return { ...known, status, gasUsed: null, gasPrice: null, fee: null, usdcTransfers: [], settled: [] }
  }
  const transfers = usdcTransfersIn(receipt.logs, usdc)
  const isAnvil = await context.isAnvil()
  return {
    ...known,
    status: receipt.status,
    gasUsed: receipt.gasUsed,
    gasPrice: receipt.effectiveGasPrice,
    fee: receipt.l1Fee !== null || isAnvil ? feeOf(receipt, { isAnvil }) : null,
    usdcTransfers: transfers.map(({ from, to, amount, logIndex }) => ({ from, to, amount, logIndex })),
    settled: settledIn(receipt.logs, vault),
  }
}

export async function viewBlock({ client }: Context, number: number): ReturnType<Chain['viewBlock']> {
  const block = await findHeader(client, number)
  return block && { number, hash: block.hash, time: block.time, transactions: block.transactions }
}
