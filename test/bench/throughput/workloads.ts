import { setTimeout as sleep } from 'node:timers/promises'
import { createPublicClient, http } from 'viem'
import { order } from '../../support/api.ts'
import { usageOf } from './usage.ts'

const warmUpMs = 3_000

export function percentiles(values) {
  const sorted = values.toSorted((a, b) => a - b)
  const at = (share) => Math.round(sorted[Math.ceil(share * sorted.length) - 1])
  return { p50: at(0.5), p99: at(0.99) }
}

/** Transfers completed a second at saturation, with the CPU that each one cost. `watch` runs beside the measurement. */
export function throughput({ stack, load, say }, name, traffic, seconds, watch = undefined) {
  return load.saturate(traffic, async () => {
    await sleep(warmUpMs)
    const [before, first, started] = [usageOf(stack), await load.counts(), performance.now()]
    let [last, gatewayMb] = [first, 0]
    const elapsed = () => (performance.now() - started) / 1000
    const watching = watch?.(() => elapsed() < seconds)
    while (elapsed() < seconds) {
      await sleep(Math.min(5, seconds - elapsed()) * 1000)
      last = await load.counts()
      gatewayMb = Math.max(gatewayMb, usageOf(stack).gatewayMb)
      say(`${name}: ${Math.round((last.completed - first.completed) / elapsed())}/s, ${last.total} stored`)
    }
    const completed = last.completed - first.completed
    const perSecond = Math.round(completed / elapsed())
    const cpuUs = Object.entries(usageOf(stack).cpu).map(([part, cpu]) => [
      part,
      Math.round(((cpu - before.cpu[part]) * 1e6) / completed),
    ])
    await watching
    return { perSecond, storedBefore: first.total, cpuUs: Object.fromEntries(cpuUs), gatewayMb: Math.round(gatewayMb) }
  })
}

export function fillTo({ load, say }, traffic, stored) {
  return load.saturate(traffic, async () => {
    for (let total = 0, looks = 0; total < stored; await sleep(500)) {
      total = (await load.counts()).total
      if (looks++ % 20 === 0) say(`filling: ${total} of ${stored} stored`)
    }
  })
}

/** Requests go out on schedule whether or not earlier ones were answered, and each is timed from when it was due. */
export async function fixedRate({ stack, load }, senders, perSecond, seconds) {
  const started = Date.now()
  const requests = []
  while (requests.length < perSecond * seconds) {
    const dueAt = started + (requests.length * 1000) / perSecond
    while (dueAt > Date.now()) await sleep(1)
    const sender = senders[requests.length % senders.length]
    requests.push(
      load.single(sender).then((text) => ({ id: /tr_(\w{32})/.exec(text)[1], dueAt, acceptedMs: Date.now() - dueAt })),
    )
  }
  const answers = await Promise.all(requests)
  await load.drain()
  const rows = await stack.sql`
    select replace(id::text, '-', '') as id, date_part('epoch', at) * 1000 as at
    from gateway.feed join gateway.transfer using (sequence)
    where status = 'completed' and created_at >= ${new Date(started)}`
  const completedAt = new Map(rows.map(({ id, at }) => [id, at]))
  return {
    perSecond,
    acceptedMs: percentiles(answers.map((answer) => answer.acceptedMs)),
    completedMs: percentiles(
      answers.filter(({ id }) => completedAt.has(id)).map(({ id, dueAt }) => completedAt.get(id) - dueAt),
    ),
  }
}

const floodMaxMs = 180_000

/** Batches with no restraint but `Retry-After`, until `seconds` after the first refusal. Whatever was accepted must then end. */
export async function overload({ stack, load }, senders, seconds) {
  const before = await load.counts()
  let until = performance.now() + floodMaxMs
  const refusedMs = []
  let [accepted, gatewayMb, backlog] = [0, 0, 0]
  async function flood(sender) {
    while (performance.now() < until) {
      const started = performance.now()
      try {
        await load.batch(sender)
        accepted += 1_000
      } catch (error) {
        if (error.statusCode !== 503) throw error
        if (refusedMs.push(performance.now() - started) === 1) until = performance.now() + seconds * 1000
        await sleep(1_000)
      }
    }
  }
  async function watch() {
    for (; performance.now() < until; await sleep(1_000)) {
      gatewayMb = Math.max(gatewayMb, usageOf(stack).gatewayMb)
      backlog = Math.max(backlog, (await load.counts()).unfinished)
    }
  }
  await Promise.all([watch(), ...senders.slice(0, 32).map(flood)])
  await load.drain()
  const stored = (await load.counts()).total - before.total
  if (stored !== accepted) throw new Error(`${accepted} transfers were accepted, and ${stored} stored.`)
  return {
    accepted,
    refused: refusedMs.length,
    refusedMs: percentiles(refusedMs),
    backlog,
    gatewayMb: Math.round(gatewayMb),
  }
}

/** One transfer at a time on an idle system, as its client sees it. The chain's and the rail's own time is included. */
export async function lone({ stack: { client } }, [sender]) {
  const [completedMs, releasedMs] = [[], []]
  for (let round = 0; round < 100; round++) {
    await sleep(50)
    const started = performance.now()
    const { status, timeline } = await client.send(sender, { name: round % 4 === 0 ? 'Test Rejected' : 'Test Paid' })
    const submitted = timeline.find(({ step, event }) => step === 'payout' && event === 'submitted')
    if (status === 'completed') completedMs.push(performance.now() - started)
    else releasedMs.push(Date.now() - Date.parse(submitted.at))
  }
  return { completedMs: percentiles(completedMs), releasedMs: percentiles(releasedMs) }
}

export async function gasPerTransfer({ stack: { client, chain } }, [sender]) {
  const transfers = Array.from({ length: 200 }, () => order({ name: 'Test Paid' }))
  const batch = await client.post('/v1/batches', { account_id: sender, transfers })
  await client.get(`/v1/batches/${batch.id}?wait=60`)
  const { settlement } = await client.ended(batch.transfer_ids[0])
  const receipt = await createPublicClient({ transport: http(chain.rpcUrl) }).getTransactionReceipt({
    hash: settlement.tx_hash,
  })
  // One log is USDC's own.
  const settled = receipt.logs.length - 1
  return { settled, gas: Math.round(Number(receipt.gasUsed) / settled) }
}
