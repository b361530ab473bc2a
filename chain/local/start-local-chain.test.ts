import { json } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { createPublicClient, erc20Abi, http, parseAbi } from 'viem'
import { expect, onTestFinished, test } from 'vitest'
import { isWellKnownAddress } from '../networks.ts'
import { vaultAbi } from '../vault-artifact.ts'
import { baseFeeWei, nextBaseFee } from './fees.ts'
import { installUsdc, mintUsdc, startAnvil, startLocalChain } from './index.ts'
import { listen } from './listen.ts'
import { repay as repayAt } from './repay.ts'
import { rpcAt } from './rpc.ts'

async function open(options = {}) {
  const chain = await startLocalChain({ partners: ['acme', 'globex'], ...options })
  onTestFinished(chain.stop)
  const client = createPublicClient({ transport: http(chain.rpcUrl) })
  const balanceOf = (address, at = {}) =>
    client.readContract({ address: chain.usdc, abi: erc20Abi, functionName: 'balanceOf', args: [address], ...at })
  return { ...chain, client, balanceOf, rpc: rpcAt(chain.rpcUrl) }
}

async function anvil(options?) {
  const started = await startAnvil(options)
  onTestFinished(started.stop)
  return started
}

test("the stand-in has Base's USDC, a funded vault, listed partners and an unused operator", async () => {
  const { client, rpc, kind, chainId, usdc, vault, operator, owner, partners, balanceOf } = await open()
  const ask = (functionName, ...args) => client.readContract({ address: vault, abi: vaultAbi, functionName, args })
  const abi = parseAbi(['function DOMAIN_SEPARATOR() view returns (bytes32)'])

  expect({ kind, chainId }).toEqual({ kind: 'stand-in', chainId: 8453 })
  expect(await client.readContract({ address: usdc, abi, functionName: 'DOMAIN_SEPARATOR' })).toBe(
    '0x02fa7265e7c5d81118673727957699e4d68f74cd74b7db77da710fe8a2c7834f',
  )
  expect(await balanceOf(vault)).toBe(100_000_000_000_000n)
  expect([await ask('owner'), await ask('operator')]).toEqual([owner.address, operator.address])
  expect(await ask('isPartner', partners.globex.address)).toBe(true)
  expect(await client.getTransactionCount(operator)).toBe(0)
  expect(await rpc('eth_accounts')).toEqual([])
  for (const account of [operator, owner, partners.acme]) expect(await client.getBalance(account)).toBeGreaterThan(0n)
})

test("Anvil's default accounts are well known, in any case, and fresh keys are not", async () => {
  const accounts = await rpcAt((await anvil({ args: ['--accounts', '20'] })).rpcUrl)('eth_accounts')
  expect(accounts.filter(isWellKnownAddress)).toHaveLength(20)
  expect(isWellKnownAddress('0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266')).toBe(true)
  expect(isWellKnownAddress((await open()).operator.address)).toBe(false)
})

test.each(['ethereum', 'optimism'])(
  'the vault is already finalized when blocks come on an interval (%s)',
  async (network) => {
    const { vault, balanceOf } = await open({ network, blockTimeSeconds: 60, slotsInAnEpoch: 2, vaultUsdc: 7n })
    expect(await balanceOf(vault, { blockTag: 'finalized' })).toBe(7n)
  },
)

test("the base fee goes back to Base's after an empty block", async () => {
  const { rpc } = await open()
  await rpc('evm_mine')
  await expect.poll(async () => BigInt(await nextBaseFee(rpc))).toBe(baseFeeWei)
})

test('a partner repays up to the total, however often and however concurrently it is asked', async () => {
  const { rpcUrl, partners, repay, balanceOf } = await open()
  await mintUsdc(rpcUrl, partners.acme.address, 100n)

  await Promise.all([10n, 30n, 30n, 20n, 30n].map((total) => repay('acme', total)))
  await repay('acme', 5n)
  expect(await balanceOf(partners.acme.address)).toBe(70n)

  await Promise.all([repay('acme', 100n), repay('acme', 100n)])
  expect(await balanceOf(partners.acme.address)).toBe(0n)
  await expect(repay('acme', 101n)).rejects.toThrow('exceeds balance')
  await expect(repay('initech', 1n)).rejects.toThrow('no partner named initech')
})

test('a repayment that is waiting in the pool is not sent again', async () => {
  const { rpc, rpcUrl, partners, repay, balanceOf } = await open()
  await mintUsdc(rpcUrl, partners.acme.address, 100n)
  await rpc('evm_setAutomine', false)

  const first = repay('acme', 40n)
  await expect.poll(() => rpc('txpool_status')).toMatchObject({ pending: '0x1' })
  await Promise.all([first, repay('acme', 40n), rpc('evm_mine')])
  await rpc('evm_mine')
  expect(await balanceOf(partners.acme.address)).toBe(60n)
})

test('a repayment is not sent again while the partner’s nonce has moved and its block is not there yet', async () => {
  const { rpc, rpcUrl, usdc, vault, partners, balanceOf } = await open()
  await mintUsdc(rpcUrl, partners.acme.address, 100n)
  await rpc('evm_setAutomine', false)
  let looks = 0
  const midBlock = await listen(async (request, response) => {
    const call = await json(request)
    if (call.method === 'eth_getLogs') looks++
    if (call.method === 'eth_getTransactionCount') call.params[1] = 'pending'
    const headers = { 'content-type': 'application/json' }
    const answer = await fetch(rpcUrl, { method: 'POST', headers, body: JSON.stringify(call) })
    response.writeHead(200, headers).end(await answer.text())
  })
  onTestFinished(midBlock.close)

  const repaid = repayAt({ rpcUrl: midBlock.url, usdc, vault, vaultBlock: 0, partner: partners.acme, totalRepaid: 40n })
  await expect.poll(() => looks).toBeGreaterThan(2)
  await rpc('evm_mine')
  await repaid
  await rpc('evm_mine')
  expect(await balanceOf(partners.acme.address)).toBe(60n)
})

test('a fork uses the token that is there, and leaves the forked chain alone', async () => {
  const base = await anvil({ chainId: 84532 })
  await installUsdc(base.rpcUrl)
  const head = await rpcAt(base.rpcUrl)('eth_blockNumber')

  const { kind, chainId, usdc, vault, balanceOf } = await open({ forkUrl: base.rpcUrl, vaultUsdc: 9n })
  expect([kind, chainId, usdc]).toEqual(['fork', 84532, '0x036CbD53842c5426634e7929541eC2318f3dCF7e'])
  expect(await balanceOf(vault)).toBe(9n)
  expect(await rpcAt(base.rpcUrl)('eth_blockNumber')).toBe(head)
})

test('a fork URL that will not do is refused, with the reason and without its key', async () => {
  const refusing = await listen((_, response) => response.writeHead(401).end('unknown key s3cret'))
  onTestFinished(refusing.close)
  const hangingUp = await listen((request) => request.destroy())
  onTestFinished(hangingUp.close)
  const [ethereum, empty] = await Promise.all([anvil({ chainId: 1 }), anvil()])

  for (const [url, reason, forkBlock] of [
    ['base', 'must be an http:// or https:// URL'],
    [hangingUp.url, 'No node answered at the fork URL.'],
    [refusing.url, 'HTTP 401'],
    [ethereum.rpcUrl, 'serves chain 1, not Base'],
    [empty.rpcUrl, 'did not give block 99', 99],
    [empty.rpcUrl, 'There is no token'],
  ]) {
    const error = await open({ forkUrl: `${url}/?key=s3cret`, forkBlock }).catch((error) => error)
    expect(error.message).toContain(reason)
    expect(inspect(error, { depth: null })).not.toContain('s3cret')
  }
})

test('an Anvil that cannot start says why', async () => {
  await expect(startAnvil({ args: ['--no-such-flag'] })).rejects.toThrow(/exit code 2.*--no-such-flag/)
})
