import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { finishBatches } from '../gateway/operations/batch-results.ts'
import { eur } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox, dataDir

const holders = { '+254722000001': 'OTIENO AMINA', '+254722000002': 'Zawadi Elsewhere' }

/** On PGlite, as `causeway dev` runs, and with an M-Pesa provider that can look names up. */
const start = () =>
  startTestSandbox({
    engine: 'pglite',
    dataDir,
    rewire(wiring) {
      wiring.settings.corridors.mpesa.rail.lookUpName = async ({ phone }) => {
        if (phone.endsWith('4')) throw new Error('No answer.')
        return holders[phone] ? { kind: 'found', name: holders[phone] } : { kind: 'not_found' }
      }
      return wiring
    },
  })

beforeAll(async () => {
  dataDir = mkdtempSync(join(tmpdir(), 'causeway-payroll-'))
  sandbox = await start()
})
afterAll(async () => {
  await sandbox?.stop()
  rmSync(dataDir, { recursive: true })
})

const upload = (account, ...rows) =>
  sandbox.as('client').post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, {
    raw: ['name,phone,amount (KES)', ...rows].join('\n'),
  })
const approve = ({ id }) => sandbox.request('POST', `/v1/batch-drafts/${id}/approve`, { accept_warnings: true })

/** Makes the event that a commit writes last fail, after everything else in it. */
async function failEvents(when) {
  const { db } = sandbox.services
  await db.execute(sql`create function fail() returns trigger language plpgsql as $$ begin raise 'Failed.'; end $$`)
  await db.execute(
    sql.raw(`create trigger fail before insert on gateway.event for each row when (${when}) execute function fail()`),
  )
  return () => db.execute(sql`drop function fail cascade`)
}

test('a draft outlives a restart and a failed approval, and its batch finishes once after a failed commit', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const draft = await upload(account, 'Amina Otieno,0722000001,500')
  await sandbox.stop()
  sandbox = await start()

  let mend = await failEvents('true')
  expect((await approve(draft)).status).toBe(500)
  await mend()
  expect(await sandbox.get(`/v1/batch-drafts/${draft.id}`)).toEqual(draft)
  expect(await sandbox.balance(account)).toMatchObject({ available: eur('100.00') })

  mend = await failEvents('new.status is null')
  const { batch_id: id } = (await approve(draft)).body
  await sandbox.get(`/v1/batches/${id}?wait=60`)
  await expect(finishBatches(sandbox.services)).rejects.toThrow()
  expect((await sandbox.get(`/v1/batches/${id}`)).finished_at).toBeNull()
  await mend()
  await expect.poll(() => sandbox.all('/v1/events?subject=batch')).toMatchObject([{ data: { id } }])
  expect(await sandbox.railPayouts()).toMatchObject([{ status: 'paid', amount: { amount: '500.00' } }])
})

test('a draft warns of names that the provider does not confirm, a paused rail and an empty vault', async () => {
  const rows = ['Amina Otieno,0722000001,600', ...[2, 3, 4].map((last) => `Baraka Mwangi,072200000${last},600`)]
  const account = await sandbox.fundedAccount('900000000.00')
  const draft = await upload(account, ...rows)
  expect(draft.warnings.map(({ line, code }) => `${line} ${code}`)).toEqual([
    'null names_unchecked',
    '3 name_differs',
    '4 account_unknown',
  ])
  expect(JSON.stringify(draft)).not.toContain('Zawadi')
  expect((await sandbox.all(`/v1/batch-drafts/${draft.id}/rows`)).map((row) => row.held_name)).toEqual([
    null,
    'Zawadi Elsewhere',
    null,
    null,
  ])

  await sandbox.post('/v1/rails/mpesa/pause', { reason: 'A check.' })
  expect((await upload(account, rows[0])).warnings).toMatchObject([{ code: 'rail_paused' }])
  const { warnings } = await sandbox.post(`/v1/batch-drafts?account_id=${account}&rail=sepa_credit`, undefined, {
    raw: 'name,iban,amount\nJan Vogt,DE89370400440532013000,800000000',
  })
  expect(warnings).toMatchObject([
    { code: 'insufficient_liquidity', detail: expect.stringMatching(/lacks [\d.]+ USDC/) },
  ])
})
