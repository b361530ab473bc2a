import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { Pool } from 'undici'
import { abuses } from './abuses.ts'
import { openCaller, whileWatched } from './watch.ts'
import { percentiles } from './workloads.ts'

export const hostileHeapMb = 512
const endsWithinMs = 600_000

/** Everything that one caller can do to a gateway, all at once, while another account sends one transfer at a time. */
export async function hostile({ stack, load, say }, scale) {
  const { url, client, operatorKey } = stack
  const [abuser, bystander] = [await openCaller(stack), await openCaller(stack)]
  const bodies = abuses(abuser.account, scale)
  const pending = await client.submit(abuser.account, { name: 'Test Pending' })
  const silent = createServer(() => {}).listen(0, '127.0.0.1')
  await once(silent, 'listening')
  const webhook = await client.post('/v1/webhooks', { url: `http://127.0.0.1:${silent.address().port}` })

  const pool = new Pool(url, { headersTimeout: endsWithinMs, bodyTimeout: endsWithinMs })
  const deadline = performance.now() + endsWithinMs
  let isOver = false
  const goesOn = () => !isOver && performance.now() < deadline

  async function call(method, path, key, body?) {
    const started = performance.now()
    const headers = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
    }
    const answer = await pool.request({ method, path, headers, body })
    let bytes = 0
    for await (const chunk of answer.body) {
      bytes += chunk.length
      if (isOver) break
    }
    if (answer.statusCode === 500) throw new Error(`${path} answered 500.`)
    return { status: answer.statusCode, bytes, ms: performance.now() - started }
  }
  const postBatch = (body) => call('POST', '/v1/batches', abuser.key, body)
  const atOnce = (count, work) => Promise.all(Array.from({ length: Math.ceil(count) }, work))
  async function repeat(pauseMs, work) {
    const results = []
    for (; goesOn(); await sleep(pauseMs)) results.push(await work())
    return results.flat()
  }
  async function untilTaken(send) {
    for (; goesOn(); await sleep(1_000)) {
      const { status } = await send()
      if (status !== 429 && status !== 503) return status
    }
    throw new Error('A request was still being put off when the time ran out.')
  }

  async function validWork() {
    const [listStatus, ...statuses] = await Promise.all([
      untilTaken(() => call('PUT', '/v1/sanctions-list', operatorKey, bodies.list)),
      ...[bodies.commonNames, ...bodies.payrolls].map((body) => untilTaken(() => postBatch(body))),
    ])
    if (statuses.some((status) => status !== 202)) throw new Error(`Valid batches were answered ${statuses}.`)
    say('hostile: every valid batch is accepted')
    // The pending transfer stays, and so may the bystander's.
    while ((await load.counts()).unfinished > 2) {
      if (!goesOn()) throw new Error('Accepted transfers did not finish.')
      await sleep(250)
    }
    isOver = true
    await client.post(`/v1/transfers/${pending.id}/cancel`, {})
    return listStatus
  }
  const refuse = ([count, body]) => atOnce(count, () => mustBeRefused(postBatch(body)))
  const slowestOf = (answers) => Math.round(Math.max(...answers.map(({ ms }) => ms)))
  const faulty = Object.entries(bodies.refused)
  const refusedAloneMs = []
  for (const [, each] of faulty) refusedAloneMs.push(slowestOf(await refuse(each)))

  async function allAtOnce() {
    const [listStatus, refusals] = await Promise.all([
      validWork(),
      Promise.all(faulty.map(([, each]) => repeat(5_000, () => refuse(each)))),
      atOnce(20, () => repeat(1_000, () => call('GET', '/v1/ledger/export', operatorKey))),
      atOnce(2_000 * scale, () => repeat(0, () => call('GET', `/v1/transfers/${pending.id}?wait=30`, abuser.key))),
    ])
    return {
      listStatus,
      refusals: faulty.map(([name], index) => ({
        name,
        aloneMs: refusedAloneMs[index],
        ms: percentiles(refusals[index].map(({ ms }) => ms)),
        bytesMax: Math.max(...refusals[index].map(({ bytes }) => bytes)),
      })),
    }
  }

  try {
    return await whileWatched(stack, bystander, 'p99', allAtOnce)
  } finally {
    isOver = true
    await pool.destroy()
    silent.close().closeAllConnections()
    await client.request('DELETE', `/v1/webhooks/${webhook.id}`).catch(() => {})
  }
}

async function mustBeRefused(request) {
  const answer = await request
  if (answer.status < 400) throw new Error(`A faulty batch was answered ${answer.status}.`)
  return answer
}
