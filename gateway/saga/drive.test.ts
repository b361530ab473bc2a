import { sql } from 'drizzle-orm'
import { describe, expect, test, vi } from 'vitest'
import { useSaga } from '../../test/support/saga.ts'
import { after, answers, minute, second } from '../../test/support/saga-fixtures.ts'
import { createCohortCache } from './cohort-cache.ts'
import { drive } from './drive.ts'
import { swap } from './steps/swap.ts'

const saga = useSaga()

const jobFor = (transfers, dueAt = 0) => ({ cohort: transfers.map(({ sequence }) => sequence), dueAt })
const stages = (transfers) =>
  Promise.all(transfers.map((transfer) => saga.progress(transfer).then(({ status, step }) => `${status} ${step}`)))

function breakSwap(error, isAtFault = () => true) {
  const { execute } = swap
  return vi.spyOn(swap, 'execute').mockImplementation((cohort, ...rest) => {
    if (cohort.some(isAtFault)) throw error
    return execute(cohort, ...rest)
  })
}

test('a job takes each of its transfers one commit further, and that commit makes the job for what is next', async () => {
  const cohort = await saga.accept({ country: 'KP' }, {}, { name: 'Test Sanctioned' })
  const [blocked, clear, listed] = cohort.map(({ sequence }) => sequence)
  await drive(saga.services, saga.jobs.splice(0))
  expect(await stages(cohort)).toEqual(['compensating hold', 'processing settle', 'in_review screen'])
  expect(saga.jobs.map((job) => job.cohort).sort()).toEqual([[blocked], [clear], [listed]].sort())

  await saga.work()
  expect(await stages(cohort)).toEqual(['rejected hold', 'processing settle', 'in_review screen'])
  expect((await saga.progress(cohort[1])).settlement).not.toBeNull()
  expect(saga.jobs).toMatchObject([{ cohort: [listed] }])
})

test('a single transfer enters the foreground once, and never yields', async () => {
  const foreground = { add: vi.fn(), remove() {}, yield: vi.fn() }
  const [{ sequence }] = await saga.accept({})
  for (let job = 0; job < 2; job++) await drive({ ...saga.services, foreground }, saga.jobs.splice(0), 'bulk')
  expect(foreground.add.mock.calls).toMatchObject([[[{ sequence }]], [[]]])
  expect(foreground.yield).not.toHaveBeenCalled()
})

test.each([
  ['safe', true],
  ['latest', false],
])(
  'with confirmation %s, sending its settlement takes a transfer out of the foreground: %s',
  async (confirmation, leaves) => {
    const foreground = { add() {}, remove: vi.fn() }
    const { settings } = saga.services
    const services = {
      ...saga.services,
      foreground,
      settings: { ...settings, chain: { ...settings.chain, confirmation } },
    }
    const [{ sequence }] = await saga.accept({})
    for (let job = 0; job < 2; job++) await drive(services, saga.jobs.splice(0))
    expect(foreground.remove.mock.calls).toEqual([[[]], [leaves ? [sequence] : []]])
  },
)

test.each([
  ['bulk', 1],
  ['normal', 0],
])('a worker of %s priority yields %i times before a batch’s cohort', async (priority, times) => {
  const foreground = { add() {}, remove() {}, yield: vi.fn() }
  const [transfer] = await saga.accept({})
  const [job] = saga.jobs.splice(0)
  const cached = saga.services.cohortCache.get(job.id)
  saga.services.cohortCache.set(job.id, [{ ...cached[0], isInBatch: true }])
  await drive({ ...saga.services, foreground }, [job], priority)
  expect(foreground.yield).toHaveBeenCalledTimes(times)
  expect(await stages([transfer])).toEqual(['processing settle'])
})

test('workers are woken for new jobs, and waiting requests hear of each new status and of nothing else', async () => {
  const heard = []
  saga.services.signals.on('statusChanged', (sequences) => heard.push(sequences))
  const [{ sequence }] = await saga.send({})
  expect(heard).toEqual([[sequence], [sequence]])
  expect(saga.services.jobs.wake.mock.calls).toEqual(
    ['saga', 'settlements', 'payout-mpesa'].map((queue) => [queue, 'normal']),
  )
})

test('transfers that share a job still go each to its own partner and its own rail', async () => {
  const rails = ['mpesa', 'sepa_instant', 'sepa_credit', 'mpesa']
  const cohort = await saga.send(...rails.map((rail) => ({ rail })))
  const submittedTo = (rail) => saga.rails[rail].submit.mock.calls.map(([{ transferId }]) => transferId)
  const [first, instant, credit, last] = cohort.map(({ id }) => id)
  expect(rails.slice(0, 3).map(submittedTo)).toEqual([[first, last], [instant], [credit]])

  const { kenya, europe } = saga.chain.partners
  expect([await saga.usdcOf(kenya), await saga.usdcOf(europe)]).toEqual([2n * 1_150_193_260n, 2n * 1_157_139_535n])
  expect(await saga.nonce()).toBe(2)
})

test('a transfer that is unwinding does not take along one that is going forward at the same step', async () => {
  const [paying] = await saga.accept({})
  saga.rail.submit.mockResolvedValueOnce(answers.pending)
  await saga.run()
  const [settling] = await saga.accept({})
  await saga.asOwner('pause')
  await saga.work()
  await saga.asOwner('unpause')

  saga.rail.status.mockResolvedValue(answers.rejected)
  await saga.run(second)
  expect(await saga.statuses([paying, settling])).toEqual(['compensated', 'completed'])
})

test('a job does what it was scheduled for even on a slow clock, and nothing that is due later or has ended', async () => {
  saga.rail.submit.mockResolvedValueOnce(answers.pending)
  saga.rail.status.mockResolvedValue(answers.paid)
  const cohort = await saga.send({}, {})
  await drive(saga.services, [jobFor(cohort, after(249))])
  expect(saga.rail.status).not.toHaveBeenCalled()

  await drive(saga.services, [jobFor([]), jobFor(cohort, after(250))])
  expect(await saga.statuses(cohort)).toEqual(['completed', 'completed'])
  expect(saga.rail.status).toHaveBeenCalledOnce()
  expect(await saga.cases()).toEqual([])
})

describe('the cached copy of a cohort', () => {
  test('does not undo a cancel that came after it', async () => {
    const [transfer] = await saga.accept({})
    const jobs = saga.jobs.splice(0)
    expect(saga.services.cohortCache.has(jobs[0].id)).toBe(true)
    await saga.cancel(transfer)
    await saga.run()
    await drive(saga.services, jobs)
    await saga.run(second)
    expect(await saga.statuses([transfer])).toEqual(['compensated'])
    expect(await saga.story(transfer)).toEqual([])
  })

  test('is not needed by another process, nor used by a job that runs again', async () => {
    const cohort = await saga.accept({})
    const jobs = saga.jobs.splice(0)
    await drive({ ...saga.services, cohortCache: createCohortCache() }, jobs)
    expect(await stages(cohort)).toEqual(['processing settle'])

    await drive(saga.services, jobs)
    expect((await saga.progress(cohort[0])).settlement).toBeNull()
    await drive(saga.services, jobs)
    expect((await saga.progress(cohort[0])).settlement).not.toBeNull()

    await saga.run(second)
    expect(await saga.story(cohort[0])).toEqual(['reserve', 'swap', 'settle', 'payout'])
  })
})

test('a frozen worker whose payout another has finished books nothing twice', async () => {
  const [transfer] = await saga.accept({})
  saga.rail.status.mockResolvedValue(answers.paid)
  saga.rail.submit.mockImplementationOnce(async () => {
    await saga.db.execute(sql`update gateway.payout_lease set expires_at = 0`)
    await drive(saga.services, [jobFor([transfer])])
    return answers.paid
  })
  await saga.run()
  expect(await saga.statuses([transfer])).toEqual(['completed'])
  expect(await saga.story(transfer)).toEqual(['reserve', 'swap', 'settle', 'payout'])
  expect(await saga.cases()).toEqual([])
})

describe('when a step throws', () => {
  test('the transfer at fault is parked with a case, the rest go on, and it follows once the fault has passed', async () => {
    const cohort = await saga.accept({}, {}, {})
    const bug = new Error('A bug.')
    const broken = breakSwap(bug, ({ id }) => id === cohort[1].id)
    await saga.work()
    expect(await stages(cohort)).toEqual(['processing settle', 'processing screen', 'processing settle'])
    expect(await saga.story(cohort[1])).toEqual([])
    expect(await saga.cases()).toMatchObject([
      {
        kind: 'transfer_error',
        transferId: cohort[1].id,
        summary: 'The transfer cannot get past screen. The step threw an error.',
        evidence: { step: 'screen', status: 'processing', error: { message: 'A bug.' } },
      },
    ])
    expect(saga.services.log.error.mock.calls).toEqual([
      [{ error: bug, transfer: cohort[1].id }, 'a transfer was parked'],
    ])

    broken.mockRestore()
    await saga.run(minute)
    expect(await saga.statuses(cohort)).toEqual(['completed', 'completed', 'completed'])
    expect(await saga.cases()).toEqual([])
  })

  test('a passing fault of the database parks nothing: the job fails, to be tried again', async () => {
    await saga.accept({})
    const deadlock = Object.assign(new Error('Deadlock detected.'), { code: '40P01' })
    breakSwap(deadlock)
    await expect(saga.work()).rejects.toBe(deadlock)
    expect(await saga.cases()).toEqual([])
  })

  test('a halt parks nothing and posts nothing', async () => {
    const [transfer] = await saga.accept({})
    await saga.halt()
    await expect(saga.work()).rejects.toThrow(/halted until an operator resolves/)
    expect(await saga.story(transfer)).toEqual([])
    expect(saga.services.log.error).not.toHaveBeenCalled()
  })

  test('a transfer whose partner is no longer configured waits, with a case that says so', async () => {
    const [transfer] = await saga.accept({})
    delete saga.services.settings.partners.kenya
    await saga.run()
    const message = 'The partner kenya is no longer configured.'
    expect(await saga.cases()).toMatchObject([{ transferId: transfer.id, evidence: { error: { message } } }])
    expect(await saga.statuses([transfer])).toEqual(['processing'])
  })
})

test('a transfer that changes while its job is calling the node is not acted on, and gets another job', async () => {
  const [cancelled, touched] = await saga.accept({}, {})
  await drive(saga.services, saga.jobs.splice(0))
  const { plan } = saga.services.chain
  vi.spyOn(saga.services.chain, 'plan').mockImplementationOnce(async (...given) => {
    await saga.cancel(cancelled)
    // As when a reorg moves a settlement's events, which makes no job of its own.
    await saga.db.execute(sql`update gateway.progress set revision = revision + 1 where sequence = ${touched.sequence}`)
    return plan(...given)
  })
  await saga.work()
  await saga.run(second)
  expect(await saga.statuses([cancelled, touched])).toEqual(['compensated', 'completed'])
  expect(await saga.settled()).toEqual([touched.id])
})
