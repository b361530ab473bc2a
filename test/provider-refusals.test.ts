// What the shipped adapters' providers refuse or hold, as a gateway's users meet it.
import { readdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'drizzle-orm'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { bankAccounts } from '../rails/stand-ins/bank.ts'
import { order } from './support/api.ts'
import { startWithStandIns } from './support/stand-ins.ts'

const fileEverySeconds = 0.3
let gateway, account

beforeAll(async () => {
  gateway = await startWithStandIns({ fileEverySeconds })
  account = await gateway.fundedAccount('1000000.00')
})
afterEach(async () => {
  gateway.bank.holding = undefined
  for (const { id } of await gateway.openCases('kind=provider_alert')) await resolve({ id }, 'acknowledge')
})
afterAll(() => gateway?.stop())

const resolve = ({ id }, decision) => gateway.request('POST', `/v1/cases/${id}/resolve`, { decision, reason: 'Seen.' })
const read = ({ id }) => gateway.get(`/v1/transfers/${id}`)
/** As `expect.poll`, while the bank does its work. */
const until = (look) => expect.poll(() => gateway.bank.work().then(look))
const untilStatus = (transfer, status) => until(() => read(transfer)).toMatchObject({ status })
const bySepa = (more = {}, from = account) => gateway.submit(from, { rail: 'sepa_credit', ...more })
const atBank = ({ id }) => gateway.bank.payments.filter(({ endToEndId }) => endToEndId.startsWith(id.slice(3)))
const alerts = async () => (await gateway.openCases('kind=provider_alert')).map(({ summary }) => summary)

async function heldAtBank(how, more = {}) {
  gateway.bank.holding = how
  const transfer = await bySepa(more)
  await until(() => atBank(transfer)).toHaveLength(1)
  gateway.bank.holding = undefined
  return transfer
}

describe('what a provider would refuse is refused before any money moves', () => {
  const quote = (rail, amount, currency) =>
    gateway.request('POST', '/v1/quotes', { rail, send: { currency: 'EUR' }, receive: { amount, currency } })

  test.each([
    ['nip', '49.99', '50.00', 'NGN'],
    ['nip', '10000000.01', '10000000.00', 'NGN'],
    ['eft', '5000000.01', '5000000.00', 'ZAR'],
  ])('on %s, %s is refused at the quote and %s is not', async (rail, refused, taken, currency) => {
    expect((await quote(rail, refused, currency)).body).toMatchObject({
      status: 422,
      code: expect.stringMatching(/^amount_too_/),
    })
    expect((await quote(rail, taken, currency)).status).toBe(201)
  })

  test('as is an account that the provider cannot reach', async () => {
    const recipient = { name: 'Amina Otieno', iban: 'CH9300762011623852957' }
    const { body } = await gateway.request('POST', '/v1/transfers', {
      account_id: account,
      ...order({ rail: 'sepa_credit', recipient }),
    })
    expect(body).toMatchObject({ code: 'invalid_recipient', detail: expect.stringContaining('payer’s address') })
  })
})

test('a mobile operator that is not enabled stops no other, and is refused once the gateway knows', async () => {
  const to = (phone) => ({ rail: 'mtn_momo', recipient: { name: 'Amina Otieno', phone } })
  await gateway.send(account, to('+256772123450'))
  gateway.wallets.notEnabled.add('AIRTEL_OAPI_UGA')
  const airtel = await gateway.submit(account, to('+256701123450'))
  await until(() => read(airtel)).toMatchObject({ delay: { code: 'provider_busy' } })
  expect(await gateway.send(account, to('+256772123450'))).toMatchObject({ status: 'completed' })
  expect(await gateway.openCases()).toEqual([])

  await gateway.post(`/v1/transfers/${airtel.id}/cancel`)
  await untilStatus(airtel, 'compensated')
  const now = performance.now.bind(performance)
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 61_000)
  const body = { account_id: account, ...order(to('+256701123450')) }
  await until(async () => (await gateway.request('POST', '/v1/transfers', body)).body.code).toBe('invalid_recipient')
})

describe('a SEPA payment', () => {
  test('that a signer cancels at the bank is refunded, and is in no later file', async () => {
    const transfer = await heldAtBank('PDNG')
    await gateway.bank.release('DS02')
    await until(async () => (await read(transfer)).status !== 'processing' || atBank(transfer).length > 1).toBe(true)
    expect(await gateway.ended(transfer.id)).toMatchObject({ status: 'compensated', failure: { code: 'cancelled' } })
    expect(atBank(transfer)).toHaveLength(1)
  })

  test('whose payee does not match opens a case, and is refunded when the bank then rejects it', async () => {
    const transfer = await heldAtBank('RVCM', { recipient: { name: 'Amina Otieno', iban: bankAccounts.otherHolder } })
    await until(alerts).toEqual([expect.stringContaining(`${transfer.id} does not match`)])
    await gateway.bank.release('NARR')
    await untilStatus(transfer, 'compensated')
  })

  test('that the bank has called pending cannot be refunded, however long ago that was', async () => {
    const later = await startWithStandIns()
    onTestFinished(later.stop)
    later.bank.holding = 'PDNG'
    const { id } = await later.submit(await later.fundedAccount(), { rail: 'sepa_credit' })
    await expect.poll(() => later.bank.work().then(() => later.bank.payments)).toHaveLength(1)
    await expect.poll(() => readdirSync(later.folders.inbox)).toEqual(['read'])

    const { now } = Date
    vi.spyOn(Date, 'now').mockImplementation(() => now() + 10 * 86_400_000)
    await later.advance(3_600)
    const [stuck] = await later.openCases(`kind=payout_stuck&transfer_id=${id}`)
    const refund = later.post(`/v1/cases/${stuck.id}/resolve`, { decision: 'refund', reason: 'Too long.' })
    await expect(refund).rejects.toThrow(/decision_refused.*pending/)
  })

  test('that cannot be written to the outbox gives a case and a delay, and goes once it can', async () => {
    const { outbox } = gateway.folders
    renameSync(outbox, `${outbox}-away`)
    writeFileSync(outbox, '')
    const transfer = await bySepa()
    await expect.poll(() => read(transfer)).toMatchObject({ delay: { code: 'rail_down' } })
    expect(await gateway.openCases('kind=rail_down')).toMatchObject([{ evidence: { cause: 'not_accepting' } }])

    renameSync(outbox, `${outbox}-file`)
    renameSync(`${outbox}-away`, outbox)
    await untilStatus(transfer, 'completed')
    expect(atBank(transfer)).toHaveLength(1)
  })
})

test('an alert is not lost if the database fails while its case is stored', async () => {
  const { db } = gateway.services
  await db.execute(sql`create sequence public.tries`)
  await db.execute(sql`create function public.cut() returns trigger language plpgsql as $$ begin
    if new.kind = 'provider_alert' and nextval('public.tries') = 1 then raise using errcode = '08006'; end if;
    return new; end $$`)
  await db.execute(sql`create trigger cut before insert on gateway.case for each row execute function public.cut()`)
  onTestFinished(() => db.execute(sql`drop function public.cut cascade`))

  const path = join(gateway.folders.inbox, 'broken.xml')
  writeFileSync(path, '<Document><BkTo')
  utimesSync(path, 0, 0)
  await expect.poll(alerts).toEqual([expect.stringContaining('broken.xml cannot be read')])
})

test('SEPA payments that wait for the next file obey a pause, a freeze, a new list and a cancel', async () => {
  const slow = await startWithStandIns({ fileEverySeconds: 4 })
  onTestFinished(slow.stop)
  const [frozen, other] = [await slow.fundedAccount(), await slow.fundedAccount()]
  const send = (from) => slow.submit(from, { rail: 'sepa_credit' })
  const filed = () => slow.bank.work().then(() => slow.bank.payments.map(({ endToEndId }) => `tr_${endToEndId}`))
  const untilSettled = (transfers) =>
    expect
      .poll(() => Promise.all(transfers.map(({ id }) => slow.get(`/v1/transfers/${id}`))))
      .toMatchObject(transfers.map(() => ({ step: 'payout' })))
  const first = await send(other)
  await expect.poll(filed).toEqual([first.id])

  const name = 'Ivan Petrovich Sidorov'
  const [ofFrozen, listed, cancelled, paused] = await Promise.all([
    send(frozen),
    slow.submit(other, { rail: 'sepa_credit', recipient: { name, iban: 'NL91ABNA0417164300' } }),
    send(other),
    send(other),
  ])
  await untilSettled([ofFrozen, listed, cancelled, paused])
  await slow.post('/v1/rails/sepa_credit/pause', { reason: 'Maintenance.' })
  await slow.post(`/v1/accounts/${frozen}/freeze`, { reason: 'Fraud.' })
  await slow.post(`/v1/transfers/${cancelled.id}/cancel`)
  const entries = [{ id: '1', type: 'person', names: [{ name, kind: 'primary' }], birthDates: [], programs: [] }]
  await slow.must('PUT', '/v1/sanctions-list', { list: 'own', entries })
  await expect.poll(async () => (await slow.get(`/v1/transfers/${paused.id}`)).delay?.code).toBe('paused')
  expect(await filed()).toEqual([first.id])

  await slow.post('/v1/rails/sepa_credit/resume', { reason: 'Done.' })
  await expect.poll(filed).toEqual([first.id, paused.id])
})
