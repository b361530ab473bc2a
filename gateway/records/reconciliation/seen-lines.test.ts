import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../../test/support/database.ts'
import { migrateAll } from '../migrate.ts'
import { passSeenSql, recordSeen } from './seen-lines.ts'

test('each line keeps the latest pass that saw it, whatever is recorded beside it', async () => {
  const { db, close } = await openDatabase()
  onTestFinished(close)
  await migrateAll(db)
  const [first, count] = [2 ** 40 - 70, 140]
  const line = fc.record({ offset: fc.nat(count - 1), kind: fc.constantFrom('paid', 'returned') })
  const readings = fc.sample(fc.record({ lines: fc.array(line), pass: fc.integer({ min: 1, max: 9 }) }), {
    seed: 1,
    numRuns: 60,
  })

  const expected = Array.from({ length: count }, () => ({ paid: 0, returned: 0 }))
  for (const { lines, pass } of readings) {
    await recordSeen(
      db,
      lines.map(({ offset, kind }) => ({ sequence: first + offset, kind })),
      pass,
    )
    for (const { offset, kind } of lines) expected[offset][kind] = Math.max(expected[offset][kind], pass)
  }
  const stored = await db.execute(sql`
    select ${passSeenSql('paid')} as paid, ${passSeenSql('returned')} as returned
    from generate_series(${first}::bigint, ${first + count - 1}::bigint) as sequence order by sequence`)
  expect([...stored]).toEqual(expected)
})
