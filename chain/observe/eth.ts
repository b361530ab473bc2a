import { getAddress } from 'viem'
import type { ConfirmedTransaction, Cursor, Movement } from '../chain.ts'
import type { Context } from '../context.ts'
import { sumOf } from '../events.ts'
import { NodeRefusal, Pruned, Unproven } from '../node/errors.ts'
import { readTransactions, readWei, sameAddress } from '../node/reads.ts'
import type { Mined } from './mined.ts'
import type { ObservationEnd } from './snapshot.ts'

/** Far above any L1 fee. On Anvil, a larger loss is someone setting the balance. */
const l1FeePlausibleMaxWei = 10n ** 15n

interface Balance {
  blockNumber: number
  gasWei: bigint
}

/** A movement that no transaction of its own shows. Empty if the amount is zero. */
export function unattributedEth(amount: bigint, blockNumber: number): Movement[] {
  return amount === 0n ? [] : [{ asset: 'ETH', amount, counterparty: null, txHash: null, blockNumber }]
}

function sentByOperator(mined: Mined[]): Movement[] {
  return mined.flatMap(({ receipt, nonce, valueWei }) => {
    const recipient = receipt.to ?? receipt.contractAddress ?? null
    if (nonce === null || valueWei === 0n || receipt.status !== 'success') return []
    if (sameAddress(recipient, receipt.from)) return []
    return {
      asset: 'ETH',
      amount: -valueWei,
      counterparty: recipient && getAddress(recipient),
      txHash: receipt.transactionHash,
      blockNumber: Number(receipt.blockNumber),
    }
  })
}

/** The part of these fees that only the node reports, and that it may have got wrong. */
const reportedWei = (paid: ConfirmedTransaction[]): bigint =>
  paid.reduce((sum, { fee }) => sum + fee.l1Wei + fee.operatorWei, 0n)

/** A fee that is too high leaves a gain no larger than itself, and one that is too low leaves a loss. */
function couldBeWrongFee(unexplainedWei: bigint, paid: ConfirmedTransaction[], isAnvil: boolean): boolean {
  if (paid.length === 0 || unexplainedWei > reportedWei(paid)) return false
  return !isAnvil || unexplainedWei > -l1FeePlausibleMaxWei
}

/**
 * ETH that entered or left the wallet other than as a fee. It leaves no logs, so when the balance is not what the
 * receipts imply, this bisects to the blocks where it changed. What could be a wrongly reported fee is left out,
 * to stay as a difference between the books and the chain.
 */
export async function readEthMovements(
  context: Context,
  from: Cursor,
  { to, skipsPrunedState }: ObservationEnd,
  mined: Mined[],
  transactions: ConfirmedTransaction[],
): Promise<Movement[]> {
  const { client } = context
  const sent = sentByOperator(mined)
  const paid = transactions.filter(({ fee }) => fee.totalWei > 0n)
  const between = <T extends { blockNumber: number }>(items: T[], start: Balance, end: Balance): T[] =>
    items.filter(({ blockNumber }) => blockNumber > start.blockNumber && blockNumber <= end.blockNumber)
  const unexplained = (start: Balance, end: Balance): bigint =>
    between(paid, start, end).reduce(
      (wei, { fee }) => wei + fee.totalWei,
      end.gasWei - start.gasWei - sumOf(between(sent, start, end)),
    )
  if (unexplained(from, to) === 0n) return sent

  const isAnvil = await context.isAnvil()
  const balanceAt = async (blockNumber: number): Promise<Balance> => ({
    blockNumber,
    gasWei: await readWei(client, from.operator, blockNumber),
  })
  const remainder = (wei: bigint, start: Balance, end: Balance): Movement[] =>
    couldBeWrongFee(wei, between(paid, start, end), isAnvil) ? [] : unattributedEth(wei, end.blockNumber)

  async function bisect(start: Balance, end: Balance): Promise<Movement[]> {
    const wei = unexplained(start, end)
    if (wei === 0n) return []
    if (end.blockNumber - start.blockNumber > 1) {
      const middle = await balanceAt(Math.floor((start.blockNumber + end.blockNumber) / 2))
      return [...(await bisect(start, middle)), ...(await bisect(middle, end))]
    }
    const topUps = await readTopUps(context, from, end.blockNumber)
    return [...topUps, ...remainder(wei - sumOf(topUps), start, end)]
  }

  async function locate(): Promise<Movement[]> {
    // Anvil can change the balance of a block that has already been observed.
    const start = from.blockNumber === to.blockNumber ? to : isAnvil ? await balanceAt(from.blockNumber) : from
    return [...unattributedEth(start.gasWei - from.gasWei, from.blockNumber), ...(await bisect(start, to))]
  }

  // Without old state only the total is known, and an error in a fee cannot be told from a top-up.
  const found = await locate().catch((error: unknown): Movement[] => {
    if (!(error instanceof Pruned || (skipsPrunedState && error instanceof NodeRefusal))) throw error
    return remainder(unexplained(from, to), from, to).map((movement) => ({ ...movement, isTotal: true }))
  })
  // While Anvil is mining, it can answer for the head with the state of the block to come.
  if ((await balanceAt(to.blockNumber)).gasWei !== to.gasWei) {
    throw new Unproven(`The operator's balance in block ${to.blockNumber} changed while it was being read.`)
  }
  return [...sent, ...found]
}

async function readTopUps({ client }: Context, { operator }: Cursor, blockNumber: number): Promise<Movement[]> {
  return (await readTransactions(client, blockNumber))
    .filter(({ from, to, value }) => sameAddress(to, operator) && !sameAddress(from, operator) && value > 0n)
    .map(({ from, value, hash }) => ({
      asset: 'ETH',
      amount: value,
      counterparty: getAddress(from),
      txHash: hash,
      blockNumber,
    }))
}
