import { randomUUID } from 'node:crypto'
import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { money } from '../../ledger/money.ts'
import { engines, hasPostgres, openDatabase } from '../../test/support/database.ts'
import { checkRail, createRegistry, createSimulator, migrateSimulator, spellFor } from '../index.ts'
import { railNames, railRules } from '../rules/all.ts'

const hour = 3_600_000
const monday = Date.parse('2027-02-01T09:00:05Z')

function payout(rail, name = 'Amina Otieno', changes = {}) {
  const { currency, amountMin, recipientFields, checkAccount } = railRules[rail]
  const { account } = checkAccount(Object.fromEntries(recipientFields.map((field) => [field.name, field.example])))
  const transferId = `tr_${randomUUID()}`
  const amount = money(amountMin, currency)
  return {
    key: `${transferId}:payout`,
    transferId,
    attempt: 1,
    amount,
    recipient: { name, account },
    reference: null,
    ...changes,
  }
}

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const kinds = (answers) => answers.map(({ kind }) => kind)
const shillings = (amount, name?) => payout('mpesa', name, { amount: money(amount * 100n, 'KES') })

describe.each(engines)('the simulator on %s', (engine) => {
  let connection
  let nowMs
  let simulator
  let rails
  const start = (options = {}) =>
    createSimulator({ rails: createRegistry(), db: connection.db, now: () => new Date(nowMs), ...options })
  const records = async (query = {}) => (await simulator.payouts({ limit: 10_000, ...query })).records
  const empty = () => connection.db.execute(sql`truncate simulator.payouts, simulator.rails, simulator.daily_totals`)

  beforeAll(async () => {
    connection = await openDatabase(engine)
    await migrateSimulator(connection.db)
    await migrateSimulator(connection.db)
  })
  afterAll(() => connection.close())
  beforeEach(async () => {
    await empty()
    nowMs = monday
    simulator = start()
    rails = simulator.rails
  })

  // The other mobile-money markets differ from these only in their figures.
  const unlike = railNames.filter((name) => !name.startsWith('momo_') || ['momo_tz', 'momo_cd_usd'].includes(name))

  describe.each(unlike)('%s', (name) => {
    const rules = railRules[name]

    test('passes the whole conformance suite', async () => {
      const { ok, checks } = await checkRail({ rail: rails[name], twin: start().rails[name], rules })
      expect(checks.filter(({ status }) => status !== 'passed').map(({ detail }) => detail)).toEqual([
        'The adapter has no submitMany.',
        ...many(2, () => 'No callback arrived. Give `callbacks` to make this check.'),
        'The adapter has no poll.',
        'Give `unauthorized` to make this check.',
        'The adapter has no balance.',
        'The adapter has no lookUpName.',
      ])
      expect(ok).toBe(true)
    })

    test('pays an ordinary name once, at the time that its rules state', async () => {
      const sent = payout(name)
      const paidAt = rules.instant ? new Date(nowMs) : rules.arrivalAt(new Date(nowMs))
      const first = await rails[name].submit(sent)
      expect(first).toMatchObject(rules.instant ? { kind: 'paid' } : { kind: 'pending', expectedAt: paidAt })
      nowMs = paidAt.getTime()
      const { receipt } = await start().rails[name].submit(sent)
      expect(receipt).toMatch(/^[0-9A-Z]{10,42}$/)
      expect(await records()).toEqual([
        { ...sent, rail: name, status: 'paid', receipt, submittedAt: new Date(monday), paidAt },
      ])
    })

    test('obeys the test names, in any case and spacing', async () => {
      const rail = rails[name]
      const [rejected, lost, pending, recalled, returned] = [
        'test rejected',
        ' TEST  Reply\u00a0Lost ',
        'Test Pending',
        'TestPending',
        'Test Returned',
      ].map((recipient) => payout(name, recipient))
      expect(await rail.submit(rejected)).toMatchObject({ kind: 'rejected', code: 'account_closed' })
      await expect(rail.submit(lost)).rejects.toMatchObject({ retryable: true })
      expect(await rail.status(lost.key)).toMatchObject({ kind: 'paid' })
      expect(await rail.submit(pending)).toEqual({ kind: 'pending', expectedAt: new Date(monday + hour) })
      await rail.submit(recalled)
      const { receipt } = await rail.submit(returned)

      nowMs = monday + hour - 1
      expect(await rail.recall(recalled)).toEqual({ kind: 'recalled' })
      nowMs = monday + hour
      expect(await rail.recall(pending)).toMatchObject({ kind: 'paid' })
      nowMs = monday + 24 * hour - 1
      expect(await rail.status(returned.key)).toEqual({ kind: 'paid', receipt })
      nowMs = monday + 24 * hour
      expect((await records()).map(({ status }) => status)).toEqual([
        'rejected',
        'paid',
        'paid',
        'recalled',
        'returned',
      ])
      expect(await rail.status(returned.key)).toMatchObject({ kind: 'returned', receipt, code: 'account_closed' })

      const back = { kind: 'returned', key: returned.key, amount: returned.amount, receipt, at: new Date(nowMs) }
      const paid = [lost, returned, pending].map(({ key }) => ({ kind: 'paid', key }))
      expect((await rail.statement(null)).lines).toMatchObject([...paid, back])
    })

    test('rejects what breaks its limits or its account format, and pays the rest of the cohort', async () => {
      const { amountMin, amountMax, payableUnit, currency } = rules
      const amounts = [money(amountMin - payableUnit, currency), money(amountMax + payableUnit, currency)]
      const cohort = [
        ...[...amounts, money(amountMin, 'CHF')].map((amount) => payout(name, 'Ann', { amount })),
        payout(name, 'Ann', { recipient: { name: 'Ann', account: {} } }),
        payout(name, 'Ann', { amount: money(amountMax, currency) }),
      ]
      const answers = await Promise.all(cohort.map((each) => rails[name].submit(each)))
      expect(answers.map(({ code, kind }) => code ?? kind)).toEqual([
        ...many(3, () => 'amount_out_of_range'),
        'invalid_account',
        rules.instant ? 'paid' : 'pending',
      ])
    })

    test('in an outage takes nothing new and denies nothing old, for every process', async () => {
      const [before, during] = [payout(name), payout(name)]
      await rails[name].submit(before)
      await start().setOutage(name, new Date(nowMs + 1000))
      expect(await rails[name].submit(during)).toMatchObject({ kind: 'try_later', code: 'rail_unavailable' })
      const asked = [rails[name].submit(before), rails[name].status(before.key), rails[name].recall(during)]
      expect(kinds(await Promise.all(asked))).toEqual(['unknown', 'unknown', 'unknown'])
      nowMs += 1000
      expect((await rails[name].submit(during)).kind).toBe(rules.instant ? 'paid' : 'pending')
    })
  })

  test('an attempt that fails uses up its key, and each attempt is on record', async () => {
    const attempts = (name, first = payout('mpesa', name)) => [first, { ...first, key: `${first.key}:2`, attempt: 2 }]
    const [once, always] = [attempts('Test Fails Once'), attempts('Test Fails Always')]
    const answers = await Promise.all([...once, once[0], ...always].map((each) => rails.mpesa.submit(each)))
    expect(kinds(answers)).toEqual(['failed', 'paid', 'failed', 'failed', 'failed'])
    expect(await records({ transferId: once[0].transferId })).toMatchObject([
      { attempt: 1, status: 'failed', receipt: null },
      { attempt: 2, status: 'paid' },
    ])
  })

  test('Test No Answer is unknown for a week, and then paid', async () => {
    const sent = payout('nip', 'Test No Answer')
    const asked = [await rails.nip.submit(sent), await rails.nip.status(sent.key), await rails.nip.recall(sent)]
    expect(kinds(asked)).toEqual(['unknown', 'unknown', 'unknown'])
    nowMs += 7 * 24 * hour
    expect((await rails.nip.status(sent.key)).kind).toBe('paid')
  })

  test.each([
    ['sepa_credit', 'MS03', 'other'],
    ['nip', '16', 'invalid_account'],
    ['mtn_momo', 'PAYEE_NOT_ALLOWED_TO_RECEIVE', 'account_blocked'],
  ])('on %s a test name can ask for the rejection %s', async (name, nativeCode, code) => {
    const answer = await rails[name].submit(payout(name, `Test Rejected ${nativeCode}`))
    expect(answer).toEqual({ kind: 'rejected', code, nativeCode })
  })

  test('a second provider of a rail knows nothing of the first', async () => {
    const second = start({ suffix: 'b' })
    const sent = payout('nip')
    await rails.nip.submit(sent)
    await simulator.setOutage('nip', new Date(nowMs + hour))
    expect([rails.nip.name, second.rails.nip.name]).toEqual(['simulated-nip', 'simulated-nip-b'])
    expect(await second.rails.nip.status(sent.key)).toEqual({ kind: 'not_found' })
    expect((await second.rails.nip.statement(null)).lines).toEqual([])
    await second.rails.nip.submit(sent)
    expect((await second.payouts({ limit: 9 })).records).toMatchObject([{ rail: 'nip', status: 'paid' }])
  })

  test('a record whose text was stored under a wider alphabet is still the same payout', async () => {
    const sent = payout('sepa_instant', 'A & B')
    const first = await rails.sepa_instant.submit(sent)
    await connection.db.execute(sql`update simulator.payouts set details = replace(details, '+', '&')`)
    expect(await rails.sepa_instant.submit(sent)).toEqual(first)
  })

  test('an outage can be lifted, and touches no other rail', async () => {
    await simulator.setOutage('mpesa', new Date(nowMs + hour))
    expect((await rails.nip.submit(payout('nip'))).kind).toBe('paid')
    await simulator.setOutage('mpesa', null)
    expect((await rails.mpesa.submit(payout('mpesa'))).kind).toBe('paid')
  })

  test('M-Pesa tells too small from too large, and pays no cents', async () => {
    const cents = payout('mpesa', 'Ann', { amount: money(10_50n, 'KES') })
    const answers = await Promise.all([shillings(9n), shillings(250_001n), cents].map((p) => rails.mpesa.submit(p)))
    expect(answers.map(({ nativeCode }) => nativeCode)).toEqual(['2', '3', '2'])
  })

  test("a wallet's daily cap delays a payout until midnight in Nairobi", async () => {
    const cohort = [250_000n, 200_000n, 50_001n, 50_000n].map((amount) => shillings(amount))
    const answers = await Promise.all([...cohort, cohort[0], cohort[2]].map((each) => rails.mpesa.submit(each)))
    expect(kinds(answers)).toEqual(['paid', 'paid', 'try_later', 'paid', 'paid', 'try_later'])
    const other = { ...shillings(10n), recipient: { name: 'Ann', account: { phone: '+254708374149' } } }
    expect((await rails.mpesa.submit(other)).kind).toBe('paid')

    nowMs = Date.parse('2027-02-01T20:59:59Z')
    expect(await rails.mpesa.submit(shillings(10n))).toEqual({
      kind: 'try_later',
      code: 'limit_reached',
      nativeCode: '4',
    })
    expect(await rails.mpesa.status(cohort[2].key)).toEqual({ kind: 'not_found' })
    nowMs += 1000
    expect((await rails.mpesa.submit(cohort[2])).kind).toBe('paid')
  })

  test("a recalled or rejected payout uses none of the wallet's cap", async () => {
    const pending = shillings(250_000n, 'Test Pending')
    await Promise.all([pending, shillings(250_000n, 'Test Rejected')].map((each) => rails.mpesa.submit(each)))
    await Promise.all([rails.mpesa.recall(pending), rails.mpesa.recall(pending)])
    const answers = await Promise.all([250_000n, 250_000n, 10n].map((amount) => rails.mpesa.submit(shillings(amount))))
    expect(kinds(answers)).toEqual(['paid', 'paid', 'try_later'])
  })

  test('a key used with any other detail is a conflict, to submit and to recall', async () => {
    const sent = payout('eft')
    await rails.eft.submit(sent)
    const { account } = sent.recipient
    const others = [
      { amount: money(2n, 'ZAR') },
      { amount: money(1n, 'EUR') },
      { transferId: 'tr_other' },
      { reference: 'Rent' },
      { recipient: { name: 'Someone Else', account } },
      { recipient: { ...sent.recipient, account: { ...account, account_number: '1234567' } } },
    ].map((change) => ({ ...sent, ...change }))
    const answers = await Promise.all(others.flatMap((other) => [rails.eft.submit(other), rails.eft.recall(other)]))
    expect(kinds(answers)).toEqual(many(12, () => 'conflict'))
    expect(await rails.eft.recall(sent)).toEqual({ kind: 'recalled' })
  })

  test.each([
    ['status', (sent) => rails.sepa_credit.status(sent.key)],
    ['statement', () => rails.sepa_credit.statement(null)],
    ['list of payouts', () => records()],
  ])('a slower clock cannot recall what the %s has shown as paid', async (_, look) => {
    const sent = payout('sepa_credit')
    nowMs = (await rails.sepa_credit.submit(sent)).expectedAt.getTime()
    await look(sent)
    const slow = start({ now: () => new Date(monday) })
    expect((await slow.rails.sepa_credit.recall(sent)).kind).toBe('paid')
  })

  test('names are transliterated only for the rails that need it', async () => {
    const name = 'Wanjirũ O’Brien-Müller'
    await rails.mpesa.submit(payout('mpesa', name))
    await rails.sepa_instant.submit(payout('sepa_instant', name, { reference: 'März' }))
    expect(await records()).toMatchObject([
      { recipient: { name } },
      { recipient: { name: "Wanjiru O'Brien-Muller" }, reference: 'Marz' },
    ])
  })

  test('any text in a name is paid, and is the same payout when repeated', async () => {
    const names = ['NULL', '{"a",\\}', 'nul\0', '\ud800', ...fc.sample(fc.string({ unit: 'binary' }), { seed: 1 })]
    const cohort = names.map((name) => payout('mtn_momo', name))
    const submit = () => Promise.all(cohort.map((each) => rails.mtn_momo.submit(each)))
    const first = await submit()
    expect(await submit()).toEqual(first)
    expect((await records()).map(({ recipient }) => recipient.name)).toEqual(
      names.map((name) => spellFor(railRules.mtn_momo, name, 'name')),
    )
  })

  test('records are paged, and found by rail or by transfer whatever their key', async () => {
    const first = payout('nip')
    const cohort = [first, payout('nip', 'Ann', { transferId: first.transferId }), payout('nip')]
    await Promise.all(cohort.map((each) => rails.nip.submit(each)))
    await rails.eft.submit(payout('eft'))
    const page = await simulator.payouts({ limit: 2, rail: 'nip' })
    const last = await simulator.payouts({ limit: 1, rail: 'nip', cursor: page.nextCursor })
    expect([...page.records, ...last.records]).toMatchObject(cohort)
    expect(last.nextCursor).toBeNull()
    expect(await records({ transferId: first.transferId })).toMatchObject(cohort.slice(0, 2))
    await expect(simulator.payouts({ limit: 1, cursor: 'x' })).rejects.toThrow('not a cursor')
    await expect(rails.nip.statement('x')).rejects.toThrow('not a cursor')
  })

  test('a leap in time pays and returns more than a page, each line once and in order', async () => {
    const { eft } = start({ faults: { return: 1 } }).rails
    await Promise.all(many(1_100, () => eft.submit(payout('eft'))))
    nowMs += 30 * 24 * hour
    const first = await eft.statement(null)
    const second = await eft.statement(first.cursor)
    const lines = [...first.lines, ...second.lines]
    expect(kinds(lines)).toEqual([...many(1_100, () => 'paid'), ...many(1_100, () => 'returned')])
    expect(new Set(lines.map(({ kind, receipt }) => kind + receipt)).size).toBe(2_200)
    expect(await eft.statement(second.cursor)).toEqual({ lines: [], cursor: second.cursor })
  })

  test('on sepa_credit a closed account looks paid, and comes back within three business days', async () => {
    const rail = start({ faults: { rejection: 1 } }).rails.sepa_credit
    const cohort = many(200, (index) => payout('sepa_credit', 'Ann', { key: `key ${index}` }))
    const answers = await Promise.all(cohort.map((each) => rail.submit(each)))
    expect(new Set(answers.map(({ nativeCode, kind }) => nativeCode ?? kind))).toEqual(
      new Set(['AC01', 'AC06', 'AG01', 'CNOR', 'MD07', 'MS02', 'MS03', 'RR01', 'RR02', 'RR03', 'RR04', 'pending']),
    )
    const { key } = cohort[kinds(answers).indexOf('pending')]
    nowMs = Date.parse('2027-02-02T08:00Z')
    expect((await rail.status(key)).kind).toBe('paid')
    nowMs = Date.parse('2027-02-05T08:00Z')
    expect(await rail.status(key)).toMatchObject({ kind: 'returned', code: 'account_closed', nativeCode: 'AC04' })
  })

  test('a seed replays its faults in any order, and another seed has others', async () => {
    const cohort = many(300, (index) => payout('faster_payments', 'Ann', { key: `key ${index}` }))
    async function run(flakySeed, order) {
      await empty()
      nowMs = monday
      const rail = start({ flakySeed }).rails.faster_payments
      const lost = await Promise.all(
        order.map((each) =>
          rail.submit(each).then(
            () => [],
            () => [`${each.key} lost`],
          ),
        ),
      )
      nowMs += 48 * hour
      return [...lost.flat(), ...(await records()).map(({ key, status }) => `${key} ${status}`)].sort()
    }
    const outcomes = await run(7, cohort)
    expect(new Set(outcomes.map((line) => line.split(' ')[2]))).toEqual(
      new Set(['paid', 'rejected', 'returned', 'lost']),
    )
    expect(await run(7, cohort.toReversed())).toEqual(outcomes)
    expect(await run(8, cohort)).not.toEqual(outcomes)
  })

  test('a flaky outage ends within five seconds', async () => {
    const { nip } = start({ faults: { outage: 1 } }).rails
    nowMs = Date.parse('2027-02-01T09:00:00Z')
    expect((await nip.submit(payout('nip'))).kind).toBe('try_later')
    nowMs += 5000
    expect((await nip.submit(payout('nip'))).kind).toBe('paid')
  })

  test('a fault rate that is misspelled or out of range is refused', () => {
    expect(() => start({ faults: { rejection: 5 } })).toThrow('from 0 to 1')
    expect(() => start({ faults: { rejections: 0.1 } })).toThrow('rejection, return')
  })

  test('a callback names one key or none', async () => {
    const keysIn = async (json) => (await rails.mpesa.callback({ body: Buffer.from(JSON.stringify(json)) })).keys
    expect(await Promise.all([{ key: 'a' }, { key: 1 }, null, 'key'].map(keysIn))).toEqual([['a'], [], [], []])
  })

  describe.skipIf(!hasPostgres || engine !== 'postgres')('with several processes at once', () => {
    test('a key that is submitted and recalled is paid or recalled, and all are told the same', async () => {
      for (let round = 0; round < 10; round++) {
        const cohort = many(20, () => payout('nip'))
        const methods = round % 2 ? ['submit', 'recall', 'submit', 'recall'] : ['recall', 'submit', 'submit', 'recall']
        const told = await Promise.all(
          methods.map((method, index) => {
            const rail = start().rails.nip
            const calls = (index < 2 ? cohort : cohort.toReversed()).map((each) => rail[method](each))
            return Promise.all(index < 2 ? calls : calls.toReversed())
          }),
        )
        const stored = new Map((await records()).map(({ key, status }) => [key, status]))
        expect(stored.size).toBe(20 * (round + 1))
        expect(kinds(told[0])).toEqual(cohort.map(({ key }) => stored.get(key)))
        for (const answers of told) expect(answers).toEqual(told[0])
      }
    })

    test('a recall that races the moment of payment never contradicts it', async () => {
      for (let round = 0; round < 20; round++) {
        const sent = payout('mpesa', 'Test Pending')
        await rails.mpesa.submit(sent)
        const ahead = start({ now: () => new Date(monday + hour) }).rails.mpesa
        const [seen, recall] = await Promise.all([ahead.status(sent.key), rails.mpesa.recall(sent)])
        expect(recall).toEqual(seen)
      }
    })

    test("a wallet's cap holds", async () => {
      const answers = await Promise.all(many(12, () => start().rails.mpesa.submit(shillings(100_000n))))
      expect(kinds(answers).filter((kind) => kind === 'paid')).toHaveLength(5)
    })

    test("the statement's cursor skips no line", async () => {
      const sent = []
      let writing = true
      const writers = many(5, async (writer) => {
        const { nip } = start().rails
        for (let round = 0; round < 10; round++) {
          const cohort = many(writer === 0 ? 100 : 1, () => payout('nip'))
          sent.push(...cohort.map(({ key }) => key))
          await Promise.all(cohort.map((each) => nip.submit(each)))
        }
      })
      const written = Promise.all(writers).finally(() => {
        writing = false
      })
      const seen = []
      for (let cursor = null, more = true; more; ) {
        const wasWriting = writing
        const page = await rails.nip.statement(cursor)
        seen.push(...page.lines.map(({ key }) => key))
        cursor = page.cursor
        more = wasWriting || page.lines.length > 0
      }
      await written
      expect(seen.sort()).toEqual(sent.sort())
    })
  })
})
