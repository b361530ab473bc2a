import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { expect, onTestFinished, test } from 'vitest'
import { networks } from '../../../chain/index.ts'
import { defaultPrices } from '../../pricing/price.ts'
import { defaultPolicy } from '../../saga/settings.ts'
import { checkDeployConfig, checkServeConfig, readConfigFile } from './read-config.ts'
import { wire } from './wire.ts'

const key = generatePrivateKey()
const operator = privateKeyToAccount(key)
const anvilKey = '0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80'
const vault = '0x046d9d9fB6fB1FBC4Ac171eDcE378e1402ac58eD'
const partner = '0xEaac2d15c55C52FFd5b4852E85d1068466bEa7d0'

const file = {
  chain: { id: 8453, vault },
  partners: { kenya: { address: partner } },
  corridors: { mpesa: { partner: 'kenya', rail: 'simulated' } },
}
const environment = {
  DATABASE_URL: 'postgres://db.test/a',
  RPC_URL: 'https://node.test',
  OPERATOR_PRIVATE_KEY: key,
  SECRETS_KEY: 'ab'.repeat(32),
}

const check = (changes = {}, variables = {}) =>
  checkServeConfig({ ...file, ...changes }, { ...environment, ...variables })
const wired = (changes?, variables?) => wire(check(changes, variables), {}, {})

function faultsOf(attempt) {
  try {
    attempt()
    return []
  } catch (error) {
    return error.faults ?? error
  }
}

test('the least configuration gets the safe defaults', () => {
  const { chain, settings } = wired()
  expect(chain).toMatchObject({ usdc: networks[8453].usdc, confirmation: 'safe', feePerGasMaxWei: 5_000_000_000n })
  expect(settings).toMatchObject({ ...defaultPolicy, mode: 'serve', partners: { kenya: partner } })
  expect(settings.corridors.mpesa).toMatchObject({ prices: defaultPrices, rail: { simulated: true } })
  expect(check().variables).toMatchObject({ HOST: '127.0.0.1', PORT: 4000, LOG_LEVEL: 'info' })
})

test('each figure reaches the gateway in its own unit, zero prices included', () => {
  const { chain, settings } = wired({
    chain: { ...file.chain, feePerGasMaxGwei: 0.3, bumpAfterSeconds: 1.5, haltedAfterSeconds: 9 },
    corridors: { mpesa: { ...file.corridors.mpesa, prices: { feeBasisPoints: 0, fixedFeeEurCents: 0 } } },
    blockedCountries: ['kp '],
    quoteTtlSeconds: 1,
    rateLockSeconds: 2,
    ratesAgeMaxSeconds: 3,
    payoutStuckAfterSeconds: 4,
    receivableOverdueAfterSeconds: 5,
    statementEverySeconds: 6,
    reconcileEverySeconds: 7,
    backlogMax: 8,
    webhooksMayBePrivate: true,
  })
  expect(chain).toMatchObject({ feePerGasMaxWei: 300_000_000n, bumpAfterMs: 1_500, haltedAfterMs: 9_000 })
  expect(settings).toMatchObject({
    corridors: { mpesa: { prices: { feeBasisPoints: 0, fixedFeeEurCents: 0n, spreadBasisPoints: 60 } } },
    blockedCountries: ['KP'],
    quoteTtlMs: 1_000,
    rateLockMs: 2_000,
    ratesAgeMaxMs: 3_000,
    payoutStuckAfterMs: 4_000,
    receivableOverdueAfterMs: 5_000,
    statementEveryMs: 6_000,
    reconcileEveryMs: 7_000,
    backlogMax: 8,
    webhooksMayBePrivate: true,
  })
})

test('lists’ URLs and closed days are taken, and a bad one is named without being quoted', () => {
  const sanctionsLists = { ofac: { sdn: 'https://a.test/s', alt: 'https://a.test/a' }, un: 'https://b.test/un.xml' }
  const closedDays = { eft: ['2026-11-04'] }
  const { settings } = wired({ sanctionsLists, closedDays, listAgeMaxSeconds: 9 })
  expect(settings).toMatchObject({ listUrls: sanctionsLists, closedDays, listAgeMaxMs: 9_000 })

  const bad = { sanctionsLists: { ofac: 'https://a.test/', eu: 'file:///secret' }, closedDays: { eft: ['4/11/2026'] } }
  const faults = JSON.stringify(faultsOf(() => check(bad)))
  expect(faults).toMatch(/sanctionsLists\.ofac.*sdn, alt.*sanctionsLists\.eu.*closedDays\.eft.*YYYY-MM-DD/)
  expect(faults).not.toContain('secret')
})

test('values work as people paste them', () => {
  const { chain, settings } = wired(
    { chain: { id: 8453, vault: ` ${vault.toLowerCase()}\n` } },
    {
      OPERATOR_PRIVATE_KEY: `${key.slice(2).toUpperCase()} \n`,
      RPC_URL: '"https://a.test/k, https://b.test/k,"',
      PUBLIC_URL: 'https://pay.test/',
      RATES_URL: '',
      LOG_LEVEL: 'WARN',
    },
  )
  expect(chain).toMatchObject({ vault, rpcUrls: ['https://a.test/k', 'https://b.test/k'] })
  expect(chain.operator.address).toBe(operator.address)
  expect(settings).toMatchObject({ publicUrl: 'https://pay.test', ratesUrl: undefined })
})

test('a simulated rail has the habits of its profile, but for those that are set', () => {
  const railWith = (simulator) => wired({ simulator }).settings.corridors.mpesa.rail
  expect(railWith({})).not.toHaveProperty('requestsPerSecondMax')
  expect(railWith({ profile: 'realistic' })).toMatchObject({ name: 'simulated-mpesa', requestsPerSecondMax: 20 })
  const changes = { habits: { requestsPerSecondMax: 9 }, habitsByRail: { mpesa: { requestsPerSecondMax: 5 } } }
  expect(railWith({ profile: 'realistic', ...changes }).requestsPerSecondMax).toBe(5)
})

test('an adapter and a signer are used as they are, and a signer needs no key', () => {
  const rail = Object.create({ name: 'acme', submit() {}, status() {}, recall() {}, statement() {} })
  const changes = { signer: operator, corridors: { mpesa: { partner: 'kenya', rail } } }
  const { chain, settings } = wired(changes, { OPERATOR_PRIVATE_KEY: undefined })
  expect(chain.operator).toBe(operator)
  expect(settings.corridors.mpesa.rail).toBe(rail)
})

test.each([
  [{ quoteTtlMs: 5 }, {}, /^quoteTtlMs: There is no such setting/],
  [{ chain: { id: 8453 } }, {}, /^chain.vault: .*causeway deploy/],
  [{ chain: { id: 8453, vault: vault.replace('fB6', 'FB6') } }, {}, /^chain.vault: .*checksum/],
  [{ chain: { id: 8453, vault: 0x46d9d } }, {}, /^chain.vault: .*in quotes/],
  [{ chain: { id: 31337, vault } }, {}, /^chain.usdc: It is not set/],
  [{ chain: { ...file.chain, confirmation: 12 } }, {}, /^chain.confirmation: Give one of: safe/],
  [{ partners: { ...file.partners, 'a:b': { address: vault } } }, {}, /^partners.a:b: Name a partner/],
  [
    { partners: { ...file.partners, twin: { address: partner.toLowerCase() } } },
    {},
    /^partners.twin.address: kenya has/,
  ],
  [{ backlogMax: '100' }, {}, /^backlogMax: .*Leave out the quotes/],
  [{ corridors: {} }, {}, /^corridors: Give at least one/],
  [{ corridors: { ...file.corridors, pix: file.corridors.mpesa } }, {}, /^corridors.pix: /],
  [{ corridors: { mpesa: { partner: 'toString', rail: 'simulated' } } }, {}, /^corridors.mpesa.partner: .*kenya/],
  [{ corridors: { mpesa: { partner: 'kenya', rail: { submit() {} } } } }, {}, /^corridors.mpesa.rail: .*status/],
  [
    { corridors: { mpesa: { partner: 'kenya', rail: { submit() {}, status() {} } } } },
    {},
    /^corridors.mpesa.rail: .*needs a name.*To upgrade/,
  ],
  [
    { corridors: { mpesa: { partner: 'kenya', rail: { name: 'acme', submit() {}, status() {}, callbackKeys() {} } } } },
    {},
    /^corridors.mpesa.rail: callbackKeys has been removed. To upgrade/,
  ],
  [{ simulator: { profile: 'slow' } }, {}, /^simulator.profile: Give one of: instant/],
  [{ simulator: { habits: { callSeconds: [8, 2] } } }, {}, /^simulator.habits.callSeconds: Give the least first/],
  [{ blockedCountries: ['Iran'] }, {}, /^blockedCountries.0: /],
  [{ reconcileEverySeconds: 30 * 86_400 }, {}, /^reconcileEverySeconds: Give seconds/],
  [{ signer: privateKeyToAccount(anvilKey) }, {}, /^signer: .*published/],
  [{}, { OPERATOR_PRIVATE_KEY: anvilKey }, /^OPERATOR_PRIVATE_KEY: .*published/],
  [{}, { OPERATOR_PRIVATE_KEY: operator.address }, /^OPERATOR_PRIVATE_KEY: It is an address/],
  [{}, { OPERATOR_PRIVATE_KEY: 'f'.repeat(64) }, /^OPERATOR_PRIVATE_KEY: .*range/],
  [{}, { DATABASE_URL: ' ' }, /^DATABASE_URL: It is not set/],
  [{ eraseAfterDays: 1826 }, {}, /^eraseAfterDays: .* 1827/],
  [{}, { SECRETS_KEY: undefined }, /^SECRETS_KEY: It is not set. .*openssl/],
  [{}, { SECRETS_KEY: `${'ab'.repeat(32)},hunter2` }, /^SECRETS_KEY: Give 64 hex digits/],
  [{}, { RPC_URL: 'wss://node.test' }, /^RPC_URL: .*https/],
  [{}, { PORT: '70000' }, /^PORT: /],
])('a fault names its setting: %#', (changes, variables, fault) => {
  expect(faultsOf(() => check(changes, variables))).toEqual([expect.stringMatching(fault)])
})

test('all faults come at once, and none shows its value', () => {
  const faults = faultsOf(() =>
    check(
      {
        chain: { id: key, confirmation: key },
        partners: { kenya: { address: key } },
        corridors: { mpesa: { partner: key, rail: key } },
        signer: key,
      },
      { DATABASE_URL: `mysql://me:${key}@db`, RPC_URL: `node.test/${key}`, RATES_URL: key, LOG_LEVEL: key },
    ),
  )
  expect(faults.map((fault) => fault.split(': ')[0]).sort()).toEqual([
    ...['DATABASE_URL', 'LOG_LEVEL', 'RATES_URL', 'RPC_URL', 'chain.confirmation', 'chain.id', 'chain.vault'],
    ...['corridors.mpesa.partner', 'corridors.mpesa.rail', 'partners.kenya.address', 'signer'],
  ])
  expect(faults.join()).not.toContain(key.slice(2, 12))
})

test('deploying needs no vault or database, and an owner that is neither the operator nor published', () => {
  const variables = { ...environment, DATABASE_URL: undefined, DEPLOYER_PRIVATE_KEY: generatePrivateKey() }
  const faultsFor = (owner) =>
    faultsOf(() => checkDeployConfig({ ...file, chain: { id: 8453 } }, variables, { owner, dailyLimit: '1' }))
  expect(faultsFor(vault.toLowerCase())).toEqual([])
  expect(faultsFor(operator.address)).toEqual([expect.stringMatching(/^--owner: It is the operator/)])
  expect(faultsFor(privateKeyToAccount(anvilKey).address)).toEqual([expect.stringMatching(/^--owner: .*published/)])
})

test('a file that is missing, throws or exports nothing is explained', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'causeway-config-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  writeFileSync(join(dir, 'empty.mjs'), 'export const chain = {}')
  writeFileSync(join(dir, 'throws.mjs'), "throw new Error('No answer from https://kms.test/secret')")
  await expect(readConfigFile(join(dir, 'absent.js'))).rejects.toThrow(/There is no .*absent.js.*--config/)
  await expect(readConfigFile(join(dir, 'empty.mjs'))).rejects.toThrow('export default')
  await expect(readConfigFile(join(dir, 'throws.mjs'))).rejects.toThrow(/could not be loaded. No answer from \[url]$/)
})
