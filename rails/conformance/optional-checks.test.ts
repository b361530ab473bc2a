import { createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { checkRail, testNamePayouts } from '../index.ts'
import { railRules } from '../rules/all.ts'

const rules = railRules.nip
const named = (name) => (payout) => ({ ...payout, recipient: { ...payout.recipient, name } })
const payouts = { paid: named('Ann'), rejected: testNamePayouts(rules).rejected, failed: named('Fails') }
const sign = (body) => createHmac('sha256', 'secret').update(body).digest('hex')
const read = ({ body }) => ({ results: [JSON.parse(Buffer.from(body).toString())] })
const outcomes = {
  'Test Rejected': { kind: 'rejected', code: 'account_closed', nativeCode: '06' },
  Fails: { kind: 'failed', code: 'float_low', nativeCode: '51' },
}

/** Makes adapters for one provider, which gives ids of its own, signs its callbacks, and has no statement. */
function provider() {
  const payments = []
  const idsByKey = new Map()
  const unreported = []
  return () => ({
    name: 'acme',
    async submit({ key, amount, recipient }, { store, callbackUrl, signal }) {
      signal.throwIfAborted()
      if (!idsByKey.has(key)) {
        const answer = outcomes[recipient.name] ?? { kind: 'paid', receipt: `R${payments.length}` }
        idsByKey.set(key, payments.push({ amount: amount.amount, answer }) - 1)
        unreported.push({ key, answer })
        const body = JSON.stringify({ key, answer })
        fetch(callbackUrl, { method: 'POST', body, headers: { signature: sign(body) } }).catch(() => {})
      }
      await store.set(key, idsByKey.get(key))
      const payment = payments[idsByKey.get(key)]
      return payment.amount === amount.amount ? payment.answer : { kind: 'conflict' }
    },
    status: async (key, { store }) => payments[await store.get(key)]?.answer ?? { kind: 'not_found' },
    submitMany(many, options) {
      return Promise.all(many.map((payout) => this.submit(payout, options)))
    },
    callback: async (request) => (request.headers.signature === sign(request.body) ? read(request) : {}),
    poll: async () => ({ results: unreported.splice(0) }),
    balance: async () => ({ amount: 5n, currency: 'NGN' }),
    lookUpName: async () => ({ kind: 'found', name: 'ANN' }),
  })
}

const refusing = (kind) => ({ name: 'acme', submit: async () => ({ kind }), status: async () => ({ kind }) })

/** `flaws` replaces some members of a sound adapter. */
async function report(flaws, options = {}) {
  const adapter = provider()
  const flawed = (sound = adapter()) => ({ ...sound, ...flaws(sound) })
  const unauthorized = refusing('unauthorized')
  const { checks } = await checkRail({
    ...{ rail: flawed(), twin: flawed(), unauthorized, rules, payouts, callbacks: {} },
    ...options,
  })
  const having = (wanted) =>
    Object.fromEntries(checks.filter(({ status }) => status === wanted).map(({ name, detail }) => [name, detail]))
  return { failed: having('failed'), skipped: having('skipped') }
}

test('passes an adapter with no statement and no recall, and says what that leaves unchecked', async () => {
  const { failed, skipped } = await report(() => ({}))
  expect(failed).toEqual({})
  expect(new Set(Object.values(skipped))).toEqual(
    new Set([
      'The adapter has no statement.',
      'The adapter has no recall.',
      'Give payouts.replyLost to make this check.',
    ]),
  )
})

const paidAnew = { kind: 'paid', receipt: 'another' }
const withResults = (news, answer) => ({ results: news.results?.map(({ key }) => ({ key, answer })) })

test.each([
  ['has no name', () => ({ name: undefined }), 'the adapter has a name', "name: 'acme-eu'"],
  [
    'has one id for all attempts',
    (sound) => ({ status: (key, options) => sound.status(key.replace(/:2$/, ''), options) }),
    'each attempt has a key of its own',
    'gave paid, not not_found',
  ],
  [
    'pays a failed key when it is submitted again',
    (sound) => ({
      async submit(payout, options) {
        const answer = await sound.submit(payout, options)
        return answer.kind === 'failed' && payout.recipient.name === 'Ann' ? paidAnew : answer
      },
    }),
    'a failed key never pays, and the next attempt does',
    'Receipts given for the key: 1, not 0.',
  ],
  [
    'has no statement and pays a repeat again',
    (sound, repeats = { count: 0 }) => ({
      async submit(payout, options) {
        const isRepeat = (await sound.status(payout.key, options)).kind === 'paid'
        return sound.submit(isRepeat ? { ...payout, key: `${payout.key}#${repeats.count++}` } : payout, options)
      },
    }),
    'a repeated key is paid once',
    'Receipts given for the key: 3, not 1.',
  ],
  [
    'answers many payouts out of order',
    (sound) => ({ submitMany: async (many, options) => (await sound.submitMany(many, options)).toReversed() }),
    'many payouts are answered in order, and each is paid once',
    'Payout 1 of the set gave rejected',
  ],
  [
    'leaves an answer out',
    (sound) => ({ submitMany: (many, options) => sound.submitMany(many.slice(1), options) }),
    'many payouts are answered in order, and each is paid once',
    '3 payouts got 2 answers',
  ],
  [
    'believes any callback',
    () => ({ callback: async (request) => read(request) }),
    'a forged callback gives no results',
    'with no signature',
  ],
  [
    'believes any signature',
    () => ({ callback: async (request) => (request.headers.signature ? read(request) : {}) }),
    'a forged callback gives no results',
    'whose body was changed',
  ],
  [
    'misreads a callback',
    (sound) => ({ callback: async (request) => withResults(await sound.callback(request), outcomes.Fails) }),
    'a callback names its key, and its result is the status',
    'a callback called failed gave paid',
  ],
  [
    'misreads what it polls',
    (sound) => ({ poll: async () => withResults(await sound.poll(), paidAnew) }),
    'what a poll reports is the status',
    'another receipt',
  ],
  [
    'gives its balance as a number',
    () => ({ balance: async () => ({ amount: 0.05, currency: 'NGN' }) }),
    "the balance is in the rail's currency",
    'a number of NGN',
  ],
  [
    'finds no names',
    () => ({ lookUpName: async () => ({ kind: 'not_found' }) }),
    'an account that can be paid has a name',
    'gave not_found',
  ],
  [
    'keeps its ids in memory',
    (sound, store = new Map()) => ({
      submit: (payout, options) => sound.submit(payout, { ...options, store }),
      status: (key, options) => sound.status(key, { ...options, store }),
    }),
    'another process knows what this one did',
    'gave not_found, not paid',
  ],
])('fails an adapter that %s', async (_, flaws, check, detail) => {
  expect((await report(flaws)).failed).toMatchObject({ [check]: expect.stringContaining(detail) })
})

test.each(['rejected', 'unknown'])('fails an adapter that takes refused credentials for %s', async (kind) => {
  expect((await report(() => ({}), { unauthorized: refusing(kind) })).failed).toEqual({
    'refused credentials are unauthorized': `A submit with refused credentials gave ${kind}, not unauthorized.`,
  })
})

test('fails an adapter that understands none of its callbacks', async () => {
  const { failed } = await report(() => ({ callback: async () => ({}) }), { patienceMs: 50 })
  expect(failed['a callback names its key, and its result is the status']).toContain('No callback')
})

test('passes an adapter that trusts the secret path alone', async () => {
  const callback = async (request) => (request.isOnSecretPath ? read(request) : {})
  expect((await report(() => ({ callback }))).failed).toEqual({})
})

test('an adapter that still has callbackKeys is refused, with the way to upgrade', async () => {
  const rail = { name: 'old', simulated: true, callbackKeys: () => [] }
  await expect(checkRail({ rail, rules: railRules.mpesa })).rejects.toThrow(/callbackKeys has been removed.*`callback`/)
})
