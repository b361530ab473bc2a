import { createWalletClient, encodeAbiParameters, http, keccak256, pad, toHex } from 'viem'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { basescanLink } from '../../gateway/http/console/ui/explorer.tsx'
import { callNode, startRpcProxy } from '../support/rpc-proxy.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { signIn } from './visitor.ts'

let sandbox, proxy, auditor, account, transfer, txPath

beforeAll(async () => {
  sandbox = await startTestSandbox({
    partnersRepay: false,
    async rewire(wiring, chain) {
      proxy = await startRpcProxy(chain.rpcUrl)
      return { ...wiring, chain: { ...wiring.chain, rpcUrls: [proxy.url], bumpAfterMs: 0 } }
    },
  })
  auditor = await signIn(sandbox.url, sandbox.keys.auditor)
  account = await sandbox.fundedAccount()
  transfer = await sandbox.send(account, { amount: '1000.00' })
  txPath = `/tx/${transfer.settlement.tx_hash}`
})
afterEach(() => proxy.heal())
afterAll(async () => {
  await sandbox?.stop()
  await proxy?.stop()
})

const anvil = (method, ...params) => callNode(sandbox.chain.rpcUrl, method, ...params)
const textOf = async (path) => (await auditor.get(path)).text
const agreement = 'The chain and the ledger agree on every figure.'

test('explorer_url leads to a page with the chain’s figures beside the ledger’s', async () => {
  expect(transfer.settlement.explorer_url).toBe(`${sandbox.url}/console${txPath}`)
  const text = await textOf(txPath)
  expect(text).toContain(agreement)
  expect(text).toContain('USDC out of the vault 1,150.193260 USDC 1,150.193260 USDC Match')
  const { gasUsed, effectiveGasPrice } = await sandbox.node.getTransactionReceipt({ hash: transfer.settlement.tx_hash })
  const fee = `0.${String(gasUsed * effectiveGasPrice).padStart(18, '0')} ETH`
  expect(text).toContain(`Network fee ${fee} ${fee} Match`)
  expect(text).not.toContain('Basescan')
})

test('off Anvil, pages link to Basescan', () => {
  const { settings } = sandbox.services
  const link = basescanLink({ ...settings, chain: { ...settings.chain, isAnvil: false } }, 'block', 7)
  expect(String(link)).toContain('href="https://basescan.org/block/7"')
})

test('one millionth of a USDC more in a log is a mismatch on that transfer alone', async () => {
  proxy.on('eth_getTransactionReceipt', async ({ forward }) => {
    const receipt = await forward()
    const isSettled = (log) => log.address === sandbox.chain.vault.toLowerCase()
    const logs = receipt.logs.map((log) => (isSettled(log) ? { ...log, data: pad(toHex(BigInt(log.data) + 1n)) } : log))
    return { ...receipt, logs }
  })
  const text = await textOf(txPath)
  expect(text).toContain('The chain and the ledger differ in 1 figure.')
  expect(text).toContain('1,150.193261 USDC 1,150.193260 USDC Mismatch')
})

test('with the node down, pages say so, show the ledger’s side and claim no match', async () => {
  proxy.goDown()
  const { block_number, partner_address } = transfer.settlement
  const paths = [txPath, '', `/block/${block_number}`, `/address/${partner_address}`, `/address/${sandbox.chain.vault}`]
  const pages = await Promise.all(paths.map((path) => auditor.get(path)))
  for (const { status, text } of pages) {
    expect([status, text]).toEqual([200, expect.stringContaining('The chain’s node did not answer.')])
    expect(text).not.toMatch(/Match|Mismatch/)
  }
  expect(pages[0].text).toContain('1,150.193260 USDC Not checked')
})

test('a replaced attempt is listed, and leads to the one that was mined', async () => {
  let dropped
  proxy.on('eth_sendRawTransaction', async ({ params: [raw], forward }) => {
    dropped ??= raw
    if (raw !== dropped) return forward()
    await anvil('evm_mine')
    return keccak256(raw)
  })
  const { settlement } = await sandbox.send(account)
  expect(await textOf(`/tx/${settlement.tx_hash}`)).toMatch(new RegExp(`${agreement}.*Attempts.*Replaced`))
  const replaced = await auditor.get(`/tx/${keccak256(dropped)}`)
  expect(replaced.text).toContain('This attempt was replaced')
  expect(replaced.text).not.toContain('Mismatch')
  expect(replaced.html).toContain(`/console/tx/${settlement.tx_hash}`)
})

test('a partner’s repayment is matched with its recovery journal', async () => {
  await sandbox.chain.repay('kenya', 5_000_000n)
  const { transactions } = await sandbox.node.getBlock()
  await expect
    .poll(() => textOf(`/tx/${transactions[0]}`))
    .toContain('USDC into the vault 5.000000 USDC 5.000000 USDC Match')
})

test('USDC that leaves the vault without a log shows as a mismatch on the vault’s page', async () => {
  const { usdc, vault } = sandbox.chain
  const balancesSlot = 9n
  const slot = keccak256(encodeAbiParameters([{ type: 'address' }, { type: 'uint256' }], [vault, balancesSlot]))
  const held = await sandbox.usdcOf(vault)
  expect(await textOf(`/address/${vault}`)).toMatch(/USDC in the vault (\S+ USDC) \1 Match/)
  await anvil('anvil_setStorageAt', usdc, slot, pad(toHex(held - 1n)))
  expect(await textOf(`/address/${vault}`)).toMatch(/USDC in the vault \S+ USDC \S+ USDC Mismatch/)
  await anvil('anvil_setStorageAt', usdc, slot, pad(toHex(held)))
})

test('a settlement that someone else made with our key is a mismatch, and the overview shows the halt', async () => {
  const { operator, vault, rpcUrl } = sandbox.chain
  const payment = { transferId: `0x${'ab'.repeat(16)}`, sequence: 900, amount: 7_000_000n }
  const { call } = await sandbox.services.chain.plan(transfer.settlement.partner_address, [payment])
  const wallet = createWalletClient({ account: operator, transport: http(rpcUrl) })
  const hash = await wallet.sendTransaction({ chain: null, to: vault, data: call.data })

  await expect.poll(() => textOf(`/tx/${hash}`)).toContain('Status Success Not sent by us Mismatch')
  const text = await textOf(`/tx/${hash}`)
  expect(text).toContain('USDC out of the vault 7.000000 USDC 7.000000 USDC Match')
  expect(text).toContain('tr_ababab…abab 7.000000 USDC None Mismatch')
  expect(await textOf('')).toContain('The gateway has halted.')
})

test('a settlement that is rolled off the chain shows as a mismatch on its page, its block’s and the overview', async () => {
  const { block_number } = transfer.settlement
  await anvil('anvil_rollback', Number(await sandbox.node.getBlockNumber()) - block_number + 1)
  const text = await textOf(txPath)
  expect(text).toContain('The chain and the ledger differ')
  expect(text).toContain('Status Not found Success Mismatch')
  expect(text).toContain('USDC out of the vault 0.000000 USDC 1,150.193260 USDC Mismatch')
  expect(await textOf(`/block/${block_number}`)).toContain(
    'The ledger has 1 settlement in this block that the chain does not.',
  )
  expect(await textOf('')).toMatch(/USDC in the vault \S+ USDC \S+ USDC Mismatch/)
})
