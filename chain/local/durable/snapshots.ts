import type { Hex } from 'viem'
import { nextBaseFee, restoreBaseFee } from '../fees.ts'
import type { Rpc } from '../rpc.ts'
import { readHead, replayBlock } from './blocks.ts'
import type { Journal, Snapshot } from './journal.ts'

export async function takeSnapshot(anvil: Rpc): Promise<Snapshot> {
  const call = { method: 'anvil_setNextBlockBaseFeePerGas', params: [await nextBaseFee(anvil)] }
  return {
    state: Buffer.from((await anvil<Hex>('anvil_dumpState')).slice(2), 'hex'),
    blockNumber: Number(await anvil<Hex>('eth_blockNumber')),
    after: [{ kind: 'edit', call }],
  }
}

/** Brings a new Anvil to where the journal ends. */
export async function restore(anvil: Rpc, journal: Journal): Promise<void> {
  for (const [index, step] of journal.steps().entries()) {
    if (step.kind === 'snapshot' && index === 0)
      await anvil('anvil_loadState', `0x${journal.readSnapshot(step).toString('hex')}`)
    if (step.kind === 'edit' || step.kind === 'setting') await anvil(step.call.method, ...(step.call.params ?? []))
    if (step.kind === 'rollback') await anvil('anvil_rollback', step.depth)
    if (step.kind === 'block') await replayBlock(anvil, step)
  }
  await restoreBaseFee(anvil)
  await resumeClock(anvil)
}

/** Sets the chain's clock to now, or to the head's time if that is later. */
export async function resumeClock(anvil: Rpc): Promise<void> {
  const head = await readHead(anvil)
  await anvil('evm_setTime', Math.max(Math.floor(Date.now() / 1_000), head?.timestamp ?? 0))
}
