import { afterAll, beforeAll, expect, test } from 'vitest'
import { accountOn } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const listed = 'Yefrem Platonovich Vorshakov'
const disguised = 'Yefrem Kuzmich Vorshakov'
let sandbox, first, second, heldName

beforeAll(async () => {
  sandbox = await startTestSandbox({
    rewire(wiring) {
      wiring.settings.corridors.mpesa.rail.lookUpName = async () => ({ kind: 'found', name: heldName })
      return wiring
    },
  })
  const entries = [
    { id: '1', type: 'person', names: [{ name: listed, kind: 'primary' }], birthDates: [], programs: [] },
  ]
  await sandbox.must('PUT', '/v1/sanctions-list', { list: 'own', entries })
  ;[first, second] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
})
afterAll(() => sandbox?.stop())

const send = (from, name, wallet) => sandbox.send(from, { recipient: { name, ...wallet } })
const reviewOf = async ({ id }) => sandbox.get(`/v1/reviews/${(await sandbox.openCases(`transfer_id=${id}`))[0].id}`)
async function decide(transfer, decision) {
  await sandbox.post(`/v1/cases/${(await reviewOf(transfer)).id}/resolve`, { decision, reason: 'Checked.' })
  return (await sandbox.ended(transfer.id)).status
}

test.each([
  ['is in review', () => {}],
  ['was rejected', (transfer) => decide(transfer, 'reject')],
  ['was cancelled', ({ id }) => sandbox.post(`/v1/transfers/${id}/cancel`)],
])('a wallet whose transfer %s is not paid under another name, by any sender', async (_, end) => {
  const wallet = accountOn.mpesa()
  const held = await send(first, listed, wallet)
  await end(held)
  expect(await reviewOf(await send(second, disguised, wallet))).toMatchObject({
    reasons: ['account_flagged'],
    flagged_by: [held.id],
  })
  expect((await send(second, disguised, accountOn.mpesa())).status).toBe('completed')
})

test('both names in one batch are held, whichever comes first', async () => {
  const wallet = accountOn.mpesa()
  const quote = { rail: 'mpesa', send: { amount: '10.00', currency: 'EUR' } }
  const transfers = [disguised, listed].map((name) => ({ quote, recipient: { name, ...wallet } }))
  const { id } = await sandbox.post('/v1/batches', { account_id: first, transfers })
  expect((await sandbox.get(`/v1/batches/${id}?wait=60`)).counts).toMatchObject({ in_review: 2 })
})

test('approving another name clears that name alone, and approving the match frees the wallet', async () => {
  const wallet = accountOn.mpesa()
  const held = await send(first, listed, wallet)
  expect(await decide(await send(first, 'Amina Otieno', wallet), 'approve')).toBe('completed')
  expect((await send(first, 'Amina Otieno', wallet)).status).toBe('completed')
  expect((await send(first, disguised, wallet)).status).toBe('in_review')
  expect(await decide(held, 'approve')).toBe('completed')
  expect((await send(first, 'Baraka Mwangi', wallet)).status).toBe('completed')
})

test('a transfer that was cleared and still waits is held too', async () => {
  const wallet = accountOn.mpesa()
  await sandbox.post('/v1/rails/mpesa/pause', { reason: 'Maintenance.' })
  const { id } = await sandbox.submit(first, { recipient: { name: disguised, ...wallet } })
  await expect.poll(async () => (await sandbox.get(`/v1/transfers/${id}`)).step).toBe('settle')
  await send(second, listed, wallet)
  await sandbox.post('/v1/rails/mpesa/resume', { reason: 'Done.' })
  expect((await sandbox.ended(id)).status).toBe('in_review')
  expect(await decide({ id }, 'approve')).toBe('completed')
})

test('waiving a limit clears no flag', async () => {
  const [wallet, limited] = [accountOn.mpesa(), await sandbox.fundedAccount()]
  await sandbox.must('PATCH', `/v1/accounts/${limited}`, {
    limits: { per_transfer: { amount: '5.00', currency: 'EUR' } },
  })
  const over = await send(limited, disguised, wallet)
  await send(first, listed, wallet)
  expect(await decide(over, 'approve')).toBe('in_review')
})

test('a British account is flagged under its IBAN too', async () => {
  const british = { sort_code: '601613', account_number: '31926819' }
  await sandbox.send(first, { rail: 'faster_payments', recipient: { name: listed, ...british } })
  const recipient = { name: disguised, iban: 'GB29NWBK60161331926819' }
  expect((await sandbox.send(first, { rail: 'sepa_instant', recipient })).status).toBe('in_review')
})

test.each([
  [listed, { matches: [{ party: 'recipient', of_held_name: true }] }],
  ['يفريم فورشاكوف', { reasons: ['name_not_comparable'] }],
])('the name that a provider has for an account is screened: %s', async (name, found) => {
  heldName = name
  const raw = `name,phone,amount (KES)\nAmina Otieno,${accountOn.mpesa().phone},500`
  const draft = await sandbox.post(`/v1/batch-drafts?account_id=${first}&rail=mpesa`, undefined, { raw })
  const approved = await sandbox.as('approver').post(`/v1/batch-drafts/${draft.id}/approve`, { accept_warnings: true })
  const [id] = (await sandbox.get(`/v1/batches/${approved.batch_id}?wait=60`)).transfer_ids
  expect(await reviewOf({ id })).toMatchObject({ held_name: name, ...found })
  expect(await decide({ id }, 'approve')).toBe('completed')
})
