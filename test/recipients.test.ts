import { afterAll, beforeAll, expect, test } from 'vitest'
import { createClient } from '../gateway/client/index.ts'
import { signIn } from './console/visitor.ts'
import { accountOn, eur, order } from './support/api.ts'
import { tablesHolding } from './support/dump.ts'
import { startTestSandbox } from './support/sandbox.ts'

const month = 31 * 86_400
const holders = new Map()
let sandbox, client, approver
beforeAll(async () => {
  sandbox = await startTestSandbox({
    policy: { legalRetentionMs: 0, eraseAfterMs: 12 * month * 1000 },
    rewire({ settings }) {
      settings.corridors.mpesa.rail.lookUpName = async ({ phone }) =>
        holders.has(phone) ? { kind: 'found', name: holders.get(phone) } : { kind: 'unknown' }
    },
  })
  client = createClient({ url: sandbox.url, key: sandbox.keys.client })
  approver = sandbox.as('approver')
})
afterAll(() => sandbox?.stop())

const phone = () => accountOn.mpesa().phone
const save = (account, fields = {}) =>
  client.recipients.create({ account_id: account, rail: 'mpesa', name: 'Amina Otieno', phone: phone(), ...fields })
const to = ({ id }, more = {}) => ({ quote: { rail: 'mpesa', send: eur('20.00') }, recipient_id: id, ...more })
const csv = (...lines) => lines.map((line) => [line].flat().join()).join('\n')
const header = 'name,phone,amount (KES)'
const upload = (account, ...lines) => client.drafts.create(csv(...lines), { account_id: account, rail: 'mpesa' })
const importing = (account, lines, query = {}) =>
  client.recipients.import(csv(...lines), { account_id: account, rail: 'mpesa', ...query })
const brief = (findings) =>
  findings.filter(({ code }) => code !== 'names_unchecked').map(({ line, code }) => `${line} ${code}`)
const refusal = (code, field) => ({ code, problem: { errors: [{ field }] } })
async function pay({ id }) {
  const { batch_id: batch } = await approver.post(`/v1/batch-drafts/${id}/approve`, { accept_warnings: true })
  return client.batches.wait(batch)
}
const phonesOf = async ({ id }) => (await client.drafts.rows(id)).data.map(({ recipient }) => recipient.phone)

test('a saved recipient is paid by id, shows its history, and says who changed its account and when', async () => {
  const account = await sandbox.fundedAccount()
  const [first, second] = [phone(), phone()]
  const saved = await save(account, {
    phone: first.replace('+254', '0'),
    external_id: 'E1',
    address: { city: 'Kisumu' },
  })
  expect(saved).toMatchObject({ phone: first, account_changed_at: null, address: { city: 'Kisumu', country: 'KE' } })
  const sent = await client.transfers.create({ account_id: account, ...to(saved) })
  expect(await client.transfers.wait(sent.id)).toMatchObject({
    status: 'completed',
    recipient_id: saved.id,
    recipient: { phone: first },
  })

  expect(
    (await client.recipients.update(saved.id, { name: 'Amina W. Otieno', phone: first })).account_changed_at,
  ).toBeNull()
  const changed = await sandbox.must('PATCH', `/v1/recipients/${saved.id}`, { phone: second })
  expect(changed).toMatchObject({
    name: 'Amina W. Otieno',
    address: { city: 'Kisumu' },
    account_changed_at: expect.any(String),
    account_changes: [{ former: { rail: 'mpesa', account: { phone: first } } }],
  })
  expect(changed.account_changed_by.id).not.toBe(saved.created_by.id)
  const batch = await client.batches.create({ account_id: account, transfers: [to(saved), order()] })
  const history = await client.transfers.list({ recipient_id: saved.id })
  expect(history.data.map(({ id, recipient }) => [id, recipient.phone])).toEqual([
    [batch.transfer_ids[0], second],
    [sent.id, first],
  ])
  expect((await client.recipients.list({ account_id: account, name: 'otieno ámina' })).data).toMatchObject([
    { id: saved.id },
  ])

  await client.recipients.delete(saved.id)
  await expect(client.transfers.create({ account_id: account, ...to(saved) })).rejects.toMatchObject(
    refusal('invalid_recipient', 'recipient_id'),
  )
  await expect(client.recipients.update(saved.id, { name: 'Amina' })).rejects.toMatchObject({ code: 'not_found' })
  expect((await client.recipients.list({ account_id: account })).data).toEqual([])
  await save(account, { external_id: 'E1' })
})

test('a recipient belongs to its account and its rail, and bad fields are named', async () => {
  const [account, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const saved = await save(account, { external_id: 'E1' })
  const send = (body) => client.transfers.create({ account_id: account, ...to(saved), ...body })
  await expect(send({ account_id: other })).rejects.toMatchObject(refusal('invalid_recipient', 'recipient_id'))
  await expect(send({ quote: { rail: 'nip', send: eur('20.00') } })).rejects.toThrow(/paid by M-Pesa/)
  await expect(send({ recipient: order().recipient })).rejects.toMatchObject(refusal('invalid_request', 'recipient'))
  await expect(save(account, { external_id: 'E1' })).rejects.toMatchObject(refusal('recipient_exists', 'external_id'))
  await expect(save(account, { phone: '12' })).rejects.toMatchObject(refusal('invalid_recipient', 'phone'))
  const bound = sandbox.as(
    (await sandbox.post('/v1/keys', { name: 'Other', roles: ['client'], account_id: other })).secret,
  )
  for (const method of ['GET', 'DELETE'])
    expect((await bound.request(method, `/v1/recipients/${saved.id}`)).status).toBe(404)
  expect([await bound.all('/v1/recipients'), await bound.all(`/v1/transfers?recipient_id=${saved.id}`)]).toEqual([
    [],
    [],
  ])
})

test('a name check is kept, is made again for a new account, and the holder’s name is screened with each transfer', async () => {
  const account = await sandbox.fundedAccount()
  const [own, others] = [phone(), phone()]
  holders.set(own, 'OTIENO AMINA').set(others, 'Test Sanctioned')
  const saved = await save(account, { phone: own })
  expect(saved.name_check).toMatchObject({ result: 'match', held_name: 'OTIENO AMINA' })
  expect((await client.recipients.update(saved.id, { phone: others })).name_check).toMatchObject({
    result: 'mismatch',
    held_name: 'Test Sanctioned',
  })
  holders.delete(others)
  expect((await client.recipients.checkName(saved.id)).name_check.result).toBe('mismatch')
  await client.recipients.update(saved.id, { name: 'Baraka Mwangi' })
  const { id } = await client.transfers.create({ account_id: account, ...to(saved) })
  expect((await client.transfers.wait(id)).status).toBe('in_review')
})

test('a salary that is redirected is warned of in a draft and a dry run, saved or not, until it has been paid there', async () => {
  const account = await sandbox.fundedAccount()
  const [amina, baraka, thief] = [phone(), phone(), phone()]
  const march = [
    header,
    ['Amina Otieno', amina, 1000],
    ['Baraka Mwangi', baraka, 2000],
    ['Test Rejected', phone(), 500],
  ]
  await pay(await upload(account, ...march))
  await sandbox.advance(month)
  const april = [
    header,
    ['OTIENO Amina', thief, 1100],
    ['Baraka Mwangi', baraka, 2100],
    ['Test Rejected', phone(), 500],
    ['Chege Kamau', phone(), 900],
  ]
  const draft = await upload(account, ...april)
  expect(brief(draft.warnings)).toEqual(['2 account_changed'])
  const redirected = order({ amount: '10.00', recipient: { name: 'Amina Otieno', phone: thief } })
  const warnedOf = async (from) =>
    (
      await client.batches.dryRun({ account_id: from, transfers: [order({ name: 'Chege Kamau' }), redirected] })
    ).warnings.filter(({ code }) => code === 'account_changed')
  expect(await warnedOf(account)).toMatchObject([{ row: 1 }])
  expect(await warnedOf(await sandbox.fundedAccount())).toEqual([])
  const many = Array.from({ length: 12 }, (_, index) => [`Worker ${index}`, phone(), 500])
  expect(brief((await upload(account, ...april, ...many)).warnings)).toEqual(['2 account_changed'])

  await pay(draft)
  expect(await warnedOf(account)).toMatchObject([{ row: 0 }])
})

test('a payee whose name has changed too is known by an employee’s number, or by a former account', async () => {
  const account = await sandbox.fundedAccount()
  const [chege, faith] = [phone(), phone()]
  const gone = await save(account, { external_id: 'E1' })
  const ofStaff = (...rows) => upload(account, `Staff no,${header}`, ...rows)
  await pay(
    await ofStaff(
      ['E1', gone.name, gone.phone, 900],
      ['E2', 'Chege Kamau', chege, 800],
      ['', 'Faith Achieng', faith, 700],
    ),
  )
  await client.recipients.delete(gone.id)
  await save(account, { name: 'A. Otyeno', external_id: 'E1' })
  const moved = await save(account, { name: 'Faith Achieng', phone: faith })
  await client.recipients.update(moved.id, { name: 'Fayth Acheing', phone: phone() })

  const byId = await upload(account, 'Staff no,amount (KES)', 'E1,900', `${moved.id},700`)
  expect(brief(byId.warnings)).toEqual(['2 account_changed', '3 account_changed'])
  expect(brief((await ofStaff(['E2', 'C. Kamao', phone(), 800])).warnings)).toEqual(['2 account_changed'])
})

test('a file saves its people, all or none, and changes an account only when told to', async () => {
  const account = await sandbox.fundedAccount()
  const [amina, baraka, next] = [phone(), phone(), phone()]
  const staff = [
    'Employee ID,Name,Phone,Town',
    ['E1', 'Amina Otieno', amina, 'Kisumu'],
    ['E2', 'Baraka Mwangi', baraka, ''],
  ]
  await expect(
    importing(account, [...staff, ['E3', 'Chege Kamau', '12', ''], ['E1', 'Daudi Ali', next, '']]),
  ).rejects.toMatchObject({
    code: 'import_refused',
    problem: {
      errors: [
        { field: 'phone', message: expect.stringMatching(/^Line 4/) },
        { message: expect.stringMatching(/^Line 5: Line 2/) },
      ],
    },
  })
  expect(await importing(account, staff)).toMatchObject({ created: 2, updated: 0 })
  expect(await importing(account, [`${header},external_id`, ['Amina Otieno', amina, 100, 'pay-1']])).toMatchObject({
    created: 0,
    unchanged: 1,
  })
  const moved = [staff[0], ['E1', 'Amina Otieno', next, '']]
  await expect(importing(account, moved)).rejects.toThrow(/accept_changes/)
  expect(await importing(account, moved, { accept_changes: true })).toMatchObject({
    updated: 1,
    warnings: [{ code: 'account_changed' }],
  })
  expect((await client.recipients.list({ account_id: account, external_id: 'E1' })).data).toMatchObject([
    { phone: next, address: { city: 'Kisumu' }, account_changes: [{ former: { account: { phone: amina } } }] },
  ])
  const { phone: shared } = await save(account, { name: 'Daudi Ali' })
  const twice = ['E3', 'E4'].map((id) => [id, 'Daudi Ali', shared, ''])
  expect(await importing(account, [staff[0], ...twice])).toMatchObject({ updated: 1, created: 1 })
})

test('a payroll names saved recipients by id or external id, and a draft says when one has changed since', async () => {
  const account = await sandbox.fundedAccount()
  const [amina, baraka] = [
    await save(account, { external_id: 'E1' }),
    await save(account, { name: 'Baraka Mwangi', external_id: 'E2' }),
  ]
  const iban = await save(account, {
    name: 'Jonas Weber',
    rail: 'sepa_instant',
    phone: undefined,
    ...accountOn.sepa_instant(),
  })
  const file = ['recipient_id,amount (EUR)', 'E1,10', `${baraka.id},20`, `${iban.id},31`]
  const draft = await client.drafts.create(csv(...file), { account_id: account })
  expect((await client.drafts.rows(draft.id)).data).toMatchObject(
    [amina, baraka, iban].map(({ id, rail }) => ({ recipient_id: id, rail })),
  )
  expect(brief((await upload(account, ...file, 'E9,5')).errors)).toEqual(['5 recipient_unknown'])
  expect(brief((await upload(account, ...file, 'E1,61')).warnings)).toContain('5 may_be_total')
  expect(brief((await upload(account, ...file, 'E9,61')).errors)).toEqual(['5 recipient_unknown'])
  expect((await upload(account, `${file[0]},note`, 'E1,10,', 'E2,20,', 'E2,30,Subtotal', 'E1,5,')).row_count).toBe(3)
  const others = await upload(account, 'Staff no,name,rail,amount (EUR)', 'E1,Chege Kamau,,10', 'E2,,nip,10')
  expect(brief(others.errors)).toEqual(['2 invalid_recipient', '3 rail_differs'])
  expect(brief((await upload(account, 'amount (EUR),Staff no,Tel', ['10', 'E1', phone()])).warnings)).toEqual([
    '1 column_unread',
  ])
  expect((await upload(account, file[0], 'e1,10')).errors[0].detail).toMatch(/^None of the file’s ids/)
  const withAccounts = await upload(
    account,
    `Staff no,${header}`,
    ['E1', 'Amina Otieno', '', 500],
    ['E2', 'Baraka Mwangi', phone(), 500],
    ['E7', 'Daudi Ali', phone(), 500],
    ['E1', '', '', 1500],
  )
  expect(withAccounts.errors).toMatchObject([{ line: 2, field: 'phone' }])
  expect([brief(withAccounts.warnings), withAccounts.row_count]).toEqual([['3 differs_from_saved'], 3])

  await client.recipients.update(amina.id, { phone: phone() })
  expect(
    (await approver.request('POST', `/v1/batch-drafts/${draft.id}/approve`, { accept_warnings: true })).body.code,
  ).toBe('draft_changed')
  expect(brief((await client.drafts.get(draft.id)).warnings)).toEqual(['2 recipient_changed'])
  expect((await phonesOf(draft))[0]).toBe(amina.phone)
})

test('a past payroll becomes next month’s draft, with corrections and saved changes, and without what was stopped', async () => {
  const account = await sandbox.fundedAccount()
  const [amina, left] = [await save(account), await save(account, { name: 'Daudi Ali' })]
  const [big, corrected] = [phone(), phone()]
  const rows = [
    ['Amina Otieno', amina.phone, 1000],
    ['Baraka Mwangi', big, 300000],
    ['Test Rejected', phone(), 700],
    ['Daudi Ali', left.phone, 800],
    ['Test Sanctioned', phone(), 900],
  ]
  const batch = await pay(
    await upload(
      account,
      `${header},external_id,reference`,
      ...rows.map((row, index) => [...row, `jan-${index}`, 'January']),
    ),
  )
  await client.transfers.cancel(batch.transfer_ids.at(-1))
  await pay(await upload(account, `${header},transfer_id`, ['Chege Kamau', corrected, 750, batch.transfer_ids[3]]))
  const moved = await client.recipients.update(amina.id, { name: 'Faith Njeri', phone: phone() })
  await client.recipients.delete(left.id)
  await sandbox.advance(month)

  const draft = await client.batches.repeat(batch.id, { reference: 'February', purpose: 'salary' })
  expect(draft).toMatchObject({
    status: 'ready',
    repeat_of: batch.id,
    row_count: 3,
    total_receive: [{ amount: '301750.00' }],
  })
  expect(brief(draft.warnings)).toEqual(['2 account_changed', '3 over_rail_limit', '5 row_left_out', '6 row_left_out'])
  expect(await phonesOf(draft)).toEqual([moved.phone, big, big, corrected])
  const next = await pay(draft)
  expect((await client.transfers.list({ batch_id: next.id })).data).toMatchObject(
    Array(4).fill({ status: 'completed', reference: 'February', purpose: 'salary', external_id: null }),
  )
  expect(brief((await client.batches.repeat(batch.id)).warnings)).toEqual(
    expect.arrayContaining(['null file_paid_before', '2 paid_before']),
  )
})

test('a retry pays a saved recipient as it has been corrected since', async () => {
  const account = await sandbox.fundedAccount()
  const saved = await save(account, { name: 'Test Rejected' })
  const batch = await client.batches.wait(
    (await client.batches.create({ account_id: account, transfers: [to(saved)] })).id,
  )
  const mended = await client.recipients.update(saved.id, { name: 'Amina Otieno', phone: phone() })
  expect(await phonesOf(await client.batches.retry(batch.id))).toEqual([mended.phone])
})

test('a failed row whose saved recipient has been corrected and paid singly is not retried', async () => {
  const account = await sandbox.fundedAccount()
  const saved = await save(account, { name: 'Test Rejected' })
  const payment = to(saved, { external_id: 'jan-1' })
  const batch = await client.batches.wait(
    (await client.batches.create({ account_id: account, transfers: [payment] })).id,
  )
  await client.recipients.update(saved.id, { name: 'Amina Otieno', phone: phone() })
  await client.transfers.create({ account_id: account, ...payment })
  await expect(client.batches.retry(batch.id)).rejects.toMatchObject({ code: 'nothing_to_retry' })
})

test('a saved recipient takes what it lacks from its line, also in a retry and a repeat, whose key is replayed', async () => {
  const account = await sandbox.fundedAccount()
  const saved = await save(account, { name: 'Test Rejected', external_id: 'E1' })
  const batch = await pay(await upload(account, 'Staff no,amount (KES),Town,DOB', 'E1,900,Kisumu,1990-03-25'))
  const repeat = () => client.batches.repeat(batch.id, {}, { idempotencyKey: 'may' })
  const repeated = await repeat()
  for (const { id } of [repeated, await client.batches.retry(batch.id)]) {
    const [{ recipient }] = (await client.drafts.rows(id)).data
    expect(recipient).toMatchObject({ birth_date: '1990-03-25', address: { city: 'Kisumu', country: 'KE' } })
  }
  await client.recipients.delete(saved.id)
  expect((await repeat()).id).toBe(repeated.id)
})

test('the console saves, changes, imports and deletes recipients, and repeats a payroll', async () => {
  const account = await sandbox.fundedAccount()
  const visitor = await signIn(sandbox.url, sandbox.keys.operator)
  const list = `/accounts/${account}/recipients`
  const form = { rail: 'mpesa', name: 'Amina Otieno', 'mpesa.phone': phone(), 'address.city': 'Kisumu' }
  expect((await visitor.post(`${list}/new`, { ...form, 'mpesa.phone': '12' })).html).toContain(
    'aria-describedby="mpesa.phone-fault"',
  )
  const path = (await visitor.post(`${list}/new`, form)).location.replace('/console', '')
  const changed = await visitor.submit(`${path}/change`, {
    ...form,
    rail: 'sepa_instant',
    'sepa_instant.iban': 'DE89 3704 0044 0532 0130 00',
  })
  expect(changed.text).toMatch(/DE89370400440532013000.*Former accounts/)
  expect(changed.text).toContain(form['mpesa.phone'])
  expect((await visitor.upload(`${list}/import`, 'name,phone\nBaraka Mwangi,12', { rail: 'mpesa' })).text).toContain(
    'Line 2',
  )
  await visitor.upload(`${list}/import`, `name,phone\nBaraka Mwangi,${phone()}`, { rail: 'mpesa' })
  await visitor.post(`${path}/delete`)
  const { text } = await visitor.get(list)
  expect([text.includes('Baraka Mwangi'), text.includes('Amina Otieno')]).toEqual([true, false])
  const batch = await client.batches.create({ account_id: account, transfers: [order()] })
  expect((await visitor.submit(`/batches/${batch.id}/repeat`, { name: 'May' })).text).toMatch(/May\s+To approve/)
})

test('an erasure takes a recipient out of every account’s list, and out of the history of one that has moved', async () => {
  const [account, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const person = {
    name: 'Zawadi Kiplagat',
    phone: '+254733444555',
    address: { line: '9 Jacaranda Close', city: 'Eldoret' },
  }
  const [saved, moved] = [await save(account, person), await save(other, person)]
  await client.recipients.update(moved.id, { name: 'Amina Otieno', phone: phone(), address: null })
  const { recipient } = await client.transfers.wait(
    (await client.transfers.create({ account_id: account, ...to(saved) })).id,
  )
  const erased = await sandbox.post('/v1/erasures', { recipient, reason: 'Zawadi asked.' })
  expect(erased).toMatchObject({ transfers_erased: 1, recipients_erased: 1 })
  expect(await tablesHolding(sandbox, ['zawadi', '733444555', 'jacaranda', 'eldoret'])).toEqual([])
  expect((await client.recipients.get(moved.id)).account_changes).toMatchObject([{ former: null }])
})

async function reviewOf({ id }) {
  await sandbox.advance(60)
  return (await sandbox.all('/v1/reviews')).find((review) => review.recipient_id === id && !review.transfer_id)
}
const decide = ({ id }, decision) =>
  sandbox.post(`/v1/cases/${id}/resolve`, { decision, reason: 'Wekesa was checked.' })
const statusOf = async (account, payment) =>
  (await client.transfers.wait((await client.transfers.create({ account_id: account, ...payment })).id)).status

test('a new list screens saved recipients again: an approval clears payday, and a rejection outlasts a new name', async () => {
  const [account, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const names = ['Barnabas Wekesa Simiyu', 'Cornelius Odhiambo Wafula']
  const [listed, namesake] = [await save(account, { name: names[0] }), await save(account, { name: names[1] })]
  expect(await reviewOf(listed)).toBeUndefined()
  const entries = names.map((name, index) => ({
    id: String(index),
    type: 'person',
    names: [{ name, kind: 'primary' }],
    birthDates: [],
    programs: [],
  }))
  await sandbox.must('PUT', '/v1/sanctions-list', { list: 'ours', entries })

  await client.recipients.update((await reviewOf(listed)).recipient_id, { name: 'Amina Otieno' })
  const review = await reviewOf(listed)
  expect(review).toMatchObject({
    account_id: account,
    recipient: { name: names[0] },
    matches: [{ party: 'recipient', list: 'ours' }],
  })
  expect((await (await signIn(sandbox.url, sandbox.keys.operator)).get(`/cases/${review.id}`)).text).toContain(
    'stays flagged',
  )
  const erasure = { recipient: { phone: listed.phone }, reason: 'They asked.' }
  expect((await sandbox.request('POST', '/v1/erasures', erasure)).body.detail).toContain('under review')
  await decide(review, 'reject')
  await decide(await reviewOf(namesake), 'approve')
  expect(await statusOf(account, to(namesake))).toBe('completed')
  expect(await statusOf(account, to(listed))).toBe('in_review')
  expect(await statusOf(other, order({ recipient: { name: 'Chege Kamau', phone: listed.phone } }))).toBe('in_review')
  await client.recipients.update(listed.id, { name: names[0] })
  expect([await reviewOf(listed), await reviewOf(namesake)]).toEqual([undefined, undefined])

  for (const { id } of (await sandbox.all('/v1/reviews')).filter(({ flagged_by: by }) => by.includes(listed.id)))
    await decide({ id }, 'reject')
  await sandbox.advance(1)
  await sandbox.post('/v1/erasures', erasure)
  expect(await tablesHolding(sandbox, ['simiyu', listed.phone.slice(4)])).toEqual([])
})

test('former details and deleted recipients are erased by age, and live ones stay', async () => {
  const account = await sandbox.fundedAccount('10.00', { birth_place: 'Wolfenbüttel' })
  await sandbox.must('PATCH', `/v1/accounts/${account}`, { birth_place: 'Celle' })
  const kept = await save(account)
  await client.recipients.delete((await save(account, { name: 'Imani Cheruiyot' })).id)
  await sandbox.advance(11 * month)
  expect(await tablesHolding(sandbox, ['wolfenb', 'cheruiyot'])).toHaveLength(2)
  await sandbox.advance(2 * month)
  expect(await tablesHolding(sandbox, ['wolfenb', 'cheruiyot'])).toEqual([])
  expect((await client.recipients.get(kept.id)).name).toBe('Amina Otieno')
})
