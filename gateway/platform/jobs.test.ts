import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { openDatabase } from '../../test/support/database.ts'
import { startJobs } from './jobs.ts'
import { createLog } from './log.ts'

let connection
let jobs
beforeEach(async () => {
  connection = await openDatabase()
  jobs = await startJobs(connection, createLog('silent'))
})
afterEach(() => jobs.stop().then(connection.close))

test('a task makes no job until it has work, and waits for no other task', async () => {
  let [asked, hasWork, runs, release] = [0, false, 0]
  async function run() {
    hasWork = false
    runs++
  }
  const slow = vi.fn(() => new Promise((resolve) => (release = resolve)))
  await jobs.repeat([
    { name: 'slow', everyMs: 3_600_000, run: slow },
    { name: 'quiet', everyMs: 20, waitsAtStart: true, hasWork: async () => ++asked > 0 && hasWork, run },
  ])
  await expect.poll(() => asked > 5 && slow.mock.calls.length).toBe(1)
  expect(runs).toBe(0)
  hasWork = true
  await expect.poll(() => runs).toBeGreaterThan(0)
  release()
})

test('a task of whole minutes is on pg-boss’s schedule, until a start no longer names it', async () => {
  const task = (name, everyMs) => ({ name, everyMs, run: async () => {} })
  const schedules = async () => (await connection.client`select key, cron from pgboss.schedule`).map(Object.values)
  await jobs.repeat([task('old', 60_000), task('often', 1_500)])
  expect(await schedules()).toEqual([['old', 'FREQ=MINUTELY;INTERVAL=1']])
  await jobs.repeat([task('new', 7_200_000)])
  expect(await schedules()).toEqual([['new', 'FREQ=MINUTELY;INTERVAL=120']])
})
