import { sql } from 'drizzle-orm'
import { accountOn, order } from '../support/api.ts'
import { importStatement } from '../support/bank.ts'
import { partnerByRail } from '../support/partners.ts'

/** Markup that must stay text, and a word that offers no place to break. */
export const longName = `<img src=x onerror=alert(1)> Wolfeschlegelsteinhausenbergerdorff${'f'.repeat(30)} Großhandel`
const longText = `${longName} ${'W'.repeat(30)}`
const recipientName = `Wanjirũ ${'Mwangi'.repeat(7)}`

async function addTransfers(sandbox, account) {
  const send = (options) => sandbox.send(account, { name: recipientName, ...options })
  const huge = { rail: 'sepa_instant', amount: '876543210.98', reference: longText }
  const paid = await send({ ...huge, external_id: 'e'.repeat(255), metadata: { note: longText } })
  const naira = await send({ rail: 'nip', amount: '25000.00', reference: longName.slice(0, 28) })
  const refunded = await send({ ...huge, amount: '76543210.98', name: 'Test Rejected' })
  await sandbox.chain.repay(partnerByRail.sepa_instant, 12_345_678_901_234n)
  const [repayment] = (await sandbox.node.getBlock()).transactions
  const held = await send({ ...huge, amount: '98765432.10', name: `Test Sanctioned ${'Mwangi'.repeat(7)}` })
  const transfers = [recipientName, 'Test Rejected', 'Test Sanctioned'].map((name) =>
    order({ ...huge, amount: '12345678.90', name }),
  )
  const batch = await sandbox.post('/v1/batches', { account_id: account, transfers })
  await sandbox.get(`/v1/batches/${batch.id}?wait=60`)
  return { paid, naira, refunded, repayment, held, batch }
}

async function addDrafts(sandbox, account) {
  const row = `${recipientName},DE89370400440532013000,87654321.09,${'W'.repeat(100)}\n`
  const query = new URLSearchParams({
    account_id: account,
    rail: 'sepa_instant',
    amount_currency: 'receive',
    name: longText,
  })
  const upload = (rows) =>
    sandbox
      .as('client')
      .must('POST', `/v1/batch-drafts?${query}`, undefined, { raw: `name,iban,amount,reference\n${rows}` })
  return { ready: await upload(row + row), invalid: await upload(row + row.replace('DE89', 'DE00')) }
}

async function addBooks(sandbox, account) {
  const large = { amount: '987654321098.76', currency: 'EUR' }
  await sandbox.post(`/v1/accounts/${account}/withdrawals`, { ...large, bank_reference: 'R'.repeat(70) })
  await sandbox.must('PUT', `/v1/accounts/${account}/prices`, { prices: [{ rail: 'nip', fixed_fee_eur_cents: 1e6 }] })
  const entries = [{ amount: '123456789012.34', name: longName, text: longText }]
  await importStatement(sandbox, { day: sandbox.clock.now().toISOString().slice(0, 10), entries })
  await sandbox.post('/v1/treasury/sweeps', { amount: '1234567.89', currency: 'EUR', bank_reference: longText })
  await sandbox.post('/v1/adjustments', {
    reason: longText,
    entries: [
      { account: `liabilities:customer:${account}`, direction: 'debit', ...large },
      { account: 'equity:funding', direction: 'credit', ...large },
    ],
  })
  await sandbox.services.db.execute(sql`update gateway.receivable set outstanding = 1 where outstanding > 0`)
  await sandbox.get('/v1/reconciliation')
}

/**
 * Fills a sandbox with long names and large sums, and gives what to visit for each route of the console: paths, or a
 * path with what to do there.
 */
export async function stagePages(sandbox) {
  await sandbox.post('/sandbox/top-ups', { amount: '1000000000', currency: 'USDC' })
  await sandbox.post('/sandbox/top-ups', { amount: '1000000000', currency: 'USDC' })
  const address = { line: longText, city: 'W'.repeat(70), postal_code: 'W'.repeat(16) }
  const details = { address, document: { type: 'passport', number: 'W'.repeat(50) }, birth_place: 'W'.repeat(70) }
  const account = await sandbox.fundedAccount('9876543210987.65', {
    name: longName,
    external_id: 'e'.repeat(255),
    ...details,
  })
  const saved = await sandbox.post('/v1/recipients', {
    account_id: account,
    rail: 'mpesa',
    ...order({ name: longName }).recipient,
    address,
    external_id: 'e'.repeat(255),
  })
  await sandbox.must('PATCH', `/v1/recipients/${saved.id}`, { rail: 'nip', ...accountOn.nip() })
  const { paid, naira, refunded, repayment, held, batch } = await addTransfers(sandbox, account)
  const { ready, invalid } = await addDrafts(sandbox, account)
  await addBooks(sandbox, account)
  await sandbox.post('/v1/rails/eft/pause', { reason: longText })
  const [[review], [broken]] = [
    await sandbox.openCases(`transfer_id=${held.id}`),
    await sandbox.openCases('kind=break'),
  ]
  const { tx_hash: hash, partner_address: partner, block_number: block } = paid.settlement
  const quote = new URLSearchParams({
    account_id: account,
    rail: 'sepa_instant',
    amount: '876543210.98',
    name: recipientName,
    'sepa_instant.iban': 'DE89370400440532013000',
  })

  const plain = [
    ...[
      '/transfers',
      '/batches',
      '/drafts/new',
      '/name-check',
      '/cases',
      '/rails',
      '/reviews',
      '/settlements',
      '/ledger',
    ],
    ...[
      '/accounts',
      '/accounts/new',
      '/bank',
      '/profit',
      '/balance-sheet',
      '/safeguarding',
      '/treasury',
      '/adjustments',
    ],
    ...['/periods', '/reconciliation', '/audit-log', '/erasures'],
  ]
  return {
    ...Object.fromEntries(plain.map((path) => [path, [path]])),
    '/': [''],
    '/search': ['/search?q=onerror'],
    '/send': ['/send', { path: `/send?${quote}`, press: 'Get a quote' }],
    '/transfers/:id': [paid, refunded, held].map(({ id }) => `/transfers/${id}`),
    '/transfers/:id/cancel': [`/transfers/${held.id}/cancel`],
    '/transfers/:id/return': [`/transfers/${paid.id}/return`],
    '/batches/:id': [`/batches/${batch.id}`],
    '/batches/:id/cancel': [`/batches/${batch.id}/cancel`],
    '/drafts/:id': [`/drafts/${ready.id}`, `/drafts/${invalid.id}`],
    '/cases/:id': [`/cases/${review.id}`, `/cases/${broken.id}`],
    '/tx/:id': [`/tx/${hash}`, `/tx/${repayment}`],
    '/address/:id': [`/address/${partner}`, `/address/${sandbox.chain.vault}`],
    '/block/:id': [`/block/${block}`],
    '/journals/:id': [`/journals/${(await sandbox.journals(naira.id)).at(-1).id}`],
    '/ledger/statement': ['/ledger/statement?account=assets:gas&currency=ETH'],
    '/accounts/:id': [`/accounts/${account}`],
    '/accounts/:id/manage': [`/accounts/${account}/manage`],
    '/accounts/:id/recipients': [`/accounts/${account}/recipients`],
    '/accounts/:id/recipients/new': [`/accounts/${account}/recipients/new`],
    '/recipients/:id': [`/recipients/${saved.id}`],
    '/accounts/:id/money': [`/accounts/${account}/money`],
  }
}

/** For a sandbox in which two names make an account suspicious. Gives the path of the case. */
export async function stageSuspiciousActivity(sandbox) {
  const account = await sandbox.fundedAccount()
  for (const name of [longName, 'Baraka Mwangi'])
    await sandbox.send(account, { recipient: { name, phone: '+254733000110' } })
  await sandbox.advance(1)
  const [{ id }] = await sandbox.openCases('kind=suspicious_activity')
  return `/cases/${id}`
}
