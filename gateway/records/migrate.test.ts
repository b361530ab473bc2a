// Rows as earlier releases stored them, read after the migrations. `npm run test:upgrade` does this with whole gateways.
import { sql } from 'drizzle-orm'
import { readMigrationFiles } from 'drizzle-orm/migrator'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { migrateLedger } from '../../ledger/index.ts'
import { openDatabase } from '../../test/support/database.ts'
import { createKeyring } from '../platform/keyring.ts'
import { hasUnwatched } from './activity.ts'
import { listCases } from './cases.ts'
import { drafts } from './drafts.ts'
import { flags } from './flags.ts'
import { migrateAll } from './migrate.ts'
import { readStatementCursor, registerProviders } from './providers.ts'
import { noCheckpoint } from './reconciliation/checkpoint.ts'
import { lastReconciliation, readCheckpoint } from './reconciliation/runs.ts'
import { screeningsOf } from './screenings.ts'
import { recordsBySequence } from './transfers/read.ts'

const migrationCounts = { '0.1.0': 2, '0.2.0': 23 }
const acceptedAt = new Date('2027-01-04T12:00:00.123Z')
/** A clock may have been behind, and a review may take years. */
const times = [0, 0, -1_500, 35, 36, 2 ** 37, 2 ** 37 + 1].map((ms) => new Date(acceptedAt.getTime() + ms))
const matches = ['sender', 'recipient'].map((party) => ({ party, entry_id: '7', name: 'SANCTIONED, Test', score: 1 }))
const lastRun = { ok: true, breaks: [], breaks_omitted: 0, block_number: 9, checked_at: acceptedAt.toISOString() }
const phone = '+254712000001'
const layout = { sheet: null, headings: ['name'], columns: {}, skipped: [] }
const json = (value) => sql`${JSON.stringify(value)}::text::jsonb`

let connection
let db

function migrateTo(release) {
  const config = { migrationsFolder: 'gateway/records/migrations', migrationsTable: 'gateway' }
  return db.dialect.migrate(readMigrationFiles(config).slice(0, migrationCounts[release]), db.session, config)
}

async function storeAsFirstRelease() {
  const at = acceptedAt.toISOString()
  const timeline = times.map((time) => `50${time.getTime().toString(36)} `).join('')
  await db.execute(sql`
    insert into gateway.account (number, id, name, country, currency, created_at)
    values (1, gen_random_uuid(), 'Lena', 'DE', 'EUR', ${at})`)
  await db.execute(sql`
    insert into gateway.transfer (sequence, created_at, send, principal, corridor_fee, network_fee, usdc, receive,
      send_currency, receive_currency, id, account, rail, partner, recipient)
    select sequence, ${at}, 1, 1, 0, 0, 1, 1, 'EUR', 'KES', gen_random_uuid(), 1, rail, 'africa', ${json({ account: { phone } })}
    from unnest(array['mpesa', 'nip', 'mtn_momo']) with ordinality as sent (rail, sequence)`)
  await db.execute(sql`
    insert into gateway.progress (sequence, revision, version, status, step, payout_intent, timeline)
    select sequence, 0, ${times.length}, 'completed', 'payout', true, ${timeline} from gateway.transfer`)
  await db.execute(sql`insert into gateway.statement_cursor values ('nip', 'line-5')`)
  await db.execute(sql`insert into gateway.screening values (1, ${at}, 1, 1, 'review', 'name_match', ${json(matches)})`)
  await db.execute(sql`
    insert into gateway."case" (kind, subject, transfer_id, summary, evidence, created_at)
    select 'review', 'tr_1', id, 'A match.', ${json({ list_version: 1, matches })}, ${at}
    from gateway.transfer where sequence = 1`)
  await db.execute(sql`insert into gateway.reconciliation values (true, ${at}, ${json(lastRun)})`)
}

/** It has run with two providers of M-Pesa, one after the other, and with none on the other two rails. */
async function storeAsSecondRelease() {
  await db.execute(sql`
    insert into gateway.provider (rail, name, is_first) values ('mpesa', 'later', false), ('mpesa', 'first', true)`)
  await db.execute(sql`update gateway.progress set timeline = timeline || '5a+a 57 ' where sequence = 2`)
  await db.execute(sql`
    insert into gateway.batch_draft (id, account, status, row_count, transfer_count, totals, created_by, created_at,
      layout, errors, warnings)
    values (gen_random_uuid(), 1, 'ready', 0, 0, '{}', gen_random_uuid(), now(), ${json(layout)}, '[]', '[]')`)
}

beforeAll(async () => {
  connection = await openDatabase()
  db = connection.db
  await migrateLedger(db)
  await migrateTo('0.1.0')
  await storeAsFirstRelease()
  await migrateTo('0.2.0')
  await storeAsSecondRelease()
  await migrateAll(db)
})
afterAll(() => connection.close())

test('a timeline keeps its times, also one that a later release went on with', async () => {
  const [ended, continued] = await recordsBySequence(db, [1, 2])
  const later = new Date(acceptedAt.getTime() + 10)
  expect(ended.timeline).toEqual(times.map((at) => ({ step: 'payout', event: 'done', at })))
  expect(continued.timeline.map(({ at }) => at)).toEqual([...times, later, later])
})

test('a transfer without a provider, and its attempt, go to the first provider that its rail ever has', async () => {
  const keyring = createKeyring(['ab'.repeat(32)])
  for (const name of ['old', 'new'])
    for (const rail of ['mpesa', 'nip', 'mtn_momo']) await registerProviders(db, keyring, [{ rail, name }])

  const transfers = await recordsBySequence(db, [1, 2, 3])
  expect(transfers.map(({ provider }) => provider)).toEqual(['first', 'old', 'old'])
  expect(transfers.map(({ progress }) => progress.attempts[0].provider)).toEqual(['first', 'old', 'old'])
  expect(await readStatementCursor(db, { rail: 'nip', name: 'old' })).toBe('line-5')
})

test('a match that names no list is OFAC’s, and a screening still cannot be edited', async () => {
  const ofOfac = matches.map((match) => ({ ...match, list: 'ofac' }))
  expect((await screeningsOf(db, 1))[0].matches).toEqual(ofOfac)
  expect((await listCases(db, {}, { limit: 1 }))[0].evidence).toEqual({ list_version: 1, matches: ofOfac })
  await expect(db.execute(sql`update gateway.screening set matches = '[]'`)).rejects.toThrow()
})

test('a match that nobody approved flags its recipient’s account, in its transfer’s name', async () => {
  const [{ id }] = await recordsBySequence(db, [1])
  expect(await db.select().from(flags)).toEqual([{ raisedBy: id, number: phone, sender: null }])
})

test('the last reconciliation was a full one, and the next starts from the beginning', async () => {
  expect(await lastReconciliation(db)).toEqual({ ...lastRun, ended: [], unchecked: [], full: true })
  expect(await readCheckpoint(db)).toEqual(noCheckpoint())
})

test('transfers from before the watch for suspicious activity are not watched', async () => {
  expect(await hasUnwatched(db)).toBe(false)
})

test('a draft’s layout has no remembered choice', async () => {
  const [draft] = await db.select().from(drafts)
  expect(draft.layout).toEqual({ ...layout, remembered: { fields: [], amountCurrency: null } })
})
