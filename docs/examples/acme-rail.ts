import { answerForCode, type Payout, type Rail, type RailAnswer, railRules, spellFor } from 'causeway-gateway'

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
  return state === 'FAILED' ? answerForCode(rules, reason) : { kind: 'unknown', nativeCode: state }
}

export function acmeRail(baseUrl: string, apiKey: string): Rail {
  // A network error or a timeout is left to throw: the gateway counts that as unknown, and asks again.
  function call(path: string, signal?: AbortSignal, order?: Order): Promise<Response> {
    const headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' }
    return fetch(baseUrl + path, { method: order ? 'POST' : 'GET', headers, body: JSON.stringify(order), signal })
  }
  const pathOf = (key: string): string => `/payments/${encodeURIComponent(key)}`

  async function read(response: Response, order?: Order): Promise<RailAnswer> {
    if (!response.ok) return { kind: 'unknown', nativeCode: String(response.status) }
    const payment = (await response.json()) as Payment
    return order && !isSameOrder(order, payment.order) ? { kind: 'conflict' } : answerOf(payment)
  }

  return {
    name: 'acme-ug',
    async submit(payout, { signal } = {}): Promise<RailAnswer> {
      const order = orderOf(payout)
      const response = await call(pathOf(payout.key), signal, order)
      // Acme answers a repeated key with an error, which says nothing of the payment. Ask what became of it.
      return read(response.status === 409 ? await call(pathOf(payout.key), signal) : response, order)
    },
    async status(key, { signal } = {}): Promise<RailAnswer> {
      const response = await call(pathOf(key), signal)
      return response.status === 404 ? { kind: 'not_found' } : read(response)
    },
    async recall(payout, { signal } = {}): Promise<RailAnswer> {
      const order = orderOf(payout)
      return read(await call(`${pathOf(payout.key)}/cancel`, signal, order), order)
    },
    async statement(cursor, { signal } = {}) {
      const response = await call(`/statement?after=${cursor ?? 0}`, signal)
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
  }
}
