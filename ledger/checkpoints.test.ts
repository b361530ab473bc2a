import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { engines, openDatabase } from '../test/support/database.ts'
import { setCheckpointsAt } from './checkpoints.ts'
import * as ledger from './index.ts'

const { credit, debit, money } = ledger
const minute = (number) => new Date(Date.UTC(2027, 0, 1, 0, number))

describe.each(engines)('checkpoints, on %s', (engine) => {
  let connection
  let db
  let opened = 0
  beforeAll(async () => {
    connection = await openDatabase(engine)
    db = connection.db
    await ledger.migrateLedger(db)
  })
  afterAll(() => connection.close())

  async function openPair() {
    const [own, other] = [`own ${opened}`, `other ${opened++}`]
    const chart = await ledger.openChart(
      db,
      [own, other].map((name) => ({ name, currency: 'EUR', kind: 'house' })),
    )
    const journalOf = (cents) => ({
      kind: 'move',
      entries: [debit(own, money(cents, 'EUR')), credit(other, money(cents, 'EUR'))],
    })
    return { account: chart(own, 'EUR'), post: (amounts, at) => ledger.post(db, chart, amounts.map(journalOf), at) }
  }

  test('change no balance and no line of a statement, wherever they are and however journals are dated', async () => {
    const posting = fc.record({
      amounts: fc.array(fc.bigInt(1n, 99n), { minLength: 1, maxLength: 3 }),
      skew: fc.oneof(fc.constant(0), fc.integer({ min: -8, max: 3 })),
      hasCheckpoint: fc.boolean(),
    })
    const question = fc.record({ from: fc.integer({ min: -2, max: 14 }), length: fc.nat(9), skipped: fc.nat(12) })
    const postings = fc.array(posting, { minLength: 5, maxLength: 12 })
    const property = fc.asyncProperty(postings, fc.array(question, { minLength: 4 }), async (posted, questions) => {
      const { account, post } = await openPair()
      const lines = []
      for (const [index, { amounts, skew, hasCheckpoint }] of posted.entries()) {
        const postedAt = minute(index + skew)
        const ids = await post(amounts, postedAt)
        if (hasCheckpoint) await setCheckpointsAt(db, ids[0])
        for (const [place, amount] of amounts.entries()) lines.unshift({ journal: ids[place], postedAt, amount })
      }
      for (const { skipped, ...asked } of questions) {
        const [from, until, before] = [minute(asked.from), minute(asked.from + asked.length), lines[skipped]?.journal]
        const inSpan = lines.filter(
          (line) => line.postedAt >= from && line.postedAt < until && !(line.journal >= before),
        )
        const balanceAfter = ({ journal }) =>
          lines
            .filter((line) => line.postedAt < from || (line.postedAt < until && line.journal <= journal))
            .reduce((sum, { amount }) => sum + amount, 0n)
        expect(await ledger.statement(db, account, { from, until, before, limit: 4 })).toMatchObject(
          inSpan.slice(0, 4).map((line) => ({ ...line, balanceAfter: balanceAfter(line) })),
        )

        const past = lines.filter(({ postedAt }) => postedAt <= from)
        const row = (await ledger.trialBalance(db, from)).find(({ id }) => id === account)
        expect(row?.balance.amount).toBe(past.reduce((sum, { amount }) => (sum ?? 0n) + amount, undefined))
      }
    })
    await fc.assert(property, { seed: 1, numRuns: engine === engines[0] ? 15 : 2 })
  })

  test.skipIf(engine !== engines[0])('are set at a few statements of many', async () => {
    const { account, post } = await openPair()
    const ids = []
    while (ids.length < 256) ids.push(...(await post([1n], minute(0))))
    await ledger.setCheckpoints(db, ids[0], ids.at(-1) + 1)
    const set = await db.execute(sql`select journal, balance from ledger.checkpoint where account = ${account}`)
    expect(set.length).toBeGreaterThan(0)
    expect(set.length).toBeLessThan(16)
    for (const { journal, balance } of set) expect(Number(balance)).toBe(ids.indexOf(Number(journal)))
  })
})
