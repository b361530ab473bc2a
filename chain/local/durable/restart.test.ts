import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createTestClient, erc20Abi, http, pad, publicActions, toHex, walletActions } from 'viem'
import { base } from 'viem/chains'
import { describe, expect, onTestFinished, test } from 'vitest'
import { vaultAbi } from '../../vault-artifact.ts'
import { installUsdc, mintUsdc, startAnvil, startLocalChain } from '../index.ts'
import { rpcAt } from '../rpc.ts'
import { entriesPerSnapshot } from './journal.ts'

const stranger = '0x0000000000000000000000000000000000001234'

function newFolder() {
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-chain-'))
  onTestFinished(() => rmSync(dataDir, { recursive: true }))
  return dataDir
}

async function open(options) {
  const chain = await startLocalChain({ partners: ['acme'], ...options })
  onTestFinished(chain.stop)
  const transport = http(chain.rpcUrl, { retryCount: 0 })
  const client = createTestClient({ mode: 'anvil', chain: base, transport }).extend(publicActions).extend(walletActions)
  const settle = (sequence) =>
    client.writeContract({
      account: chain.operator,
      address: chain.vault,
      abi: vaultAbi,
      functionName: 'settle',
      args: [chain.partners.acme.address, [pad(toHex((BigInt(sequence) << 80n) | 100n))]],
      gas: 200_000n,
    })
  return { ...chain, client, settle, rpc: rpcAt(chain.rpcUrl) }
}

/** Every block, receipt and log, and the balances at each of the last `recent` blocks. */
async function history({ rpc, usdc, vault, operator }, recent = 5) {
  const head = Number(await rpc('eth_blockNumber'))
  const tags = Array.from({ length: head + 1 }, (_, number) => toHex(number))
  const balanceOf = { to: usdc, data: `0x70a08231${pad(vault).slice(2)}` }
  const each = (list, read) => Promise.all(list.map(read))
  const blocks = await each(tags, (tag) => rpc('eth_getBlockByNumber', tag, true))
  const transactions = blocks.flatMap((block) => block.transactions)
  return {
    blocks,
    receipts: await each(transactions, ({ hash }) => rpc('eth_getTransactionReceipt', hash)),
    logs: await rpc('eth_getLogs', { fromBlock: '0x0' }),
    usdc: await each(tags.slice(-recent), (tag) => rpc('eth_call', balanceOf, tag)),
    gas: await each(tags.slice(-recent), (tag) => rpc('eth_getBalance', operator.address, tag)),
  }
}

async function restart(chain, options, recent?) {
  const before = await history(chain, recent)
  await chain.stop()
  const restarted = await open(options)
  expect(await history(restarted, recent)).toEqual(before)
  return restarted
}

async function startBase() {
  const origin = await startAnvil()
  onTestFinished(origin.stop)
  await installUsdc(origin.rpcUrl)
  return origin
}

const folderContent = (dataDir) =>
  readdirSync(dataDir).map((file) => [file, readFileSync(join(dataDir, file), 'latin1')])

describe.each(['stand-in', 'fork'])('a %s in a data folder', (kind) => {
  const newOptions = async () => ({
    dataDir: newFolder(),
    forkUrl: kind === 'fork' ? (await startBase()).rpcUrl : undefined,
  })

  test('comes back with the same keys, blocks, receipts, logs and balances, and goes on', async () => {
    const options = await newOptions()
    const first = await open(options)
    for (let sequence = 0; sequence < 5; sequence++) await first.settle(sequence)
    await first.repay('acme', 30n)

    const second = await restart(first, options)
    expect(second).toMatchObject({ kind, vault: first.vault, operatorKey: first.operatorKey })
    expect([second.owner.address, second.partners.acme.address]).toEqual([
      first.owner.address,
      first.partners.acme.address,
    ])
    expect(statSync(join(options.dataDir, 'chain.json')).mode & 0o777).toBe(0o600)

    await second.settle(5)
    await second.repay('acme', 30n)
    const third = await restart(second, options)
    const args = [third.partners.acme.address]
    expect(
      await third.client.readContract({ address: third.usdc, abi: erc20Abi, functionName: 'balanceOf', args }),
    ).toBe(570n)
  })

  test('keeps the faults that a user made, across snapshots too', async () => {
    const options = await newOptions()
    let chain = await open(options)
    await chain.rpc('anvil_setBalance', stranger, toHex(10n ** 18n))
    await chain.rpc('anvil_impersonateAccount', stranger)
    await chain.rpc('eth_sendTransaction', { from: stranger, to: chain.operator.address, value: '0x1' })
    await chain.rpc('eth_sendTransaction', { from: stranger, to: stranger, gasPrice: toHex(10n ** 9n) })
    await chain.rpc('anvil_setStorageAt', chain.vault, pad('0x99'), pad('0x07'))
    await chain.rpc('anvil_setCoinbase', stranger)
    await chain.rpc('evm_increaseTime', 3_600)
    await chain.rpc('anvil_mine', 3, 12)
    const moved = await chain.rpc('eth_getRawTransactionByHash', await chain.settle(0))
    await chain.rpc('anvil_reorg', 2, [[moved, 0]])
    await chain.settle(1)
    await chain.rpc('anvil_rollback', 1)
    await chain.rpc('evm_setAutomine', false)
    await chain.settle(2)
    await chain.rpc('eth_sendTransaction', { from: stranger, to: stranger, gasPrice: toHex(10n ** 11n) })
    await chain.settle(3)
    await chain.rpc('evm_mine')
    expect((await chain.client.getBlock()).transactions).toHaveLength(3)

    for (const blocks of [0, 2 * entriesPerSnapshot]) {
      for (let block = 0; block < blocks; block++) await chain.rpc('evm_mine')
      await chain.rpc('anvil_setNextBlockBaseFeePerGas', toHex(50_000_000))
      chain = await restart(chain, options, blocks / 2 || 5)

      expect(await chain.rpc('anvil_getAutomine')).toBe(false)
      expect(await chain.rpc('eth_getStorageAt', chain.vault, '0x99', 'latest')).toBe(pad('0x07'))
      const hash = await chain.rpc('eth_sendTransaction', { from: stranger, to: stranger })
      expect(await chain.rpc('eth_getTransactionReceipt', hash)).toBeNull()
      await chain.rpc('evm_mine')
      expect(await chain.client.getBlock()).toMatchObject({ transactions: [hash], baseFeePerGas: 50_000_000n })
    }
    expect(readdirSync(options.dataDir).filter((file) => file.startsWith('snapshot-0-'))).toEqual([])
  })

  test('keeps what evm_revert did, and a rollback to before its snapshot', async () => {
    const options = await newOptions()
    let chain = await open(options)
    await chain.settle(0)
    await chain.settle(1)
    const id = await chain.rpc('evm_snapshot')
    await chain.settle(2)
    await chain.rpc('evm_revert', id)
    await chain.settle(3)
    await chain.rpc('anvil_rollback', 2)
    await chain.settle(4)
    await chain.rpc('anvil_rollback', 1)
    await chain.settle(5)
    chain = await restart(chain, options, 2)

    const bitmap = { address: chain.vault, abi: vaultAbi, functionName: 'settledWord', args: [0n] }
    expect(await chain.client.readContract(bitmap)).toBe(0b100001n)
  })
})

test('a rollback across the newer snapshot survives the next one', async () => {
  const options = { dataDir: newFolder() }
  const chain = await open(options)
  for (let block = 0; block < entriesPerSnapshot; block++) await chain.rpc('evm_mine')
  await chain.rpc('anvil_rollback', 100)
  for (let block = 0; block < entriesPerSnapshot; block++) await chain.rpc('evm_mine')
  await restart(chain, options)
})

test('the folder holds two snapshots and a short journal however long the chain runs, and reads add nothing', async () => {
  const dataDir = newFolder()
  const chain = await open({ dataDir })
  for (let block = 0; block < 3.5 * entriesPerSnapshot; block++) await chain.rpc('evm_mine')

  expect(readdirSync(dataDir).filter((file) => file.startsWith('snapshot-'))).toHaveLength(2)
  expect(readFileSync(join(dataDir, 'journal.jsonl'), 'utf8').split('\n').length).toBeLessThan(
    2 * entriesPerSnapshot + 3,
  )
  expect((await chain.client.getBlock()).baseFeePerGas).toBe(5_000_000n)

  const before = folderContent(dataDir)
  await history(chain)
  await expect(chain.rpc('eth_sendRawTransaction', '0x02')).rejects.toThrow()
  await chain.stop()
  await (await open({ dataDir })).stop()
  expect(folderContent(dataDir)).toEqual(before)
})

test('blocks mined on an interval come back', async () => {
  const dataDir = newFolder()
  const chain = await open({ dataDir, blockTimeSeconds: 0.05 })
  const hash = await chain.settle(0)
  await expect.poll(() => chain.rpc('eth_getTransactionReceipt', hash)).not.toBeNull()
  await chain.rpc('evm_setIntervalMining', 0)
  await restart(chain, { dataDir, blockTimeSeconds: 0.05 })
})

test('no block is mined on an interval once the call that ends it is answered', async () => {
  const chain = await open({ dataDir: newFolder() })
  await chain.rpc('evm_setIntervalMining', 0.01)
  // Blocks fall due while the first call holds up the second.
  await Promise.all([chain.rpc('anvil_mine', '0x40'), chain.rpc('evm_setIntervalMining', 0)])
  const head = Number(await chain.rpc('eth_blockNumber'))
  await chain.rpc('evm_mine')
  expect(Number(await chain.rpc('eth_blockNumber'))).toBe(head + 1)
})

test('a line that a crash cut short is dropped, and a changed one stops the start', async () => {
  const dataDir = newFolder()
  const journal = join(dataDir, 'journal.jsonl')
  const first = await open({ dataDir })
  appendFileSync(journal, '[{"kind":"blo')
  const second = await restart(first, { dataDir })
  await second.settle(0)
  await (await restart(second, { dataDir }, 2)).stop()

  writeFileSync(journal, readFileSync(journal, 'utf8').replace('"timestamp":', '"timestamp":1'))
  await expect(open({ dataDir })).rejects.toThrow(/could not be restored: Block 1 came out with a different hash/)
})

test('a partner named for the first time on a restart is listed and kept', async () => {
  const dataDir = newFolder()
  await (await open({ dataDir })).stop()
  const options = { dataDir, partners: ['acme', 'globex'] }
  const chain = await restart(await open(options), options, 2)
  const args = [chain.partners.globex.address]
  expect(
    await chain.client.readContract({ address: chain.vault, abi: vaultAbi, functionName: 'isPartner', args }),
  ).toBe(true)
})

test('a fork stays at its block when Base moves on, and its URL is kept nowhere', async () => {
  const origin = await startBase()
  const options = { dataDir: newFolder(), forkUrl: `${origin.rpcUrl}/?key=s3cret-api-key` }
  const first = await open(options)
  await mintUsdc(origin.rpcUrl, stranger, 5n)
  const chain = await restart(first, options, 2)

  const balance = { address: chain.usdc, abi: erc20Abi, functionName: 'balanceOf', args: [stranger] }
  expect(await chain.client.readContract(balance)).toBe(0n)
  expect(JSON.stringify([folderContent(options.dataDir), await chain.rpc('anvil_nodeInfo')])).not.toContain('s3cret')
})

test('a folder refuses to open as another chain', async () => {
  const { rpcUrl: forkUrl } = await startBase()
  const [standIn, fork] = [newFolder(), newFolder()]
  await (await open({ dataDir: standIn })).stop()
  await (await open({ dataDir: fork, forkUrl })).stop()
  const other = await startAnvil()
  onTestFinished(other.stop)
  await rpcAt(other.rpcUrl)('anvil_mine', 10)

  await expect(open({ dataDir: standIn, forkUrl })).rejects.toThrow('holds the offline stand-in, not a fork')
  await expect(open({ dataDir: standIn, network: 'optimism' })).rejects.toThrow('runs as ethereum')
  await expect(open({ dataDir: fork })).rejects.toThrow('holds a fork of Base at block 6. Give its fork URL again')
  await expect(open({ dataDir: fork, forkUrl, forkBlock: 5 })).rejects.toThrow('Leave out the fork block')
  await expect(open({ dataDir: fork, forkUrl: other.rpcUrl })).rejects.toThrow('has a different block there')
})

test('the proxy answers batches, and says what is wrong with a bad request', async () => {
  const { rpcUrl, rpc } = await open({ dataDir: newFolder() })
  const post = async (body) => (await fetch(rpcUrl, { method: 'POST', body })).json()

  expect(await post('[{"id":1,"method":"eth_chainId"},{"id":2,"method":"anvil_nothing"},7]')).toMatchObject([
    { id: 1, result: '0x2105' },
    { id: 2, error: { code: -32601 } },
    { id: null, error: { code: -32600 } },
  ])
  expect(await post('{')).toMatchObject({ error: { code: -32700 } })
  await expect(rpc('evm_setAutomine', 'no')).rejects.toThrow('true or false')
  await expect(rpc('evm_setIntervalMining', -1)).rejects.toThrow('seconds')
  await expect(rpc('anvil_mine', 'many')).rejects.toThrow('number of blocks')
  await expect(rpc('eth_sendRawTransactionSync', '0x')).rejects.toThrow('Use eth_sendRawTransaction')
  expect(await rpc('eth_maxPriorityFeePerGas')).toBe(toHex(1_000_000))
})
