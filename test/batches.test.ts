import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { screen } from '../gateway/saga/steps/screen.ts'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox.stop())

const submit = (body, idempotencyKey?) => sandbox.request('POST', '/v1/batches', body, { idempotencyKey })

test('a 3,000-row payroll with 30 rejections pays 2,970 people once, and sending it again pays nobody', async () => {
  const account = await sandbox.fundedAccount('300000.00')
  const transfers = Array.from({ length: 3_000 }, (_, row) =>
    order({ name: row % 100 === 7 ? 'Test Rejected' : 'Amina Otieno', external_id: `row ${row}` }),
  )
  const body = { account_id: account, transfers }
  const { status, body: batch } = await submit(body, 'payroll')
  expect({ status, total: batch.total_send }).toEqual({ status: 202, total: eur('300000.00') })
  expect((await sandbox.get(`/v1/batches/${batch.id}?wait=80`)).counts).toMatchObject({
    completed: 2_970,
    compensated: 30,
  })

  const again = await submit(body, 'payroll')
  expect(again.headers.get('idempotent-replayed')).toBe('true')
  expect(again.body).toMatchObject({ id: batch.id, transfer_ids: batch.transfer_ids, counts: { processing: 0 } })

  const paid = (await sandbox.railPayouts())
    .filter((payout) => payout.status === 'paid')
    .map((payout) => payout.transfer_id)
  expect(paid.sort()).toEqual(batch.transfer_ids.filter((_, row) => row % 100 !== 7).sort())
  expect(await sandbox.get(`/v1/transfers/${batch.transfer_ids[107]}`)).toMatchObject({
    external_id: 'row 107',
    batch_id: batch.id,
  })
  expect(await sandbox.all(`/v1/transfers?batch_id=${batch.id}&status=compensated`)).toHaveLength(30)
  expect((await sandbox.balance(account)).available).toEqual(eur('3000.00'))
  await sandbox.expectBooksTrue()
})

test('a dry run shows the total and every error by row, and the real thing then accepts none', async () => {
  const account = await sandbox.fundedAccount('150.00')
  const doublyWrong = { ...order({ amount: '0.10' }), recipient: { name: 'Amina Otieno', phone: '2.54708E+11' } }
  const body = { account_id: account, transfers: [order(), order({ amount: 5 }), doublyWrong, order(), 'nonsense'] }
  const rowErrors = [
    { row: 1, field: 'transfers.1.quote.send.amount', code: 'invalid_request' },
    { row: 2, field: 'transfers.2.quote.send.amount', code: 'amount_too_small' },
    { row: 2, field: 'transfers.2.recipient.phone', code: 'invalid_recipient' },
    { row: 4, field: 'transfers.4', code: 'invalid_request' },
  ]
  expect(await submit({ ...body, dry_run: true }, null)).toMatchObject({
    status: 200,
    body: { ok: false, count: 2, total_send: eur('200.00'), errors: [...rowErrors, { code: 'insufficient_funds' }] },
  })
  const refusal = await submit(body)
  expect(refusal).toMatchObject({ status: 422, body: { code: 'invalid_request', errors: rowErrors } })
  // A body of this size is checked in the pool.
  const padded = await sandbox.request('POST', '/v1/batches', undefined, { raw: JSON.stringify(body).padEnd(300_000) })
  expect(padded.body).toEqual(refusal.body)
  expect(await sandbox.all(`/v1/transfers?account_id=${account}`)).toEqual([])
})

test('a batch that is too dear, too large or without a key is refused whole, and a dry run does not use up its key', async () => {
  const account = await sandbox.fundedAccount('250.00')
  const batchOf = (size, more?) => ({
    account_id: account,
    transfers: Array.from({ length: size }, () => order()),
    ...more,
  })
  const codes = [
    await submit(batchOf(3)),
    await submit(batchOf(2, { max_send: eur('199.99') })),
    await submit(batchOf(5_001)),
    await submit(batchOf(0)),
    await submit(batchOf(1), null),
  ].map(({ body }) => body.code)
  expect(codes).toEqual([
    'insufficient_funds',
    'max_send_exceeded',
    'invalid_request',
    'invalid_request',
    'idempotency_key_required',
  ])
  expect((await sandbox.balance(account)).available).toEqual(eur('250.00'))

  const body = batchOf(2, { max_send: eur('200.00') })
  expect((await submit({ ...body, dry_run: true }, 'key')).body).toMatchObject({ ok: true, errors: [] })
  const { status, body: batch } = await submit(body, 'key')
  expect(status).toBe(202)
  expect((await submit(batchOf(2), 'key')).body.code).toBe('idempotency_key_reused')
  await sandbox.get(`/v1/batches/${batch.id}?wait=30`)
})

test('past the backlog, new transfers get 503 while replays are answered, and nothing accepted is lost', async () => {
  const body = { account_id: await sandbox.fundedAccount(), transfers: Array.from({ length: 20 }, () => order()) }
  const { settings } = sandbox.services
  const { backlogMax } = settings
  settings.backlogMax = 10
  const stalled = vi
    .spyOn(screen, 'execute')
    .mockRejectedValue(Object.assign(new Error('Cut.'), { code: 'CONNECTION_CLOSED' }))
  const { id } = (await submit(body, 'first')).body
  const unfunded = { account_id: await sandbox.fundedAccount('0.01'), transfers: [order()] }
  await expect.poll(() => submit(unfunded)).toMatchObject({ status: 503, body: { code: 'overloaded' } })
  expect(await submit(body, 'first')).toMatchObject({ status: 202, body: { id } })

  stalled.mockRestore()
  expect((await sandbox.get(`/v1/batches/${id}?wait=60`)).counts.completed).toBe(20)
  await expect.poll(async () => (await submit(unfunded)).body.code).toBe('insufficient_funds')
  settings.backlogMax = backlogMax
})
