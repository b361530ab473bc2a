import { expect, test } from 'vitest'
import { createRegistry } from '../../rails/index.ts'
import { after, noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { bulkSizeMin, schedule } from './queues.ts'

const [wallets, banks] = [{ rail: { name: 'wallets' } }, { rail: { name: 'banks' } }]
const settings = { rails: createRegistry(), corridors: { momo_gh: wallets, mpesa: wallets, nip: banks } }

/** Schedules transfers numbered from 0, and gives the jobs that they got and the queues to wake. */
async function scheduled(rows, withOrder = false) {
  const jobs = []
  const enqueue = async (_tx, queue, added) =>
    jobs.push(...added.map(({ data, delayMs, ...rest }) => ({ queue, ...data, delayMs, ...(withOrder && rest) })))
  const transfers = rows.map(({ step = 'screen', dueAt = 0, ...order }, sequence) =>
    transferAt(step, { dueAt }, { sequence, ...order }),
  )
  return {
    jobs,
    toWake: (
      await schedule({ jobs: { enqueue }, now: () => noon, cohortCache: new Map(), settings }, undefined, transfers)
    ).map(([queue]) => queue),
  }
}

test('settlements and each provider’s payouts have queues of their own, and a transfer with no due time gets no job', async () => {
  const rows = [{}, { step: 'payout' }, { step: 'payout', rail: 'nip' }, { dueAt: null }, {}, { step: 'settle' }]
  expect(await scheduled(rows)).toMatchObject({
    jobs: [
      { queue: 'saga', cohort: [0, 4] },
      { queue: 'payout-mpesa', cohort: [1] },
      { queue: 'payout-nip', cohort: [2] },
      { queue: 'settlements', cohort: [5] },
    ],
    toWake: ['saga', 'payout-mpesa', 'payout-nip', 'settlements'],
  })
})

test('the rails of one provider share a queue but no job, and a rail that this process lacks still gets one', async () => {
  const { jobs } = await scheduled(['mpesa', 'momo_gh', 'spei'].map((rail) => ({ step: 'payout', rail })))
  expect(jobs).toMatchObject([0, 1, 2].map((sequence) => ({ queue: 'payout-mpesa', cohort: [sequence] })))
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

test('a job holds one cohort at most, and bulk work to settle is split by partner', async () => {
  const sizes = async (count, partners) => {
    const rows = Array.from({ length: count }, (_, row) => ({
      step: 'settle',
      partner: partners[row % partners.length],
    }))
    return (await scheduled(rows)).jobs.map(({ cohort }) => cohort.length)
  }
  expect(await sizes(cohortSizeMax + 1, ['kenya'])).toEqual([cohortSizeMax, 1])
  expect(await sizes(bulkSizeMin - 1, ['kenya', 'uganda'])).toEqual([bulkSizeMin - 1])
  expect(await sizes(cohortSizeMax + 2, ['kenya', 'uganda'])).toEqual([cohortSizeMax / 2 + 1, cohortSizeMax / 2 + 1])
})

test('an account’s payroll is bulk work, but not its single transfer, nor another’s small batch', async () => {
  const payroll = Array(50).fill({ account: 7, isInBatch: true })
  const { jobs } = await scheduled(
    [{ account: 7, isInBatch: false }, { account: 8, isInBatch: true }, ...payroll],
    true,
  )
  expect(jobs).toMatchObject([
    { queue: 'saga', cohort: [0, 1], priority: 'normal', group: undefined },
    { queue: 'saga', cohort: payroll.map((_, row) => row + 2), priority: 'bulk', group: '7 batches' },
  ])
})

test.each([
  ['screen', cohortSizeMax - 1, 'normal'],
  ['settle', cohortSizeMax - 1, 'normal'],
  ['settle', cohortSizeMax, 'bulk'],
  ['payout', bulkSizeMin - 1, 'normal'],
  ['payout', bulkSizeMin, 'bulk'],
])('at %s, %i single transfers of one account have %s priority', async (step, count, priority) => {
  const { jobs } = await scheduled(Array(count).fill({ step, account: 7, isInBatch: false }), true)
  expect(jobs.map((job) => job.priority)).toEqual([priority])
})
