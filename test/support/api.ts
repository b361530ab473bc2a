import { randomUUID } from 'node:crypto'
import { railRules } from '../../rails/rules/all.ts'

export const eur = (amount) => ({ amount, currency: 'EUR' })

/**
 * An account on a rail of each kind. M-Pesa caps a wallet's day, so each call gives another phone. All end in 0, because
 * pawaPay's sandbox picks an outcome by a number's last digits, and the count runs on from one test file to the next.
 */
export const accountOn = {
  mpesa: () => ({ phone: `+254712${10_000 + phonesGiven++}0` }),
  mtn_momo: () => ({ phone: '+256772123456' }),
  nip: () => ({ bank_code: '011', account_number: '0000014579' }),
  sepa_instant: () => ({ iban: 'DE89370400440532013000' }),
  sepa_credit: () => ({ iban: 'DE89370400440532013000' }),
  faster_payments: () => ({ sort_code: '040004', account_number: '12345678' }),
  eft: () => ({ branch_code: '250655', account_number: '62000000001' }),
}
let phonesGiven = 0

export const exampleOn = (rail) =>
  Object.fromEntries((railRules[rail]?.recipientFields ?? []).map(({ name, example }) => [name, example]))

/** A transfer's body without its account: by default €100 to an M-Pesa wallet. */
export const order = ({
  rail = 'mpesa',
  amount = '100.00',
  currency = 'EUR',
  name = 'Amina Otieno',
  ...rest
} = {}) => ({
  quote: { rail, send: { amount, currency } },
  recipient: { name, ...(accountOn[rail]?.() ?? exampleOn(rail)) },
  ...rest,
})

/** Plain HTTP to a gateway, with the steps that most tests begin with. */
export function apiAt(url, key) {
  /** Gives `{ status, headers, body }`. A POST gets a fresh idempotency key unless one is given, or null. */
  async function request(method, path, body?, { idempotencyKey = randomUUID(), raw = undefined } = {}) {
    const headers = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      ...(method === 'POST' && idempotencyKey && { 'idempotency-key': idempotencyKey }),
    }
    const response = await fetch(url + path, { method, headers, body: raw ?? JSON.stringify(body) })
    const isJson = response.headers.get('content-type')?.includes('json')
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    }
  }

  /** Gives the body, and throws on a refusal. */
  async function must(method, path, body?, options?) {
    const answer = await request(method, path, body, options)
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`)
    return answer.body
  }
  const get = (path) => must('GET', path)
  const post = (path, body?, options?) => must('POST', path, body, options)

  async function all(path) {
    const rows = []
    for (let cursor = ''; ; ) {
      const page = await get(`${path}${path.includes('?') ? '&' : '?'}limit=1000${cursor}`)
      rows.push(...page.data)
      if (!page.next_cursor || page.data.length === 0) return rows
      cursor = `&cursor=${page.next_cursor}`
    }
  }

  /** Opens and funds an account, and gives its id. */
  async function fundedAccount(amount = '10000.00', fields = {}) {
    const account = await post('/v1/accounts', { name: 'Lena Vogt', country: 'DE', currency: 'EUR', ...fields })
    await post(`/v1/accounts/${account.id}/deposits`, { amount, currency: account.currency })
    return account.id
  }
  const submit = (accountId, options?) => post('/v1/transfers', { account_id: accountId, ...order(options) })
  const ended = (id) => get(`/v1/transfers/${id}?wait=60`)

  return {
    request,
    must,
    get,
    post,
    all,
    fundedAccount,
    submit,
    /** Waits until the transfer is neither processing nor compensating. */
    ended,
    send: async (accountId, options?) => ended((await submit(accountId, options)).id),
    balance: async (accountId) => (await get(`/v1/accounts/${accountId}`)).balance,
    journals: (transferId) => all(`/v1/transfers/${transferId}/journals`),
    openCases: (query = '') => all(`/v1/cases?status=open${query && `&${query}`}`),
    /** The trial balance as `{ 'assets:vault USDC': '1.000000' }`. */
    async books() {
      const { data } = await get('/v1/ledger/trial-balance')
      return Object.fromEntries(data.map((row) => [`${row.account} ${row.currency}`, row.balance]))
    },
  }
}
