import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { screen } from '../gateway/saga/steps/screen.ts'
import { order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox({ policy: { backlogMax: 40 } })
})
afterAll(() => sandbox.stop())

test('one group’s bulk jobs leave a worker for another’s, and none of them delays a normal job', async () => {
  const { db, jobs } = sandbox.services
  await jobs.declare('order')
  async function add(names, more) {
    await jobs.enqueue(
      db,
      'order',
      names.map((name) => ({ data: { name }, ...more })),
    )
    jobs.wake('order')
  }
  const started = []
  let release
  const released = new Promise((resolve) => (release = resolve))
  async function handle([{ name }]) {
    started.push(name)
    if (name !== 'single') await released
  }
  await jobs.work('order', { priority: 'bulk', workers: 2, jobsPerGroupMax: 1 }, handle)
  await jobs.work('order', { priority: 'normal', workers: 1 }, handle)

  await add(['a', 'a', 'a'], { priority: 'bulk', group: 'a' })
  await add(['b', 'b'], { priority: 'bulk', group: 'b' })
  await expect.poll(() => started.toSorted()).toEqual(['a', 'b'])
  await add(['single'])
  await expect.poll(() => started.toSorted()).toEqual(['a', 'b', 'single'])
  release()
  await expect.poll(() => started.toSorted()).toEqual(['a', 'a', 'a', 'b', 'b', 'single'])
})

test('while a payroll fills the backlog, only its account’s batches are refused, and single transfers are paid', async () => {
  const [employer, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const batch = (account_id, size, amount = '10.00') =>
    sandbox.request('POST', '/v1/batches', {
      account_id,
      transfers: Array.from({ length: size }, () => order({ amount })),
    })
  const { execute } = screen
  const stalled = vi.spyOn(screen, 'execute').mockImplementation(async (cohort, ...rest) => {
    if (cohort.length < 60) return execute(cohort, ...rest)
    throw Object.assign(new Error('Cut.'), { code: 'CONNECTION_CLOSED' })
  })
  const payroll = await batch(employer, 60)
  await expect.poll(async () => (await batch(employer, 1, '0.01')).body.code).toBe('overloaded')

  const small = await batch(other, 2)
  expect((await sandbox.get(`/v1/batches/${small.body.id}?wait=60`)).counts.completed).toBe(2)
  expect([(await sandbox.send(other)).status, (await sandbox.send(employer)).status]).toEqual([
    'completed',
    'completed',
  ])

  stalled.mockRestore()
  expect((await sandbox.get(`/v1/batches/${payroll.body.id}?wait=60`)).counts.completed).toBe(60)
  // A count of the backlog is kept for half a second.
  await sleep(600)
  expect((await batch(employer, 1)).status).toBe(202)
})
