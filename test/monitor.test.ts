import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const monitor = vi.fn()
const byReference = (transfers) => transfers.map(({ reference }) => (reference === 'odd' ? 'review' : 'clear'))
const reason = 'Looked at.'
let sandbox, account

beforeAll(async () => {
  sandbox = await startTestSandbox({ config: { monitor, monitorTimeoutSeconds: 0.2 } })
  account = await sandbox.fundedAccount()
})
beforeEach(() => void monitor.mockReset().mockImplementation(byReference))
afterAll(() => sandbox?.stop())

const read = ({ id }) => sandbox.get(`/v1/transfers/${id}`)
const untilDelayed = (transfer) => expect.poll(async () => (await read(transfer)).delay?.code).toBe('checking')
const monitorCases = () => sandbox.openCases('kind=monitor_down')

async function approve({ id }) {
  const [review] = await sandbox.openCases(`transfer_id=${id}`)
  await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'approve', reason })
  return review
}

/** Runs `work` as a process whose configuration has no monitor. */
async function withoutSetting(work) {
  const { settings } = sandbox.services
  const { monitor } = settings
  settings.monitor = undefined
  return work().finally(() => Object.assign(settings, { monitor }))
}

test('a batch is judged in one call, as the API shows it, and an approved transfer is not asked about again', async () => {
  const transfers = [order({ external_id: 'a', metadata: { team: 'x' } }), order({ reference: 'odd' })]
  const { id } = await sandbox.post('/v1/batches', { account_id: account, transfers })
  expect((await sandbox.get(`/v1/batches/${id}?wait=60`)).counts).toMatchObject({ completed: 1, in_review: 1 })
  const [[plain, odd]] = monitor.mock.calls[0]
  expect(plain).toMatchObject({
    ...{ account_id: account, rail: 'mpesa', send: eur('100.00'), external_id: 'a', metadata: { team: 'x' } },
    recipient: transfers[0].recipient,
    sender: { name: 'Lena Vogt', country: 'DE' },
  })
  expect(await approve(odd)).toMatchObject({
    evidence: { reasons: ['monitor_flagged'] },
    allowed_decisions: ['approve', 'reject'],
  })
  expect((await sandbox.ended(odd.id)).status).toBe('completed')
  expect(monitor).toHaveBeenCalledOnce()
})

test('it is never given a document’s number', async () => {
  const from = await sandbox.fundedAccount()
  await sandbox.services.db.execute(
    `update gateway.account set details = '{"document": {"type": "passport", "number": "SEALED"}}' where id = '${from.slice(5)}'`,
  )
  monitor.mockReturnValue(['review'])
  await sandbox.send(from)
  expect(monitor.mock.calls[0][0][0].sender.document).toEqual({ type: 'passport' })
})

test.each([
  ['throws', 'threw', () => Promise.reject(new Error('Down.'))],
  ['ignores its deadline', 'timed_out', () => new Promise(() => {})],
  ['gives too few', 'invalid_answer', () => []],
  ['gives holes', 'invalid_answer', ({ length }) => new Array(length)],
  ['gives another word', 'invalid_answer', (transfers) => transfers.map(() => 'CLEAR')],
])('if it %s, transfers wait under one case until it answers', async (_, fault, answer) => {
  monitor.mockImplementation(answer)
  const transfers = [await sandbox.submit(account), await sandbox.submit(account)]
  for (const transfer of transfers) await untilDelayed(transfer)
  expect(await monitorCases()).toMatchObject([{ evidence: { fault } }])
  expect(await sandbox.journals(transfers[0].id)).toEqual([])
  expect(monitor.mock.calls[0][1].signal.aborted).toBe(fault === 'timed_out')

  monitor.mockImplementation(byReference)
  await sandbox.advance(60)
  for (const { id } of transfers) expect((await sandbox.ended(id)).status).toBe('completed')
  expect(await monitorCases()).toEqual([])
})

test('a cancel is refunded while the monitor is still thinking, and its late verdict changes nothing', async () => {
  let answer
  sandbox.services.settings.monitorTimeoutMs = 30_000
  monitor.mockReturnValue(new Promise((resolve) => (answer = resolve)))
  const { id } = await sandbox.submit(account)
  await expect.poll(() => monitor.mock.calls.length).toBe(1)
  await sandbox.post(`/v1/transfers/${id}/cancel`)
  expect((await sandbox.ended(id)).status).toBe('compensated')
  answer(['clear'])
  await sandbox.advance(1)
  expect([(await read({ id })).status, await sandbox.railPayouts(id)]).toEqual(['compensated', []])
})

test('approving a review that was opened without the monitor does not skip it', async () => {
  const transfer = await withoutSetting(() => sandbox.send(account, { name: 'Test Sanctioned', reference: 'odd' }))
  await approve(transfer)
  expect((await sandbox.ended(transfer.id)).status).toBe('in_review')
  expect((await approve(transfer)).evidence.reasons).toEqual(['monitor_flagged'])
  expect((await sandbox.ended(transfer.id)).status).toBe('completed')
})

test('a process without the setting pays nothing that waits for the monitor, and lets it lapse', async () => {
  monitor.mockReturnValue(null)
  const transfer = await sandbox.submit(account)
  await untilDelayed(transfer)
  await withoutSetting(async () => {
    await sandbox.advance(120)
    expect(await monitorCases()).toMatchObject([{ evidence: { fault: 'not_configured' } }])
    await sandbox.advance(72 * 3_600)
  })
  expect(await read(transfer)).toMatchObject({ status: 'compensated', failure: { code: 'rate_lock_expired' } })
})
