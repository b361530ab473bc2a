import { fork } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import { stolenSeconds, usageOf } from './usage.ts'
import { percentiles } from './workloads.ts'

const aims = { healthMaxMs: 1_000, loneMs: 2_000 }

const summed = (ms) => ({ ...percentiles(ms), max: Math.round(Math.max(...ms)), count: ms.length })

/** A funded account, and a key that is bound to it. */
export async function openCaller({ client, operator }) {
  const account = await client.fundedAccount('1000000000.00')
  const key = { name: 'Benchmark', roles: ['client'], account_id: account, requests_per_second: 100_000 }
  return { account, key: (await operator.post('/v1/keys', key)).secret }
}

/** Gives what `work` gives, and how the gateway served a bystander meanwhile. `judged` is the figure that must meet the aim. */
export async function whileWatched(stack, bystander, judged: 'p99' | 'max', work) {
  const observer = fork(new URL('bystander.ts', import.meta.url))
  const ended = once(observer, 'exit').then(([code]) => Promise.reject(new Error(`The bystander ended with ${code}.`)))
  const nextMessage = async () => (await Promise.race([once(observer, 'message'), ended]))[0]
  observer.send({ url: stack.url, ...bystander })
  await nextMessage()

  const [started, stolenBefore] = [performance.now(), stolenSeconds()]
  let gatewayMb = 0
  const timer = setInterval(() => (gatewayMb = Math.max(gatewayMb, usageOf(stack).gatewayMb)), 1_000)
  try {
    const worked = work().then((result) => {
      observer.send('stop')
      return result
    })
    const [result, times] = await Promise.all([worked, nextMessage()])
    const [healthMs, loneMs] = [times.healthMs, times.loneMs].map(summed)
    const seconds = (performance.now() - started) / 1000
    return {
      ...result,
      ok: healthMs.max < aims.healthMaxMs && loneMs[judged] < aims.loneMs,
      seconds: Math.round(seconds),
      stolenPercent: Math.round((100 * (stolenSeconds() - stolenBefore)) / (seconds * availableParallelism())),
      healthMs,
      loneMs,
      gatewayMb: Math.round(gatewayMb),
    }
  } finally {
    clearInterval(timer)
    observer.kill()
  }
}
