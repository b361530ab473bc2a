import { sql } from 'drizzle-orm'
import { toHex } from 'viem'
import { expect, test } from 'vitest'
import { mintUsdc } from '../../chain/index.ts'
import { chainFollower } from '../../gateway/saga/chain/follow.ts'
import { idleEveryMsDefault } from '../../gateway/saga/settings.ts'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig({
  habits: { logBlocksMax: 500, refusesOneIn: Infinity, stateBlocks: 10_064, isBase: true },
  sender: { idleEveryMs: idleEveryMsDefault },
})

const blockMs = 200
const timePasses = () => rig.services.db.execute(sql`update chain.watch set idle_at = idle_at - interval '1 day'`)
const isDue = async () => (await rig.services.chain.watch()).isDue

test('a settlement is followed at once, however lately the chain was looked at', async () => {
  await rig.until(isDue).toBe(false)
  await rig.expectPaidOnce(await rig.begin())
  await rig.expectAllInOrder()
})

test('a top-up that a look sees at the head is waited for', async () => {
  const { rpcUrl, vault } = rig.chain
  const booked = await rig.head()
  await mintUsdc(rpcUrl, vault, 5n)
  const confirm = rig.proxy.on('eth_getBlockByNumber', ({ params, forward }) =>
    forward(params[0] === 'latest' ? [toHex(booked), false] : params),
  )
  await timePasses()
  await rig.rounds()
  confirm()
  await rig.until(() => rig.services.chain.observedBlock(rig.services.db)).toBe(await rig.head())
})

test('idle, any number of processes make under 12,000 calls a day between them', async () => {
  await rig.until(isDue).toBe(false)
  await rig.services.jobs.stop()
  const processes = Array.from({ length: 3 }, () => chainFollower(rig.services))
  rig.proxy.passBlocks(await rig.head(), idleEveryMsDefault / blockMs)
  const callsOfRounds = async () => {
    const before = rig.provider.requests.length
    for (const round of [...processes, ...processes]) await round()
    await rig.request('GET', '/ready')
    return rig.provider.requests.length - before
  }
  expect(await callsOfRounds()).toBe(0)

  await timePasses()
  const callsPerLook = await callsOfRounds()
  expect(await rig.services.chain.observedBlock(rig.services.db)).toBe(
    (await rig.head()) + idleEveryMsDefault / blockMs,
  )
  expect(callsPerLook).toBe(12)
  expect((callsPerLook * 86_400_000) / idleEveryMsDefault).toBeLessThan(12_000)
})
