import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { moving } from './back-office.ts'

const triesMax = 60
const inFlightMax = 24
const backOffFactorMax = 8

const noAnswer = ({ name }) => ({ body: { code: name === 'TimeoutError' ? 'timeout' : 'connection_failed' } })

/**
 * A client that repeats a request, under the same key, until some gateway gives a definite answer.
 * `told` is all that it asked and was answered. `pickUrl` chooses a gateway for each try.
 * `whilePending` is awaited when a cancel is waiting for a worker.
 */
export function createClient({
  pickUrl,
  apiKey,
  timeoutMs,
  pauseMs,
  signal = undefined,
  whilePending = async () => {},
}) {
  const told = {
    accounts: [],
    orders: [],
    cancels: [],
    events: [],
    decisions: [],
    bookings: [],
    freezes: [],
    stops: [],
    brokenKeys: [],
  }
  const retried = []
  const inTurn = pLimit(inFlightMax)
  let cursor = ''

  async function attempt(method, path, body, key, waitMs) {
    const isFile = typeof body === 'string'
    const response = await fetch(pickUrl() + path, {
      method,
      headers: {
        authorization: `Bearer ${apiKey}`,
        'content-type': isFile ? 'application/xml' : 'application/json',
        ...(key && { 'idempotency-key': encodeURIComponent(key) }),
      },
      body: isFile ? body : JSON.stringify(body),
      signal: AbortSignal.timeout(waitMs),
    })
    return { status: response.status, body: await response.json() }
  }

  async function insist(method, path, body?, { key = undefined, isDefinite = (_body) => true } = {}) {
    let answer
    for (let tries = 0; tries < triesMax; tries++) {
      // On a busy machine, clients that kept the same pace would stop the gateways from ever catching up.
      const factor = Math.min(1.5 ** tries, backOffFactorMax)
      answer = await inTurn(attempt, method, path, body, key, Math.round(timeoutMs * factor)).catch(noAnswer)
      if (answer.status < 500 && answer.status !== 429 && isDefinite(answer.body)) return answer
      retried.push(answer.body.code ?? 'cancel_pending')
      if (answer.body.code === 'cancel_pending') await whilePending()
      await sleep(pauseMs * factor, null, { signal })
    }
    throw new Error(`${method} ${path} got no definite answer. The last was ${JSON.stringify(answer)}`)
  }

  async function must(method, path, body?, options?) {
    const answer = await insist(method, path, body, options)
    if (answer.status >= 300) throw new Error(`${method} ${path} was refused: ${JSON.stringify(answer.body)}`)
    return answer.body
  }

  /** Gives the answer and its transfers' ids. With `twice` a second request races the first, as after a timeout. */
  async function place(path, key, body, rows, twice) {
    const request = () => insist('POST', path, body, { key })
    const answers = await Promise.all(twice ? [request(), request()] : [request()])
    const accepted = answers.filter(({ status }) => status < 300).map((answer) => answer.body)
    const idsOf = (answer) => answer.transfer_ids ?? [answer.id]
    for (const [row, { quote, external_id: label }] of rows.entries()) {
      const ids = accepted.map((answer) => idsOf(answer)[row])
      const refusal = ids.length === 0 ? answers[0].body.code : undefined
      told.orders.push({ label, accountId: body.account_id, ...quote, receive: accepted[0]?.receive, ids, refusal })
    }
    return accepted[0]
  }

  return {
    told,
    /** Why each repeated request was repeated. */
    retried,
    insist,
    must,

    async openAccount(key, holder, deposited) {
      const { id, currency } = await must('POST', '/v1/accounts', holder, { key })
      await must('POST', `/v1/accounts/${id}/deposits`, { amount: deposited, currency }, { key })
      told.accounts.push({ id, deposited })
      const entries = moving('assets:bank', `liabilities:customer:${id}`, { amount: deposited, currency })
      told.bookings.push({ kind: 'deposit', entries })
      return id
    },

    /** Gives the transfer, or nothing if it is refused. */
    send(key, accountId, order, { twice = false } = {}) {
      const row = { ...order, external_id: key }
      return place('/v1/transfers', key, { account_id: accountId, ...row }, [row], twice)
    },

    sendBatch(key, accountId, orders, { twice = false } = {}) {
      const rows = orders.map((order, row) => ({ ...order, external_id: `${key}, row ${row}` }))
      return place('/v1/batches', key, { account_id: accountId, transfers: rows }, rows, twice)
    },

    async cancel(transferId) {
      const { status, body } = await insist('POST', `/v1/transfers/${transferId}/cancel`, {})
      if (status !== 202 && body.code !== 'too_late') throw new Error(`A cancel was refused: ${JSON.stringify(body)}`)
      told.cancels.push({ transferId, accepted: status === 202, code: body.failure?.code })
      told.stops.push({ by: 'a cancel', transferIds: [transferId], fromMs: Date.now() })
    },

    async cancelBatch(batchId) {
      function isDefinite({ cancelled = [], too_late = [], cancel_pending = [] }) {
        told.stops.push({
          by: 'a cancel',
          transferIds: [...cancelled, ...too_late, ...cancel_pending],
          fromMs: Date.now(),
        })
        return cancel_pending.length === 0
      }
      const { cancelled, too_late } = await must('POST', `/v1/batches/${batchId}/cancel`, {}, { isDefinite })
      for (const transferId of cancelled) told.cancels.push({ transferId, accepted: true })
      for (const transferId of too_late) told.cancels.push({ transferId, accepted: false })
    },

    openCases: async () => (await must('GET', '/v1/cases?status=open&limit=1000')).data,

    /** Gives the code of the refusal, if there is one. A decision is noted first, since it may count unanswered. */
    async decide({ id, kind, transfer_id: transferId }, resolution) {
      const noted = { transferId, kind, decision: resolution.decision }
      told.decisions.push(noted)
      const { status, body } = await insist('POST', `/v1/cases/${id}/resolve`, {
        reason: 'Chosen at random.',
        ...resolution,
      })
      noted.refusal = status < 300 ? undefined : body.code
      return noted.refusal
    },

    /** Reads on from where it last stopped, and gives the new events. */
    async followFeed() {
      const { data, next_cursor } = await must('GET', `/v1/events?limit=1000${cursor}`)
      cursor = `&cursor=${next_cursor}`
      told.events.push(...data.map((event) => event.id))
      return data
    },
  }
}
