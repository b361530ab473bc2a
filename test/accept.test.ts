import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { accountOn, eur, order } from './support/api.ts'
import { engines } from './support/database.ts'
import { startTestSandbox } from './support/sandbox.ts'

const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)))
const tally = (answers) =>
  Object.fromEntries(answers.reduce((seen, key) => seen.set(key, (seen.get(key) ?? 0) + 1), new Map()))

describe.each(engines)('accepting transfers on %s', (engine) => {
  let sandbox
  beforeAll(async () => {
    sandbox = await startTestSandbox({ engine, chain: { vaultUsdc: 50_000_000_000n } })
  })
  afterAll(() => sandbox.stop())

  const send = (body, idempotencyKey?) => sandbox.request('POST', '/v1/transfers', body, { idempotencyKey })
  const quote = () => sandbox.post('/v1/quotes', order().quote)
  const spending = (account, { id }) => ({
    account_id: account,
    quote_id: id,
    recipient: { name: 'Amina Otieno', ...accountOn.mpesa() },
  })

  test('50 concurrent transfers of 1,000 from a balance of 5,000 accept exactly five', async () => {
    const account = await sandbox.fundedAccount('5000.00')
    const answers = await times(50, () => send({ account_id: account, ...order({ amount: '1000.00' }) }))
    expect(tally(answers.map(({ status, body }) => body.code ?? status))).toEqual({ 202: 5, insufficient_funds: 45 })
    await Promise.all(answers.filter(({ status }) => status === 202).map(({ body }) => sandbox.ended(body.id)))
    expect(await sandbox.balance(account)).toEqual({ posted: eur('0.00'), held: eur('0.00'), available: eur('0.00') })
    expect(await sandbox.settled()).toHaveLength(5)
  })

  test('20 concurrent requests with one key make one transfer', async () => {
    const body = { account_id: await sandbox.fundedAccount('5000.00'), ...order() }
    const answers = await times(20, () => send(body, 'once'))
    expect(tally(answers.map(({ status, headers }) => `${status} ${headers.get('idempotent-replayed')}`))).toEqual({
      '202 null': 1,
      '202 true': 19,
    })
    const [id, another] = new Set(answers.map((answer) => answer.body.id))
    expect(another).toBeUndefined()
    await sandbox.ended(id)
    expect(await sandbox.railPayouts(id)).toHaveLength(1)
    expect((await sandbox.balance(body.account_id)).posted).toEqual(eur('4900.00'))
  })

  test('a key gives the transfer as it now stands, for any API key and field order, after the quote expired', async () => {
    const body = spending(await sandbox.fundedAccount('100.00'), await quote())
    const { id } = (await send(body, 'again')).body
    await sandbox.advance(3_600)
    const reordered = Object.fromEntries(Object.entries(body).reverse())
    const replay = await sandbox.as('client').request('POST', '/v1/transfers', reordered, { idempotencyKey: 'again' })
    expect(replay).toMatchObject({ status: 202, body: { id, status: 'completed' } })
    expect(await send({ ...body, reference: 'Other' }, 'again')).toMatchObject({
      status: 422,
      body: { code: 'idempotency_key_reused' },
    })
  })

  test('a key’s scope is its account, and a refused request does not use it up', async () => {
    const [first, second] = [await sandbox.fundedAccount('100.00'), await sandbox.fundedAccount('50.00')]
    const body = order()
    expect((await send({ account_id: first, ...body }, 'shared')).status).toBe(202)
    expect((await send({ account_id: second, ...body }, 'shared')).body.code).toBe('insufficient_funds')
    await sandbox.post(`/v1/accounts/${second}/deposits`, eur('50.00'), { idempotencyKey: 'shared' })
    expect(await send({ account_id: second, ...body }, 'shared')).toMatchObject({
      status: 202,
      body: { account_id: second },
    })
  })

  test('a quote is spent once, and not after it has expired', async () => {
    const account = await sandbox.fundedAccount()
    const [contested, late] = [await quote(), await quote()]
    const answers = await times(8, () => send(spending(account, contested)))
    expect(tally(answers.map(({ status, body }) => body.code ?? status))).toEqual({ 202: 1, quote_used: 7 })
    await sandbox.advance(30)
    expect(await send(spending(account, late))).toMatchObject({ status: 422, body: { code: 'quote_expired' } })
  })

  test('€0.10 is refused at quote time', async () => {
    const answer = await sandbox.request('POST', '/v1/quotes', order({ amount: '0.10' }).quote)
    expect(answer).toMatchObject({
      status: 422,
      body: { code: 'amount_too_small', errors: [{ field: 'send.amount' }] },
    })
  })

  test('a transfer that the vault cannot cover is refused for now', async () => {
    const account = await sandbox.fundedAccount('90000.00')
    const answer = await send({ account_id: account, ...order({ rail: 'sepa_instant', amount: '90000.00' }) })
    expect(answer).toMatchObject({ status: 503, body: { code: 'insufficient_liquidity' } })
    expect(answer.headers.get('retry-after')).toBe('1')
    expect((await sandbox.balance(account)).held).toEqual(eur('0.00'))
  })

  test('deposits and withdrawals happen once for each key, never overdraw, and show on the statement', async () => {
    const account = await sandbox.fundedAccount('100.00')
    const move = (kind, amount, idempotencyKey?) =>
      sandbox.request('POST', `/v1/accounts/${account}/${kind}`, eur(amount), { idempotencyKey })
    expect(new Set((await times(6, () => move('deposits', '150.00', 'top-up'))).map(({ body }) => body.id)).size).toBe(
      1,
    )
    expect((await move('deposits', '1.00', 'top-up')).body.code).toBe('idempotency_key_reused')
    const transfer = await sandbox.send(account)
    expect(tally((await times(6, () => move('withdrawals', '70.00'))).map(({ status }) => status))).toEqual({
      201: 2,
      422: 4,
    })

    const lines = await sandbox.all(`/v1/accounts/${account}/statement`)
    expect(
      lines.map((line) => [line.kind, line.direction, line.amount.amount, line.balance.amount, line.transfer_id]),
    ).toEqual([
      ['withdrawal', 'debit', '70.00', '10.00', null],
      ['withdrawal', 'debit', '70.00', '80.00', null],
      ['reserve', 'debit', '100.00', '150.00', transfer.id],
      ['deposit', 'credit', '150.00', '250.00', null],
      ['deposit', 'credit', '100.00', '100.00', null],
    ])
  })

  test('a frozen account takes no deposit, withdrawal or transfer', async () => {
    const account = await sandbox.fundedAccount()
    expect(await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: 'Court order.' })).toMatchObject({
      status: 'frozen',
    })
    const answers = [
      await sandbox.request('POST', `/v1/accounts/${account}/deposits`, eur('1.00')),
      await sandbox.request('POST', `/v1/accounts/${account}/withdrawals`, eur('1.00')),
      await send({ account_id: account, ...order() }),
    ]
    expect(answers.map(({ body }) => body.code)).toEqual(['account_frozen', 'account_frozen', 'account_frozen'])
  })

  test('lists are filtered and paged, newest first', async () => {
    const account = await sandbox.fundedAccount('1000.00', { external_id: 'customer 7', metadata: { tier: 'gold' } })
    const sent = []
    for (const name of ['Amina Otieno', 'Test Rejected', 'Amina Otieno']) {
      sent.unshift(
        await sandbox.send(account, { name, external_id: `order ${sent.length}`, metadata: { line: sent.length } }),
      )
    }
    const list = (query) => sandbox.get(`/v1/transfers?account_id=${account}&${query}`)
    const first = await list('limit=2&cursor=')
    expect(first.data).toEqual(sent.slice(0, 2))
    expect(await list(`limit=2&cursor=${first.next_cursor}`)).toEqual({ data: [sent[2]], next_cursor: null })
    expect((await list('status=compensated')).data).toEqual([sent[1]])
    expect((await list('external_id=order%202')).data).toMatchObject([{ id: sent[0].id, metadata: { line: 2 } }])
    expect((await list(`created_after=${sent[2].created_at}&created_before=${sent[0].created_at}`)).data).toEqual([
      sent[1],
    ])
    expect(await sandbox.all('/v1/accounts?external_id=customer%207')).toMatchObject([
      { id: account, metadata: { tier: 'gold' } },
    ])
  })
})
