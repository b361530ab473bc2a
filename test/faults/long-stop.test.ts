import { expect, test } from 'vitest'
import { mintUsdc } from '../../chain/index.ts'
import { useFaultRig } from './rig.ts'

const rethKeepsBlocks = 10_064
const rig = useFaultRig({ habits: { logBlocksMax: 2_000, stateBlocks: rethKeepsBlocks, logBlocks: rethKeepsBlocks } })

test('after a day’s stop on a pruned node, what cannot be read is reported as such, and is no break', async () => {
  await rig.expectPaidOnce(await rig.begin())
  await rig.stopGateway()
  await mintUsdc(rig.chain.rpcUrl, rig.chain.vault, 7_000_000n)
  const head = await rig.head()
  rig.proxy.passBlocks(head, 432_000)
  rig.provider.learnHeadFrom(rig.proxy.url)
  await rig.startAgain()

  await rig
    .until(() => rig.openCases())
    .toMatchObject([
      {
        kind: 'chain_unread',
        evidence: { block_number: head + 432_000, totals: [{ amount: '7.000000', currency: 'USDC' }] },
      },
    ])
  expect((await rig.resolve((await rig.openCases())[0], 'acknowledge')).status).toBe(200)
  await rig.expectAllInOrder()
})
