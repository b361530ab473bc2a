import { createHmac, timingSafeEqual } from 'node:crypto'
import {
  answerForFailure,
  type CallOptions,
  type Payout,
  type Rail,
  type RailAnswer,
  railRules,
  spellFor,
} from 'causeway-gateway'

const rules = railRules.mtn_momo

type Order = { transfer: string; amount: string; currency: string; phone?: string; name: string; note: string | null }
type Payment = { id: string; order: Order; state: string; receipt: string; reason: string; paidAt: string }

const orderOf = ({ transferId, amount, recipient, reference }: Payout): Order => ({
  transfer: transferId,
  amount: amount.amount.toString(),
  currency: amount.currency,
  phone: recipient.account.phone,
  name: spellFor(rules, recipient.name),
  note: reference && spellFor(rules, reference),
})

const isSameOrder = (ours: Order, theirs: Order): boolean =>
  Object.entries(ours).every(([field, value]) => theirs[field as keyof Order] === value)

function answerOf({ state, receipt, reason }: Payment): RailAnswer {
  if (state === 'SUCCESSFUL') return { kind: 'paid', receipt }
  if (state === 'PENDING') return { kind: 'pending' }
  if (state === 'CANCELLED') return { kind: 'recalled' }
  return state === 'FAILED' ? answerForFailure(rules, reason) : { kind: 'unknown', nativeCode: state }
}

export function acmeRail(baseUrl: string, apiKey: string): Rail {
  // A network error or a timeout is left to throw: the gateway counts that as unknown, and asks again.
  function call(path: string, { signal, callbackUrl = '' }: CallOptions, order?: Order): Promise<Response> {
    const headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json', 'x-callback': callbackUrl }
    return fetch(baseUrl + path, { method: order ? 'POST' : 'GET', headers, body: JSON.stringify(order), signal })
  }
  const pathOf = (key: string): string => `/payments/${encodeURIComponent(key)}`

  async function read(response: Response, order?: Order): Promise<RailAnswer> {
    const nativeCode = String(response.status)
    if (response.status === 401) return { kind: 'unauthorized', nativeCode }
    if (response.status === 429) return { kind: 'try_later', code: 'rate_limited', nativeCode, retryAfterMs: 1_000 }
    if (!response.ok) return { kind: 'unknown', nativeCode }
    const payment = (await response.json()) as Payment
    return order && !isSameOrder(order, payment.order) ? { kind: 'conflict' } : answerOf(payment)
  }

  return {
    name: 'acme-ug',
    requestsPerSecondMax: 100,
    async submit(payout, options = {}): Promise<RailAnswer> {
      const order = orderOf(payout)
      const response = await call(pathOf(payout.key), options, order)
      if (response.status !== 409) return read(response, order)
      // Acme answers a repeated key with an error, which says nothing of the payment. Ask what became of it.
      await options.nextRequest?.()
      return read(await call(pathOf(payout.key), options), order)
    },
    async status(key, options = {}): Promise<RailAnswer> {
      const response = await call(pathOf(key), options)
      return response.status === 404 ? { kind: 'not_found' } : read(response)
    },
    async recall(payout, options = {}): Promise<RailAnswer> {
      const order = orderOf(payout)
      return read(await call(`${pathOf(payout.key)}/cancel`, options, order), order)
    },
    async statement(cursor, options = {}) {
      const response = await call(`/statement?after=${cursor ?? 0}`, options)
      if (!response.ok) throw new Error(`Acme's statement answered ${response.status}.`)
      const { payments, next } = (await response.json()) as { payments: Payment[]; next: string }
      const lines = payments.map(({ id, order, receipt, paidAt }) => ({
        kind: 'paid' as const,
        key: id,
        amount: { amount: BigInt(order.amount), currency: rules.currency },
        receipt,
        at: new Date(paidAt),
      }))
      return { lines, cursor: next }
    },
    async callback({ headers, body }) {
      const payment = JSON.parse(Buffer.from(body).toString()) as Payment
      const given = Buffer.from(headers['x-signature'] ?? '', 'hex')
      const expected = createHmac('sha256', apiKey).update(body).digest()
      const isSigned = given.length === expected.length && timingSafeEqual(given, expected)
      return isSigned ? { results: [{ key: payment.id, answer: answerOf(payment) }] } : { keys: [payment.id] }
    },
  }
}
