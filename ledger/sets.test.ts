import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openDatabase } from '../test/support/database.ts'
import { anyOf, unnest } from './sets.ts'

let connection
beforeAll(async () => {
  connection = await openDatabase()
})
afterAll(() => connection.close())

test('any rows reach Postgres as they are, whether their columns vary or not', async () => {
  const awkward = fc.string({
    unit: fc.constantFrom('"', '\\', '\n', '\t', '\u0001', ',', '{', '}', ' ', 'n', 'é', '😀'),
  })
  const row = fc.record({
    text: fc.oneof(awkward, fc.constantFrom(null, 'null', 'NULL', '')),
    big: fc.option(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n })),
    small: fc.option(fc.nat(1)),
    flag: fc.option(fc.boolean()),
  })
  const arrives = fc.asyncProperty(fc.array(row, { maxLength: 4 }), async (rows) => {
    const table = unnest('given', rows, {
      text: ['text', (each) => each.text],
      big: ['bigint', (each) => each.big],
      small: ['int', (each) => each.small],
      flag: ['boolean', (each) => each.flag],
    })
    const read = await connection.db.execute(sql`select * from ${table}`)
    expect(read.map((each) => ({ ...each, big: each.big && BigInt(each.big) }))).toEqual(rows)
  })
  await fc.assert(arrives, { seed: 1, numRuns: 150 })
})

test('anyOf matches its values and no others', async () => {
  const found = await connection.db.execute(
    sql`select n from generate_series(1, 5) n where n = ${anyOf([2, 4, 9], 'int')}`,
  )
  expect(found.map(({ n }) => n)).toEqual([2, 4])
})
