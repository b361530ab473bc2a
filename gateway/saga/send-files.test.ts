import { beforeEach, expect, test, vi } from 'vitest'
import { useSaga } from '../../test/support/saga.ts'
import { after, answers, hour, minute } from '../../test/support/saga-fixtures.ts'
import { estimateArrival } from '../operations/delays.ts'
import { findTransfer } from '../records/transfers/read.ts'
import { sendFiles } from './send-files.ts'

const saga = useSaga()

const file = () => sendFiles(saga.services, saga.provider)
const sizes = () => saga.rail.submitMany.mock.calls.map(([payouts]) => payouts.length)
const outlook = async ({ id }) =>
  estimateArrival(await findTransfer(saga.db, id), saga.services.settings, saga.services.now())

beforeEach(async () => {
  const submitMany = vi.fn(async (payouts) => payouts.map(() => answers.paid))
  Object.assign(saga.rail, { submitMany, submitManyMax: 3, submitEveryMs: hour })
  await saga.reopenProviders()
  await saga.send({}).then(file)
})

test('a file goes when its time has come, or at once when it is full', async () => {
  await saga.send({}, {}, {}, {}).then(file)
  expect(sizes()).toEqual([1, 3])
  await saga.run(hour).then(file)
  expect(sizes()).toEqual([1, 3, 1])
})

test('a new list keeps out of the next file only those that it names', async () => {
  const name = 'Ivan Petrovich Sidorov'
  const transfers = await saga.send({}, { name })
  saga.nowMs += hour
  await saga.list(name).then(file)
  expect(await saga.statuses(transfers)).toEqual(['completed', 'in_review'])
})

test('a payout that waits for its file is expected after it, and shows a pause at once', async () => {
  const [transfer] = await saga.send({})
  const { delay, arrivalAt } = await outlook(transfer)
  expect([delay, Math.floor((arrivalAt.getTime() - after(0)) / minute)]).toEqual([null, 60])
  await saga.pause().then(saga.probe)
  expect((await outlook(transfer)).delay).toMatchObject({ code: 'paused' })
})
