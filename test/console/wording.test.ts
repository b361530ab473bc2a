import { afterAll, beforeAll, expect, test } from 'vitest'
import { importStatement } from '../support/bank.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { workbook } from '../support/workbook.ts'
import { hiddenFields, signIn } from './visitor.ts'

const apiTalk =
  /\b(?!(?:acct|dep|draft|entry|adj|jr|case)_[\da-f])[a-z]+_[a-z]+|\w=\w|\/v1\/|JSON|the API gave|\bmpesa\b/

let sandbox, operator, account

beforeAll(async () => {
  sandbox = await startTestSandbox()
  operator = await signIn(sandbox.url, sandbox.keys.operator)
  account = await sandbox.fundedAccount()
}, 240_000)
afterAll(() => sandbox?.stop())

const upload = (raw, query = '') =>
  sandbox.as('client').must('POST', `/v1/batch-drafts?account_id=${account}&rail=mpesa${query}`, undefined, { raw })

function expectFault({ html }, name, words) {
  const [, fault] = new RegExp(`<p id="${name}-fault" class="fault">([^<]*)`).exec(html) ?? []
  expect(fault, name).toContain(words)
  expect(fault).not.toMatch(apiTalk)
}

test('a refusal is shown at its field, in the form’s own words', async () => {
  const journal = { debit: 'assets:bank', credit: 'equity:funding', amount: '1', currency: 'EUR', reason: 'A test' }
  const order = { account_id: account, name: 'Amina Otieno', 'mpesa.phone': '0712 345 678' }
  const draft = await upload('name,phone,amount (KES)\nAmina Otieno,0712345670,500\n')
  const approval = hiddenFields(await operator.get(`/drafts/${draft.id}`))
  for (const [path, form, name, value, words] of [
    ['/adjustments', journal, 'reason', '', 'Fill this in.'],
    ['/adjustments', journal, 'debit', 'liabilities:in-transit', 'only with the case of a break.'],
    ['/adjustments', journal, 'case_id', '7', 'Choose a case from the list.'],
    ['/erasures', { reason: 'Asked' }, 'account_id', 'Lena', 'Give one of these, or its reference: Lena Vogt'],
    ['/erasures', { reason: 'Asked' }, 'phone', '0712345678', 'Add the country code.'],
    ['/send', order, 'amount', '9000', 'M-Pesa pays from'],
    ['/send', order, 'amount', '1.005', 'at most 2 decimals, such as 1,250.50.'],
    ['/send', { ...order, amount: '10' }, 'reference', 'x'.repeat(130), 'M-Pesa shows at most'],
    [`/drafts/${draft.id}/approve`, approval, 'max_send', '1', 'Allow at least that much.'],
    [`/accounts/${account}/fundings`, { kind: 'withdrawal' }, 'amount', '99999', 'available'],
  ])
    expectFault(await operator.post(path, { ...form, [name]: value }), name, words)
})

test('a refused upload marks the file, or the choice that is at fault', async () => {
  function post(path, fields, file?) {
    const body = new FormData()
    for (const [name, value] of Object.entries(fields)) body.set(name, value)
    if (file) body.set('file', new Blob([file]), 'upload')
    return operator.get(path, { method: 'POST', body, headers: { origin: sandbox.url } })
  }
  const choices = { account_id: account, rail: 'mpesa' }
  expectFault(await post('/drafts', choices), 'file', 'Choose a file.')
  expectFault(await post('/drafts', { ...choices, decimal: 'dot' }, 'name'), 'decimal', 'Choose one from the list.')
  expectFault(await post('/bank', {}, '<Document>'), 'file', 'not well-formed')
})

test('what is wrong with a payroll points to the form below it, and not to the API’s options', async () => {
  const row = 'Amina Otieno,0712345670'
  const rows = [
    ['name', 'phone', 'amount (KES)'],
    [...row.split(','), 500],
  ]
  for (const [file, words, query] of [
    [`name,phone,amount\n${row},500`, 'Choose which under Amounts'],
    [`name,phone,amount (KES)\n${row},500`, 'the choice under Amounts agree', '&amount_currency=send'],
    [`name,phone,amount (KES)\n${row},"3,000"`, 'choose the decimal mark below'],
    [`name,phone,multiplier\n${row},2`, 'that it multiplies below'],
    [
      `name,other,amount (KES)\n${row},500`,
      'M-Pesa needs a column for the phone. Add one headed “phone”, or choose the column',
    ],
    [`name,phone,amount,amount\n${row},2,3`, 'Rename one, or choose the column below'],
    [`name,phone,amount\n${row},500`, 'Choose another below', '&columns=amount:Pay'],
    [workbook({ name: 'March', rows }, { name: 'April', rows }), 'Name one below'],
  ]) {
    const { text } = await operator.get(`/drafts/${(await upload(file, query)).id}`)
    const [findings] = /What is wrong.*Upload the corrected file/.exec(text)
    expect(findings).toContain(words)
    expect(findings).not.toMatch(apiTalk)
  }
})

// Last, because it skips two weeks.
test('a deposit that an old statement may have credited asks whether it is that money, and is booked if not', async () => {
  const day = sandbox.clock.now().toISOString().slice(0, 10)
  await importStatement(sandbox, { day, entries: [{ amount: '12.34' }] })
  const [entry] = await sandbox.all('/v1/bank-entries')
  await operator.post('/bank/entries', { entry: entry.id, as: 'deposit', account_id: account })
  await sandbox.advance(15 * 86_400)
  const deposit = (more) =>
    operator.post(`/accounts/${account}/fundings`, { kind: 'deposit', amount: '12.34', ...more })
  expectFault(await deposit({}), 'amount', 'Say below whether this is that money.')
  expect((await deposit({ same_as: 'other' })).status).toBe(303)
})
