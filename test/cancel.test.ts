import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { lockTransfers, sequencesOfIds } from '../gateway/records/transfers/store.ts'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox.stop())

const cancel = (id) => sandbox.request('POST', `/v1/transfers/${id}/cancel`)
const accepted = { status: 202, body: { failure: { code: 'cancelled' } } }
const tooLate = { status: 409, body: { code: 'too_late' } }
const anvil = (method, ...params) => sandbox.node.request({ method, params })

async function pending(options = { name: 'Test Pending' }) {
  const account = await sandbox.fundedAccount('100.00')
  const { id } = await sandbox.submit(account, options)
  await sandbox.advance(0)
  return { id, account }
}

async function expectRefunded({ id, account }) {
  expect(await sandbox.ended(id)).toMatchObject({ status: 'compensated', failure: { code: 'cancelled' } })
  expect(await sandbox.balance(account)).toEqual({ posted: eur('100.00'), held: eur('0.00'), available: eur('100.00') })
}

test('a pending payout is recalled before the hour, and cancelling again says the same', async () => {
  const transfer = await pending()
  await sandbox.advance(3_500)
  expect(await cancel(transfer.id)).toMatchObject(accepted)
  expect(await cancel(transfer.id)).toMatchObject(accepted)
  await sandbox.advance(3_600)
  await expectRefunded(transfer)
  expect(await sandbox.railPayouts(transfer.id)).toMatchObject([{ status: 'recalled' }])
  await sandbox.expectBooksTrue()
})

async function cancelAsSender(account, path) {
  const { secret } = await sandbox.post('/v1/keys', { name: 'App', roles: ['client'], account_id: account })
  return sandbox.as(secret).request('POST', `/v1/${path}/cancel`)
}

test('a bound key can cancel for 30 minutes, and the fintech’s own keys after that', async () => {
  const [early, late] = [await pending(), await pending()]
  const account = await sandbox.fundedAccount('100.00')
  const batch = await sandbox.post('/v1/batches', { account_id: account, transfers: [order({ name: 'Test Pending' })] })
  await sandbox.advance(1_700)
  expect(await cancelAsSender(early.account, `transfers/${early.id}`)).toMatchObject(accepted)
  await sandbox.advance(200)
  expect(await cancelAsSender(early.account, `transfers/${early.id}`)).toMatchObject(accepted)

  expect(await cancelAsSender(late.account, `transfers/${late.id}`)).toMatchObject({
    status: 409,
    body: { code: 'too_late', detail: expect.stringContaining('30 minutes') },
  })
  expect((await cancelAsSender(account, `batches/${batch.id}`)).body.too_late).toEqual(batch.transfer_ids)
  expect(await sandbox.railPayouts(late.id)).toMatchObject([{ status: 'pending' }])
  expect(await cancel(late.id)).toMatchObject(accepted)
  await expectRefunded(late)
})

test('past its 30 minutes, a bound key can cancel while the delay is ours', async () => {
  const [inReview, unanswered] = [await pending({ name: 'Test Sanctioned' }), await pending({ name: 'Test No Answer' })]
  await sandbox.advance(1_900)
  expect(await cancelAsSender(inReview.account, `transfers/${inReview.id}`)).toMatchObject(accepted)
  expect((await cancelAsSender(unanswered.account, `transfers/${unanswered.id}`)).body.code).toBe('cancel_pending')
  await expectRefunded(inReview)
})

test('after the hour it is too late, even if the gateway has not heard yet', async () => {
  const { id } = await pending()
  await sandbox.clock.advance(3_600_000)
  expect(await cancel(id)).toMatchObject(tooLate)
  expect(await sandbox.ended(id)).toMatchObject({ status: 'completed', failure: null })
  expect(await cancel(id)).toMatchObject(tooLate)
})

test('a refused recall means that the transfer goes on', async () => {
  const { id } = await pending()
  const recall = vi.spyOn(sandbox.simulator.rails.mpesa, 'recall').mockResolvedValue({ kind: 'pending' })
  expect(await cancel(id)).toMatchObject(tooLate)
  recall.mockRestore()
  expect(await cancel(id)).toMatchObject(tooLate)
  await sandbox.advance(3_600)
  expect(await sandbox.ended(id)).toMatchObject({ status: 'completed', failure: null })
  expect(await sandbox.railPayouts(id)).toMatchObject([{ status: 'paid' }])
})

test('while the recall is unanswered nothing is unwound, and the gateway keeps asking', async () => {
  const transfer = await pending()
  await sandbox.post('/sandbox/rails/mpesa/outage', { seconds: 100 })
  expect(await cancel(transfer.id)).toMatchObject({ status: 503, body: { code: 'cancel_pending' } })
  expect(await sandbox.get(`/v1/transfers/${transfer.id}`)).toMatchObject({ status: 'processing', failure: null })
  await sandbox.advance(100)
  await expectRefunded(transfer)
})

test('a transfer in review is cancelled without a journal', async () => {
  const transfer = await pending({ name: 'Test Sanctioned' })
  expect(await cancel(transfer.id)).toMatchObject(accepted)
  await expectRefunded(transfer)
  expect(await sandbox.journals(transfer.id)).toEqual([])
})

test('a cancel during the simulation keeps the transfer out of the settlement, and the rest of its cohort in', async () => {
  const account = await sandbox.fundedAccount('200.00')
  const { plan } = sandbox.services.chain
  vi.spyOn(sandbox.services.chain, 'plan').mockImplementationOnce(async (partner, payments) => {
    await cancel(`tr_${payments[0].transferId.slice(2)}`)
    return plan(partner, payments)
  })
  const [stopped, other] = (await sandbox.post('/v1/batches', { account_id: account, transfers: [order(), order()] }))
    .transfer_ids
  expect((await sandbox.ended(other)).status).toBe('completed')
  await expectRefunded({ id: stopped, account })
  expect(await sandbox.settled(stopped)).toEqual([])
})

test('a signed settlement is followed to confirmation and booked before anything unwinds', async () => {
  const account = await sandbox.fundedAccount('100.00')
  await anvil('evm_setAutomine', false)
  const { id } = await sandbox.submit(account)
  await expect
    .poll(async () => (await sandbox.get(`/v1/transfers/${id}`)).timeline.at(-1))
    .toMatchObject({ step: 'settle', event: 'submitted' })
  expect(await cancel(id)).toMatchObject({
    status: 202,
    body: { status: 'processing', failure: { code: 'cancelled' } },
  })
  expect((await sandbox.balance(account)).posted).toEqual(eur('0.00'))

  await anvil('evm_setAutomine', true)
  await anvil('evm_mine')
  await expectRefunded({ id, account })
  expect((await sandbox.journals(id)).map(({ kind }) => kind)).toContain('recovery_due')
  expect(await sandbox.railPayouts(id)).toEqual([])
  await sandbox.expectBooksTrue()
})

test('cancelling a batch says which transfers will be unwound and which are past it', async () => {
  const account = await sandbox.fundedAccount('200.00')
  const batch = await sandbox.post('/v1/batches', {
    account_id: account,
    transfers: [order(), order({ name: 'Test Pending' })],
  })
  await sandbox.advance(0)
  expect(await sandbox.post(`/v1/batches/${batch.id}/cancel?wait=30`)).toMatchObject({
    too_late: [batch.transfer_ids[0]],
    cancelled: [batch.transfer_ids[1]],
    counts: { completed: 1, compensated: 1 },
  })
})

test('cancels that wait for their batch keep none of their key’s other requests waiting', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const { id } = await sandbox.post('/v1/batches', {
    account_id: account,
    transfers: [order({ name: 'Test Pending' })],
  })
  let finish
  const untilAtRest = vi.spyOn(sandbox.services, 'untilAtRest').mockReturnValue(new Promise((end) => (finish = end)))
  const cancels = Array.from({ length: 12 }, () => sandbox.post(`/v1/batches/${id}/cancel?wait=30`))
  try {
    await expect.poll(() => untilAtRest.mock.calls.length).toBe(12)
    expect(await sandbox.get(`/v1/batches/${id}`)).toMatchObject({ id })
  } finally {
    finish()
    await Promise.all(cancels)
  }
})

function pendingBatch(account, size) {
  const transfers = Array.from({ length: size }, () =>
    order({ amount: '10.00', rail: 'sepa_instant', name: 'Test Pending' }),
  )
  return sandbox.post('/v1/batches', { account_id: account, transfers })
}

test('cancels of a large batch that overlap recall each payout once, and wait for no other batch’s recalls', async () => {
  const account = await sandbox.fundedAccount('10000.00')
  const [large, other] = [await pendingBatch(account, 520), await pendingBatch(account, 20)]
  await sandbox.advance(0)
  const { rail } = sandbox.services.settings.corridors.sepa_instant
  const { recall } = rail
  let finish
  const finished = new Promise((end) => (finish = end))
  const recalls = vi.spyOn(rail, 'recall').mockImplementation((...given) => finished.then(() => recall(...given)))
  const cancelBatch = ({ id }) => sandbox.post(`/v1/batches/${id}/cancel?wait=60`)
  const timesMarked = async ({ id }) => (await sandbox.get(`/v1/audit-log?subject=${id}`)).data.length

  const cancels = [cancelBatch(large)]
  try {
    await expect.poll(() => recalls.mock.calls.length).toBeGreaterThan(0)
    cancels.push(cancelBatch(large), cancelBatch(other))
    await expect.poll(async () => [await timesMarked(large), await timesMarked(other)]).toEqual([2, 1])
  } finally {
    finish()
  }
  expect((await Promise.all(cancels)).map(({ counts }) => counts.compensated)).toEqual([520, 520, 20])
  expect(recalls).toHaveBeenCalledTimes(540)
  expect((await sandbox.balance(account)).available).toEqual(eur('10000.00'))
})

test('a cancel that has waited for a payout’s intent to commit sees that intent', async ({ skip }) => {
  if (!sandbox.databaseUrl) skip()
  const { db } = sandbox.services
  const { id } = await sandbox.send(await sandbox.fundedAccount())
  const sequences = await sequencesOfIds(db, [id])
  let waiting
  await db.transaction(async (tx) => {
    await tx.execute(sql`update gateway.progress set revision = revision + 1 where sequence = ${sequences[0]}`)
    await tx.execute(
      sql`insert into gateway.attempt (sequence, number, state, provider) select sequence, 2, 'unsent', provider from gateway.transfer where sequence = ${sequences[0]}`,
    )
    waiting = db.transaction((other) => lockTransfers(other, sequences))
    await expect
      .poll(() => tx.execute(sql`select from pg_locks where pg_backend_pid() = any(pg_blocking_pids(pid))`))
      .not.toHaveLength(0)
  })
  expect((await waiting)[0].progress.attempts).toHaveLength(2)
})

test('cancel at random moments on 200 transfers: each is paid or refunded, never both, and as the answer said', async () => {
  const account = await sandbox.fundedAccount('20000.00')
  // Each waits for its transfer to reach a random line of the timeline, so every stage is hit on any machine.
  const moment = fc.record({
    line: fc.integer({ min: 1, max: 8 }),
    ms: fc.nat(20),
    name: fc.constantFrom('Amina Otieno', 'Test Reply Lost'),
  })
  const moments = fc.sample(moment, { seed: 4, numRuns: 200 }).values()
  const results = []
  async function cancelInTurn() {
    for (const { line, ms, name } of moments) {
      let transfer = await sandbox.submit(account, { name })
      while (transfer.version < line) transfer = await sleep(50).then(() => sandbox.get(`/v1/transfers/${transfer.id}`))
      if (line > 1) await sleep(ms)
      results.push({ id: transfer.id, answer: (await cancel(transfer.id)).status })
    }
  }
  await Promise.all(Array.from({ length: 20 }, cancelInTurn))

  const ends = await Promise.all(results.map(({ id }) => sandbox.ended(id)))
  const paid = (await sandbox.railPayouts())
    .filter(({ status }) => status === 'paid')
    .map((payout) => payout.transfer_id)
  const stories = results.map(
    ({ id, answer }, index) => `${answer} ${ends[index].status} paid ${paid.filter((each) => each === id).length}`,
  )
  expect(new Set(stories)).toEqual(new Set(['202 compensated paid 0', '409 completed paid 1']))
  const refunded = results.filter(({ answer }) => answer === 202).length
  expect(minor((await sandbox.balance(account)).available.amount)).toBe(BigInt(refunded) * 10_000n)
  await sandbox.expectBooksTrue()
})
