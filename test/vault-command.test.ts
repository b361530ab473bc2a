import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { startLocalChain, vaultAbi } from '../chain/index.ts'
import { readManifest } from '../chain/local/durable/manifest.ts'
import { run } from '../gateway/app/cli/run.ts'
import { lockFolder, writeNote } from '../gateway/app/sandbox/folder.ts'
import { outsideWorld } from './support/chain-rig.ts'
import { useFirstVault } from './support/first-vault.ts'

const root = mkdtempSync(join(tmpdir(), 'causeway-vault-'))
const config = join(root, 'causeway.config.mjs')
const freshAddress = () => privateKeyToAddress(generatePrivateKey())
let chain
let world

beforeAll(async () => {
  chain = await startLocalChain({ dataDir: join(root, 'chain'), partners: ['kenya'], vaultUsdc: 500_000_000n })
  world = outsideWorld(chain)
  const settings = {
    chain: { id: 8453, vault: chain.vault },
    partners: { kenya: { address: chain.partners.kenya.address } },
    corridors: { mpesa: { partner: 'kenya', rail: 'simulated' } },
  }
  writeFileSync(config, `export default ${JSON.stringify(settings)}`)
})
beforeEach(() => {
  vi.stubEnv('RPC_URL', chain.rpcUrl)
  vi.stubEnv('OWNER_PRIVATE_KEY', readManifest(join(root, 'chain')).provisions.ownerKey)
})
afterEach(() => void vi.unstubAllEnvs())
afterAll(async () => {
  await chain?.stop()
  rmSync(root, { recursive: true })
})

async function vault(...args) {
  const spies = [vi.spyOn(console, 'log'), vi.spyOn(console, 'error')].map((spy) => spy.mockImplementation(() => {}))
  const code = await run(['vault', ...args, '--config', config])
  const printed = spies.flatMap((spy) => spy.mock.calls).join('\n')
  for (const spy of spies) spy.mockRestore()
  return code === 0 ? printed : `exit ${code}: ${printed}`
}

const ask = (functionName, ...args) =>
  world.node.readContract({ address: chain.vault, abi: vaultAbi, functionName, args })

test('each action changes the vault, and status shows it', async () => {
  const [operator, treasury] = [freshAddress(), freshAddress()]
  for (const args of [
    ['pause'],
    ['set-partner', 'kenya', '--delist'],
    ['set-operator', operator.toLowerCase()],
    ['set-limit', '2500.5'],
    ['withdraw', '120.25', '--to', treasury],
  ]) {
    expect(await vault(...args)).toMatch(/: done in block \d+, by transaction 0x/)
  }
  expect(await world.usdcOf(treasury)).toBe(120_250_000n)
  expect(await Promise.all([ask('paused'), ask('dailyLimit'), ask('operator')])).toEqual([
    true,
    2_500_500_000n,
    operator,
  ])
  expect(await vault('status')).toMatch(/PAUSED\n.*379.750000 USDC\n.*2500.500000 USDC.*kenya, NOT LISTED$/s)

  await vault('unpause')
  await vault('set-partner', 'kenya')
  await vault('set-operator', 'none')
  expect(JSON.parse(await vault('status', '--json'))).toMatchObject({
    paused: false,
    operator: null,
    left_today: { amount: '2500.500000', currency: 'USDC' },
    partners: [{ name: 'kenya', listed: true }],
  })
})

test('what is printed for a multisig is not sent, and does the deed when its owner sends it', async () => {
  vi.stubEnv('OWNER_PRIVATE_KEY', '')
  expect(await vault('pause')).toMatch(/^exit 1: .*OWNER_PRIVATE_KEY.*--print/)
  const heir = await world.stranger()
  for (const args of [['transfer-ownership', heir], ['accept-ownership']]) {
    const head = await world.head()
    const { from, to, data, sent } = JSON.parse(await vault(...args, '--print', '--json'))
    expect([sent, await world.head()]).toEqual([false, head])
    await world.transact(from, { to, data })
  }
  expect(await ask('owner')).toBe(heir)
  await world.transact(heir, {
    address: chain.vault,
    abi: vaultAbi,
    functionName: 'transferOwnership',
    args: [chain.owner.address],
  })
  await world.asOwner('acceptOwnership')
})

test.each([
  [['withdraw', '1,000'], 'no commas'],
  [['withdraw', '0.0000001'], 'six decimals'],
  [['withdraw', '9999'], 'The vault holds 379.750000 USDC'],
  [['unpause'], 'not paused'],
  [['set-partner', 'kenia'], 'one of the partners: kenya'],
  [['set-operator', '0x70997970C51812dc3A010C7d01b50e0d17dc79C8'], 'keys are published'],
  [['set-operator', '0x70997970c51812dc3A010C7d01b50e0d17dc79C8'], 'checksum'],
  [['accept-ownership'], 'not been offered'],
])('%j is refused, with the cause', async (args, cause) => {
  const head = await world.head()
  expect(await vault(...args)).toMatch(new RegExp(`^exit 1: .*${cause}`))
  expect(await world.head()).toBe(head)
})

test('a key that is not the owner’s, and a call that would revert, send nothing', async () => {
  expect(await vault('set-partner', chain.vault)).toContain('would refuse it: InvalidPartner')
  vi.stubEnv('OWNER_PRIVATE_KEY', chain.operatorKey)
  expect(await vault('pause')).toContain(`only ${chain.owner.address} can`)
})

test('a sandbox’s vault is worked on only while its folder is in use', async () => {
  vi.stubEnv('OWNER_PRIVATE_KEY', '')
  writeNote(root, '', chain.rpcUrl)
  expect(await vault('set-limit', '9', '--data-dir', root)).toContain('No sandbox is running')
  onTestFinished(lockFolder(root))
  await vault('set-limit', '9', '--data-dir', root)
  expect(await ask('dailyLimit')).toBe(9_000_000n)
})

test('a vault of the first release is shown and withdrawn from, and says that it has no limit', async () => {
  await useFirstVault(chain)
  expect(JSON.parse(await vault('status', '--json'))).toMatchObject({ daily_limit: null, owner: chain.owner.address })
  expect(await vault('set-limit', '1')).toContain('cannot have a limit')
  await vault('withdraw', 'all')
  expect(await world.usdcOf(chain.vault)).toBe(0n)
})
