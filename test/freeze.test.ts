import { afterAll, beforeAll, expect, test } from 'vitest'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox?.stop())

const freeze = (account) => sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'Court order.' })
const statusOf = async ({ id }) => (await sandbox.get(`/v1/transfers/${id}`)).status
const payoutsOf = async (transfers) => (await Promise.all(transfers.map(({ id }) => sandbox.railPayouts(id)))).flat()
const freezeCases = () => sandbox.openCases('kind=account_frozen')

test('what has not reached the provider waits under one case, at any step, and is paid once when unfrozen', async () => {
  const [account, neighbour] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const inReview = await sandbox.send(account, { name: 'Test Sanctioned' })
  await sandbox.post('/sandbox/rails/mpesa/outage', { seconds: 3_600 })
  const turnedAway = await sandbox.submit(account)
  await sandbox.advance(0)
  await sandbox.post('/v1/rails/nip/pause', { reason: 'Maintenance.' })
  const [unsettled, unrelated] = [
    await sandbox.submit(account, { rail: 'nip' }),
    await sandbox.submit(neighbour, { rail: 'nip' }),
  ]
  await sandbox.advance(0)

  await freeze(account)
  const [review] = await sandbox.openCases(`transfer_id=${inReview.id}`)
  await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'approve', reason: 'Another person.' })
  await sandbox.post('/v1/rails/nip/resume', { reason: 'Done.' })
  for (const seconds of [3_600, 3_600, 86_400]) await sandbox.advance(seconds)
  expect((await sandbox.ended(unrelated.id)).status).toBe('completed')

  const waiting = [inReview, turnedAway, unsettled]
  const shown = await Promise.all(waiting.map(({ id }) => sandbox.get(`/v1/transfers/${id}`)))
  expect(shown).toMatchObject(
    ['reserve', 'payout', 'settle'].map((step) => ({ status: 'processing', step, delay: { code: 'account_frozen' } })),
  )
  expect(await payoutsOf(waiting)).toEqual([])
  expect(await sandbox.openCases()).toMatchObject([{ kind: 'account_frozen', evidence: { account_id: account } }])

  await sandbox.post(`/v1/accounts/${account}/unfreeze`, { reason: 'Lifted.' })
  for (const { id } of waiting) expect((await sandbox.ended(id)).status).toBe('completed')
  expect(await payoutsOf(waiting)).toMatchObject(Array(3).fill({ status: 'paid' }))
  expect(await sandbox.openCases()).toEqual([])
  expect((await sandbox.get('/v1/reconciliation')).breaks).toEqual([])
})

test('a payout that the provider has is followed to its end, with no case', async () => {
  const account = await sandbox.fundedAccount()
  const pending = await sandbox.submit(account, { name: 'Test Pending' })
  await sandbox.advance(0)
  await freeze(account)
  await sandbox.advance(3_601)
  expect([await statusOf(pending), await freezeCases()]).toEqual(['completed', []])
})

test('compliance can unfreeze the account from its case', async () => {
  const account = await sandbox.fundedAccount()
  await sandbox.post('/v1/pause', { reason: 'A drill.' })
  const transfer = await sandbox.submit(account)
  await sandbox.advance(0)
  await freeze(account)
  await expect.poll(freezeCases).toHaveLength(1)
  await sandbox.post('/v1/resume', { reason: 'Done.' })

  const compliance = sandbox.as((await sandbox.post('/v1/keys', { name: 'Cy', roles: ['compliance'] })).secret)
  await compliance.post(`/v1/cases/${(await freezeCases())[0].id}/resolve`, {
    decision: 'unfreeze',
    reason: 'Cleared.',
  })
  expect((await sandbox.ended(transfer.id)).status).toBe('completed')
  expect((await sandbox.all(`/v1/audit-log?subject=${account}`))[0]).toMatchObject({
    action: 'account.unfreeze',
    actor: 'Cy',
  })
})
