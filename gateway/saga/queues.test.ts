import { expect, test } from 'vitest'
import { after, noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { createHandovers } from './handovers.ts'
import { schedule } from './queues.ts'

/** Schedules transfers numbered from 0, and gives the jobs that they got and the queues to wake. */
async function scheduled(rows, withTurns = false) {
  const jobs = []
  const enqueue = async (_tx, queue, added) =>
    jobs.push(...added.map(({ data, delayMs, ...rest }) => ({ queue, ...data, delayMs, ...(withTurns && rest) })))
  const transfers = rows.map(({ step = 'settle', dueAt = 0, ...order }, sequence) =>
    transferAt(step, { dueAt }, { sequence, ...order }),
  )
  return {
    jobs,
    toWake: await schedule({ jobs: { enqueue }, handovers: createHandovers(), now: () => noon }, undefined, transfers),
  }
}

test('each rail’s payouts have a queue of their own, and a transfer with no due time gets no job', async () => {
  const rows = [{}, { step: 'payout' }, { step: 'payout', rail: 'nip' }, { dueAt: null }, { step: 'screen' }]
  expect(await scheduled(rows)).toMatchObject({
    jobs: [
      { queue: 'saga', cohort: [0, 4] },
      { queue: 'payout-mpesa', cohort: [1] },
      { queue: 'payout-nip', cohort: [2] },
    ],
    toWake: ['saga', 'payout-mpesa', 'payout-nip'],
  })
})

test('transfers that fall due moments apart share a job, which is never early', async () => {
  expect(await scheduled([1, 251, 250].map((ms) => ({ dueAt: after(ms) })))).toEqual({
    jobs: [
      { queue: 'saga', cohort: [0, 2], dueAt: after(250), delayMs: 250 },
      { queue: 'saga', cohort: [1], dueAt: after(500), delayMs: 500 },
    ],
    toWake: [],
  })
})

test('a queue is woken if any of its jobs is due', async () => {
  expect((await scheduled([{ dueAt: after(500) }, { dueAt: after(0) }])).toWake).toEqual(['saga'])
})

test('a job holds one cohort at most, and what needs several is split by partner', async () => {
  const sizes = async (count, partners) => {
    const rows = Array.from({ length: count }, (_, row) => ({ partner: partners[row % partners.length] }))
    return (await scheduled(rows)).jobs.map(({ cohort }) => cohort.length)
  }
  expect(await sizes(cohortSizeMax + 1, ['kenya'])).toEqual([cohortSizeMax, 1])
  expect(await sizes(cohortSizeMax, ['kenya', 'uganda'])).toEqual([cohortSizeMax])
  expect(await sizes(cohortSizeMax + 2, ['kenya', 'uganda'])).toEqual([cohortSizeMax / 2 + 1, cohortSizeMax / 2 + 1])
})

test('an account’s payroll goes to the bulk queue, but not its single transfer, nor another’s small batch', async () => {
  const payroll = Array(50).fill({ account: 7, isInBatch: true })
  const { jobs } = await scheduled(
    [{ account: 7, isInBatch: false }, { account: 8, isInBatch: true }, ...payroll],
    true,
  )
  expect(jobs).toMatchObject([
    { queue: 'saga', cohort: [0], isUrgent: true, owner: undefined },
    { queue: 'saga', cohort: [1], isUrgent: false, owner: undefined },
    { queue: 'saga-bulk', cohort: payroll.map((_, row) => row + 2), owner: '7' },
  ])
})
