import { parse } from 'csv-parse/sync'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { forgetSecrets, reseal } from '../gateway/operations/secrets.ts'
import { createKeyring, newSecretsKey } from '../gateway/platform/keyring.ts'
import { findAccount } from '../gateway/records/accounts.ts'
import { formerDetailsOf, openDetails } from '../gateway/records/sender-details.ts'
import { textAt } from '../rails/formats/xml.ts'
import { bankDebtor } from '../rails/stand-ins/bank.ts'
import { signIn } from './console/visitor.ts'
import { accountOn, eur, order } from './support/api.ts'
import { tablesHolding } from './support/dump.ts'
import { startWithStandIns } from './support/stand-ins.ts'

const person = {
  name: 'Henrike Brandstetter',
  type: 'person',
  birth_date: '1988-04-12',
  birth_place: 'Quedlinburg, DE',
  nationality: 'de',
  phone: '0151 23456789',
  address: { line: 'Zwetschgenweg 12', city: 'Tuttlingen', postal_code: '78532' },
  document: { type: 'passport', number: 'C01X00T47' },
}
const grounds = { purpose: 'family_support', source_of_funds: 'salary' }

let sandbox
beforeAll(async () => {
  sandbox = await startWithStandIns({
    api: 'remittances',
    debtor: { ...bankDebtor, address: { town: 'Berlin', country: 'DE' } },
    policy: { detailsRequiredFromEurCents: 1_000_00n, legalRetentionMs: 0 },
  })
})
afterAll(() => sandbox?.stop())

const tryToSend = (account, options) =>
  sandbox.request('POST', '/v1/transfers', { account_id: account, ...order(options) })
async function missing(answer) {
  const { status, body } = await answer
  expect({ status, code: body.code }).toEqual({ status: 422, code: 'details_required' })
  return body.errors.map(({ field }) => field).sort()
}
const patch = (account, change) => sandbox.must('PATCH', `/v1/accounts/${account}`, change)
const upload = (account, file, query = '') =>
  sandbox
    .as('client')
    .must('POST', `/v1/batch-drafts?account_id=${account}&rail=mpesa${query}`, undefined, { raw: file })

test('a remittance is refused until it has every detail, and then reaches pawaPay with them', async () => {
  const account = await sandbox.fundedAccount('500.00', { name: person.name })
  const needed = ['sender.address', 'sender.address.postal_code', 'sender.phone', 'purpose', 'source_of_funds']
  const ofPerson = ['sender.document', 'sender.nationality']
  expect(await missing(tryToSend(account, { rail: 'mtn_momo' }))).toEqual([...needed, ...ofPerson].sort())
  expect((await sandbox.balance(account)).available).toEqual(eur('500.00'))
  const rail = (await sandbox.all('/v1/rails')).find(({ id }) => id === 'mtn_momo')
  expect(rail.requires).toEqual(needed)
  expect(rail.requires_when).toContainEqual({ details: ofPerson, sender_type: 'person', countries: null, from: null })

  await patch(account, person)
  const sent = await sandbox.send(account, { rail: 'mtn_momo', ...grounds })
  expect(sent).toMatchObject({ status: 'completed', ...grounds })
  expect([...sandbox.wallets.remittances.values()]).toMatchObject([
    {
      recipient: { recipientDetails: { firstName: 'Amina', lastName: 'Otieno' } },
      sender: {
        transactionDetails: {
          transactionReference: sent.id,
          originalAmount: '100',
          originalCurrency: 'EUR',
          buyFxRate: sent.rate,
          senderFees: String(Math.round(100 * sent.fees.corridor.amount + 100 * sent.fees.network.amount) / 100),
          purposeOfFunds: 'FAMILY_SUPPORT',
          sourceOfFunds: 'SALARY',
        },
        senderDetails: {
          firstName: 'Henrike',
          lastName: 'Brandstetter',
          nationality: 'DEU',
          phoneNumber: '4915123456789',
          address: { addressLine: 'Zwetschgenweg 12', postalCode: '78532', city: 'Tuttlingen', country: 'DEU' },
          identification: { type: 'PASSPORT', number: 'C01X00T47' },
        },
      },
    },
  ])
})

test('a payment to Switzerland needs both addresses, and its file names the sender as ultimate debtor', async () => {
  const account = await sandbox.fundedAccount('500.00', { name: 'Acme GmbH', type: 'organization' })
  const recipient = { name: 'Ueli Graf', iban: 'CH9300762011623852957' }
  expect(await missing(tryToSend(account, { rail: 'sepa_credit', recipient }))).toEqual([
    'recipient.address.city',
    'sender.address',
  ])
  await patch(account, { address: person.address, lei: '5299 00T8BM49AURSDO55' })
  await sandbox.submit(account, {
    rail: 'sepa_credit',
    purpose: 'salary',
    recipient: { ...recipient, address: { city: 'Zürich' } },
  })
  await expect.poll(() => sandbox.bank.work().then(() => sandbox.bank.payments.length), { timeout: 20_000 }).toBe(1)
  const [{ element, status }] = sandbox.bank.payments
  const paths = ['UltmtDbtr/Nm', 'UltmtDbtr/PstlAdr/TwnNm', 'UltmtDbtr/Id/OrgId/LEI', 'Cdtr/PstlAdr/Ctry', 'Purp/Cd']
  expect(paths.map((path) => textAt(element, path))).toEqual([
    'Acme GmbH',
    'Tuttlingen',
    '529900T8BM49AURSDO55',
    'CH',
    'SALA',
  ])
  expect(status).not.toBe('rejected')
})

test('from the operator’s amount all details are required, in any currency, and linked rows are added up', async () => {
  const account = await sandbox.fundedAccount()
  const all = [
    'purpose',
    'recipient.address.city',
    'sender.address',
    'sender.birth_date',
    'sender.birth_place',
    'sender.document',
  ]
  expect((await tryToSend(account, { amount: '999.99' })).status).toBe(202)
  expect(await missing(tryToSend(account, { amount: '1000.00' }))).toEqual(all)

  const dollars = await sandbox.fundedAccount('5000.00', { currency: 'USD', registration_number: 'HRB 1' })
  expect((await tryToSend(dollars, { amount: '1050.00', currency: 'USD' })).status).toBe(202)
  expect(await missing(tryToSend(dollars, { amount: '1300.00', currency: 'USD' }))).toEqual(all.slice(0, 3))

  await patch(account, person)
  const half = order({ amount: '500.00', purpose: 'salary' })
  const batch = { account_id: account, transfers: [order({ amount: '600.00' }), half, half] }
  const fields = ['transfers.1.recipient.address.city', 'transfers.2.recipient.address.city']
  expect(await missing(sandbox.request('POST', '/v1/batches', batch))).toEqual(fields)
  expect(await sandbox.post('/v1/batches', { ...batch, dry_run: true })).toMatchObject({
    ok: false,
    errors: fields.map((field, index) => ({ field, row: index + 1, code: 'details_required' })),
  })
})

test('a payroll carries towns and purposes, or takes one purpose, and its results can be uploaded with them', async () => {
  const account = await sandbox.fundedAccount('5000.00', person)
  const [first, second] = [accountOn.mpesa().phone, accountOn.mpesa().phone]
  const bare = await upload(account, `name,phone,amount (EUR)\nAmina Otieno,${first},1100\nBaraka Mwangi,${second},10`)
  expect(bare.errors.map(({ line, field, code }) => [line, field, code])).toEqual([
    [2, 'purpose', 'details_required'],
    [2, 'city', 'details_required'],
  ])
  const file = `Name,Phone,Amount (EUR),Town,Country,Purpose\nAmina Otieno,${first},1100,Kisumu,Kenya,\nBaraka Mwangi,${second},10,Arusha,Tanzania,School fees`
  const draft = await upload(account, file, '&purpose=salary')
  const { batch_id: id } = await sandbox.as('approver').post(`/v1/batch-drafts/${draft.id}/approve`)
  const expected = [
    { purpose: 'salary', recipient: { address: { city: 'Kisumu', country: 'KE' } } },
    { purpose: 'tuition_fees', recipient: { address: { city: 'Arusha', country: 'TZ' } } },
  ]
  expect((await sandbox.all(`/v1/transfers?batch_id=${id}`)).reverse()).toMatchObject(expected)
  const results = await sandbox.get(`/v1/batches/${id}/results.csv`)
  expect(parse(results, { columns: true, bom: true })[1]).toMatchObject({ city: 'Arusha', address_country: 'TZ' })
  const again = await upload(account, results, '&columns=transfer_id:')
  expect(await sandbox.all(`/v1/batch-drafts/${again.id}/rows`)).toMatchObject(expected)
})

test('a source of funds or a country that is not known is left out, with one warning for its column', async () => {
  const account = await sandbox.fundedAccount('500.00', person)
  const lines = ['Amina Otieno', 'Baraka Mwangi'].map(
    (name) => `${name},${accountOn.mpesa().phone},10,Kisumu,Nyanza,Q1`,
  )
  const draft = await upload(
    account,
    ['Name,Phone,Amount (EUR),Town,Country of residence,Source of funds', ...lines].join('\n'),
  )
  expect(draft.errors).toEqual([])
  expect(draft.warnings.filter(({ code }) => code.endsWith('_unknown'))).toMatchObject([
    { line: 2, code: 'address_country_unknown' },
    { line: 2, code: 'source_of_funds_unknown' },
  ])
  expect(JSON.stringify(await sandbox.all(`/v1/batch-drafts/${draft.id}/rows`))).not.toContain('Kisumu')
})

test.each([
  ['Town,Postal code', 'Kisumu,P.O. Box 30197-00100', 'too_long'],
  ['City,Employee ID', 'Kisumu,#N/A', 'formula_error'],
  ['City,City', 'Kisumu,Nairobi', 'column_ambiguous'],
])('a file with %s as %s is paid, with a warning, under a letterhead', async (headings, cells, code) => {
  const letterhead = 'Company,Address,City,Postcode,Source of funds,Purpose\nBirch Ltd,1 Elm St,Berlin,10115,,'
  const file = `${letterhead}\nName,Phone,Amount (EUR),${headings}\nAmina Otieno,${accountOn.mpesa().phone},10,${cells}`
  const draft = await upload(await sandbox.fundedAccount(), file)
  expect([draft.status, draft.warnings.map((warning) => warning.code)]).toEqual([
    'ready',
    expect.arrayContaining([code]),
  ])
})

test.each(['0151 23456789', '4915123456789', '004915123456789'])(
  'a German sender’s phone may be typed as %s',
  async (phone) => {
    const account = await sandbox.fundedAccount('1.00', { phone })
    expect((await sandbox.get(`/v1/accounts/${account}`)).phone).toBe('+4915123456789')
  },
)

test('a transfer keeps the details that it was accepted with, whatever the account says by the time it is paid', async () => {
  const account = await sandbox.fundedAccount('500.00', person)
  await sandbox.post('/v1/rails/mtn_momo/pause', { reason: 'Testing.' })
  const [first, second] = [
    await sandbox.submit(account, { rail: 'mtn_momo', ...grounds }),
    await sandbox.submit(account),
  ]
  await patch(account, { external_id: 'nothing that travels' })
  await patch(account, { name: 'Henrike Lindqvist', document: null })
  const later = await sandbox.submit(account)
  await sandbox.post('/v1/rails/mtn_momo/resume', { reason: 'Testing.' })
  expect((await sandbox.ended(first.id)).status).toBe('completed')
  expect(await sandbox.get(`/v1/transfers/${first.id}/receipt`)).toContain(person.name)
  expect([...sandbox.wallets.remittances.values()].at(-1).sender.senderDetails).toMatchObject({
    lastName: 'Brandstetter',
    identification: { number: 'C01X00T47' },
  })
  expect(await sandbox.get(`/v1/transfers/${second.id}/sender`)).toMatchObject({
    name: person.name,
    document: person.document,
  })
  expect(await sandbox.get(`/v1/transfers/${later.id}/sender`)).toMatchObject({
    name: 'Henrike Lindqvist',
    document: null,
  })
  const { db } = sandbox.services
  expect(await formerDetailsOf(db, (await findAccount(db, account)).number)).toHaveLength(1)
})

test('the name that a transfer carries is screened, and so is a later one, and so is where people live', async () => {
  const reviewOf = async ({ id }) => (await sandbox.all('/v1/reviews')).find((review) => review.transfer_id === id)
  const listed = await sandbox.fundedAccount('500.00', { name: 'Test Sanctioned' })
  const held = await sandbox.send(listed)
  await patch(listed, { name: 'Lena Vogt' })
  expect(await reviewOf(held)).toMatchObject({ sender: { name: 'Test Sanctioned' }, matches: [{ party: 'sender' }] })

  const limited = await sandbox.fundedAccount('500.00', { limits: { per_transfer: eur('10.00') } })
  const waiting = await sandbox.send(limited)
  await patch(limited, { name: 'Test Sanctioned' })
  await sandbox.post(`/v1/cases/${(await reviewOf(waiting)).id}/resolve`, {
    decision: 'approve',
    reason: 'Only a limit.',
  })
  expect((await sandbox.ended(waiting.id)).status).toBe('in_review')
  expect((await reviewOf(waiting)).matches).toMatchObject([{ party: 'sender', of_new_details: true }])

  const address = { city: 'Tehran', country: 'IR' }
  const rejected = { status: 'rejected', failure: { code: 'country_blocked' } }
  expect(await sandbox.send(await sandbox.fundedAccount('500.00', { address }))).toMatchObject(rejected)
  expect(
    await sandbox.send(await sandbox.fundedAccount(), { recipient: { ...order().recipient, address } }),
  ).toMatchObject(rejected)
})

test('a document’s number is whole only for compliance and operators, and is in no table, log or event', async () => {
  const account = await sandbox.fundedAccount('500.00', {
    ...person,
    document: { type: 'national_id', number: 'L01X00T99' },
  })
  const { id } = await sandbox.send(account, { rail: 'mtn_momo', ...grounds })
  for (const role of ['client', 'treasury', 'auditor', 'compliance', 'operator']) {
    const number = ['compliance', 'operator'].includes(role) ? 'L01X00T99' : '••••T99'
    const { secret } = await sandbox.post('/v1/keys', { name: role, roles: [role] })
    const api = sandbox.as(secret)
    const shown = [
      await api.get(`/v1/accounts/${account}`),
      (await api.get('/v1/accounts')).data[0],
      await api.get(`/v1/transfers/${id}/sender`),
    ]
    expect(
      shown.map(({ document }) => document.number),
      role,
    ).toEqual([number, number, number])
    if (role === 'client') continue
    const visitor = await signIn(sandbox.url, secret)
    for (const path of [`/accounts/${account}`, `/transfers/${id}`])
      expect((await visitor.get(path)).text, role).toContain(number)
  }
  const masked = await sandbox.request('PATCH', `/v1/accounts/${account}`, {
    document: { type: 'national_id', number: '••••T99' },
  })
  expect(masked.body.errors).toMatchObject([{ field: 'document.number', message: expect.stringContaining('masked') }])
  await patch(account, { document: { type: 'passport', number: 'L01X00T98' } })
  expect(await tablesHolding(sandbox, ['L01X00T9'])).toEqual([])
  expect(
    JSON.stringify([sandbox.logs, await sandbox.all('/v1/events'), await sandbox.all('/v1/audit-log')]),
  ).not.toContain('L01X00T9')
})

test('the console saves details, and keeps a masked number that was left as it was shown', async () => {
  const { secret } = await sandbox.post('/v1/keys', { name: 'Clerk', roles: ['client', 'treasury'] })
  const clerk = await signIn(sandbox.url, secret)
  const form = {
    name: 'Jonas Weber',
    country: 'DE',
    'address.city': 'Ulm',
    'document.type': 'passport',
    'document.number': 'C77X00T11',
  }
  const opened = await clerk.post('/accounts/new', { ...form, currency: 'EUR' })
  const account = opened.location.split('/').at(-1)
  expect((await clerk.get(`/accounts/${account}/manage`)).html).toContain('value="••••T11"')
  const change = (fields) => clerk.post(`/accounts/${account}/details`, { ...form, reason: 'Moved.', ...fields })
  await change({ 'address.city': 'Bonn', 'document.number': '••••T11' })
  expect(await sandbox.get(`/v1/accounts/${account}`)).toMatchObject({
    address: { city: 'Bonn', country: 'DE' },
    document: { number: 'C77X00T11' },
  })
  expect((await change({ lei: '529900T8BM49AURSDO56' })).text).toContain('This is not an LEI')
  await change({ 'document.type': '', 'document.number': '••••T11' })
  expect((await sandbox.get(`/v1/accounts/${account}`)).document).toBeNull()
})

test('an erased sender leaves no trace of any of their details, former ones and saved recipients included', async () => {
  const holder = {
    ...person,
    name: 'Ottoline Fairweather',
    birth_date: '1961-07-23',
    birth_place: 'Schwerte',
    phone: '+4915187654321',
    address: { line: 'Amselstieg 4', city: 'Buxtehude', postal_code: '21614' },
  }
  const traces = [
    'ottoline',
    'fairweather',
    '1961-07-23',
    'schwerte',
    '15187654321',
    'amselstieg',
    'buxtehude',
    'drosselgasse',
    'nakato',
    'medical_',
  ]
  const account = await sandbox.fundedAccount('200.00', holder)
  const saved = await sandbox.post('/v1/recipients', {
    account_id: account,
    rail: 'mtn_momo',
    name: 'Grace Nakato',
    ...accountOn.mtn_momo(),
  })
  const payment = {
    rail: 'mtn_momo',
    recipient: undefined,
    recipient_id: saved.id,
    ...grounds,
    purpose: 'medical_expenses',
  }
  await sandbox.send(account, payment)
  await patch(account, {
    address: { ...holder.address, line: 'Drosselgasse 9' },
    reason: 'Ottoline has left Amselstieg.',
  })
  const { id } = await sandbox.send(account, payment)
  const places = ['account', 'audit_log', 'former_details', 'recipient', 'transfer'].map((name) => `gateway.${name}`)
  expect((await tablesHolding(sandbox, traces)).sort()).toEqual(places)

  const erased = await sandbox.post('/v1/erasures', {
    account_id: account,
    reason: 'Ottoline, once of Amselstieg 4, passport C01X00T47, asked.',
  })
  expect(erased).toMatchObject({ transfers_erased: 2, recipients_erased: 1 })
  expect(await tablesHolding(sandbox, [...traces, 'C01X00T47'])).toEqual([])
  expect(await sandbox.get(`/v1/transfers/${id}/sender`)).toMatchObject({
    name: '[erased]',
    address: null,
    document: null,
  })
  expect((await sandbox.get('/v1/reconciliation')).breaks).toEqual([])
})

test('a new key takes over every document, former ones too, and a lost key takes only the documents', async () => {
  const { db, keyring } = sandbox.services
  const account = await sandbox.fundedAccount('1.00', person)
  await patch(account, { document: { type: 'passport', number: 'C02X00T48' } })
  const next = createKeyring([newSecretsKey()])
  const rotating = {
    ...next,
    hasOlderKeys: true,
    reseal: (sealed, place) => next.seal(keyring.open(sealed, place), place),
  }
  const rollBack = new Error('Undone.')
  const work = db.transaction(async (tx) => {
    await reseal(tx, rotating)
    const { number, details } = await findAccount(tx, account)
    const numbers = [details, ...(await formerDetailsOf(tx, number))].map(
      (each) => openDetails(next, number, each).document.number,
    )
    expect(numbers).toEqual(['C02X00T48', 'C01X00T47'])

    await forgetSecrets(tx, keyring, { keyId: null, name: 'test' }, new Date())
    const left = [(await findAccount(tx, account)).details, ...(await formerDetailsOf(tx, number))]
    expect(left.map(({ document, phone }) => [document, phone])).toEqual(Array(2).fill([undefined, '+4915123456789']))
    throw rollBack
  })
  await expect(work).rejects.toBe(rollBack)
})
