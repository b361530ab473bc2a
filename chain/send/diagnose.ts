import pLimit from 'p-limit'
import type { Address } from 'viem'
import type { PartnerStatus, Payment, Plan, SettlementBlockReason } from '../chain.ts'
import type { Context } from '../context.ts'
import { sumOf } from '../events.ts'
import { nullIfRefused, Unproven } from '../node/errors.ts'
import { type At, readHeadNumber, readView } from '../node/reads.ts'
import { waitForLimit } from './daily-limit.ts'
import { wordOf, wordsOf } from './gas.ts'

const concurrentReadsMax = 8

export async function settledAmong({ client, vault }: Context, payments: Payment[], block: At): Promise<number[]> {
  const read = async (index: number): Promise<[number, bigint]> => [
    index,
    await readView(client, vault, ['settledWord', BigInt(index)], block),
  ]
  const words = new Map(await pLimit(concurrentReadsMax).map(wordsOf(payments), read))
  return payments
    .map(({ sequence }) => sequence)
    .filter((sequence) => ((words.get(wordOf(sequence)) ?? 0n) >> BigInt(sequence % 256)) & 1n)
}

export async function readPartnerStatus(
  { client, usdc, vault }: Context,
  partner: Address,
  at: At,
): Promise<PartnerStatus> {
  const [isBlacklisted, isListed] = await Promise.all([
    readView(client, usdc, ['isBlacklisted', partner], at),
    readView(client, vault, ['isPartner', partner], at),
  ])
  if (isBlacklisted) return 'partner_blacklisted'
  return isListed ? 'payable' : 'partner_not_listed'
}

/**
 * Why the vault cannot make these payments, or null if its state gives no reason. A revert names only its first
 * cause, and USDC's does not say who is blacklisted, so this reads the state instead, all from one block.
 */
export async function diagnose(
  context: Context,
  partner: Address,
  payments: Payment[],
  observedBlock: number,
): Promise<Plan | null> {
  const { client, usdc, vault } = context
  const block = await readHeadNumber(client)
  if (block < observedBlock) {
    context.rotate()
    throw new Unproven(`The node is at block ${block}, behind the books.`)
  }
  const [partnerStatus, vaultBlacklisted, usdcPaused, vaultPaused, operator, balance] = await Promise.all([
    readPartnerStatus(context, partner, block),
    readView(client, usdc, ['isBlacklisted', vault], block),
    readView(client, usdc, ['paused'], block),
    readView(client, vault, ['paused'], block),
    readView(client, vault, ['operator'], block),
    readView(client, usdc, ['balanceOf', vault], block),
  ])
  const sequences = await settledAmong(context, payments, block)
  const wait = (blockReason: SettlementBlockReason): Plan => ({ kind: 'wait', blockReason })

  // A refusal refunds the sender, so it never covers a payment that has been made.
  if (sequences.length > 0) {
    const recorded = await settledAmong(context, payments, observedBlock).catch(nullIfRefused)
    return { kind: 'already_settled', sequences, recorded: recorded ?? [] }
  }
  if (partnerStatus !== 'payable') return { kind: 'refused', code: partnerStatus }
  if (operator !== context.operator.address) return wait('not_operator')
  if (vaultBlacklisted) return wait('vault_blacklisted')
  if (usdcPaused) return wait('usdc_paused')
  if (vaultPaused) return wait('vault_paused')
  if (balance < sumOf(payments)) return wait('vault_short')
  return waitForLimit(context, payments, block)
}
