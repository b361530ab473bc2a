import { Pruned } from '../../../chain/index.ts'
import { balanceOf } from '../../../ledger/index.ts'
import { gas, vault } from '../../records/chart.ts'
import { amounts } from '../../records/reconciliation/break.ts'
import { catchUpFully, type FollowServices } from '../../saga/chain/follow.ts'
import type { Check } from './run.ts'

const readingsMax = 4

interface Reading {
  block: number
  vault: { booked: bigint; held: bigint }
  gas: { booked: bigint; held: bigint }
}

/** Compares the vault and the gas wallet with the chain, and gives the block at which it did. */
export async function checkBalances(services: FollowServices, check: Check): Promise<number> {
  let reading: Reading
  try {
    // Anvil can change a balance without mining, even in the block just booked. Only a gap that outlasts a catch-up counts.
    reading = await takeReading(services, check)
    for (let before = '0 0', count = 1; gapsOf(reading) !== before && count < readingsMax; count++) {
      before = gapsOf(reading)
      reading = await takeReading(services, check)
    }
  } catch (error) {
    if (!(error instanceof Pruned)) throw error
    const block = (await services.chain.observedBlock(services.db)) ?? 0
    const detail = `The node no longer has the state of block ${block}, where the books stand, so they were not compared.`
    check.skip({ source: 'the chain’s balances', reason: 'pruned', detail })
    return block
  }

  check.mend(() => true)
  const accounts = [
    ['vault_balance', vault, 'USDC', reading.vault],
    ['gas_balance', gas, 'ETH', reading.gas],
  ] as const
  for (const [kind, account, currency, { booked, held }] of accounts) {
    const detail = `${account} does not equal what the chain holds.`
    if (booked !== held)
      check.report({ kind, detail, amounts: amounts(currency, booked, held), particulars: { account } })
  }
  return reading.block
}

const gapsOf = ({ vault, gas }: Reading): string => `${vault.held - vault.booked} ${gas.held - gas.booked}`

export async function takeReading(services: FollowServices, { readOnly }: Pick<Check, 'readOnly'>): Promise<Reading> {
  const { db, chain, chart } = services
  if (!readOnly) await catchUpFully(services)
  // The books equal the chain at the block that they have reached, so all three come from one snapshot.
  const [block, vaultBooked, gasBooked] = await db.transaction(
    async (tx) =>
      [
        (await chain.observedBlock(tx)) ?? 0,
        await balanceOf(tx, chart(vault, 'USDC')),
        await balanceOf(tx, chart(gas, 'ETH')),
      ] as const,
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  )
  const { vaultUsdc, gasWei } = await chain.balances(block)
  return { block, vault: { booked: vaultBooked, held: vaultUsdc }, gas: { booked: gasBooked, held: gasWei } }
}
