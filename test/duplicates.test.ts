import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createApp } from '../gateway/app/http.ts'
import { createIntake } from '../gateway/operations/intake.ts'
import { listen } from '../gateway/platform/listen.ts'
import { apiAt, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox, account
beforeAll(async () => {
  sandbox = await startTestSandbox({ policy: { ownReviewsAllowed: false } })
  account = await sandbox.fundedAccount()
})
afterAll(() => sandbox?.stop())

const send = (row, from = account) => sandbox.request('POST', '/v1/transfers', { account_id: from, ...row })
const batch = (transfers, more = {}) =>
  sandbox.request('POST', '/v1/batches', { account_id: account, transfers, ...more })
const duplicateOf = (first) => ({
  status: 422,
  body: { code: 'duplicate_transfer', detail: expect.stringContaining(first) },
})

test('of requests that race with one external_id, recipient and amount, one is paid and the rest name it', async () => {
  const row = order({ external_id: 'raced' })
  // An intake of its own commits beside the sandbox's, as another process would.
  const listener = await listen('127.0.0.1', 0)
  onTestFinished(listener.close)
  listener.serve(createApp({ ...sandbox.services, intake: createIntake(sandbox.services) }, {}))
  const gateways = [sandbox, apiAt(listener.url, sandbox.keys.client)]
  const answers = await Promise.all(
    Array.from({ length: 12 }, (_, index) =>
      gateways[index % 2].request('POST', '/v1/transfers', { account_id: account, ...row }),
    ),
  )
  const [first, ...others] = answers.toSorted((a, b) => a.status - b.status)
  expect(first.status).toBe(202)
  expect(others).toMatchObject(Array(11).fill(duplicateOf(first.body.id)))
  expect(await sandbox.all('/v1/transfers?external_id=raced')).toHaveLength(1)
})

test('a duplicate is the same account, external id and either amount, whoever is paid', async () => {
  const recipient = { name: 'Amina Otieno', phone: '+254722111222' }
  const row = order({ external_id: 'invoice 7', recipient })
  const { id, receive } = (await send(row)).body
  expect(await send({ ...row, recipient: { name: 'OTIENO Amina', phone: '0722 111 222' } })).toMatchObject(
    duplicateOf(id),
  )
  expect(await send({ ...row, quote: { rail: 'mpesa', send: { currency: 'EUR' }, receive } })).toMatchObject(
    duplicateOf(id),
  )

  const different = [
    await send({ ...row, external_id: 'invoice 8' }),
    await send({ ...row, quote: order({ amount: '110.00' }).quote }),
    await send(row, await sandbox.fundedAccount()),
    await send({ ...row, allow_duplicate: true }),
    await send({ ...row, external_id: null }),
    await send({ ...row, external_id: null }),
  ]
  expect(different.map(({ status }) => status)).toEqual(Array(6).fill(202))
  expect(await send({ ...row, recipient: order({ name: 'Baraka Mwangi' }).recipient })).toMatchObject(duplicateOf(id))
})

test('an external id that over a hundred payments share is a label, and then only the same account is a duplicate', async () => {
  const rows = (count) => Array.from({ length: count }, () => order({ amount: '5.00', external_id: 'March' }))
  expect((await batch(rows(100), { dry_run: true })).body.errors).toHaveLength(99)
  const labelled = rows(101)
  const { transfer_ids: ids } = (await batch(labelled)).body
  expect((await send(rows(1)[0])).status).toBe(202)
  expect(await send(labelled[100])).toMatchObject(duplicateOf(ids[100]))
})

test('a transfer that was unwound, or is over 72 hours old, may be sent again', async () => {
  const failing = order({ name: 'Test Rejected', external_id: 'again' })
  expect((await sandbox.ended((await send(failing)).body.id)).status).toBe('compensated')
  const row = { ...failing, recipient: { ...failing.recipient, name: 'Amina Otieno' } }
  const { id } = (await send(row)).body
  await sandbox.advance(71 * 3_600)
  expect(await send(row)).toMatchObject(duplicateOf(id))
  await sandbox.advance(3_601)
  expect((await send(row)).status).toBe(202)
})

test('a batch is refused for each row that repeats a transfer or an earlier row, and a dry run says so', async () => {
  const [paid, twice] = [order({ external_id: 'paid' }), order({ external_id: 'twice' })]
  const { id } = (await send(paid)).body
  const errors = [
    { row: 1, code: 'duplicate_transfer', message: expect.stringContaining(id) },
    { row: 2, field: 'transfers.2.external_id', message: expect.stringContaining('row 0') },
  ]
  expect(await batch([twice, paid, twice])).toMatchObject({ status: 422, body: { code: 'duplicate_transfer', errors } })
  expect((await batch([twice, paid, twice], { dry_run: true })).body).toMatchObject({ ok: false, errors })
  expect((await batch([twice, { ...twice, allow_duplicate: true }])).status).toBe(202)
})

test('transfers and batches name the key that made them, which cannot approve their review', async () => {
  const key = await sandbox.post('/sandbox/keys', { name: 'Ada', roles: ['operator'] })
  const [ada, author] = [sandbox.as(key.secret), { created_by: { id: key.id, name: 'Ada' } }]
  const made = await ada.post('/v1/batches', { account_id: account, transfers: [order({ name: 'Test Sanctioned' })] })
  const [id] = made.transfer_ids
  const shown = [made, await sandbox.get(`/v1/batches/${made.id}`), await sandbox.ended(id), await ada.submit(account)]
  expect(shown).toMatchObject(Array(4).fill(author))

  const [review] = await sandbox.openCases(`transfer_id=${id}`)
  const approve = ['POST', `/v1/cases/${review.id}/resolve`, { decision: 'approve', reason: 'Checked.' }]
  const puppet = await ada.post('/v1/keys', { name: 'Not Ada', roles: ['compliance'] })
  for (const api of [ada, sandbox.as(puppet.secret)])
    expect(await api.request(...approve)).toMatchObject({ status: 403, body: { code: 'own_work' } })
  await sandbox.must(...approve)
  expect((await sandbox.ended(id)).status).toBe('completed')
})
