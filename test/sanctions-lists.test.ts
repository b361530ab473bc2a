import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sql } from 'drizzle-orm'
import { createTestClient, http } from 'viem'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { sanctionsCommand } from '../gateway/app/cli/sanctions-command.ts'
import { fetchList } from '../gateway/operations/list-upkeep.ts'
import { Problem } from '../gateway/platform/problem.ts'
import { createLists } from '../gateway/saga/lists.ts'
import { signIn } from './console/visitor.ts'
import { accountOn } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const day = 86_400
const person = (id, name, more = {}) => ({
  id,
  type: 'person',
  names: [{ name, kind: 'primary' }],
  birthDates: [],
  programs: [],
  ...more,
})
const eventually = (look) => expect.poll(look, { timeout: 30_000, interval: 25 })

describe('lists that are imported', () => {
  let sandbox
  let account
  const staff = []
  beforeAll(async () => {
    sandbox = await startTestSandbox()
    account = await sandbox.fundedAccount()
  })
  afterAll(() => sandbox.stop())

  const put = (body) => sandbox.request('PUT', '/v1/sanctions-list', body)
  async function list(...entries) {
    staff.push(...entries)
    return sandbox.must('PUT', '/v1/sanctions-list', { list: 'staff', entries: staff })
  }
  const reviewOf = async ({ id }) => (await sandbox.all('/v1/reviews')).find((each) => each.transfer_id === id)
  const decide = (ids, decision) => sandbox.post('/v1/review-decisions', { ids, decision, reason: 'Passport seen.' })
  const statusOf = async ({ id }) => (await sandbox.get(`/v1/transfers/${id}`)).status

  test('each has its own versions, a decision records them all, and a reviewer sees both sides', async () => {
    const details = { birthDates: ['1961'], programs: ['FRAUD'], nationalities: ['RU'], countries: ['KE', 'RU'] }
    const { version } = await list(person('1', 'VOLKONSKAYA, Zinaida Petrovna', details))
    const transfer = await sandbox.send(account, { name: 'Sinaida Wolkonskaja' })
    await list(person('2', 'BRANDYWINE, Octavius'))

    const versions = { ofac: 1, staff: version }
    expect(await sandbox.all(`/v1/transfers/${transfer.id}/screenings`)).toMatchObject([
      { decision: 'review', list_versions: versions, matches: [{ list: 'staff', entry_id: '1' }] },
    ])
    const review = await reviewOf(transfer)
    expect(review).toMatchObject({ recipient: { name: 'Sinaida Wolkonskaja', country: 'KE' }, list_versions: versions })
    expect(review.matches).toMatchObject([
      {
        entry: { birth_dates: ['1961'], programs: ['FRAUD'], nationalities: ['RU'] },
        words: [
          { given: 'sinaida', listed: 'zinaida' },
          { given: 'wolkonskaja', listed: 'volkonskaya' },
          { given: null, listed: 'petrovna' },
        ],
      },
    ])
    expect(JSON.stringify(await sandbox.get(`/v1/cases/${review.id}`))).not.toMatch(/Sinaida|Lena/)
  })

  test('many reviews are decided at once, and clearing an entry clears no other list’s with that id', async () => {
    const recipient = { name: 'Test Sanctioned', ...accountOn.mpesa() }
    const transfers = [
      await sandbox.send(account, { recipient }),
      await sandbox.send(account, { name: 'Test Sanctioned' }),
    ]
    const ids = await Promise.all(transfers.map(async (each) => (await reviewOf(each)).id))
    expect(await decide([ids[0], 'case_999', ids[1]], 'approve')).toMatchObject({
      decided: ids,
      refused: [{ id: 'case_999', code: 'not_found' }],
    })
    for (const { id } of transfers) expect((await sandbox.ended(id)).status).toBe('completed')

    await put({ list: 'other', entries: [person('1', 'Test Sanctioned')] })
    const held = await sandbox.send(account, { recipient })
    expect((await reviewOf(held)).matches).toMatchObject([{ list: 'other' }])
    await sandbox.post('/v1/sanctions-lists/other/withdraw', { reason: 'A mistake.' })
    expect(await reviewOf(await sandbox.send(account, { recipient }))).toMatchObject({
      matches: [],
      flagged_by: [held.id],
    })
    await decide([(await reviewOf(held)).id], 'approve')
    expect((await sandbox.send(account, { recipient })).status).toBe('completed')
  })

  test('the console shows both sides, and decides those that are ticked', async () => {
    const reviewer = await signIn(sandbox.url, sandbox.keys.operator)
    const transfers = await Promise.all([1, 2].map(() => sandbox.send(account, { name: 'Zinaida Volkonskaya <>' })))
    const [ticked, left] = await Promise.all(transfers.map(async (each) => (await reviewOf(each)).id))
    const { text, html } = await reviewer.get(`/cases/${ticked}`)
    expect(text).toMatch(/Born Not given 1961 Nationality Not given Russia .* Programmes FRAUD/)
    expect(html).toContain('<mark>volkonskaya</mark>')
    expect((await reviewer.get('/reviews')).text).toContain('Zinaida Volkonskaya &lt;&gt;')

    expect((await reviewer.post('/reviews', { decision: 'reject', reason: 'Listed.' })).status).toBe(422)
    await reviewer.post('/reviews', { [ticked]: 'on', decision: 'reject', reason: 'Listed.' })
    expect((await sandbox.ended(transfers[0].id)).status).toBe('rejected')
    expect((await sandbox.get(`/v1/reviews/${left}`)).status).toBe('open')
  })

  test('account holders are screened again, and a rejection freezes the account', async () => {
    const holders = [
      await sandbox.fundedAccount('100.00', { name: 'Hesper Zumwil' }),
      await sandbox.fundedAccount('100.00', { name: 'Ysolde Delmont' }),
    ]
    await list(person('3', 'ZUMWIL, Hesper'), person('4', 'DELMONT, Ysolde'))
    await eventually(() => sandbox.openCases('kind=holder_review')).toHaveLength(2)
    const reviews = await sandbox.all('/v1/reviews')
    const [listed, namesake] = holders.map((id) => reviews.find((each) => each.account_id === id).id)
    await decide([listed], 'reject')
    await decide([namesake], 'approve')
    expect((await sandbox.get(`/v1/accounts/${holders[0]}`)).status).toBe('frozen')
    expect((await sandbox.send(holders[1])).status).toBe('completed')
  })

  test('transfers that wait for their provider are screened again, even if it is back at once', async () => {
    await sandbox.post('/v1/rails/mpesa/pause', { reason: 'A test.' })
    const names = ['Ondrel Quispan', 'Tavish Merrowby', 'Amina Otieno']
    const transfers = await Promise.all(names.map((name) => sandbox.submit(account, { name })))
    for (const { id } of transfers)
      await eventually(async () => (await sandbox.get(`/v1/transfers/${id}`)).step).toBe('settle')
    await list(person('5', 'QUISPAN, Ondrel'), person('6', 'MERROWBY, Tavish'))
    await sandbox.post('/v1/rails/mpesa/resume', { reason: 'A test.' })

    const [listed, namesake, other] = transfers
    expect((await sandbox.ended(other.id)).status).toBe('completed')
    expect([await statusOf(listed), await statusOf(namesake)]).toEqual(['in_review', 'in_review'])
    await decide([(await reviewOf(listed)).id], 'reject')
    await decide([(await reviewOf(namesake)).id], 'approve')
    expect(await sandbox.ended(listed.id)).toMatchObject({
      status: 'rejected',
      failure: { code: 'screening_rejected' },
    })
    expect((await sandbox.ended(namesake.id)).status).toBe('completed')
    expect(await sandbox.railPayouts(listed.id)).toEqual([])
  })

  test('one whose settlement is on its way is booked, and stops before its payout', async () => {
    const node = createTestClient({ mode: 'anvil', transport: http(sandbox.chain.rpcUrl) })
    await node.setAutomine(false)
    const transfers = await Promise.all(
      ['Corvin Ashgrove', 'Brisa Tollemund'].map((name) => sandbox.submit(account, { name })),
    )
    const signed = sql`select from gateway.progress where step = 'settle' and settlement is not null and status = 'processing'`
    await eventually(() => sandbox.services.db.execute(signed)).toHaveLength(2)
    await list(person('7', 'ASHGROVE, Corvin'), person('8', 'TOLLEMUND, Brisa'))
    for (const transfer of transfers) await eventually(() => statusOf(transfer)).toBe('in_review')
    await node.setAutomine(true)
    await node.mine({ blocks: 1 })
    for (const { id } of transfers) {
      await eventually(() => sandbox.get(`/v1/transfers/${id}`)).toMatchObject({ status: 'in_review', step: 'payout' })
    }

    const [listed, namesake] = transfers
    await decide([(await reviewOf(listed)).id], 'reject')
    await decide([(await reviewOf(namesake)).id], 'approve')
    expect((await sandbox.ended(listed.id)).status).toBe('rejected')
    expect((await sandbox.ended(namesake.id)).status).toBe('completed')
    expect(await sandbox.railPayouts(listed.id)).toEqual([])
    expect((await sandbox.get('/v1/reconciliation')).breaks).toEqual([])
  })

  test('a name too broad to compare goes to review, and an approval lets it through', async () => {
    const words = Array.from({ length: 30 }, (_, at) => `w${'bdfglmnprs'[at % 10]}${'aiu'[at % 3]}k`)
    const crowd = Array.from({ length: 400 }, (_, at) =>
      person(`${at}`, `${words[at % 30]} ${words[(at + 1 + (at % 7)) % 30]}`),
    )
    await put({ list: 'crowd', entries: crowd })
    const transfer = await sandbox.send(account, { name: words.join(' ') })
    const { id, reasons } = await reviewOf(transfer)
    expect(reasons).toEqual(['name_too_broad'])
    await decide([id], 'approve')
    expect((await sandbox.ended(transfer.id)).status).toBe('completed')
  })

  test('the command line names a list for its file, and keeps the publishers’ names for them', async () => {
    const dir = mkdtempSync(join(tmpdir(), 'lists-'))
    onTestFinished(() => rmSync(dir, { recursive: true }))
    const path = join(dir, 'Blocked Firms.csv')
    writeFileSync(path, 'name;type\nBrelvax Trading Ltd;company\n')
    const printed = vi.spyOn(console, 'log').mockImplementation(() => {})
    onTestFinished(() => printed.mockRestore())
    const at = sandbox.databaseUrl ? ['--database-url', sandbox.databaseUrl] : ['--data-dir', sandbox.dataDir]
    const run = (...more) => sanctionsCommand.parseAsync(['import', path, ...at, ...more], { from: 'user' })

    await run()
    expect(printed).toHaveBeenCalledWith(expect.stringContaining('(blocked-firms) is in force: 1 entries'))
    expect((await sandbox.post('/v1/screenings', { name: 'BRELVAX TRDG' })).matches).toMatchObject([
      { list: 'blocked-firms' },
    ])
    await expect(run('--name', 'un')).rejects.toThrow('kept for that publisher')
  })

  test('the sample and a list kept by hand do not age', async () => {
    await sandbox.advance(30 * day)
    expect(await sandbox.openCases('kind=sanctions_list')).toEqual([])
    expect((await sandbox.send(account)).status).toBe('completed')
  })

  test('an index that the pool failed to build is built again for the next caller', async () => {
    const { db, pool } = sandbox.services
    const lists = createLists({ run: vi.fn(pool.run).mockRejectedValueOnce(new Error('No process.')) })
    await expect(lists.current(db)).rejects.toThrow('No process.')
    expect((await lists.current(db)).examine({ name: 'Brelvax Trading Ltd' }).matches).toHaveLength(1)
  })

  test('an index that took the pool too long is built again a minute later', async () => {
    const { db, pool } = sandbox.services
    const lists = createLists({ run: vi.fn(pool.run).mockRejectedValueOnce(new Problem('body_too_large', 'Slow.')) })
    const timers = vi.spyOn(globalThis, 'setTimeout')
    expect((await lists.current(db)).examine).toBeUndefined()
    expect((await lists.current(db)).examine).toBeUndefined()
    const [aMinuteLater] = timers.mock.calls.find(([callback, ms]) => callback.name === 'forget' && ms === 60_000)
    aMinuteLater()
    expect((await lists.current(db)).examine({ name: 'Brelvax Trading Ltd' }).matches).toHaveLength(1)
  })

  // Each of its words is new to the index, which is what costs most.
  const huge = () =>
    Array.from({ length: 16_000 }, (_, at) =>
      person(`${at}`, Array.from({ length: 25 }, (_, word) => `x${(25 * at + word).toString(36)}q`).join(' ')),
    )

  test('one that would not fit in memory is refused', async () => {
    expect((await put({ list: 'huge', entries: huge() })).body).toMatchObject({
      code: 'list_rejected',
      detail: expect.stringContaining('would not fit'),
    })
    expect((await sandbox.send(account)).status).toBe('completed')
  })

  test.each([
    ['oversized', huge],
    ['damaged', () => [{ id: '1' }]],
  ])('one that is stored and %s stops no start, clears nobody, and can be withdrawn', async (name, entries) => {
    await sandbox.services.db.execute(sql`
      insert into gateway.sanctions_list (list, source, digest, entry_count, name_count, entries, imported_at, is_latest)
      values (${name}, 'own', '', 1, 1, ${JSON.stringify(entries())}::jsonb, now(), true)`)
    expect(await createLists(sandbox.services.pool).current(sandbox.services.db)).toMatchObject({ examine: undefined })
    const transfer = await sandbox.send(account)
    await sandbox.advance(60)
    expect(await sandbox.openCases('kind=sanctions_list')).toHaveLength(1)

    await sandbox.post(`/v1/sanctions-lists/${name}/withdraw`, { reason: 'It does not load.' })
    await decide([(await reviewOf(transfer)).id], 'approve')
    expect((await sandbox.ended(transfer.id)).status).toBe('completed')
    await eventually(() => sandbox.openCases('kind=sanctions_list')).toEqual([])
  })
})

describe('lists that are fetched', () => {
  const un = (...names) =>
    `<CONSOLIDATED_LIST><INDIVIDUALS>${names.map(
      (name, at) =>
        `<INDIVIDUAL><FIRST_NAME>${name}</FIRST_NAME><REFERENCE_NUMBER>XXi.${at}</REFERENCE_NUMBER></INDIVIDUAL>`,
    )}</INDIVIDUALS></CONSOLIDATED_LIST>`
  const files = {
    '/un?token=secret': un('Ondrel Quispan'),
    '/sdn': `7,"ZUMWIL, Hesper","individual","ONE",${'-0- ,'.repeat(7)}-0- \r\n`,
    '/alt': '',
    '/prim': `9,"BRELVAX \ufffdTD",-0- ,"TWO",${'-0- ,'.repeat(7)}-0- \r\n`,
  }
  const publisher = createServer(({ url, headers }, reply) => {
    const isLetIn = headers['user-agent'].startsWith('Mozilla/') && (url !== '/prim' || headers['x-token'] === 'ours')
    reply.writeHead(!isLetIn ? 403 : url in files ? 200 : 503).end(files[url])
  })
  let sandbox
  let listUrls
  beforeAll(async () => {
    await new Promise((resolve) => publisher.listen(0, '127.0.0.1', resolve))
    const origin = `http://127.0.0.1:${publisher.address().port}`
    listUrls = {
      un: `${origin}/un?token=secret`,
      ofac: { sdn: `${origin}/sdn`, alt: `${origin}/alt` },
      'ofac-non-sdn': { primary: `${origin}/prim`, alt: `${origin}/alt`, headers: { 'X-Token': 'ours' } },
    }
    sandbox = await startTestSandbox({ policy: { listUrls } })
  })
  afterAll(async () => {
    await sandbox.stop()
    publisher.close()
  })

  const lists = async () =>
    Object.fromEntries((await sandbox.all('/v1/sanctions-lists')).map((each) => [each.list, each]))
  const fetchAll = () => Promise.all(Object.entries(listUrls).map((each) => fetchList(sandbox.services, ...each)))
  const summaries = async () => (await sandbox.openCases('kind=sanctions_list')).map((item) => item.summary)

  test('are loaded at the start', async () => {
    await eventually(lists).toMatchObject({ un: { source: 'un', entries: 1 }, ofac: { source: 'ofac', entries: 1 } })
    expect((await sandbox.post('/v1/screenings', { name: 'Ondrel Quispan' })).matches).toMatchObject([
      { list: 'un', entry_id: 'XXi.0' },
    ])
  })

  test('may have headers of their own, and are checked as an import is', async () => {
    await eventually(lists).toMatchObject({
      'ofac-non-sdn': { entries: 1, warnings: [expect.stringMatching(/^Entry 9 .* lost a letter/)] },
    })
  })

  test.each([
    [un('Tavish Merrowby').slice(0, -30), /cut off/],
    ['<html><body>Maintenance</body></html>', /neither the UN/],
    ['name\nTavish Merrowby\n', /not the list un/],
  ])('stay as they are when the download is %j', async (body, failure) => {
    const { version } = (await lists()).un
    files['/un?token=secret'] = body
    await fetchAll()
    expect((await lists()).un).toMatchObject({ version, last_failure: expect.stringMatching(failure) })
  })

  test('open a case after two days, send transfers to review after seven, and recover by a fetch', async () => {
    const account = await sandbox.fundedAccount()
    delete files['/un?token=secret']
    await sandbox.clock.advance(2.1 * day * 1000)
    await fetchAll()
    await eventually(summaries).toEqual([expect.stringMatching(/list un .* will go to review/)])
    expect((await sandbox.send(account)).status).toBe('completed')

    await sandbox.clock.advance(5 * day * 1000)
    await fetchAll()
    await eventually(summaries).toEqual([expect.stringMatching(/list un .* Every transfer goes to review/)])
    const transfer = await sandbox.send(account)
    const [{ id, reasons }] = await sandbox.all('/v1/reviews')
    const approve = () => sandbox.post('/v1/review-decisions', { ids: [id], decision: 'approve', reason: 'Fine.' })
    expect(reasons).toEqual(['list_stale'])
    expect((await sandbox.request('GET', '/ready')).body.failed).toEqual(['sanctions_list'])
    expect((await approve()).refused).toMatchObject([{ code: 'decision_refused' }])
    expect(JSON.stringify([sandbox.logs, await sandbox.all('/v1/cases')])).not.toContain('token=')

    files['/un?token=secret'] = un('Ondrel Quispan')
    await fetchAll()
    await eventually(summaries).toEqual([])
    await approve()
    expect((await sandbox.ended(transfer.id)).status).toBe('completed')
  })
})
