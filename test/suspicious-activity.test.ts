import { afterAll, beforeAll, expect, test } from 'vitest'
import { checkSandboxConfig } from '../gateway/app/config/read-config.ts'
import { hasUnwatched } from '../gateway/records/activity.ts'
import { signIn } from './console/visitor.ts'
import { accountOn, eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const day = 86_400
const reason = 'Looked at.'
let sandbox

beforeAll(async () => {
  sandbox = await startTestSandbox({ config: { suspiciousActivity: true }, policy: { legalRetentionMs: 0 } })
})
afterAll(() => sandbox?.stop())

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const nameOf = (at) =>
  `${['Amina', 'Baraka', 'Chege', 'Dalia', 'Esther', 'Femi'][at % 6]} ${['Otieno', 'Mwangi', 'Kamau', 'Njoroge', 'Achieng'][at % 5]}`
const toWallet = (wallet, at, amount = '10.00') => order({ amount, recipient: { name: nameOf(at), ...wallet } })

async function company(limits?) {
  const id = await sandbox.fundedAccount('100000.00')
  if (limits) await sandbox.must('PATCH', `/v1/accounts/${id}`, { limits, reason })
  return id
}

/** Sends a batch, has it watched, and gives the sender's open cases. */
async function casesAfter(account, transfers) {
  await sandbox.post('/v1/batches', { account_id: account, transfers })
  await sandbox.advance(1)
  return casesOf(account)
}

const casesOf = async (account) =>
  (await sandbox.openCases('kind=suspicious_activity')).filter(({ evidence }) => evidence.account_id === account)
const rulesOf = (cases) => cases.map(({ evidence }) => evidence.findings.map(({ rule }) => rule))
const decide = ({ id }, decision) => sandbox.post(`/v1/cases/${id}/resolve`, { decision, reason })

test('30 × €990 to one wallet under 30 names is one case, which shows the transfers and can freeze the sender', async () => {
  const [account, wallet] = [await company({ per_transfer: eur('1000.00') }), { iban: 'NL91ABNA0417164300' }]
  const rows = times(30, (at) =>
    order({ rail: 'sepa_instant', amount: '990.00', recipient: { name: nameOf(at), ...wallet } }),
  )
  const [{ id }] = await casesAfter(account, rows.slice(0, 10))
  const cases = await casesAfter(account, rows.slice(10))
  expect(cases).toMatchObject([{ id, allowed_decisions: ['freeze', 'acknowledge'] }])
  const sent = await sandbox.all(`/v1/transfers?account_id=${account}&status=completed`)
  const transfer_ids = sent.map((transfer) => transfer.id)
  expect(cases[0].evidence.findings).toMatchObject([
    { rule: 'many_names', names: 30, senders: 1, transfer_ids },
    { rule: 'just_under_limit', transfers: 30, sent: eur('29700.00'), transfer_ids },
  ])
  expect(JSON.stringify(cases)).not.toMatch(/Amina|ABNA/)
  expect(await hasUnwatched(sandbox.services.db)).toBe(false)

  const treasury = (await sandbox.post('/sandbox/keys', { name: 'Cy', roles: ['treasury'] })).secret
  expect(await sandbox.as(treasury).openCases('kind=suspicious_activity')).toEqual([])
  const officer = await signIn(sandbox.url, sandbox.keys.operator)
  expect((await officer.get(`/cases/${id}`)).text).toMatch(/Many names.*Femi Achieng.*Just under limit/)
  await officer.submit(`/cases/${id}`, { decision: 'freeze', reason })
  expect((await sandbox.get(`/v1/accounts/${account}`)).status).toBe('frozen')
})

test('names count across senders, and acknowledged transfers do not count again', async () => {
  const [one, other, wallet] = [await company(), await company(), accountOn.mpesa()]
  expect(
    await casesAfter(
      one,
      times(4, (at) => toWallet(wallet, at)),
    ),
  ).toEqual([])
  const cases = [...(await casesAfter(other, [toWallet(wallet, 4)])), ...(await casesOf(one))]
  expect(cases.map(({ evidence }) => evidence.findings)).toMatchObject(times(2, () => [{ names: 5, senders: 2 }]))
  for (const item of cases) await decide(item, 'acknowledge')
  expect(await casesAfter(one, [toWallet(wallet, 5)])).toEqual([])
  expect(
    rulesOf(
      await casesAfter(
        one,
        times(4, (at) => toWallet(wallet, 6 + at)),
      ),
    ),
  ).toEqual([['many_names']])
})

test('the parts of a sum that is too large for its rail are not kept under a limit', async () => {
  const account = await company({ per_transfer: eur('1700.00') })
  const recipient = { name: 'Amina Otieno', ...accountOn.mpesa() }
  const part = { quote: { rail: 'mpesa', send: eur('1600.00') }, recipient }
  await sandbox.post('/v1/rails/mpesa/pause', { reason })
  expect(
    await casesAfter(
      account,
      times(6, () => part),
    ),
  ).toEqual([])
  const apart = times(6, () => order({ amount: '1600.00' }))
  expect(rulesOf(await casesAfter(await company({ per_transfer: eur('1700.00') }), apart))).toEqual([
    ['just_under_limit'],
  ])
  const [sent] = await sandbox.all(`/v1/transfers?account_id=${account}`)
  await sandbox.post(`/v1/batches/${sent.batch_id}/cancel`)
  await sandbox.post('/v1/rails/mpesa/resume', { reason })
})

test('sums just under the amount from which details are required are found in any currency', async () => {
  const account = await sandbox.fundedAccount('10000.00', { currency: 'USD' })
  sandbox.services.settings.detailsRequiredFromEurCents = 100_000n
  const cases = await casesAfter(
    account,
    times(5, () => order({ amount: '1100.00', currency: 'USD' })),
  )
  sandbox.services.settings.detailsRequiredFromEurCents = null
  expect(rulesOf(cases)).toEqual([['just_under_limit']])
})

test('a sender cannot be erased while their case is open', async () => {
  const [account, wallet] = [await sandbox.fundedAccount('50.00'), accountOn.mpesa()]
  const [item] = await casesAfter(
    account,
    times(5, (at) => toWallet(wallet, at)),
  )
  const erase = () => sandbox.request('POST', '/v1/erasures', { account_id: account, reason })
  expect((await erase()).body).toMatchObject({ code: 'erasure_refused', detail: expect.stringContaining('open case') })
  await decide(item, 'acknowledge')
  expect((await erase()).body.transfers_erased).toBe(5)
})

test('a retry of the salaries that were near the limit raises nothing', async () => {
  const account = await company({ per_transfer: eur('100.00') })
  const rows = [
    ...times(5, () => order({ name: 'Test Rejected', amount: '99.00' })),
    ...times(6, () => order({ amount: '60.00' })),
  ]
  expect(await casesAfter(account, rows)).toEqual([])
  const [{ batch_id }] = await sandbox.all(`/v1/transfers?account_id=${account}`)
  const draft = await sandbox.post(`/v1/batches/${batch_id}/retry`, {})
  await sandbox.as('approver').post(`/v1/batch-drafts/${draft.id}/approve`, {})
  await sandbox.advance(1)
  expect(await sandbox.all(`/v1/transfers?account_id=${account}`)).toHaveLength(16)
  expect(await casesOf(account)).toEqual([])
})

test('days that end just under the daily limit are found', async () => {
  const account = await company({ per_day: eur('200.00') })
  for (const expected of [[], [], [['just_under_daily_limit']]]) {
    await sandbox.advance(day)
    expect(
      rulesOf(
        await casesAfter(
          account,
          times(2, () => order({ amount: '95.00' })),
        ),
      ),
    ).toEqual(expected)
  }
})

test('a monthly payroll raises nothing, a sudden rise does, and its day is reported once', async () => {
  const [steady, rising] = [await company({ per_transfer: eur('1000.00') }), await company()]
  const payroll = times(18, (at) => order({ name: nameOf(at), amount: at < 5 ? '980.00' : '600.00' }))
  await casesAfter(rising, [order({ amount: '900.00' })])
  expect(await casesAfter(steady, payroll)).toEqual([])
  await sandbox.advance(30 * day)
  expect(await casesAfter(steady, payroll)).toEqual([])

  const [item] = await casesAfter(
    rising,
    times(6, () => order({ amount: '900.00' })),
  )
  expect(item.evidence.findings).toMatchObject([
    { rule: 'sudden_rise', sent: eur('5400.00'), busiest_day_before: eur('900.00') },
  ])
  expect(item.evidence.findings[0].transfer_ids).toHaveLength(6)
  await decide(item, 'acknowledge')
  expect(await casesAfter(rising, [order()])).toEqual([])
})

test('the thresholds are settings, and a wrong one is named', () => {
  const given = (suspiciousActivity) => checkSandboxConfig({ suspiciousActivity }).suspiciousActivity
  expect(given({ riseFromEur: 200 })).toMatchObject({ riseFromEurCents: 20_000n, namesPerAccount: 5 })
  expect(given(false)).toBeNull()
  expect(() => given({ namesPerAccount: 1 })).toThrow(/suspiciousActivity\.namesPerAccount/)
})
