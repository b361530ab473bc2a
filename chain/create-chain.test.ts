import { sql } from 'drizzle-orm'
import { describe, expect, test } from 'vitest'
import { useRig } from '../test/support/chain-rig.ts'
import { engines } from '../test/support/database.ts'

describe.each(engines)('on %s', (engine) => {
  const rig = useRig({ engine })

  test('the first observation opens the books, and an idle chain then has nothing new', async () => {
    const { vaultUsdc, gasWei } = await rig.chain.balances()
    expect(rig.opening).toMatchObject([
      { asset: 'USDC', amount: vaultUsdc },
      { asset: 'ETH', amount: gasWei },
    ])
    expect(await rig.difference()).toEqual({ USDC: 0n, ETH: 0n })
    expect(await rig.chain.observe()).toBeNull()
    expect(await rig.chain.divergence()).toBeNull()
    expect(await rig.chain.send()).toEqual({ open: 0, blockReason: null })
  })

  test('a full cohort is paid, and afterwards only its hash and fee are kept', async () => {
    const settlement = await rig.enqueue(rig.payments(1_000))
    await rig.drain()

    await rig.expectPaid(settlement)
    const [{ id, hash, fee }] = rig.seen.transactions
    expect(id).toBe(settlement.id)
    expect(rig.seen.movements).toEqual([])
    expect(await rig.chain.sequenceCeiling()).toBe(1_000)
    const rows = await rig.db.execute(sql`
      select data, raw, hash, mined_hash, execution_wei
      from chain.transactions join chain.attempts on transaction_id = id`)
    expect([...rows]).toEqual([{ data: null, raw: null, hash, mined_hash: hash, execution_wei: `${fee.totalWei}` }])
  })

  test('an observation is recorded once, and not at all if its commit fails', async () => {
    await rig.mine()
    const observation = await rig.chain.observe()
    const failing = rig.db.transaction(async (tx) => {
      await rig.chain.record(tx, observation)
      throw new Error('the journals were refused')
    })
    await expect(failing).rejects.toThrow('refused')
    expect(await rig.db.transaction((tx) => rig.chain.record(tx, observation))).toBe(true)
    expect(await rig.db.transaction((tx) => rig.start().record(tx, observation))).toBe(false)
  })
})
