// One settled transfer in the real saga, through seeded mixes of all that can happen to it. MODEL_RUNS and MODEL_SEED widen the search.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { commands, createWorld } from './support/payout-world.ts'
import { useSaga } from './support/saga.ts'

const saga = useSaga()

const numRuns = Number(process.env.MODEL_RUNS ?? 150)
const seed = Number(process.env.MODEL_SEED ?? 1)

test('nothing stopped is submitted, and only a broken word that came too late pays twice or pays and refunds', {
  timeout: numRuns * 3_000,
}, async () => {
  const [transfer] = await saga.accept({})
  await saga.work()
  await saga.confirm()
  const reached = new Set()

  await fc.assert(
    fc.asyncProperty(fc.boolean(), commands, (canRecall, story) =>
      saga.andUndo(async () => {
        const world = createWorld(saga, transfer, canRecall)
        for (const command of story) await world.obey(command)
        await world.comeToRest()
        expect(world.breaches).toEqual([])

        const { status } = await saga.progress(transfer)
        const journals = await saga.story(transfer)
        const count = (kind) => journals.filter((each) => each === kind).length
        const isRefunded = status !== 'completed'
        const surplus = world.paymentsKept() + Number(isRefunded) - 1
        expect(status).toMatch(/^(completed|compensated|rejected|returned)$/)
        expect((await saga.funds(transfer)).sender).toBe(isRefunded ? '1000.00' : '0.00')
        expect(surplus).toBeGreaterThanOrEqual(0)
        expect(surplus).toBeLessThanOrEqual(world.excuses)
        expect(await world.lossesBooked()).toBe(surplus)
        for (const end of [status, surplus > 0 && 'loss', count('payout_loss_returned') > 0 && 'loss returned'])
          reached.add(end)
      }),
    ),
    { numRuns, seed },
  )
  expect([...reached]).toEqual(expect.arrayContaining(['completed', 'compensated', 'rejected', 'returned', 'loss']))
})
