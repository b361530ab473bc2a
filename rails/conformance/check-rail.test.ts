import { afterAll, beforeAll, expect, test } from 'vitest'
import { openDatabase } from '../../test/support/database.ts'
import { checkRail, createRegistry, createSimulator, migrateSimulator, testNamePayouts } from '../index.ts'
import { railRules } from '../rules/all.ts'

const rules = railRules.mpesa
let connection
let sound

beforeAll(async () => {
  connection = await openDatabase()
  await migrateSimulator(connection.db)
  sound = createSimulator({ rails: createRegistry(), db: connection.db, now: () => new Date() }).rails.mpesa
})
afterAll(() => connection.close())

/** The checks that a sound rail does not pass once `flaws` replace some of its methods, and why. */
async function verdict(flaws, options = {}) {
  const { ok, checks } = await checkRail({ rail: { ...sound, ...flaws }, rules, ...options })
  const having = (wanted) =>
    Object.fromEntries(checks.filter(({ status }) => status === wanted).map(({ name, detail }) => [name, detail]))
  return { ok, failed: having('failed'), skipped: having('skipped') }
}

const failing = (failed) => ({ ok: false, failed, skipped: expect.anything() })
const rejection = { kind: 'rejected', code: 'invalid_account', nativeCode: 'DUPLICATE' }

/** Submits as a sound rail does, except that `onRepeat` answers for a key that is already paid. */
const whenRepeated = (onRepeat) => ({
  async submit(payout, options) {
    const before = await sound.status(payout.key)
    const answer = await sound.submit(payout, options)
    return before.kind === 'paid' && answer.kind === 'paid' ? onRepeat(payout, answer) : answer
  },
})

test('fails an adapter that pays twice on a repeated key, even if its answers hide that', async () => {
  let repeats = 0
  const flaws = {
    ...whenRepeated(async (payout, original) => {
      await sound.submit({ ...payout, key: `${payout.key}#${repeats++}` })
      return original
    }),
    async statement(cursor) {
      const page = await sound.statement(cursor)
      return { ...page, lines: page.lines.map((line) => ({ ...line, key: line.key.split('#')[0] })) }
    },
  }
  expect(await verdict(flaws)).toEqual(
    failing({ 'a repeated key is paid once': 'Payments under the key on the statement: 3, not 1.' }),
  )
})

test.each([
  ['error', () => Promise.reject(new Error('Duplicate OriginatorConversationID'))],
  ['unknown', () => ({ kind: 'unknown', nativeCode: '409' })],
  ['rejected', () => rejection],
])('fails an adapter that answers a repeated key with %s', async (kind, onRepeat) => {
  expect(await verdict(whenRepeated(onRepeat))).toEqual(
    failing({ 'a repeated key gives the original receipt': `Submitting a paid key again gave ${kind}, not paid.` }),
  )
})

test('fails an adapter that calls a timeout a rejection', async () => {
  async function request(payout, options) {
    options.signal.throwIfAborted()
    return sound.submit(payout, options)
  }
  const submit = (payout, options) => request(payout, options).catch(() => rejection)
  expect(await verdict({ submit })).toEqual(
    failing({
      'a lost reply is not a refusal': expect.stringContaining('reply was lost gave rejected'),
      'a timeout is not a refusal': expect.stringContaining('timed out gave rejected'),
    }),
  )
})

test('fails an adapter that pays a key that was recalled', async () => {
  async function recall(payout) {
    const answer = await sound.status(payout.key)
    return answer.kind === 'paid' ? answer : { kind: 'recalled' }
  }
  expect(await verdict({ recall })).toEqual(
    failing({
      'a key recalled before it was seen never pays': 'Payments under the key on the statement: 1, not 0.',
      'a key recalled while pending never pays': 'Submitting a recalled key gave pending, not recalled.',
    }),
  )
})

test('fails an adapter that recalls settled money', async () => {
  const recall = (payout) => sound.recall(payout).then(() => ({ kind: 'recalled' }))
  expect(await verdict({ recall })).toEqual(
    failing({ 'paid money is not recalled': 'Recalling a paid key gave recalled, not paid.' }),
  )
})

test('fails an adapter that takes other details for a repeat', async () => {
  async function submit(payout, options) {
    const answer = await sound.submit(payout, options)
    return answer.kind === 'conflict' ? sound.status(payout.key) : answer
  }
  expect(await verdict({ submit })).toEqual(
    failing({ 'a key with other details is a conflict': expect.stringContaining('gave paid, not conflict') }),
  )
})

test('fails an adapter whose statement starts again after its end', async () => {
  const statement = (cursor) =>
    sound.statement(cursor).then((page) => (page.lines[0] ? page : { ...page, cursor: null }))
  expect((await verdict({ statement })).failed).toMatchObject({
    "the statement's cursor stays usable at the end": 'Payments under the key on the statement: 2, not 1.',
  })
})

test('ends, and fails, when an adapter never answers', async () => {
  const never = () => new Promise(() => {})
  const { failed } = await verdict({ submit: never, status: never, recall: never }, { patienceMs: 5 })
  expect(failed['a repeated key gives the original receipt']).toContain('ended as error')
})

test('passes an adapter that acknowledges first and pays later', async () => {
  async function submit(payout, options) {
    const before = await sound.status(payout.key)
    const answer = await sound.submit(payout, options)
    return before.kind === 'not_found' ? { kind: 'pending' } : answer
  }
  expect(await verdict({ submit })).toEqual(await verdict({}))
})

test('matches by receipt the lines of a statement that has no keys', async () => {
  const withLines = (change) => async (cursor) => {
    const page = await sound.statement(cursor)
    return { ...page, lines: page.lines.flatMap((line) => change({ ...line, key: null })) }
  }
  expect((await verdict({ statement: withLines((line) => [line, { ...line, kind: 'fee' }]) })).failed).toEqual({})
  expect((await verdict({ statement: withLines((line) => [line, line]) })).failed).toMatchObject({
    'a repeated key is paid once': 'Payments under the key on the statement: 2, not 1.',
  })
})

test('skips, and says so, what a provider gives no way to check', async () => {
  const { paid, pending } = testNamePayouts(rules)
  expect(await verdict({ recall: ({ key }) => sound.status(key) }, { payouts: { paid, pending } })).toMatchObject({
    ok: true,
    failed: {},
    skipped: {
      'a rejected key never pays': 'Give payouts.rejected to make this check.',
      'a lost reply is not a refusal': 'Give payouts.replyLost to make this check.',
      'a key recalled before it was seen never pays': 'The adapter cannot close a key that it has not seen.',
      'a key recalled while pending never pays': 'The provider does not recall a pending payout.',
    },
  })
})

test('sends nothing by default through a rail that may move real money', async () => {
  await expect(verdict({ simulated: false })).rejects.toThrow('payouts.paid')
})
