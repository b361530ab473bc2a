import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { readOfacList } from '../gateway/screening/ofac/read-list.ts'
import { accountOn, eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox.stop())

const caseOf = async ({ id }) => (await sandbox.openCases(`transfer_id=${id}`))[0]
const decide = (item, decision) =>
  sandbox.request('POST', `/v1/cases/${item.id}/resolve`, { decision, reason: 'Passport seen.' })
const decisions = async ({ id }) =>
  (await sandbox.all(`/v1/transfers/${id}/screenings`)).map((each) => `${each.decision} ${each.reason}`)

async function inReview(options = { name: 'Test Sanctioned' }, fields?) {
  const account = await sandbox.fundedAccount('1000.00', fields)
  const transfer = await sandbox.send(account, options)
  expect(transfer).toMatchObject({ status: 'in_review', step: 'screen', failure: null })
  return { account, transfer, item: await caseOf(transfer) }
}

test('a name hit holds the money without a journal, and only staff see why', async () => {
  const { account, transfer, item } = await inReview()
  expect(item).toMatchObject({
    kind: 'review',
    evidence: { list_version: 1, matches: [{ party: 'recipient', entry_id: '1', name: 'Test Sanctioned', score: 1 }] },
  })
  expect(await sandbox.journals(transfer.id)).toEqual([])
  expect(await sandbox.balance(account)).toEqual({
    posted: eur('1000.00'),
    held: eur('100.00'),
    available: eur('900.00'),
  })
  expect(JSON.stringify(await sandbox.as('client').all('/v1/events'))).not.toMatch(/entry_id|score|name_match/)
})

test('approval resumes the transfer, and the match does not come back for that recipient alone', async () => {
  const recipient = { name: 'Test Sanctioned', ...accountOn.mpesa() }
  const { account, transfer, item } = await inReview({ recipient })
  expect((await decide(item, 'approve')).body.decisions).toMatchObject([
    { decision: 'approve', reason: 'Passport seen.', by: 'sandbox operator' },
  ])
  expect((await sandbox.ended(transfer.id)).status).toBe('completed')
  expect(await decisions(transfer)).toEqual(['review name_match', 'clear approved_by_operator', 'clear match_cleared'])

  expect((await sandbox.send(account, { recipient: { ...recipient, name: 'TEST  SANCTIONED' } })).status).toBe(
    'completed',
  )
  expect((await sandbox.send(account, { name: 'Test Sanctioned' })).status).toBe('in_review')
})

test('the sender is screened too, and a rejection posts nothing', async () => {
  const { account, transfer, item } = await inReview({}, { name: 'Sanctioned, Test' })
  expect(item.evidence.matches).toMatchObject([{ party: 'sender' }])
  await decide(item, 'reject')
  expect(await sandbox.ended(transfer.id)).toMatchObject({
    status: 'rejected',
    failure: { step: 'screen', code: 'screening_rejected' },
  })
  expect(await decisions(transfer)).toEqual(['review name_match', 'reject rejected_by_operator'])
  expect(await sandbox.journals(transfer.id)).toEqual([])
  expect((await sandbox.balance(account)).available).toEqual(eur('1000.00'))
})

test('approve and reject racing each other have one winner', async () => {
  for (const contenders of [
    ['approve', 'reject'],
    ['reject', 'approve'],
    ['approve', 'reject', 'reject', 'approve'],
  ]) {
    const { transfer, item } = await inReview()
    const answers = await Promise.all(contenders.map((decision) => decide(item, decision)))
    const winners = contenders.filter((_, index) => answers[index].status === 200)
    expect(answers.filter(({ body }) => body.code === 'case_closed')).toHaveLength(contenders.length - 1)
    expect((await sandbox.ended(transfer.id)).status).toBe(winners[0] === 'approve' ? 'completed' : 'rejected')
    expect((await sandbox.all('/v1/audit-log')).filter(({ subject }) => subject === item.id)).toMatchObject([
      { action: `case.${winners[0]}` },
    ])
  }
})

test.each([
  ['the gateway has noticed', (seconds) => sandbox.advance(seconds)],
  ['it has not', (seconds) => sandbox.clock.advance(seconds * 1000)],
])('approval after the rate lock lapsed refunds, when %s', async (_name, advance) => {
  const { account, transfer, item } = await inReview()
  await sandbox.advance(71 * 3_600)
  expect((await sandbox.ended(transfer.id)).status).toBe('in_review')
  await advance(3_600)
  expect((await decide(item, 'approve')).status).toBe(200)
  expect(await sandbox.ended(transfer.id)).toMatchObject({
    status: 'compensated',
    failure: { code: 'rate_lock_expired' },
  })
  expect(await sandbox.journals(transfer.id)).toEqual([])
  expect((await sandbox.balance(account)).available).toEqual(eur('1000.00'))
})

test('a decision that does not fit the case is refused', async () => {
  const { item } = await inReview()
  expect(await decide(item, 'refund')).toMatchObject({
    status: 422,
    body: { detail: expect.stringContaining('approve, reject') },
  })
})

test('a transfer past the account’s limit for one goes to review, and approval waives it once', async () => {
  const { account, transfer, item } = await inReview({ amount: '100.01' }, { limits: { per_transfer: eur('100.00') } })
  await decide(item, 'approve')
  expect((await sandbox.ended(transfer.id)).status).toBe('completed')
  expect((await sandbox.send(account, { amount: '100.00' })).status).toBe('completed')
  expect(await decisions(await sandbox.send(account, { amount: '100.01' }))).toEqual(['review over_transfer_limit'])
})

test('the daily limit counts within a batch, leaves out refunds, and starts again the next day', async () => {
  const { now } = await sandbox.get('/sandbox/clock')
  await sandbox.advance(86_400 - (Date.parse(now) % 86_400_000) / 1000)
  const account = await sandbox.fundedAccount()
  await sandbox.must('PATCH', `/v1/accounts/${account}`, { limits: { per_day: eur('200.00') } })
  await sandbox.send(account, { name: 'Test Rejected' })
  const batch = await sandbox.post('/v1/batches', { account_id: account, transfers: [order(), order(), order()] })
  const sent = await Promise.all(batch.transfer_ids.map(sandbox.ended))
  expect(await Promise.all(sent.map(decisions))).toEqual([
    ['clear no_match'],
    ['clear no_match'],
    ['review over_daily_limit'],
  ])
  await sandbox.advance(86_400)
  expect((await sandbox.send(account)).status).toBe('completed')
})

test('a name that cannot be compared is never cleared: the caller is asked for its Latin spelling', async () => {
  const asked = expect.stringContaining('Latin spelling')
  expect(
    (await sandbox.request('POST', '/v1/accounts', { name: '王小明', country: 'DE', currency: 'EUR' })).body.detail,
  ).toEqual(asked)
  expect(await sandbox.post('/v1/screenings', { name: '王小明' })).toMatchObject({ comparable: false, detail: asked })
})

describe('a new list', () => {
  const person = (id, name, birthDates = []) => ({
    id,
    type: 'person',
    names: [{ name, kind: 'primary' }],
    birthDates,
    programs: [],
  })
  const entries = [
    person('7', 'VOLKONSKAYA, Zinaida', ['1961-03-04']),
    person('8', 'BRANDYWINE, Octavius'),
    person('9', 'SANCTIONED, Test'),
  ]
  const put = (body) => sandbox.request('PUT', '/v1/sanctions-list', body)

  test('is used at once, even on a transfer approved against the old one, and a birth date can clear a hit', async () => {
    const { account, transfer, item } = await inReview()
    expect((await put({ entries })).body).toMatchObject({ version: 2, entries: 3, unchanged: false })
    expect((await put({ entries })).body).toMatchObject({ version: 2, unchanged: true })
    await decide(item, 'approve')
    expect((await sandbox.ended(transfer.id)).status).toBe('in_review')
    expect((await caseOf(transfer)).evidence).toMatchObject({ list_version: 2, matches: [{ entry_id: '9' }] })

    const born = (birth_date) =>
      sandbox.send(account, { recipient: { name: 'Зинаида Волконская', birth_date, ...accountOn.mpesa() } })
    expect([(await born('1961-03-04')).status, (await born('1999-12-01')).status]).toEqual(['in_review', 'completed'])
  })

  test('is refused if it is empty or much smaller, and the old one stays', async () => {
    expect([(await put({ entries: [] })).body.code, (await put({ entries: entries.slice(1) })).body.code]).toEqual([
      'list_rejected',
      'list_rejected',
    ])
    expect(await sandbox.post('/v1/screenings', { name: 'Zinaida Volkonskaya' })).toMatchObject({
      hit: true,
      list_version: 2,
    })
    expect((await put({ entries: entries.slice(1), allow_smaller: 'Delisted.' })).body.version).toBe(3)
  })

  test.skipIf(!process.env.REFERENCE_DATA)(
    'from OFAC stops a listed name on its way to a rail (needs REFERENCE_DATA)',
    async () => {
      const list = await readOfacList(join(process.env.REFERENCE_DATA, 'ofac/2023-12-28'))
      expect((await put({ entries: list.entries })).body).toMatchObject({ entries: 13_821 })
      const { item } = await inReview({ name: list.entries.find((entry) => entry.id === '22790').names[0].name })
      expect(item.evidence.matches[0]).toMatchObject({ entry_id: '22790' })
    },
  )
})
