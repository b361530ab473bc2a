import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { hasPostgres, openDatabase } from '../test/support/database.ts'
import * as ledger from './index.ts'

const { credit, debit, findDrift, journalWatermark, money, recount } = ledger

describe.skipIf(!hasPostgres)('the recount', () => {
  let connection
  let db
  let chart
  const move = (on, cents) => {
    const amount = money(cents, 'EUR')
    return ledger.post(on, chart, [{ kind: 'move', entries: [debit('a', amount), credit('b', amount)] }], new Date())
  }
  async function driftAfterRun(oldJournalsMax) {
    await recount(db, await journalWatermark(db), oldJournalsMax)
    return (await findDrift(db, { trustsRecount: true })).map(({ account, of }) => `${account} ${of}`)
  }
  const editHistory = (id, amounts) =>
    db.transaction(async (tx) => {
      await tx.execute(sql`set local session_replication_role = replica`)
      await tx.execute(sql`update ledger.journal set amounts = ${amounts}::numeric[] where id = ${id}`)
    })

  beforeAll(async () => {
    connection = await openDatabase()
    db = connection.db
    await ledger.migrateLedger(db)
    chart = await ledger.openChart(
      db,
      ['a', 'b'].map((name) => ({ name, currency: 'EUR', kind: 'house' })),
    )
  })
  afterAll(() => connection.close())

  test('passes no journal that commits after one with a higher id', async () => {
    await db.transaction(async (slow) => {
      await move(slow, 1n)
      await move(db, 2n)
      expect(await driftAfterRun(1)).toEqual([])
    })
    expect(await driftAfterRun(1)).toEqual([])
    expect(await driftAfterRun(1)).toEqual([])
  })

  test('shows an edit of history when its slices have been over it, and a full one at once', async () => {
    const [id] = await move(db, 4n)
    await driftAfterRun('all')
    await editHistory(id, '{5,-4}')
    const drift = ['a balance', 'a movements']
    expect([await driftAfterRun(1), await driftAfterRun(1), await driftAfterRun(1)]).toEqual([[], [], drift])
    expect(await driftAfterRun(1)).toEqual(drift)

    await editHistory(id, '{4,-4}')
    expect(await driftAfterRun('all')).toEqual([])
  })
})
