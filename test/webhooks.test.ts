import { sql } from 'drizzle-orm'
import { Webhook } from 'standardwebhooks'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { resealEndpoints } from '../gateway/operations/webhooks/secrets.ts'
import { order } from './support/api.ts'
import { startReceiver } from './support/receiver.ts'
import { startTestSandbox } from './support/sandbox.ts'

const hour = 3_600
const completed = ['transfer.completed']
let sandbox
let account

function useSandbox(options?) {
  beforeAll(async () => {
    sandbox = await startTestSandbox(options)
    account = await sandbox.fundedAccount('100000.00')
  })
  afterEach(async () => {
    for (const { id } of await sandbox.all('/v1/webhooks')) await sandbox.must('DELETE', `/v1/webhooks/${id}`)
  })
  afterAll(() => sandbox?.stop())
}

async function register(url, events?) {
  const webhook = await sandbox.post('/v1/webhooks', { url, events })
  const path = `/v1/webhooks/${webhook.id}`
  return { ...webhook, path, log: (query = '') => sandbox.all(`${path}/deliveries${query}`) }
}

/** The clock answers once the deliveries that are due have been tried. */
const tried = (seconds = 0) => sandbox.advance(seconds)

async function sendAndTry() {
  const transfer = await sandbox.send(account)
  await tried()
  return transfer
}

const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers)
const idsOf = (receiver) => receiver.requests.map((request) => request.headers['webhook-id'])

describe('in the sandbox', () => {
  useSandbox()

  test('standardwebhooks verifies each delivery, whose body is the event in the feed', async () => {
    await sandbox.send(account)
    await sandbox.advance(hour)
    const receiver = await startReceiver()
    const webhook = await register(receiver.url)
    const transfer = await sandbox.send(account, { reference: 'Café' })

    await expect.poll(() => receiver.requests).toHaveLength(2)
    const feed = (await sandbox.all('/v1/events')).filter((event) => event.data.id === transfer.id)
    const received = receiver.requests.map((request) => verify(webhook.secret, request))
    expect(idsOf(receiver)).toEqual(received.map((event) => event.id))
    expect(received.toSorted((a, b) => a.data.version - b.data.version)).toEqual(feed)
  })

  test('a failing delivery is tried ten times over three days, and a replay sends it again', async () => {
    const receiver = await startReceiver(() => 500)
    const webhook = await register(receiver.url, completed)
    await sendAndTry()
    await tried(5)
    await tried(60)
    expect(receiver.requests).toHaveLength(2)
    for (const [index, seconds] of [240, 1_800, ...[2, 5, 10, 14, 20, 24].map((hours) => hours * hour)].entries()) {
      await tried(seconds)
      expect(receiver.requests).toHaveLength(index + 3)
    }
    const [failed] = await webhook.log('?status=failed')
    expect(failed).toMatchObject({ event_type: 'transfer.completed', next_attempt_at: null })
    expect(failed.attempts.map((attempt) => attempt.status_code)).toEqual(Array(10).fill(500))

    receiver.answer = () => 200
    expect(await sandbox.post(`${webhook.path}/replay`)).toEqual({ queued: 1 })
    await tried()
    expect(await webhook.log()).toMatchObject([{ status: 'delivered' }])
    expect(idsOf(receiver)).toEqual(Array(11).fill(failed.event_id))

    await tried(31 * 24 * hour)
    expect(await webhook.log()).toEqual([])
  })

  test('Retry-After puts the next attempt off', async () => {
    const receiver = await startReceiver((_, response) => response.writeHead(429, { 'retry-after': '600' }).end())
    await register(receiver.url, completed)
    await sendAndTry()
    await tried(300)
    expect(receiver.requests).toHaveLength(1)
    await tried(300)
    expect(receiver.requests).toHaveLength(2)
  })

  test('a replay can name an event or a time from before the webhook was made', async () => {
    const transfer = await sandbox.send(account)
    const receiver = await startReceiver()
    const webhook = await register(receiver.url, completed)
    const [first, last] = (await sandbox.all('/v1/events')).filter((event) => event.data.id === transfer.id)

    await sandbox.post(`${webhook.path}/replay`, { event_id: first.id })
    await tried()
    const range = [`${webhook.path}/replay`, { since: transfer.created_at }, { idempotencyKey: 'once' }]
    expect([await sandbox.post(...range), await sandbox.post(...range)]).toEqual([{ queued: 1 }, { queued: 0 }])
    await tried()
    expect(idsOf(receiver)).toEqual([first.id, last.id])
  })

  test('a replay that is asked for during an attempt is not swallowed by it', async () => {
    const receiver = await startReceiver()
    const webhook = await register(receiver.url, completed)
    receiver.answer = async ({ headers }) => {
      receiver.answer = () => 204
      await sandbox.post(`${webhook.path}/replay`, { event_id: headers['webhook-id'] })
      return 204
    }
    await sendAndTry()
    expect(await webhook.log()).toMatchObject([{ attempts: [{ status_code: 204 }, { status_code: 204 }] }])
  })

  test('410 disables a webhook, and once enabled it is sent what it missed', async () => {
    const receiver = await startReceiver(() => 410)
    const webhook = await register(receiver.url, completed)
    await sendAndTry()
    const missed = await sendAndTry()
    expect(await sandbox.get(webhook.path)).toMatchObject({ enabled: false, disabled_reason: 'gone' })
    expect(receiver.requests).toHaveLength(1)

    const moved = await startReceiver()
    await sandbox.must('PATCH', webhook.path, { url: moved.url, enabled: true })
    await tried()
    expect(moved.requests.map((request) => verify(webhook.secret, request).data.id)).toEqual([missed.id])
  })

  test('the old secret signs beside the new one until the overlap ends', async () => {
    const receiver = await startReceiver()
    const webhook = await register(receiver.url, completed)
    const rotate = () => sandbox.post(`${webhook.path}/rotate`, { overlap_seconds: hour }, { idempotencyKey: 'once' })
    const { secret } = await rotate()
    expect((await rotate()).secret).toBe(secret)
    await sendAndTry()
    await tried(hour)
    await sendAndTry()

    const [during, after] = receiver.requests
    expect(verify(webhook.secret, during)).toEqual(verify(secret, during))
    expect(verify(secret, after).type).toBe('transfer.completed')
    expect(() => verify(webhook.secret, after)).toThrow('No matching signature')
  })

  test('a redirect is not followed, and an endless body is cut off', async () => {
    const target = await startReceiver()
    const redirecting = await startReceiver((_, response) => response.writeHead(307, { location: target.url }).end())
    const endless = await startReceiver((_, response) => response.writeHead(200).write('x'.repeat(100_000)))
    const webhooks = [await register(redirecting.url, completed), await register(endless.url, completed)]
    await sendAndTry()
    expect((await webhooks[0].log())[0].attempts[0].status_code).toBe(307)
    expect(await webhooks[1].log()).toMatchObject([{ status: 'delivered' }])
    expect(target.connections).toBe(0)
  })

  test('while eight endpoints hang, a batch is paid and a healthy endpoint hears of every row', async () => {
    const hanging = await startReceiver(() => undefined)
    const stuck = []
    for (let count = 0; count < 8; count++) stuck.push(await register(`${hanging.url}/${count}`))
    await sandbox.send(account)
    await expect.poll(() => new Set(hanging.requests.map((request) => request.path)).size).toBe(8)

    const healthy = await startReceiver()
    await register(healthy.url, completed)
    const transfers = Array.from({ length: 100 }, () => order())
    const batch = await sandbox.post('/v1/batches', { account_id: account, transfers })
    const heard = () => healthy.requests.map((request) => JSON.parse(request.body).data.id).toSorted()
    await expect.poll(heard).toEqual(batch.transfer_ids.toSorted())
    for (const webhook of stuck) expect(await webhook.log('?status=delivered')).toEqual([])
  })

  test('a URL’s credentials reach the receiver, and no read, log or audit entry', async () => {
    const receiver = await startReceiver((_, response) => response.destroy())
    const webhook = await register(`${receiver.url.replace('//', '//hook:s3cret@')}?token=s3cret`, completed)
    await sendAndTry()
    expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa('hook:s3cret')}`)
    expect((await webhook.log())[0].attempts[0]).toMatchObject({ status_code: null, error: 'connection_closed' })

    const auditor = sandbox.as('auditor')
    const paths = ['/v1/webhooks', webhook.path, `${webhook.path}/deliveries`, '/v1/audit-log']
    const shown = await Promise.all(paths.map(auditor.get))
    expect(shown[3].data).toContainEqual(expect.objectContaining({ action: 'webhook.create', subject: webhook.id }))
    expect(JSON.stringify([shown, sandbox.logs])).not.toMatch(/s3cret|whsec_/)
  })

  test('a client creates once for each key; an auditor and a bound client cannot', async () => {
    const { url } = await startReceiver()
    const create = (key) => sandbox.as(key).request('POST', '/v1/webhooks', { url }, { idempotencyKey: 'once' })
    const [first, second] = [await create('client'), await create('client')]
    expect(first).toMatchObject({ status: 201, body: { secret: expect.stringMatching(/^whsec_/) } })
    expect(second.body).toEqual(first.body)
    expect(second.headers.get('idempotent-replayed')).toBe('true')

    const bound = await sandbox.post('/v1/keys', { name: 'bound', roles: ['client'], account_id: account })
    expect([(await create('auditor')).status, (await create(bound.secret)).status]).toEqual([403, 403])
    expect((await sandbox.as(bound.secret).request('GET', '/v1/webhooks')).status).toBe(403)
  })

  test('another key that repeats a creation or a rotation is not given the secret', async () => {
    const { url } = await startReceiver()
    const once = (key, path, body) => sandbox.as(key).request('POST', path, body, { idempotencyKey: 'shared' })
    const { id } = (await once('client', '/v1/webhooks', { url })).body
    const refused = { status: 422, body: { code: 'idempotency_key_reused' } }
    expect(await once('operator', '/v1/webhooks', { url })).toMatchObject(refused)
    expect((await once('operator', `/v1/webhooks/${id}/rotate`, {})).status).toBe(200)
    expect(await once('client', `/v1/webhooks/${id}/rotate`, {})).toMatchObject(refused)
    expect(await once('client', '/v1/webhooks', { url })).toMatchObject(refused)
  })

  test('the database holds no secret or URL, even one that was stored in the clear', async () => {
    const { db, keyring } = sandbox.services
    const receiver = await startReceiver()
    const url = `${receiver.url}/hidden-path`
    const webhook = await register(url, completed)
    const { secret } = await sandbox.post(`${webhook.path}/rotate`, {})
    async function expectSealed() {
      const dump = JSON.stringify(await db.execute(sql`select * from gateway.webhook, gateway.audit_log`))
      for (const trace of [secret.slice(6), webhook.secret.slice(6), 'hidden-path']) expect(dump).not.toContain(trace)
    }
    await expectSealed()

    const oldSecrets = JSON.stringify([{ secret: webhook.secret, expiresAt: '2999-01-01T00:00:00Z' }])
    await db.execute(sql`update gateway.webhook set url = ${url}, secret = ${secret}, old_secrets = ${oldSecrets}`)
    await resealEndpoints(db, keyring)
    await expectSealed()
    await sendAndTry()
    expect(verify(secret, receiver.requests[0])).toEqual(verify(webhook.secret, receiver.requests[0]))
  })

  test('a webhook stops with the key that chose its URL, until another key enables it', async () => {
    const receiver = await startReceiver()
    const { now } = await sandbox.get('/sandbox/clock')
    const leaked = await sandbox.post('/v1/keys', { name: 'Leaked', roles: ['client'] })
    const expiry = new Date(Date.parse(now) + hour * 1000).toISOString()
    const brief = await sandbox.post('/v1/keys', { name: 'Brief', roles: ['client'], expires_at: expiry })
    const body = { url: receiver.url, events: completed }
    const [redirected, kept] = [await register(receiver.url, completed), await register(receiver.url, completed)]
    await sandbox.as(leaked.secret).must('PATCH', redirected.path, { url: `${receiver.url}/thief` })
    for (const { secret } of [leaked, brief]) await sandbox.as(secret).post('/v1/webhooks', body)

    await sandbox.post(`/v1/keys/${leaked.id}/revoke`)
    await tried(hour)
    await sendAndTry()
    const reasons = (await sandbox.all('/v1/webhooks')).map((webhook) => webhook.disabled_reason)
    expect(reasons).toEqual(['key_expired', 'key_revoked', null, 'key_revoked'])
    expect([receiver.requests.length, (await kept.log()).length]).toEqual([1, 1])

    await sandbox.must('PATCH', redirected.path, { enabled: true })
    await tried()
    expect(receiver.requests).toHaveLength(2)
  })

  test('a webhook for one account is sent no other’s events, by the feed or by a replay', async () => {
    const [receiver, own] = [await startReceiver(), await sandbox.fundedAccount()]
    const { id } = await sandbox.post('/v1/webhooks', { url: receiver.url, events: completed, account_id: own })
    const theirs = await sendAndTry()
    const mine = await sandbox.send(own)
    await sendAndTry()
    const replay = (body) => sandbox.request('POST', `/v1/webhooks/${id}/replay`, body)
    expect((await replay({ since: '2000-01-01' })).body).toEqual({ queued: 1 })
    expect((await replay({ event_id: `evt_${theirs.id.slice(3)}_1` })).status).toBe(422)
    await tried()
    expect(receiver.requests.map(({ body }) => JSON.parse(body).data.id)).toEqual([mine.id, mine.id])
  })

  test('no more than 32 webhooks can be made, even at once', async () => {
    const { url } = await startReceiver()
    const answers = await Promise.all(
      Array.from({ length: 34 }, () => sandbox.request('POST', '/v1/webhooks', { url })),
    )
    expect(answers.map(({ status }) => status).toSorted()).toEqual([...Array(32).fill(201), 422, 422])
  })

  test.each([
    ['PATCH', '', { url: 'not a url' }, 'url'],
    ['PATCH', '', { url: 'ftp://127.0.0.1/' }, 'url'],
    ['PATCH', '', { url: 'http://%zz@127.0.0.1/' }, 'url'],
    ['PATCH', '', { events: [] }, 'events'],
    ['PATCH', '', { events: ['transfer.paid'] }, 'events.0'],
    ['POST', '/rotate', { overlap_seconds: -1 }, 'overlap_seconds'],
    ['POST', '/replay', { event_id: `evt_${'0'.repeat(32)}_1` }, 'event_id'],
    ['POST', '/replay', { until: '2027-01-01' }, 'since'],
    ['POST', '/replay', { since: 'yesterday', until: '2027-01-01' }, 'since'],
  ])('%s %s with %j is refused, naming %s', async (method, path, body, field) => {
    const webhook = await register((await startReceiver()).url)
    const answer = await sandbox.request(method, webhook.path + path, body)
    expect([answer.status, answer.body.errors[0].field]).toEqual([422, field])
  })

  test('a webhook that is not there is not found', async () => {
    for (const id of ['nonsense', `wh_${'0'.repeat(32)}`]) {
      for (const route of ['GET ', 'PATCH ', 'DELETE ', 'GET /deliveries', 'POST /rotate', 'POST /replay']) {
        const [method, path] = route.split(' ')
        expect((await sandbox.request(method, `/v1/webhooks/${id}${path}`)).status).toBe(404)
      }
    }
  })
})

describe('where webhooks may not be private', () => {
  useSandbox({ policy: { webhooksMayBePrivate: false } })

  test('loopback is never connected to, by address or by name', async () => {
    const receiver = await startReceiver()
    const origins = ['http://127.0.0.1', 'http://localhost', 'https://127.0.0.1', 'https://localhost']
    const webhooks = await Promise.all(origins.map((origin) => register(`${origin}:${receiver.port}`, completed)))
    await sendAndTry()
    for (const webhook of webhooks) expect((await webhook.log())[0].attempts[0].error).toBe('private_address_refused')
    expect(receiver.connections).toBe(0)
  })
})
