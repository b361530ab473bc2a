import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startRpcProxy } from '../../test/support/rpc-proxy.ts'
import { createNode } from '../node/node.ts'
import { Journal } from './durable/journal.ts'
import { Recorder } from './durable/recorder.ts'
import { takeSnapshot } from './durable/snapshots.ts'
import { restoreBaseFee } from './fees.ts'
import { rpcAt } from './rpc.ts'
import { startAnvil } from './start-anvil.ts'

// Anvil 1.7.1 stops for good if `anvil_nodeInfo` overlaps the mining of a block: that method takes one lock twice.

test('neither the gateway nor the upkeep of the base fee asks for anvil_nodeInfo', async () => {
  const anvil = await startAnvil()
  const proxy = await startRpcProxy(anvil.rpcUrl)
  onTestFinished(() => Promise.all([proxy.stop(), anvil.stop()]))

  expect(await createNode([proxy.url], 8453).isAnvil()).toBe(true)
  await rpcAt(anvil.rpcUrl)('evm_mine')
  await restoreBaseFee(rpcAt(proxy.url))

  const methods = proxy.requests.map(({ method }) => method)
  expect(methods).toContain('anvil_setNextBlockBaseFeePerGas')
  expect(methods).not.toContain('anvil_nodeInfo')
})

test("a sandbox holds back a user's anvil_nodeInfo until the blocks being mined are done", async () => {
  const anvil = await startAnvil({ args: ['--no-mining'] })
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-chain-'))
  onTestFinished(() => anvil.stop().then(() => rmSync(dataDir, { recursive: true })))
  const rpc = rpcAt(anvil.rpcUrl)
  const journal = Journal.create(dataDir)
  journal.restartFrom(await takeSnapshot(rpc))
  const recorder = new Recorder(rpc, journal, 'manual', assert.ifError)

  const [, info] = await Promise.all([
    recorder.call({ method: 'anvil_mine', params: [5] }),
    recorder.call({ method: 'anvil_nodeInfo' }),
  ])
  await recorder.stop()
  expect(info).toMatchObject({ currentBlockNumber: '0x5' })
})
