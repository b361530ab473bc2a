import { expect, test } from 'vitest'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig()

const overLimit = [{ kind: 'settlement_blocked', evidence: { obstacle: 'daily_limit' } }]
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
