import { expect, test } from 'vitest'
import { encodeSettle } from '../../chain/payments.ts'
import { useFirstVault } from '../support/first-vault.ts'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig({ prepare: ({ chain }) => useFirstVault(chain) })

test('a vault of the first release settles, and waits out a pause', async () => {
  await rig.asOwner('pause')
  const transfer = await rig.begin()
  await rig.until(() => rig.openCases()).toMatchObject([{ evidence: { obstacle: 'vault_paused' } }])
  await rig.asOwner('unpause')
  await rig.expectPaidOnce(transfer)
  await rig.expectAllInOrder()
})

test('after a stolen key has used its last sequence and the next few, an operator resumes and transfers are paid', async () => {
  const { operator, vault, partners } = rig.chain
  const forged = [2, 3, 700, 2 ** 48 - 1].map((sequence) => ({
    transferId: `0x${sequence.toString(16).padStart(32, 'f')}`,
    sequence,
    amount: 1n,
  }))
  await rig.transact(operator.address, { to: vault, data: encodeSettle(partners.kenya.address, forged) })
  await rig.until(() => rig.openCases('kind=chain_diverged')).toHaveLength(1)
  expect(await rig.services.chain.sequenceCeiling()).toBe(701)

  const [halt] = await rig.openCases('kind=chain_diverged')
  expect((await rig.resolve(halt, 'resume')).status).toBe(200)
  await rig.expectPaidOnce(await rig.begin(), await rig.begin())
  await rig.expectBooksTrue()
})
