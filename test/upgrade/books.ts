// What version 2 kept of retries, reviews, deposits and trades, from which the rules against paying twice now work.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { accountOn, apiAt, eur } from '../support/api.ts'
import { importStatement } from '../support/bank.ts'
import { sandboxFolder } from './deployments.ts'
import { current, type Version } from './versions.ts'

const dayTotalsEveryMs = 10_000

export async function upgradeBooks(dir, old: Version, check) {
  const deployment = await sandboxFolder(dir, old)
  const gateway = await deployment.start(old)
  const api = apiAt(deployment.url, deployment.operatorKey)
  const approver = apiAt(
    deployment.url,
    (await api.post('/sandbox/keys', { name: 'Second', roles: ['approver'] })).secret,
  )
  const account = await api.fundedAccount()
  async function pay({ id }) {
    const { batch_id } = await approver.post(`/v1/batch-drafts/${id}/approve`, { accept_warnings: true })
    return api.get(`/v1/batches/${batch_id}?wait=60`)
  }
  const retry = ({ id }) => api.post(`/v1/batches/${id}/retry`)

  const raw = `name,phone,amount (KES)\nTest Rejected,${accountOn.mpesa().phone},500`
  const first = await pay(await api.post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw }))
  const third = await pay(await retry(await pay(await retry(first))))
  const waiting = await retry(third)

  const wallet = accountOn.mpesa()
  await api.send(account, { recipient: { name: 'Test Sanctioned', ...wallet } })

  const { deposit_reference: text } = await api.get(`/v1/accounts/${account}`)
  const entries = ['31.00', '32.00'].map((amount) => ({ amount, text }))
  await importStatement(api, { day: new Date().toISOString().slice(0, 10), entries })
  await api.post('/v1/bank-entries/book')
  const report = (amount) => api.post(`/v1/accounts/${account}/deposits`, eur(amount), { idempotencyKey: amount })
  const claimed = await report('31.00')

  await api.post('/sandbox/top-ups', { amount: '100', currency: 'USDC' })
  const [{ journal_id }] = await api.all('/v1/treasury/movements')
  const purchase = await api.post('/v1/treasury/purchases', { journal_id, price: eur('89.00') })
  const balance = await api.balance(account)
  const layoutOf = async () => (await api.get(`/v1/batch-drafts/${first.draft_id}`)).file
  const layout = await layoutOf()
  // Both keep sums up to a watermark: the summaries in the background, and reconciliation when it runs.
  assert.deepEqual((await api.get('/v1/reconciliation')).breaks, [])
  await sleep(dayTotalsEveryMs + 2_000)
  const linesOfReports = () =>
    Promise.all(['profit', 'balance-sheet'].map(async (name) => (await api.get(`/v1/reports/${name}`)).lines))
  const lines = await linesOfReports()
  await gateway.signal('SIGTERM')

  const upgraded = await deployment.start(current)
  await check('a draft’s columns are as they were, and none is remembered', async () => {
    assert.deepEqual(await layoutOf(), { ...layout, remembered: { fields: [], amount_currency: null } })
  })
  await check('the reports are as they were, and reconciliation goes on from its checkpoint', async () => {
    assert.deepEqual(await linesOfReports(), lines)
    assert.deepEqual((await api.get('/v1/reconciliation')).breaks, [])
  })
  await check('old retries are one payment, and one that waited is still approved', async () => {
    const latest = async () => (await api.get(`/v1/transfers/${first.transfer_ids[0]}/latest`)).id
    assert.equal(await latest(), third.transfer_ids[0])
    await assert.rejects(retry(first), /nothing_to_retry/)
    assert.equal((await pay(waiting)).transfer_ids[0], await latest())
  })
  await check('a statement’s deposits are each taken for one request, before or after', async () => {
    assert.equal((await report('31.00')).id, claimed.id)
    assert.deepEqual((await report('32.00')).reported_by, ['api'])
    assert.deepEqual(await api.balance(account), balance)
  })
  await check('an old review holds its wallet', async () => {
    assert.equal((await api.send(account, { recipient: { name: 'Amina Otieno', ...wallet } })).status, 'in_review')
  })
  await check('an old purchase is reversed, and booked again', async () => {
    await api.post(`/v1/treasury/purchases/${purchase.id}/reverse`, { reason: 'A slip.' })
    await api.post('/v1/treasury/purchases', { journal_id, price: eur('86.00') })
    assert.deepEqual((await api.get('/v1/reconciliation')).breaks, [])
  })
  await upgraded.signal('SIGTERM')
}
