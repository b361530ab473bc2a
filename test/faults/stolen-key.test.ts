import { parseEther } from 'viem'
import { expect, test } from 'vitest'
import { order } from '../support/api.ts'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig({ reorgs: true })

test('when someone else uses our key and takes a nonce, all stops until an operator resumes, and it is paid once', async () => {
  const { begun: transfer, signed, release } = await rig.holdSigned()
  await rig.transact(rig.chain.operator.address, {
    to: await rig.stranger(),
    value: parseEther('1'),
    nonce: signed.nonce,
  })
  await rig.until(() => rig.openCases()).toMatchObject([{ kind: 'chain_diverged' }])
  release()
  await rig.expectBooksTrue()
  await rig.rounds()

  expect(await rig.nonce()).toBe(signed.nonce + 1)
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'processing', step: 'settle' })
  const refusal = await rig.request('POST', '/v1/transfers', { account_id: transfer.account_id, ...order() })
  expect(refusal.body.code).toBe('halted')

  expect((await rig.resolve((await rig.openCases())[0], 'resume')).status).toBe(200)
  await rig.expectPaidOnce(transfer)
  await rig.expectAllInOrder()
})

test('when the chain loses a block that was booked, all stops, and reconciliation shows what is gone', async () => {
  await rig.expectPaidOnce(await rig.begin())
  await rig.reorg(1)
  await rig
    .until(() => rig.openCases())
    .toMatchObject([{ kind: 'chain_diverged', evidence: { divergence: 'block_lost' } }])

  const { breaks } = await rig.get('/v1/reconciliation')
  expect(breaks.map(({ kind }) => kind)).toEqual(['vault_balance', 'gas_balance', 'settlement_missing'])
})
