import { afterAll, beforeAll, expect, test } from 'vitest'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let account
beforeAll(async () => {
  const faults = { failure: 0, callbackEarly: 0, callbackLost: 0, callbackTwice: 1 }
  sandbox = await startTestSandbox({ rails: 'realistic', habits: { callSeconds: [0, 0] }, faults })
  account = await sandbox.fundedAccount()
})
afterAll(() => sandbox.stop())

const patiently = { timeout: 30_000 }
const statusesAtRail = async (id) => (await sandbox.railPayouts(id)).map(({ status }) => status)
const casesOf = async (id) => (await sandbox.openCases(`transfer_id=${id}`)).map(({ kind }) => kind)

test('a payout is pending at first, and is paid once when its result exists, by callback alone on M-Pesa', async () => {
  const sent = await Promise.all(['mpesa', 'nip', 'mtn_momo'].map((rail) => sandbox.submit(account, { rail })))
  for (const { id } of sent) await expect.poll(() => statusesAtRail(id), patiently).toHaveLength(1)
  await sandbox.advance(180)
  for (const { id } of sent) {
    const { status, payout } = await sandbox.ended(id)
    expect(status).toBe('completed')
    expect(await sandbox.railPayouts(id)).toMatchObject([{ attempt: 1, status: 'paid', receipt: payout.receipt }])
  }
  expect(await sandbox.simulator.traffic('mpesa')).toMatchObject({ refused: 0 })
})

test('a callback about a payout that was refunded in silence has its loss booked at once', async () => {
  const { id } = await sandbox.submit(account, { rail: 'nip', name: 'Test No Answer' })
  await expect.poll(() => statusesAtRail(id), patiently).toEqual(['pending'])
  await sandbox.advance(3_600)
  const [stuck] = await sandbox.openCases(`transfer_id=${id}`)
  await sandbox.post(`/v1/cases/${stuck.id}/resolve`, { decision: 'refund', reason: 'They say that it failed.' })
  await sandbox.advance(3_600)
  expect((await sandbox.ended(id)).status).toBe('compensated')

  // Moving the clock itself runs no task, so only the provider's callback can bring this about.
  await sandbox.clock.advance(7 * 86_400_000)
  await expect.poll(() => casesOf(id), { timeout: 20_000 }).toEqual(['paid_after_refund'])
})
