import { expect, test } from 'vitest'
import { useFaultRig } from './rig.ts'

const blocksUntilSafe = 3
const rig = useFaultRig({ reorgs: true, confirmation: 'safe', chain: { slotsInAnEpoch: blocksUntilSafe } })

/** Gives a transfer whose settlement is in the head block, which the gateway has seen but cannot yet trust. */
async function minedButUnconfirmed() {
  const transfer = await rig.begin()
  await rig.until(() => rig.settled(transfer.id)).toHaveLength(1)
  await rig.rounds()
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'processing', step: 'settle' })
  expect(await rig.railRecords(transfer.id)).toEqual([])
  expect((await rig.get('/v1/reconciliation')).breaks).toEqual([])
  const [event] = await rig.settled(transfer.id)
  return { transfer, event }
}

async function expectCanonicalBooked(transfer, orphaned) {
  await rig.until(() => rig.settled(transfer.id)).toHaveLength(1)
  await rig.mine(blocksUntilSafe)
  await rig.expectPaidOnce(transfer)
  const [{ blockNumber, transactionHash: hash }] = await rig.settled(transfer.id)
  expect(blockNumber).not.toBe(orphaned.blockNumber)
  expect((await rig.transfer(transfer.id)).settlement.block_number).toBe(Number(blockNumber))
  expect(await rig.feesBooked(transfer)).toEqual([{ hash, wei: await rig.feePaid(hash) }])
  await rig.expectAllInOrder()
}

test('a settlement that a reorg removes is sent again and paid once', async () => {
  const { transfer, event } = await minedButUnconfirmed()
  const release = rig.proxy.dropSends()
  await rig.reorg(1)
  expect(await rig.settled(transfer.id)).toEqual([])
  release()
  await expectCanonicalBooked(transfer, event)
})

test('a settlement that a reorg moves to another block is booked from its canonical receipt', async () => {
  const { transfer, event } = await minedButUnconfirmed()
  rig.proxy.dropSends()
  await rig.reorg(1)
  await rig.mine()
  await rig.node.sendRawTransactionSync({ serializedTransaction: rig.broadcasts()[0].raw })
  await expectCanonicalBooked(transfer, event)
})
