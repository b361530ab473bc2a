import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { countByStatus } from '../gateway/records/events.ts'
import { screeningsOf } from '../gateway/records/screenings.ts'
import { findTransfer } from '../gateway/records/transfers/read.ts'
import { hasPostgres } from './support/database.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox.stop())

test('each change of status has one event, which shows the transfer as it then was', async () => {
  const account = await sandbox.fundedAccount()
  const accepted = await sandbox.submit(account, { name: 'Test Returned' })
  const completed = await sandbox.ended(accepted.id)
  await sandbox.advance(86_400)
  const returned = await sandbox.ended(accepted.id)
  const compensated = await sandbox.send(account, { name: 'Test Rejected' })

  expect((await sandbox.all('/v1/events')).map(({ type, data }) => [type, data])).toEqual([
    ['transfer.processing', accepted],
    ['transfer.completed', completed],
    ['transfer.returned', returned],
    ['transfer.processing', expect.objectContaining({ failure: null, settlement: null })],
    ['transfer.compensating', expect.objectContaining({ status: 'compensating', failure: compensated.failure })],
    ['transfer.compensated', compensated],
  ])
  expect(await countByStatus(sandbox.services.db)).toEqual({
    processing: 0,
    completed: 0,
    compensating: 0,
    returned: 1,
    compensated: 1,
  })
})

test.skipIf(!hasPostgres)(
  'a reader that follows the cursor skips nothing, although writers commit at different speeds',
  async () => {
    // Some commits dawdle after their events have been numbered, which is when a plain sequence would be overtaken.
    await sandbox.services.db.execute(
      sql.raw(`
      create function dawdle() returns trigger language plpgsql as
        'begin if new.position % 7 = 0 then perform pg_sleep(0.03); end if; return null; end';
      create constraint trigger dawdle after insert on gateway.event deferrable initially deferred
        for each row execute function dawdle()`),
    )
    const account = await sandbox.fundedAccount('100000.00')
    let isWriting = true
    const followed = []
    async function follow() {
      for (let cursor = '0', isLast = false; !isLast; ) {
        const wasWriting = isWriting
        const page = await sandbox.get(`/v1/events?cursor=${cursor}`)
        followed.push(...page.data.map((event) => event.id))
        cursor = page.next_cursor
        isLast = !wasWriting && page.data.length === 0
      }
    }
    const following = follow()
    const rails = ['mpesa', 'nip', 'mtn_momo', 'sepa_instant', 'faster_payments']
    await Promise.all(
      [...rails, ...rails].map(async (rail) => {
        for (let sent = 0; sent < 5; sent++) await sandbox.send(account, { rail })
      }),
    )
    isWriting = false
    await following

    const all = await sandbox.all('/v1/events')
    expect(all.filter((event) => event.data.account_id === account)).toHaveLength(100)
    expect(followed).toEqual(all.map((event) => event.id))
  },
)

test('each row of a large batch has its own events and its own screening, wherever a page ends', async () => {
  const account = await sandbox.fundedAccount('1000000.00')
  const [{ head }] = await sandbox.services.db.execute(sql`select max(position) as head from gateway.event`)
  const nameAt = (row) => (row === 100 ? 'Test Sanctioned' : 'Test Paid')
  const transfers = Array.from({ length: 300 }, (_, row) => ({
    quote: { rail: 'mpesa', send: { amount: '5.00', currency: 'EUR' } },
    recipient: { name: nameAt(row), phone: `+254712${String(row).padStart(6, '0')}` },
  }))
  const { id, transfer_ids: ids } = await sandbox.post('/v1/batches', { account_id: account, transfers })
  await sandbox.get(`/v1/batches/${id}?wait=30`)

  const events = []
  for (let page = { data: [0], next_cursor: head }; page.data.length > 0; events.push(...page.data)) {
    page = await sandbox.get(`/v1/events?subject=transfer&limit=70&cursor=${page.next_cursor}`)
  }
  const idsOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data.id)
  expect(idsOf('transfer.processing')).toEqual(ids)
  expect(idsOf('transfer.completed').toSorted()).toEqual(ids.filter((_, row) => row !== 100).toSorted())

  for (const row of [0, 99, 100, 101, 256, 299]) {
    const decisions = await screeningsOf(
      sandbox.services.db,
      (await findTransfer(sandbox.services.db, ids[row])).sequence,
    )
    expect(decisions.map(({ decision }) => decision)).toEqual([row === 100 ? 'review' : 'clear'])
  }
})
