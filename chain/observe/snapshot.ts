import type { Address } from 'viem'
import type { Cursor } from '../chain.ts'
import type { Context } from '../context.ts'
import { NodeRefusal, nullIfRefused, Unproven } from '../node/errors.ts'
import { findView, type Header, readHeader, readNonce, readWei } from '../node/reads.ts'

const blocksPerObservationMax = 2_000
const pagesPerObservationMax = 20
const noncesPerObservationMax = 64

export type Snapshot = Omit<Cursor, 'version' | 'openedAtBlock' | 'scan'>

export async function readSnapshot(
  { client, usdc, vault }: Context,
  operator: Address,
  block: Header,
): Promise<Snapshot> {
  const [nonce, gasWei, vaultUsdc, ceiling] = await Promise.all([
    readNonce(client, operator, block.number),
    readWei(client, operator, block.number),
    findView(client, usdc, ['balanceOf', vault], block.number),
    findView(client, vault, ['sequenceCeiling'], block.number),
  ])
  return {
    blockNumber: block.number,
    blockHash: block.hash,
    operator,
    nonce,
    gasWei,
    vaultUsdc: vaultUsdc ?? 0n,
    sequenceCeiling: Number(ceiling ?? 0n),
  }
}

export const needsArchive = (purpose: string, cause = ''): Unproven =>
  new Unproven(`To ${purpose}, add an RPC URL that keeps older history (an archive node). ${cause}`.trim())

/** For `.catch` around reads of a past block's state. */
export function needsState(purpose: string): (error: unknown) => never {
  return (error: unknown): never => {
    if (!(error instanceof NodeRefusal)) throw error
    throw needsArchive(purpose, error.message)
  }
}

export interface ObservationEnd {
  to: Snapshot
  /** The node has pruned the state in between, so the observation must reach the confirmed head, however far that is. */
  skipsPrunedState: boolean
}

/** Where the next observation ends: at the confirmed head, or sooner if that would be too much at once. */
export async function findObservationEnd(context: Context, from: Cursor, confirmed: Header): Promise<ObservationEnd> {
  const atConfirmed = (): Promise<Snapshot> =>
    readSnapshot(context, from.operator, confirmed).catch(needsState(`read the ${context.confirmation} block`))
  const blocksMax = Math.min(blocksPerObservationMax, pagesPerObservationMax * context.logCap().blocks)
  let blocks = Math.min(confirmed.number - from.blockNumber, blocksMax)
  for (; !from.scan; blocks = Math.ceil(blocks / 2)) {
    const number = from.blockNumber + blocks
    const to =
      number === confirmed.number
        ? await atConfirmed()
        : await readSnapshot(context, from.operator, await readHeader(context.client, number)).catch(nullIfRefused)
    if (!to) break
    if (to.nonce - from.nonce <= noncesPerObservationMax || blocks <= 1) return { to, skipsPrunedState: false }
  }
  return { to: await atConfirmed(), skipsPrunedState: true }
}
