import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createApp } from '../../gateway/app/http.ts'
import { listen } from '../../gateway/platform/listen.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { hiddenFields, signIn, visitorAt } from './visitor.ts'

let sandbox, stranger, operator, account, reviewPath
const approval = { decision: 'approve', reason: 'Checked' }
const transferForm = () => ({
  account_id: account,
  amount: '25.00',
  name: 'Amina Otieno',
  'mpesa.phone': '0712 345 678',
})

beforeAll(async () => {
  sandbox = await startTestSandbox()
  stranger = visitorAt(sandbox.url)
  operator = await signIn(sandbox.url, sandbox.keys.operator)
  account = await sandbox.fundedAccount()
  await sandbox.send(account, { name: 'Test Sanctioned' })
  reviewPath = `/cases/${(await sandbox.openCases())[0].id}`
})
afterAll(() => sandbox?.stop())

/** Another server on the same database, without the sandbox's additions, as `serve` makes it. */
async function serveBeside(settings = {}) {
  const { services } = sandbox
  const listener = await listen('127.0.0.1', 0)
  onTestFinished(listener.close)
  listener.serve(createApp({ ...services, settings: { ...services.settings, ...settings } }, {}))
  return listener.url
}

const cookieFrom = async (url) =>
  (await visitorAt(url).post('/sign-in', { key: sandbox.keys.auditor })).headers.get('set-cookie')

test('a stranger is sent to sign in from every page, and a client’s or an unknown key does not get in', async () => {
  for (const path of ['', '/transfers', '/ledger/export?format=csv', reviewPath, '/nowhere']) {
    const { location } = await stranger.get(path)
    expect(location).toBe(`/console/sign-in?next=${encodeURIComponent(`/console${path}`)}`)
  }
  for (const key of [sandbox.keys.client, 'cw_operator_wrong', '\0', '']) {
    const answers = [await stranger.post('/sign-in', { key }), await stranger.get(`/sign-in?key=${encodeURI(key)}`)]
    expect(answers.map(({ status, headers }) => [status, headers.get('set-cookie')])).toEqual([
      [403, null],
      [303, null],
    ])
  }
})

test('signing in leads only to a page of the console', async () => {
  const after = async (next) => (await stranger.post('/sign-in', { key: sandbox.keys.auditor, next })).location
  expect(await after('/console/ledger?as_of=2026-01-01')).toBe('/console/ledger?as_of=2026-01-01')
  const elsewhere = [
    '//a.invalid/console',
    '/\\a.invalid',
    'https://a.invalid/console',
    '/console/..//a.invalid',
    'javascript:1',
    '//',
  ]
  for (const next of elsewhere) expect(await after(next), next).toBe('/console')
})

test('the cookie is HttpOnly, holds no key, is Secure behind https, and is named for its deployment', async () => {
  const cookie = await cookieFrom(sandbox.url)
  expect(cookie).toMatch(/^causeway_\w+=[\w-]{43}; Max-Age=43200; Path=\/console; HttpOnly; SameSite=Lax$/)
  expect(cookie).not.toContain(sandbox.keys.auditor.slice(-20))
  const chain = { ...sandbox.services.settings.chain, vault: sandbox.chain.usdc }
  const other = await cookieFrom(await serveBeside({ chain, publicUrl: 'https://pay.invalid' }))
  expect(other).toContain('; Secure')
  expect(other.split('=')[0]).not.toBe(cookie.split('=')[0])
})

test('outside the sandbox a session from another server works, but no key in a URL and no send form', async () => {
  const url = await serveBeside()
  expect((await visitorAt(url, operator.cookie).get('/ledger')).status).toBe(200)
  expect((await visitorAt(url, operator.cookie).post('/send', transferForm())).status).toBe(404)
  const linked = await visitorAt(url).get(`/sign-in?key=${sandbox.keys.operator}`)
  expect([linked.location, linked.headers.get('set-cookie')]).toEqual([
    '/console/sign-in?next=%2Fconsole&stale=1',
    null,
  ])
})

test.each(['it is signed out', 'its key is revoked', 'it expires'])('a session ends when %s', async (cause) => {
  const key = await sandbox.post('/v1/keys', { name: cause, roles: ['auditor'] })
  const visitor = await signIn(sandbox.url, key.secret)
  expect((await visitor.get('/cases')).status).toBe(200)
  if (cause === 'it is signed out') await visitor.post('/sign-out')
  else if (cause === 'its key is revoked') await sandbox.post(`/v1/keys/${key.id}/revoke`, { reason: 'Left' })
  else {
    await sandbox.services.db.execute(sql`
      update gateway.console_session set expires_at = expires_at - interval '12 hours' where key_id = ${key.id.slice(4)}`)
  }
  expect((await visitor.get('/cases')).location).toMatch(/^\/console\/sign-in/)
})

test('neither an auditor nor another site can change anything', async () => {
  const auditor = await signIn(sandbox.url, sandbox.keys.auditor)
  expect((await auditor.get(reviewPath)).text).toContain('Only compliance or an operator can decide.')
  const otherPort = { origin: 'http://127.0.0.1:1', 'sec-fetch-site': 'same-site' }
  for (const [path, form] of [
    [reviewPath, approval],
    ['/send', transferForm()],
    ['/reconciliation', {}],
  ]) {
    expect((await auditor.post(path, form)).status).toBe(403)
    for (const headers of [otherPort, { origin: 'null' }, {}])
      expect((await operator.post(path, form, headers)).status).toBe(403)
  }
  expect((await stranger.post('/sign-in', { key: sandbox.keys.auditor }, otherPort)).status).toBe(403)
  expect(await sandbox.openCases()).toHaveLength(1)
  expect(await sandbox.all('/v1/transfers')).toHaveLength(1)
})

test('pages, error pages included, have a strict policy and are never cached', async () => {
  for (const { headers, html } of [
    await operator.get(''),
    await operator.get('/nowhere'),
    await stranger.get('/sign-in'),
  ]) {
    expect(headers.get('content-security-policy')).toMatch(
      /default-src 'none'.*script-src 'self';.*frame-ancestors 'none'/,
    )
    expect(headers.get('cache-control')).toBe('no-store')
    expect(html).not.toMatch(/ style=|<style|(src|href)="http/)
  }
})

test('a refused form says why and keeps what was typed, and one that is sent twice sends once', async () => {
  const blank = await operator.post(reviewPath, { decision: 'approve', reason: ' ' })
  expect([blank.status, blank.text]).toEqual([422, expect.stringContaining('It is blank.')])
  const refused = await operator.post('/send', { ...transferForm(), 'mpesa.phone': '0712' })
  expect([refused.status, refused.html]).toEqual([422, expect.stringContaining('value="0712"')])

  const form = hiddenFields(await operator.submit('/send', transferForm()))
  const [first, second] = await Promise.all([operator.post('/send', form), operator.post('/send', form)])
  expect(first.location).toMatch(/transfers\/tr_/)
  expect(second.location).toBe(first.location)
})
