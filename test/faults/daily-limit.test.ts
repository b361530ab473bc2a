import { toFunctionSelector } from 'viem'
import { expect, test } from 'vitest'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig()

const overLimit = [{ kind: 'settlement_blocked', evidence: { obstacle: 'daily_limit' } }]
const leftToday = toFunctionSelector('leftToday()')
const statusesOf = async (transfers) => Promise.all(transfers.map(async ({ id }) => (await rig.transfer(id)).status))

test('past the daily limit, what fits is paid and the rest waits with a case, at no cost in gas, for the next day', async () => {
  const first = await rig.begin()
  await rig.expectPaidOnce(first)
  const [{ args }] = await rig.settled(first.id)
  await rig.asOwner('setDailyLimit', (args.amount * 7n) / 2n)
  const nonce = await rig.nonce()

  const cohort = await rig.beginCohort(4)
  await rig.until(() => statusesOf(cohort)).toEqual(['completed', 'completed', 'processing', 'processing'])
  await rig.until(() => rig.openCases()).toMatchObject(overLimit)
  expect(await rig.nonce()).toBe(nonce + 1)

  await rig.rpc('evm_increaseTime', 86_400)
  await rig.mine()
  await rig.expectPaidOnce(...cohort)
  await rig.expectAllInOrder()
})

test('what waits is not sent while the settlement that takes the rest of the limit is unmined', async () => {
  const first = await rig.begin()
  await rig.expectPaidOnce(first)
  const [{ args }] = await rig.settled(first.id)
  await rig.rpc('evm_increaseTime', 86_400)
  await rig.asOwner('setDailyLimit', (args.amount * 3n) / 2n)
  const nonce = await rig.nonce()
  await rig.node.setAutomine(false)
  rig.proxy.requests.length = 0

  const [paid, waiting] = await rig.beginCohort(2)
  const limitReads = () => rig.proxy.requests.filter(({ params }) => params[0]?.data === leftToday).length
  await rig.until(async () => limitReads() > 1 || rig.broadcasts().length > 1).toBe(true)
  await rig.node.setAutomine(true)
  await rig.mine()
  await rig.expectPaidOnce(paid)
  expect(await rig.eventsOf(waiting)).not.toContain('settle submitted')
  expect(await rig.nonce()).toBe(nonce + 1)

  await rig.asOwner('setDailyLimit', 10n ** 12n)
  await rig.expectPaidOnce(waiting)
  await rig.expectAllInOrder()
})

test('a transfer over the limit can be cancelled, and another goes on when the owner raises it', async () => {
  await rig.asOwner('setDailyLimit', 0n)
  const [cancelled, kept] = [await rig.begin(), await rig.begin()]
  await rig.until(() => rig.openCases()).toMatchObject(overLimit)
  await rig.post(`/v1/transfers/${cancelled.id}/cancel`)
  await rig.expectRefunded(cancelled, 'cancelled')
  await rig.asOwner('setDailyLimit', 10n ** 12n)
  await rig.expectPaidOnce(kept)
  await rig.expectAllInOrder()
})
