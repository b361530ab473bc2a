// The shipped adapters in a gateway, against their stand-ins.

import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getGlobalDispatcher } from 'undici'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startLocalChain } from '../chain/index.ts'
import { checkRails } from '../gateway/app/cli/check-rails.ts'
import { checkServeConfig } from '../gateway/app/config/read-config.ts'
import { migrateDatabase } from '../gateway/app/database.ts'
import { seed } from '../gateway/app/sandbox/seed.ts'
import { serve } from '../gateway/app/serve.ts'
import { lookUpNames } from '../gateway/operations/names.ts'
import { createLog } from '../gateway/platform/log.ts'
import { createRegistry } from '../rails/index.ts'
import { pawapay, paystack, sepaFiles } from '../rails/providers/index.ts'
import { bankAccounts, bankDebtor, createBankStandIn } from '../rails/stand-ins/bank.ts'
import { startPawapayStandIn } from '../rails/stand-ins/pawapay.ts'
import { paystackAccounts, startPaystackStandIn } from '../rails/stand-ins/paystack.ts'
import { apiAt } from './support/api.ts'
import { createDatabase, hasPostgres } from './support/database.ts'

let scratch, folders, wallets, nigeria, adapters

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'causeway-providers-'))
  folders = { outbox: join(scratch, 'outbox'), inbox: join(scratch, 'inbox') }
  for (const folder of Object.values(folders)) mkdirSync(folder)
  wallets = await startPawapayStandIn({ settleMs: 0 })
  nigeria = await startPaystackStandIn({ settleMs: 0 })
  adapters = {
    mpesa: pawapay({ token: wallets.token, baseUrl: wallets.url }),
    nip: paystack({ secretKey: nigeria.secretKey, baseUrl: nigeria.url }),
    sepa_credit: sepaFiles({ ...folders, debtor: bankDebtor, everySeconds: 0.3 }),
  }
})
afterAll(async () => {
  await Promise.all([wallets?.stop(), nigeria?.stop()])
  rmSync(scratch, { recursive: true })
})

const corridorsOf = (rails) =>
  Object.fromEntries(Object.entries(rails).map(([name, rail]) => [name, { partner: 'acme', rail }]))

describe('causeway rails check', () => {
  async function checked(rails, options = {}) {
    const config = join(scratch, `${Math.random()}.mjs`)
    vi.stubGlobal('corridorsToCheck', corridorsOf(rails))
    onTestFinished(() => void vi.unstubAllGlobals())
    writeFileSync(config, 'export default { corridors: corridorsToCheck }')
    const lines = []
    return { isWell: await checkRails({ config, ...options }, (line) => lines.push(line)), lines }
  }

  test('tests the credentials and the folders, and pays nobody', async () => {
    expect(await checked({ ...adapters, eft: 'simulated' })).toEqual({
      isWell: true,
      lines: [
        'ok  mpesa  pawapay  It takes the credentials, and is a sandbox. The balance is 1000000000.00 KES.',
        expect.stringMatching(/^ok {2}nip {2}paystack .* NGN\.$/),
        'ok  sepa_credit  sepa-files  It is ready.',
      ],
    })
    expect([wallets.payouts.size, nigeria.transfers.size]).toEqual([0, 1])
  })

  test('names each fault, and no secret', async () => {
    const { isWell, lines } = await checked({
      mpesa: pawapay({ token: 'wrong-secret', baseUrl: wallets.url }),
      nip: { name: 'acme', submit() {}, status: () => Promise.reject(new Error('wrong-secret')) },
      sepa_credit: sepaFiles({ ...folders, inbox: join(scratch, 'typo'), debtor: bankDebtor }),
    })
    expect(isWell).toBe(false)
    expect(lines).toEqual([
      'FAILED  mpesa  pawapay  It refuses the credentials (AUTHENTICATION_ERROR).',
      'FAILED  nip  acme  It cannot be reached. Check its URL, and the network.',
      expect.stringMatching(/^FAILED .* The inbox, .*typo, is not a folder/),
    ])
  })

  test('refuses an adapter on a rail that it cannot pay', async () => {
    await expect(checked({ mtn_momo: adapters.nip })).rejects.toThrow(
      /corridors.mtn_momo.rail: paystack pays only on nip,/,
    )
  })

  test('with --pay refuses a live host, a live key and a bank, before it calls any', async () => {
    const calls = vi.spyOn(getGlobalDispatcher(), 'dispatch').mockImplementation(() => {
      throw new Error('No request is expected.')
    })
    onTestFinished(() => calls.mockRestore())
    const live = {
      mpesa: pawapay({ token: 'a' }),
      nip: paystack({ secretKey: 'sk_live_a', baseUrl: nigeria.url }),
      sepa_credit: adapters.sepa_credit,
    }
    for (const rail of Object.keys(live)) {
      await expect(checked(live, { rail, pay: true })).rejects.toThrow(/might pay real money/)
    }
    expect(calls).not.toHaveBeenCalled()
  })

  test('with --pay runs the conformance suite in a sandbox', async () => {
    const [own, other] = await Promise.all([startPawapayStandIn, startPaystackStandIn].map((go) => go({ settleMs: 0 })))
    onTestFinished(() => Promise.all([own.stop(), other.stop()]))
    const mpesa = pawapay({ token: own.token, baseUrl: own.url })
    other.requestsPerMinuteMax = 60_000
    const nip = paystack({ secretKey: other.secretKey, baseUrl: other.url, requestsPerSecondMax: 1_000 })
    const { isWell, lines } = await checked({ mpesa, nip }, { pay: true })
    expect(lines.filter((line) => line.includes('FAILED'))).toEqual([])
    expect(lines.filter((line) => line === '  passed  a repeated key is paid once')).toHaveLength(2)
    expect(isWell).toBe(true)
  })
})

describe.skipIf(!hasPostgres)('serve with the shipped adapters', () => {
  const keys = Object.fromEntries(['operator', 'client', 'auditor'].map((role) => [role, `cw_${role.padEnd(48, '0')}`]))
  const logs = []
  const atBank = (account_number, name = 'Amina Otieno') => ({ name, bank_code: '011', account_number })
  let chain, running, api, account, bank

  beforeAll(async () => {
    const DATABASE_URL = await createDatabase()
    ;[chain] = await Promise.all([startLocalChain({ partners: ['acme'] }), migrateDatabase(DATABASE_URL)])
    const file = {
      chain: { id: 8453, vault: chain.vault, confirmation: 'latest' },
      partners: { acme: { address: chain.partners.acme.address } },
      corridors: corridorsOf(adapters),
      statementEverySeconds: 0.2,
    }
    const secrets = { OPERATOR_PRIVATE_KEY: chain.operatorKey, SECRETS_KEY: 'ab'.repeat(32) }
    const config = checkServeConfig(file, { DATABASE_URL, RPC_URL: chain.rpcUrl, PORT: '0', ...secrets })
    running = await serve(config, createLog('trace', { write: (line) => logs.push(line) }))
    await seed(running.services.db, keys, createRegistry().all, new Date())
    api = apiAt(running.url, keys.operator)
    account = await api.fundedAccount('10000.00', { country: 'GB', currency: 'GBP' })
    wallets.callbackUrl = `${running.url}/rails/mpesa/callback`
    nigeria.callbackUrl = `${running.url}/rails/nip/callback`
    bank = createBankStandIn(folders)
  })
  afterAll(async () => {
    await running?.stop()
    await chain?.stop()
  })

  const send = async (rail, recipient) =>
    (await api.submit(account, { rail, currency: 'GBP', ...(recipient && { recipient }) })).id
  const statusesOf = (ids) => Promise.all(ids.map(async (id) => (await api.get(`/v1/transfers/${id}`)).status))
  const untilStatuses = (ids, statuses) => expect.poll(() => bank.work().then(() => statusesOf(ids))).toEqual(statuses)

  test('each pays, refunds a rejection and books a return, and the books reconcile', async () => {
    const name = 'Amina Otieno'
    const sent = [
      ['mpesa', undefined, 'completed'],
      ['mpesa', { name, phone: '+254703456089' }, 'compensated'],
      ['nip', undefined, 'completed'],
      ['nip', atBank(paystackAccounts.fails), 'compensated'],
      ['sepa_credit', undefined, 'completed'],
      ['sepa_credit', { name, iban: bankAccounts.rejected }, 'compensated'],
      ['sepa_credit', { name, iban: bankAccounts.closed }, 'returned'],
    ]
    const ids = await Promise.all(sent.map(([rail, recipient]) => send(rail, recipient)))
    await untilStatuses(
      ids,
      sent.map(([, , status]) => status),
    )
    expect((await api.balance(account)).available.amount).toBe('9700.00')
    // Paystack's fee and the stamp duty are NGN 50 each.
    await expect.poll(async () => (await api.books())['expenses:provider-charges NGN']).toBe('100.00')

    nigeria.move(nigeria.transfers.get(`${ids[2]}-payout`), 'reversed')
    await untilStatuses([ids[2]], ['returned'])
    expect(await api.get('/v1/reconciliation')).toMatchObject({ ok: true, breaks: [] })
    expect(await api.openCases()).toEqual([])
  })

  test('a refused token, an empty balance and a bank short of funds give one case each, and refund nobody', async () => {
    const { token } = wallets
    wallets.token = 'another'
    nigeria.balanceKobo = 0
    bank.euroCents = 0n
    const ids = await Promise.all(Object.keys(adapters).flatMap((rail) => [send(rail), send(rail)]))
    const causes = async () => (await api.openCases()).map(({ kind, evidence }) => `${kind} ${evidence.cause}`).sort()
    await expect
      .poll(() => bank.work().then(causes))
      .toEqual(['float_low float_low', 'float_low float_low', 'rail_down unauthorized'])
    expect(await statusesOf(ids)).toEqual(ids.map(() => 'processing'))

    wallets.token = token
    nigeria.balanceKobo = 1_000_000_00
    bank.euroCents = 1_000_000_00n
    await untilStatuses(
      ids,
      ids.map(() => 'completed'),
    )
    const seen = JSON.stringify([logs, await api.all('/v1/cases')])
    for (const secret of [token, nigeria.secretKey]) expect(seen).not.toContain(secret)
  })

  test('each balance is a metric, and a second scrape asks no provider', async () => {
    // The bank's notification ends a transfer, and its statement with the balance may be read a moment later.
    await expect.poll(() => readdirSync(folders.inbox)).toEqual(['read'])
    wallets.wallets['KEN KES'] = 1_234.5
    const balances = async () => (await api.get('/metrics')).match(/^causeway_provider_balance.*/gm)
    const first = await balances()
    expect(first).toEqual([
      'causeway_provider_balance{provider="pawapay",rail="mpesa",currency="KES"} 1234.5',
      `causeway_provider_balance{provider="paystack",rail="nip",currency="NGN"} ${nigeria.balanceKobo / 100}`,
      `causeway_provider_balance{provider="sepa-files",rail="sepa_credit",currency="EUR"} ${Number(bank.euroCents) / 100}`,
    ])
    wallets.wallets['KEN KES'] = 0
    expect(await balances()).toEqual(first)
  })

  test.each([
    ['nip', atBank('0000014579'), { result: 'match', held_name: 'OTIENO AMINA' }],
    ['nip', atBank('0000014579', 'Chidi Okafor'), { result: 'mismatch', held_name: 'OTIENO AMINA' }],
    ['nip', atBank(paystackAccounts.unknown), { result: 'no_account', held_name: null }],
    ['mpesa', { name: 'Amina Otieno', phone: '0712345678' }, { result: 'unchecked', held_name: null }],
  ])('a name check on %s of %o gives %o', async (rail, recipient, answer) => {
    expect(await api.post('/v1/name-checks', { rail, recipient })).toEqual(answer)
  })

  test('the console shows a mismatch, with the holder’s name as text', async () => {
    nigeria.holders.set('0000000220', '<b>OKAFOR</b>')
    const signIn = { method: 'POST', redirect: 'manual', headers: { origin: running.url } }
    const post = (path, form, cookie = '') =>
      fetch(running.url + path, { ...signIn, headers: { ...signIn.headers, cookie }, body: new URLSearchParams(form) })
    const [cookie] = (await post('/console/sign-in', { key: keys.operator })).headers.get('set-cookie').split(';')
    const html = await (await post('/console/name-check', atBank('0000000220'), cookie)).text()
    expect(html).toContain('held in another name')
    expect(html).toContain('&lt;b&gt;OKAFOR')
  })
})

test('names that a slow provider has not reached in time are unchecked, and it is asked no more', async () => {
  const lookUpName = vi.fn(async ({ account_number }) =>
    account_number === '0' ? { kind: 'found', name: 'A B' } : new Promise(() => {}),
  )
  const providers = { all: [{ rail: 'nip', isCurrent: true, adapter: { lookUpName }, call: (ask) => ask({}) }] }
  const recipients = Array.from({ length: 20 }, (_, row) => ({
    rail: 'nip',
    name: 'C D',
    account: { account_number: `${row}` },
  }))
  const checks = await lookUpNames({ providers }, recipients, { withinMs: 10 })
  expect(checks.map(({ result }) => result)).toEqual(['mismatch', ...Array(19).fill('unchecked')])
  expect(lookUpName).toHaveBeenCalledTimes(5)
})
