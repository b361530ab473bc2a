import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { credit, debit, money, openChart, post } from '../../ledger/index.ts'
import { hasPostgres, openDatabase } from '../../test/support/database.ts'
import { totalsIn } from './books/day-totals.ts'
import { migrateAll } from './migrate.ts'
import { hasUnsummarised, summarise } from './summarise.ts'

const cent = money(1n, 'EUR')
let connection
let db
let chart

beforeAll(async () => {
  connection = await openDatabase()
  db = connection.db
  await migrateAll(db)
  chart = await openChart(
    db,
    ['a', 'b'].map((name) => ({ name, currency: 'EUR', kind: 'house' })),
  )
})
afterAll(() => connection.close())

const moveCents = (on, count) =>
  post(on, chart, Array(count).fill({ kind: 'move', entries: [debit('a', cent), credit('b', cent)] }), new Date())

/** What the summaries hold by themselves, and what a reader is told. */
async function centsMoved() {
  const [{ summed }] = await db.execute(sql`select sum(amount)::int as summed from gateway.day_total where amount > 0`)
  return { summed, read: Number((await totalsIn(db, {}))[0].amount.amount) }
}

test('an empty history has nothing to summarise, and a long one is summarised to its end', async () => {
  await summarise(db)
  expect(await hasUnsummarised(db)).toBe(false)

  // The first slice's last row is in the middle of the third statement.
  await moveCents(db, 25_000)
  expect([await hasUnsummarised(db), await centsMoved()]).toEqual([true, { summed: null, read: 25_000 }])
  await summarise(db)
  expect([await hasUnsummarised(db), await centsMoved()]).toEqual([false, { summed: 25_000, read: 25_000 }])
})

test.skipIf(!hasPostgres)('a journal that commits after one with a higher id is not passed over', async () => {
  const { read } = await centsMoved()
  await db.transaction(async (slow) => {
    await moveCents(slow, 1)
    await moveCents(db, 2)
    await summarise(db)
  })
  await summarise(db)
  expect(await centsMoved()).toEqual({ summed: read + 3, read: read + 3 })
})
