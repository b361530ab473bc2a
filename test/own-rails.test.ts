// Rails from the configuration, where they meet the rest of a gateway.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { continuityFaults } from '../gateway/app/config/preflight.ts'
import { registryOf } from '../gateway/app/config/rails.ts'
import { checkSandboxConfig } from '../gateway/app/config/read-config.ts'
import { checkRail, defineRail, startSandbox } from '../gateway/index.ts'
import { searchTransfers } from '../gateway/records/search.ts'
import { pawapay, paystack } from '../rails/providers/index.ts'
import { startTestSandbox } from './support/sandbox.ts'

const knet = {
  ...{ title: 'Kuwaiti <b>transfer</b>', country: 'KW', currency: 'KWD', amountMin: '0.005', amountMax: '3000' },
  fields: [
    { name: 'branch', label: 'Branch', example: '001', pattern: /\d{3}/ },
    { name: 'civil_number', label: 'Civil number', example: '012345678901', pattern: /\d{12}/ },
    { name: 'tax_id', label: 'Tax id', example: 'T1', optional: true },
  ],
  simulation: { sampleRate: '0.307' },
}
const zengin = {
  ...{ title: 'Zengin', country: 'JP', currency: 'JPY', amountMin: '1', amountMax: '1000000' },
  fields: [{ name: 'handle', label: 'Handle', example: 'taro@bank', pattern: /[a-z.]+@[a-z]+/ }],
}
const simulated = (partner, more = {}) => ({ partner, rail: 'simulated', ...more })
const config = {
  chain: { id: 8453, vault: undefined },
  partners: { gulf: { address: undefined } },
  rails: { knet, zengin },
  corridors: {
    knet: simulated('gulf', { prices: { feeBasisPoints: 100, fixedFeeEurCents: 0 } }),
    zengin: simulated('japan'),
    momo_gh: simulated('ghana'),
  },
  legalRetentionDays: 0,
}

describe('a sandbox with a configuration', () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-own-'))
  let sandbox, account
  beforeAll(async () => {
    sandbox = await startTestSandbox({ config, dataDir })
    account = await sandbox.fundedAccount()
  })
  afterAll(() => sandbox.stop().then(() => rmSync(dataDir, { recursive: true })))

  const to = (civil_number, more = {}) => ({
    rail: 'knet',
    recipient: { name: 'Noor Saleh', branch: '001', civil_number, ...more },
  })
  const quote = (rail) => sandbox.request('POST', '/v1/quotes', { rail, send: { amount: '100.00', currency: 'EUR' } })
  const upload = (raw, query = 'rail=knet') =>
    fetch(`${sandbox.url}/v1/batch-drafts?account_id=${account}&${query}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${sandbox.keys.client}`, 'content-type': 'text/csv' },
      body: raw,
    }).then((response) => response.json())

  test('offers its corridors at its prices, and lists them for any other', async () => {
    expect((await sandbox.all('/v1/rails')).map(({ id }) => id)).toEqual(['momo_gh', 'knet', 'zengin'])
    expect((await quote('knet')).body).toMatchObject({
      fees: { corridor: { amount: '1.00' } },
      receive: { amount: expect.stringMatching(/^35\.\d{3}$/) },
    })
    for (const rail of ['mpesa', 'spei', 'constructor'])
      expect((await quote(rail)).body.errors).toEqual([
        { field: 'rail', message: expect.stringMatching(/Use one of: momo_gh, knet, zengin\.$/) },
      ])
    expect((await sandbox.request('GET', '/v1/transfers?rail=spei')).status).toBe(422)
  })

  test('quotes a currency once it has a rate, and says which rates it did not use', async () => {
    expect((await quote('zengin')).body).toMatchObject({ code: 'rates_stale', detail: expect.stringContaining('JPY') })
    const rates = { jpy: 150, USD: 1, KES: 129, MXN: -1, JYP: 150 }
    const pushed = await sandbox.must('PUT', '/v1/rates', { base: 'USD', timestamp: Date.now() / 1000, rates })
    expect(pushed).toMatchObject({ rates: { JPY: 150 }, unused: ['KES', 'MXN', 'JYP'] })
    const paid = await sandbox.send(account, {
      rail: 'zengin',
      recipient: { name: 'Taro Sato', handle: 'taro.sato@bank' },
    })
    expect(paid).toMatchObject({
      status: 'completed',
      receive: { amount: expect.stringMatching(/^\d+$/) },
      recipient: { handle: 'taro.sato@bank', country: 'JP' },
    })
  })

  test('pays, refunds, finds, reports and reconciles in three decimals', async () => {
    const paid = await sandbox.send(account, to('0123 4567 8902', { tax_id: 'T7' }))
    expect(paid).toMatchObject({ status: 'completed', recipient: { civil_number: '012345678902', tax_id: 'T7' } })
    expect(await sandbox.send(account, to('012345678903', { name: 'Test Rejected' }))).toMatchObject({
      status: 'compensated',
    })

    const { db, settings } = sandbox.services
    const found = async (text) =>
      (await searchTransfers(db, settings.rails, text, { first: 0, last: 1e9 }, 9)).map(({ id }) => id)
    expect([await found('0123-4567-8902'), await found('001')]).toEqual([[paid.id], []])
    const receipt = await sandbox.get(`/v1/transfers/${paid.id}/receipt`)
    expect(receipt).toContain('•••• 8902')
    expect(receipt).not.toContain('<b>')
    expect((await sandbox.get('/v1/reports/profit')).corridors.map(({ rail }) => rail)).toContain('knet')
    expect(await sandbox.get('/v1/ledger/export?format=hledger')).toContain('commodity 1000.000 KWD')
    expect(await sandbox.get('/v1/reconciliation?full=true')).toMatchObject({ ok: true, breaks: [] })
    await sandbox.expectBooksTrue()
  })

  test('reads a payroll by the fields’ labels, and never guesses at three decimals', async () => {
    const file = (amount) => `Name,Branch,Civil number,Tax ID,Amount (KWD)\nNoor Saleh,001,012345678902,T7,${amount}`
    expect((await upload(file('1.250'))).errors).toMatchObject([{ code: 'amount_ambiguous' }])
    expect(await upload(file('1.250'), 'rail=knet&decimal=point')).toMatchObject({
      status: 'ready',
      total_receive: [{ amount: '1.250' }],
    })
    expect((await upload('name,branch,amount (KWD)\nNoor Saleh,001,5')).errors).toMatchObject([
      { code: 'column_missing', field: 'civil_number' },
    ])
  })

  test('holds every transfer to a flagged account, and none to another at its branch', async () => {
    expect((await sandbox.send(account, to('012345678904', { name: 'Test Sanctioned' }))).status).toBe('in_review')
    expect((await sandbox.send(account, to('012345678904', { branch: '002', tax_id: 'T8' }))).status).toBe('in_review')
    expect((await sandbox.send(account, to('012345678905'))).status).toBe('completed')
  })

  test('erases a recipient, with their optional fields', async () => {
    const { id, recipient } = await sandbox.send(account, to('012345678906', { tax_id: 'T9' }))
    expect(await sandbox.post('/v1/erasures', { recipient, reason: 'Asked.' })).toMatchObject({ transfers_erased: 1 })
    expect((await sandbox.get(`/v1/transfers/${id}`)).recipient).toEqual({ name: '[erased]', country: 'KW' })
  })

  test('has a simulator that passes the conformance suite', async () => {
    const { checks } = await checkRail({ rail: sandbox.simulator.rails.knet, rules: defineRail('knet', knet) })
    expect(checks.filter(({ status }) => status === 'failed')).toEqual([])
    expect(checks.filter(({ status }) => status === 'passed').length).toBeGreaterThan(10)
  })

  test.each([
    [{ knet }, /^rails.zengin: The books have transfers/],
    [{ knet: { ...knet, numberField: 'branch' }, zengin }, /^rails.knet.numberField: Accounts are flagged/],
    [{ knet, zengin: { ...zengin, currency: 'KRW' } }, /^rails.zengin.currency: The books have it in JPY/],
    [
      { knet, zengin: { ...zengin, fields: [{ ...zengin.fields[0], name: 'alias' }] } },
      /^rails.zengin.fields: .* handle/,
    ],
  ])('would refuse a change of its rails that the books do not fit: %#', async (rails, fault) => {
    const { db, settings } = sandbox.services
    const changed = { ...settings, rails: registryOf(checkSandboxConfig({ rails })) }
    expect(await continuityFaults({ connection: { db }, settings: changed })).toEqual([expect.stringMatching(fault)])
  })

  test('is refused without its rails, and keeps a rail readable that has only lost its corridor', async () => {
    const { databaseUrl } = sandbox
    await sandbox.stop()
    await expect(startTestSandbox({ dataDir, databaseUrl })).rejects.toThrow(/rails.knet: The books have/)
    const { zengin: _, ...corridors } = config.corridors
    sandbox = await startTestSandbox({ config: { ...config, corridors }, dataDir, databaseUrl })
    expect(await sandbox.all('/v1/transfers?rail=zengin')).toMatchObject([{ recipient: { handle: 'taro.sato@bank' } }])
    expect(await sandbox.get('/v1/ledger/export?format=hledger')).toContain('commodity 1000. JPY')
    expect((await quote('zengin')).status).toBe(422)
  })
})

const live = { name: 'acme', submit() {}, status() {} }

test.each([
  [{ mpesa: { partner: 'p', rail: pawapay({ token: 'live' }) } }, /^corridors.mpesa.rail: pawapay may move real money/],
  [
    { nip: { partner: 'p', rail: paystack({ secretKey: 'sk_live_1' }) } },
    /^corridors.nip.rail: paystack may move real money/,
  ],
  [
    { nip: simulated('p', { draining: [{ partner: 'p', rail: live }] }) },
    /^corridors.nip.draining.0.rail: acme may move/,
  ],
  [{ nip: simulated('a:b') }, /^corridors.nip.partner: Name a partner/],
  [{ spei: simulated('p') }, /^corridors.spei: There is no such rail.* mpesa, mtn_momo, .*momo_zm\.$/],
])('a sandbox refuses the corridors %#, before it starts anything', async (corridors, fault) => {
  await expect(startSandbox({ config: { corridors } })).rejects.toThrow(fault)
})
