import { afterAll, beforeAll, expect, test } from 'vitest'
import { apiRoutes } from '../gateway/app/http.ts'
import { sandboxConsole } from '../gateway/app/sandbox/console.ts'
import { rolesFor } from '../gateway/http/access.ts'
import { consoleRoutes } from '../gateway/http/console/index.ts'
import { requireSecondPerson } from '../gateway/operations/approval.ts'
import { roles } from '../gateway/records/roles.ts'
import { signIn } from './console/visitor.ts'
import { eur } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
const keys = {}
const newKey = (fields, path = '/v1/keys') => sandbox.post(path, { name: 'A test', ...fields })
const statusOf = async (role, ...request) => (await sandbox.as(keys[role]).request(...request)).status

beforeAll(async () => {
  sandbox = await startTestSandbox()
  for (const role of roles) keys[role] = (await newKey({ name: role, roles: [role] }, '/sandbox/keys')).secret
})
afterAll(() => sandbox?.stop())

/**
 * Who besides an operator may change what, stated apart from the routes. The first line that fits a path counts, and a
 * route that fits none fails the walk.
 */
const changers = [
  [/\/name-checks?$|\/recipients\b/, ['client']],
  [/^\/(v1|sandbox)\/keys|^\/send$/, []],
  [/\/accounts\/:id\/(deposits|withdrawals|fundings)$/, ['funding']],
  [/\/(prices|returns?)$|\/treasury\//, ['treasury']],
  [/^(\/v1)?\/bank|\/reverse$/, ['treasury', 'funding']],
  [/^\/v1\/accounts\/:id$/, ['client', 'compliance']],
  [/\/(batch-drafts|drafts|adjustments)\/:id\/approve$/, ['approver']],
  [/\/adjustments\/:id\/reject$/, ['approver', 'treasury']],
  [/^(\/v1)?\/(adjustments|treasury|periods)/, ['treasury']],
  [/drafts\/:id\/(discard|remove-rows)$/, ['client', 'approver']],
  [/^\/(drafts|batches\/:id\/(retry|repeat))$/, ['client']],
  [/^\/((transfers|batches)\/:id\/cancel|accounts\/(new|:id\/details))$/, ['client']],
  [/^\/accounts\/:id\/limits$/, ['compliance']],
  [/^\/v1\/screenings$/, ['compliance', 'auditor']],
  [/\/(un)?freeze$|sanctions-list|\/review|\/erasures/, ['compliance']],
  [/\/cases\/:id(\/resolve)?$/, ['compliance', 'treasury']],
  [/^(\/v1)?\/(rates|reconciliation|rails$)|\/(pause|resume)$/, ['treasury']],
  [/^\/v1\/(accounts|quotes|transfers|batches|batch-drafts|webhooks)|^\/sandbox/, ['client']],
]

function expectedToChange(path) {
  const [, allowed] = changers.find(([pattern]) => pattern.test(path)) ?? expect.fail(`Say who may change ${path}.`)
  return roles.filter((role) => role === 'operator' || allowed.includes(role))
}

async function admitted(candidates, statusFor) {
  const statuses = await Promise.all(candidates.map(statusFor))
  expect(statuses).not.toContain(401)
  return candidates.filter((_, index) => statuses[index] !== 403)
}

test('every route of the API admits the roles that it should, and no others', async () => {
  const { paths } = await sandbox.get('/openapi.json')
  const declared = apiRoutes(sandbox.services)
  for (const [template, item] of Object.entries(paths)) {
    const path = template.replaceAll(/\{\w+\}/g, ':id')
    for (const method of Object.keys(item)) {
      // An unknown query field stops each request before it can do anything.
      const open = await admitted(roles, (role) => statusOf(role, method.toUpperCase(), `${path}?stop=here`))
      if (method !== 'get') expect(open, `${method} ${path}`).toEqual(expectedToChange(path))
      else expect(open, path).toEqual(expect.arrayContaining(['auditor', 'operator']))
      if (/screenings|sanctions|audit-log/.test(path)) expect(open, path).not.toContain('treasury')
      const route = declared.find((each) => each.method === method && each.path === path)
      if (route) expect(open, `${method} ${path}`).toEqual(rolesFor(route))
    }
  }
})

test('every page and action of the console admits the roles that it should, and no others', async () => {
  await expect(signIn(sandbox.url, keys.client)).rejects.toThrow('403')
  await expect(signIn(sandbox.url, keys.funding)).rejects.toThrow('403')
  const staff = roles.filter((role) => role !== 'client' && role !== 'funding')
  const visitors = {}
  for (const role of staff) visitors[role] = await signIn(sandbox.url, keys[role])
  for (const [method, path, access] of consoleRoutes(sandboxConsole(sandbox.services))) {
    const open = await admitted(staff, async (role) => (await visitors[role][method](path.replace(/\/$/, ''))).status)
    const expected = method === 'get' ? rolesFor({ access, method }) : expectedToChange(path)
    expect(open, `${method} ${path}`).toEqual(expected.filter((role) => staff.includes(role)))
  }
})

test('a key with several roles may do what each may, and a client alone cannot invent a deposit', async () => {
  const deposit = [`/v1/accounts/${await sandbox.fundedAccount()}/deposits`, eur('5.00')]
  const refusal = await sandbox.as(keys.client).request('POST', ...deposit)
  expect(refusal.body).toMatchObject({ code: 'forbidden', detail: expect.stringContaining('funding') })
  const both = await newKey({ roles: ['funding', 'client'] })
  expect(both).toMatchObject({ roles: ['client', 'funding'] })
  expect(both).not.toHaveProperty('role')
  await sandbox.as(both.secret).post(...deposit)
  await sandbox.as(both.secret).fundedAccount()
  for (const fields of [{}, { roles: [] }, { role: 'client' }]) {
    const { status, body } = await sandbox.request('POST', '/v1/keys', { name: 'A test', ...fields })
    expect([status, body.detail]).toEqual([422, expect.stringContaining('"roles": ["client"]')])
  }
})

test('compliance sets an account’s limits and not its details, and a bound key holds no other role', async () => {
  const id = await sandbox.fundedAccount()
  expect(await statusOf('compliance', 'PATCH', `/v1/accounts/${id}`, { limits: { per_day: eur('9.00') } })).toBe(200)
  expect(await statusOf('compliance', 'PATCH', `/v1/accounts/${id}`, { name: 'Someone Else' })).toBe(403)
  const bound = { name: 'A test', roles: ['client', 'funding'], account_id: id }
  expect((await sandbox.request('POST', '/v1/keys', bound)).status).toBe(422)
})

test('treasury neither sees matches nor decides a review', async () => {
  const { id } = await sandbox.send(await sandbox.fundedAccount(), { name: 'Test Sanctioned' })
  const [review] = await sandbox.all(`/v1/cases?transfer_id=${id}`)
  const resolve = ['POST', `/v1/cases/${review.id}/resolve`, { decision: 'reject', reason: 'A true match.' }]
  expect(await sandbox.as(keys.treasury).all(`/v1/cases?transfer_id=${id}`)).toEqual([])
  expect(await statusOf('treasury', 'GET', `/v1/cases/${review.id}`)).toBe(403)
  expect(await statusOf('treasury', ...resolve)).toBe(403)
  const pageFor = async (role) => (await (await signIn(sandbox.url, keys[role])).get(`/transfers/${id}`)).text
  expect(await pageFor('compliance')).toContain('Matches')
  expect(await pageFor('treasury')).not.toContain('Matches')
  expect(await statusOf('compliance', ...resolve)).toBe(200)
})

test('keys that go back to one maker are one person', async () => {
  const [ada, bob] = [
    await newKey({ roles: ['operator'] }, '/sandbox/keys'),
    await newKey({ roles: ['operator'] }, '/sandbox/keys'),
  ]
  const madeBy = (maker) => sandbox.as(maker.secret).post('/v1/keys', { name: 'Made', roles: ['operator'] })
  const [child, sibling, bobs] = [await madeBy(ada), await madeBy(ada), await madeBy(bob)]
  const grandchild = await madeBy(child)
  const approve = (maker, approver) =>
    requireSecondPerson(sandbox.services.db, { thing: 'draft', madeBy: maker.id }, { keyId: approver.id, name: '' })
  for (const pair of [
    [ada, ada],
    [ada, child],
    [child, ada],
    [child, sibling],
    [ada, grandchild],
  ])
    await expect(approve(...pair)).rejects.toMatchObject({ code: 'own_work', status: 403 })
  for (const pair of [
    [ada, bob],
    [child, bob],
    [grandchild, bobs],
  ])
    await expect(approve(...pair)).resolves.toBeUndefined()
})

test('a key shows when it was last used, and stops at its expiry, in the console too', async () => {
  const { now } = await sandbox.get('/sandbox/clock')
  const key = await newKey({ roles: ['auditor'], expires_at: new Date(Date.parse(now) + 3_600_000).toISOString() })
  const listed = async () => (await sandbox.all('/v1/keys')).find(({ id }) => id === key.id)
  expect((await listed()).last_used_at).toBeNull()
  const visitor = await signIn(sandbox.url, key.secret)
  expect(Date.parse((await listed()).last_used_at)).toBeGreaterThanOrEqual(Date.parse(now))

  await sandbox.advance(3_601)
  expect((await visitor.get('/cases')).location).toMatch(/sign-in/)
  await expect.poll(async () => (await sandbox.as(key.secret).request('GET', '/v1/chain')).status).toBe(401)
  expect((await sandbox.request('POST', '/v1/keys', { name: 'Late', roles: ['client'], expires_at: now })).status).toBe(
    422,
  )
})
