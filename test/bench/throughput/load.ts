import { setTimeout as sleep } from 'node:timers/promises'
import { Pool } from 'undici'
import { orders } from './population.ts'

const connections = 256
/** The load holds back while this many are accepted and unfinished, so that what it measures is a steady state. */
const unfinishedMax = 6_000
const drainMaxMs = 120_000

/** Sends transfers over HTTP, to each gateway in turn, and counts them as they end. */
export function createLoad({ gateways, clientKey, sql }, name = 'load') {
  const pools = gateways.map(({ url }) => new Pool(url, { connections }))
  const rows = orders()
  let [requests, sent, ended] = [0, 0, 0]

  async function post(path, body) {
    const headers = {
      authorization: `Bearer ${clientKey}`,
      'content-type': 'application/json',
      'idempotency-key': `${name}-${requests++}`,
    }
    const { statusCode, body: answer } = await pools[requests % pools.length].request({
      method: 'POST',
      path,
      headers,
      body,
    })
    const text = await answer.text()
    if (statusCode !== 202) throw Object.assign(new Error(`${path} answered ${statusCode}: ${text}`), { statusCode })
    return text
  }
  const nextRow = () => rows[sent++ % rows.length]
  const single = (sender) => post('/v1/transfers', `{"account_id":"${sender}",${nextRow()}}`)
  const batch = (sender) =>
    post(
      '/v1/batches',
      `{"account_id":"${sender}","transfers":[${Array.from({ length: 1_000 }, () => `{${nextRow()}}`)}]}`,
    )

  /** Transfers by status, from the tally that commits with them. */
  async function counts() {
    const tally = Object.fromEntries(
      (await sql`select status::text, count::int from gateway.tally`).map((row) => [row.status, row.count]),
    )
    const total = Object.values(tally).reduce((sum, count) => sum + count, 0)
    return { completed: 0, ...tally, total, unfinished: (tally.processing ?? 0) + (tally.compensating ?? 0) }
  }

  async function drain() {
    const deadline = performance.now() + drainMaxMs
    while ((await counts()).unfinished > 0) {
      if (performance.now() > deadline) throw new Error('Accepted transfers did not finish.')
      await sleep(100)
    }
  }

  /** Keeps `clients` requests going, as fast as transfers end, for as long as `watch` runs. */
  async function saturate({ send, senders, clients }, watch) {
    const [sentBefore, { total: totalBefore }] = [sent, await counts()]
    let isRunning = true
    ended = 0
    async function client() {
      while (isRunning) {
        if (sent - sentBefore - ended >= unfinishedMax) await sleep(10)
        else await send(senders[requests % senders.length])
      }
    }
    async function follow() {
      for (; isRunning; await sleep(50))
        ended = await counts().then(({ total, unfinished }) => total - totalBefore - unfinished)
    }
    const watched = watch().finally(() => (isRunning = false))
    const [result] = await Promise.all([watched, follow(), ...Array.from({ length: clients }, client)]).finally(
      () => (isRunning = false),
    )
    await drain()
    return result
  }

  return {
    single,
    batch,
    counts,
    drain,
    saturate,
    connections,
    close: () => Promise.all(pools.map((pool) => pool.close())),
  }
}
