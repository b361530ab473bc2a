import { sql } from 'drizzle-orm'
import { toHex } from 'viem'
import { expect, test } from 'vitest'
import { mintUsdc } from '../../chain/index.ts'
import { reconcile } from '../../gateway/operations/reconciliation/reconcile.ts'
import { chainFollower } from '../../gateway/saga/chain/follow.ts'
import { idleEveryMsDefault } from '../../gateway/saga/settings.ts'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig({
  habits: { logBlocksMax: 500, refusesOneIn: Infinity, stateBlocks: 10_064, isBase: true },
  sender: { idleEveryMs: idleEveryMsDefault },
})

const blockMs = 200
const hourMs = 3_600_000
const timePasses = () => rig.services.db.execute(sql`update chain.watch set idle_at = idle_at - interval '1 day'`)
const isDue = async () => (await rig.services.chain.pollStatus()).isDue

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

test('idle, any number of processes make under 20,000 calls a day between them', async () => {
  await rig.until(isDue).toBe(false)
  await rig.services.jobs.stop()
  const head = await rig.head()
  async function callsOf(act) {
    const before = rig.provider.requests.length
    await act()
    return rig.provider.requests.length - before
  }
  async function everyProcessRunsAndIsProbed() {
    // New ones, since a process that has just compared the chain with the books skips that for a second.
    for (let process = 0; process < 3; process++) await chainFollower(rig.services)()
    await rig.request('GET', '/ready')
  }
  expect(await callsOf(everyProcessRunsAndIsProbed)).toBe(0)

  let endPassing = () => {}
  const callsOfLooks = []
  for (let ms = idleEveryMsDefault; ms <= hourMs; ms += idleEveryMsDefault) {
    endPassing()
    endPassing = rig.proxy.passBlocks(head, ms / blockMs)
    await timePasses()
    callsOfLooks.push(await callsOf(everyProcessRunsAndIsProbed))
  }
  expect(await rig.services.chain.observedBlock(rig.services.db)).toBe(head + hourMs / blockMs)
  expect(callsOfLooks).toEqual(Array(40).fill(12))
  const reconciling = await callsOf(async () => expect((await reconcile(rig.services)).breaks).toEqual([]))
  expect(24 * (40 * 12 + reconciling)).toBeLessThan(20_000)
})
