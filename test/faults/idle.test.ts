import { sql } from 'drizzle-orm'
import { expect, test } from 'vitest'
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
  expect(callsPerLook).toBe(11)
  expect((callsPerLook * 86_400_000) / idleEveryMsDefault).toBeLessThan(12_000)
})
