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

test('owners take turns in a queue, whenever they join it, and an urgent job goes first', async () => {
  const { db, jobs } = sandbox.services
  await jobs.declare('turns')
  const add = (names, more) =>
    jobs.enqueue(
      db,
      'turns',
      names.map((name) => ({ data: { name }, delayMs: 0, ...more })),
    )
  await add(['a1', 'a2', 'a3', 'a4'], { owner: 'a' })
  await add(['a5'], { owner: 'a' })
  await add(['urgent'], { isUrgent: true })
  const order = []
  await jobs.work('turns', { workers: 1, jobsAtOnce: 1 }, async ([{ name }]) => {
    order.push(name)
    if (name === 'a2') await add(['b1', 'b2'], { owner: 'b' })
  })
  await expect.poll(() => order.join(' ')).toBe('urgent a1 a2 a3 b1 a4 b2 a5')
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

test('a task makes no job until it has work', async () => {
  let [asked, hasWork, runs] = [0, false, 0]
  const ask = async () => ++asked > 0 && hasWork
  await sandbox.services.jobs.repeat('quiet', { everyMs: 20, hasWork: ask }, async () => {
    hasWork = false
    runs++
  })
  await expect.poll(() => asked).toBeGreaterThan(5)
  expect(runs).toBe(0)
  hasWork = true
  await expect.poll(() => runs).toBeGreaterThan(0)
})
