import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { skipSequencesBelow } from '../gateway/records/deployment.ts'
import { addTimeBlocks, firstKeyFrom, lastKeyUntil } from '../gateway/records/history/time-blocks.ts'
import { readActivity } from '../gateway/records/reports/activity.ts'
import { sentThatDay } from '../gateway/records/screenings.ts'
import { transfersSearchedMax } from '../gateway/records/search.ts'
import { hasUnsummarised } from '../gateway/records/summarise.ts'
import { listTransfers } from '../gateway/records/transfers/read.ts'
import { signIn } from './console/visitor.ts'
import { order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const [hour, day] = [3_600, 86_400]
/** Every counter starts here, but the transfers': the vault takes no leap that long. */
const past32Bits = 5_000_000_000

describe('a long history', () => {
  let sandbox
  let db
  let accounts
  let first
  /** Newest first, and found with no filter. */
  let all

  beforeAll(async () => {
    sandbox = await startTestSandbox({ policy: { rateLockMs: 30 * day * 1000 } })
    db = sandbox.services.db
    for (const counter of ['settlement alter id', 'receivable alter id', 'repayment alter id', 'event alter position'])
      await db.execute(sql.raw(`alter table gateway.${counter} restart with ${past32Bits}`))
    await db.execute(sql`select setval('ledger.journal_ids', ${2 ** 45})`)
    accounts = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
    first = await sandbox.send(accounts[0], { name: 'Wanjiru Early', external_id: 'first-of-all' })
    for (const [round, seconds] of [hour, day, 2 * day].entries()) {
      const names = ['Amina Otieno', 'Test Rejected', 'Test Returned', 'Amina Otieno', 'Test Sanctioned']
      await Promise.all(names.map((name, index) => sandbox.send(accounts[(round + index) % 2], { name })))
      await sandbox.advance(seconds)
      await skipSequencesBelow(db, (round + 1) * (transfersSearchedMax - 30_000))
    }
    const [review] = await sandbox.openCases('kind=review')
    await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'reject', reason: 'It is them.' })
    await sandbox.ended(review.transfer_id)
    for (const name of ['Amina Otieno', 'Test Rejected', 'Amina Otieno']) await sandbox.send(accounts[0], { name })
    await vi.waitFor(async () => expect(await hasUnsummarised(db)).toBe(false), { timeout: 30_000 })
    all = await listTransfers(db, {}, { limit: 100 })
    expect(new Set(all.map(({ progress }) => progress.status))).toEqual(
      new Set(['completed', 'compensated', 'returned', 'rejected', 'in_review']),
    )
  })
  afterAll(() => sandbox.stop())

  /** As after an upgrade, before the task has run. */
  async function withNoSummaries(check) {
    const undone = new Error('Undone.')
    const trial = db.transaction(async (tx) => {
      await tx.execute(sql`update gateway.summary_mark set sequence = -1, position = -1, journal = -1`)
      for (const table of ['time_block', 'minute_total', 'account_day', 'unpaid_transfer', 'day_total', 'day_span'])
        await tx.execute(sql.raw(`delete from gateway.${table}`))
      await check(tx)
      throw undone
    })
    await trial.catch((error) => (error === undone ? undefined : Promise.reject(error)))
  }

  describe.each([
    ['summed', (check) => check(db)],
    ['not yet summed', withNoSummaries],
  ])('that is %s', (_, reading) => {
    test('is listed by any mix of filters as if each transfer had been looked at', () =>
      reading((from) => {
        const anyOf = (read) => fc.option(fc.constantFrom(...all.map(read)), { nil: undefined, freq: 2 })
        const time = anyOf(({ createdAt }) => createdAt)
        const filters = fc.record({
          status: anyOf(({ progress }) => progress.status),
          account: anyOf(({ account }) => account),
          createdAfter: time,
          createdBefore: time,
        })
        const before = anyOf(({ sequence }) => sequence)
        const property = fc.asyncProperty(filters, before, async (filter, before) => {
          const { status, account, createdAfter, createdBefore } = filter
          const expected = all
            .filter((each) => (status ?? each.progress.status) === each.progress.status)
            .filter((each) => (account ?? each.account) === each.account && !(each.sequence >= before))
            .filter(({ createdAt }) => !(createdAt <= createdAfter) && !(createdAt >= createdBefore))
          expect(await listTransfers(from, filter, { before, limit: 3 })).toEqual(expected.slice(0, 3))
        })
        return fc.assert(property, { seed: 1, numRuns: 120 })
      }))

    test('gives what an account had sent on its day, up to each transfer, without refunds', () =>
      reading(async (from) => {
        const counted = all.filter(({ progress }) => !['rejected', 'compensated'].includes(progress.status))
        const dayOf = ({ account, createdAt }) => `${account} ${createdAt.toISOString().slice(0, 10)}`
        const sentBy = (transfer) =>
          counted
            .filter((each) => dayOf(each) === dayOf(transfer) && each.sequence <= transfer.sequence)
            .reduce((sum, { send }) => sum + send.amount, 0n)
        for (const cohort of [counted, ...counted.map((each) => [each])])
          expect(await sentThatDay(from, cohort)).toEqual(new Map(cohort.map((each) => [each.sequence, sentBy(each)])))
      }))

    test('is drawn in the overview by how each transfer stands', () =>
      reading(async (from) => {
        const buckets = await readActivity(from, { buckets: 5, bucketMs: day * 1000 }, sandbox.services.now())
        for (const { from: start, counts, usdc } of buckets) {
          const having = (...statuses) =>
            all.filter(
              ({ createdAt, progress }) =>
                createdAt >= start && createdAt - start < day * 1000 && statuses.includes(progress.status),
            )
          expect({ ...counts, usdc }).toEqual({
            completed: having('completed').length,
            open: having('in_review').length,
            refunded: having('compensated', 'returned').length,
            rejected: having('rejected').length,
            usdc: having('completed').reduce((sum, each) => sum + each.usdc.amount, 0n),
          })
        }
        expect(buckets.flatMap(({ counts }) => Object.values(counts)).reduce((a, b) => a + b)).toBe(all.length)
      }))
  })

  test('has every row of a span of time between two keys, whatever the clocks did', async () => {
    const at = (seconds) => new Date(Date.UTC(2027, 0, 1, 0, 0, seconds))
    const row = fc.record({
      gap: fc.constantFrom(1, 400, 1500),
      skew: fc.constantFrom(0, 0, 0, -9, 6),
      ends: fc.boolean(),
    })
    const property = fc.asyncProperty(fc.array(row, { minLength: 8 }), (drawn) =>
      db.transaction(async (tx) => {
        await tx.execute(sql`create temporary table log (key bigint, time timestamptz) on commit drop`)
        const log = {
          name: 'test',
          table: sql`log`,
          key: sql`key`,
          time: sql`time`,
          keysPerBlock: sql`1024`,
          watermark: sql`${-1}::bigint`,
        }
        const rows = []
        for (const [index, { gap, skew, ends }] of drawn.entries()) {
          const [key, time] = [(rows.at(-1)?.key ?? 0) + gap, at(index + skew)]
          rows.push({ key, time })
          await tx.execute(sql`insert into log values (${key}, ${time.toISOString()})`)
          if (!ends) continue
          await addTimeBlocks(tx, log, sql`key > ${log.watermark}`)
          log.watermark = sql`${key}::bigint`
        }
        for (const { time } of rows) {
          const [bounds] = await tx.execute(
            sql`select ${firstKeyFrom(log, time)} as low, ${lastKeyUntil(log, time)} as high`,
          )
          const keysOf = (isIn) => rows.filter(isIn).map(({ key }) => key)
          const [low, high] = [
            Math.min(...keysOf((each) => each.time >= time)),
            Math.max(...keysOf((each) => each.time <= time)),
          ]
          expect(low).toBeGreaterThanOrEqual(Number(bounds.low))
          expect(high).toBeLessThanOrEqual(Number(bounds.high))
          // Nor does it leave more than a block of what was summed to be passed over.
          if (drawn.at(-1).ends)
            expect(
              keysOf(({ key }) => (key >= bounds.low && key < low - 1024) || (key <= bounds.high && key > high + 1024)),
            ).toEqual([])
        }
        await tx.execute(sql`delete from gateway.time_block where log = 'test'`)
      }),
    )
    await fc.assert(property, { seed: 1, numRuns: 20 })
  })

  test('is searched a stretch at a time, and the page says where it stopped', async () => {
    const operator = await signIn(sandbox.url, sandbox.keys.operator)
    let page = await operator.get('/search?q=early+wanjiru')
    expect(page.text).toContain('Nothing in these transfers matches')
    const further = () => /href="([^"]+)">Look further back/.exec(page.html)?.[1].replaceAll('&amp;', '&')
    for (let clicks = 0; further(); clicks++) {
      expect([page.html.includes(first.id), clicks < 3]).toEqual([false, true])
      page = await operator.get(`/search${further()}`)
    }
    expect(page.html).toContain(first.id)

    const until = new Date(Date.parse(first.created_at) + 60_000).toISOString()
    expect((await operator.get(`/search?q=wanjiru&until=${until}`)).html).toContain(first.id)
    expect((await operator.get('/search?q=first-of-all')).html).toContain(first.id)
  })

  test('reconciles with counters that an integer could not hold', async () => {
    expect(all.at(-1).progress.settlement).toBe(past32Bits)
    expect(await sandbox.get('/v1/reconciliation?full=true')).toMatchObject({ ok: true })
  })

  test('forgets a quote a day after it expired unspent, and never one that was spent', async () => {
    const quote = (idempotencyKey) => sandbox.request('POST', '/v1/quotes', order().quote, { idempotencyKey })
    const spend = (id, idempotencyKey) =>
      sandbox.request('POST', '/v1/transfers', { account_id: accounts[0], quote_id: id, recipient }, { idempotencyKey })
    const { recipient } = order()
    const [{ body: idle }, { body: spent }] = [await quote('idle'), await quote('spent')]
    const { body: transfer } = await spend(spent.id, 'once')
    await sandbox.ended(transfer.id)

    await sandbox.advance(23 * hour)
    expect((await quote('idle')).body.expires_at).toBe(idle.expires_at)
    expect((await spend(idle.id, 'late')).body.code).toBe('quote_expired')

    await sandbox.advance(2 * hour)
    expect((await sandbox.request('GET', `/v1/quotes/${idle.id}`)).status).toBe(404)
    expect(Date.parse((await quote('idle')).body.expires_at)).toBeGreaterThan(sandbox.services.now().getTime())
    expect((await quote('spent')).body.expires_at).toBe(spent.expires_at)
    expect((await spend(spent.id, 'once')).body.id).toBe(transfer.id)
    expect((await spend(spent.id, 'twice')).body.code).toBe('quote_used')
  })

  test('keeps accounts’ days for a week, and from the oldest transfer that may still be screened', async () => {
    const daysKept = async () => (await db.execute(sql`select distinct day from gateway.account_day`)).length
    await sandbox.advance(10 * day)
    expect(await daysKept()).toBeGreaterThan(2)
    for (const review of await sandbox.openCases('kind=review')) {
      await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'reject', reason: 'It is them.' })
      await sandbox.ended(review.transfer_id)
    }
    await vi.waitFor(async () => expect(await hasUnsummarised(db)).toBe(false), { timeout: 30_000 })
    await sandbox.advance(1)
    expect(await daysKept()).toBe(0)
  })
})
